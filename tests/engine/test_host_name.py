"""A machine whose name changes is the same machine."""

import pytest

from tests.inbox.watching import patched
from tests.learn.lessons.test_machines import ERROR
from tests.making import START, dated
from tests.points import instead

HIT = {"project": "shop", "outcome": "failure", "error_message": ERROR}


def named(loopd, host):
    # A home that remembers its name need not ask for it.
    is_remembered = (loopd.home / "home.json").exists()
    return patched(loopd, instead("host name", f"return {host!r}", optional=is_remembered))


@pytest.mark.parametrize("remembers_its_name", [True, False])
def test_its_errors_stay_in_its_briefs(loopd, remembers_its_name):
    runs = dated([HIT, {"project": "shop"}] * 8, START)
    for host, some in (("laptop.local", runs[::2]), ("dhcp-17", runs[1::2])):
        if not remembers_its_name:
            (loopd.home / "home.json").unlink(missing_ok=True)
        named(loopd, host).ingest(*some)
    loopd("rebuild")
    assert "libssl" in loopd.brief("shop") and "laptop" not in loopd.brief("shop")
    assert len({run["host"] for run in loopd.json("runs")}) == (1 if remembers_its_name else 2)

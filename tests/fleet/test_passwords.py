import traceback
from urllib.parse import quote

import pytest

from loopd.errors import LoopdError
from loopd.store import address
from loopd.store.address import database_at
from tests.inbox.watching import await_log, run
from tests.postgres import PASSWORD

URLS = """
postgresql://loopd:s3cret@{place}/db
postgres://loopd:%73%33cret@{place}/db
postgresql://loopd@{place}/db?password=s3cret
postgresql://loopd:s3@cret@{place}/db
postgresql://loopd:s3/cret@{place}/db
postgresql://loopd:s3?cret@{place}/db
postgresql://loopd:s3#cret@{place}/db
postgresql://loopd:s3%cret@{place}/db
postgresql://loopd:s3%ffcret@{place}/db
postgresql://loopd:s3%00cret@{place}/db
postgresql://loopd:s3 cret@{place}/db
postgresql://loopd:s3cret@[::1/db
postgresql://{place}:s3cret/db
postgresql://{place}?password=s3@cret
postgresql://{place}/db?password=s3&cret
postgresql://{place}/db?password=s3&cret=1
postgresql://{place}/db?password=s3=cret
postgresql:/loopd:s3cret@{place}/db
postgresql+psycopg://loopd:s3cret@{place}/db
mysql://loopd:s3cret@{place}/db
host={place} password=s3cret
""".strip().splitlines()


@pytest.mark.parametrize("url", URLS)
def test_no_error_quotes_the_password(shared, tmp_path, url):
    url = url.format(place=quote(str(shared.server.folder), safe=""))
    with pytest.raises(LoopdError, match=r"`database` in config\.toml") as raised:
        database_at(url, tmp_path / "unused", "home").needs_migrating()
    said = "".join(traceback.format_exception(raised.value)).replace(str(shared.server.folder), "")
    assert "cret" not in said and "s3" not in said


def test_a_missing_driver_is_named_with_its_cure(tmp_path, monkeypatch):
    monkeypatch.setattr(address, "find_spec", lambda _: None)
    with pytest.raises(LoopdError, match="Install the `postgres` extra"):
        database_at("postgresql:///db", tmp_path / "unused", "home")


def test_a_daemon_leaves_it_in_no_file_log_or_output(machine, shared):
    home = machine("home", shared.url).start()
    home.drop(run("stored"))
    await_log(home, "took in")
    said = home("status").stdout
    shared.shut()
    await_log(home, "cannot be used")
    said += home("status", "--json").stdout + home("runs", code=1).stderr + home.log()
    home.kill()
    files = [p for p in home.home.rglob("*") if p.is_file() and p.name != "config.toml"]
    said += "".join(path.read_text() for path in files)
    assert shared.name in said and PASSWORD[:8] not in said

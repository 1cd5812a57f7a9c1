import pytest

from tests.driving import Loopd
from tests.faults.harming import NO_JOBS, QUICK
from tests.homes import opener
from tests.inbox.watching import patched
from tests.postgres import configure, shared_database


@pytest.fixture
def shared():
    yield from shared_database()


@pytest.fixture
def open_home(tmp_path, shared):
    yield from opener(tmp_path, shared.url)


@pytest.fixture
def machine(tmp_path):
    """Makes a home for the real program."""
    made = []

    def make(name, url, patch="", *, jobs=False):
        made.append(Loopd(tmp_path / name))
        configure(made[-1].home, url, 'host = "one"', "scan_seconds = 0.1")
        return patched(made[-1], QUICK + NO_JOBS * (not jobs) + patch)

    yield make
    for loopd in made:
        loopd.kill()

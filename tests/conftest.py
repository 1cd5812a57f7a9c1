import os

import pytest
from hypothesis import settings

from tests import points
from tests.driving import FAULTS, Loopd

settings.register_profile("loopd", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("loopd")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Two more than the cores, since many tests wait out a daemon's timers."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return int(os.environ.get("PYTEST_XDIST_AUTO_NUM_WORKERS") or min((cores or 1) + 2, 16))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    result = yield
    if unreached := FAULTS.unreached():
        pytest.fail(f"The fault at {unreached} was never reached. If that may be, say `optional`.")
    return result


@pytest.fixture(autouse=True)
def own_faults():
    yield
    FAULTS.clear()


@pytest.fixture
def set_point(monkeypatch):
    """Sets a point in the test's own process."""

    def set_point(point, value):
        # A module that was first imported meanwhile would keep the value after the test.
        points.load_all()
        points.change(point, lambda _: value, monkeypatch.setattr)

    return set_point


@pytest.fixture(autouse=True)
def scratch_home(tmp_path_factory, monkeypatch):
    """No test can reach the real ~/.loop, or an agent's real folders."""
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("user")))
    for name in "LOOP_HOME LOOPD_STUDY CLAUDE_CONFIG_DIR CODEX_HOME GEMINI_CLI_HOME".split():
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def loopd(tmp_path):
    driver = Loopd(tmp_path / "home")
    yield driver
    driver.kill()


@pytest.fixture
def unforked(loopd):
    """`loopd` starts new processes, as a test of start-up or of signals needs."""
    loopd.may_fork = False


@pytest.fixture
def daemon(loopd):
    return loopd.start()

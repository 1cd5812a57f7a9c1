import os

import pytest
from hypothesis import settings

from tests.driving import Loopd

settings.register_profile("loopd", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("loopd")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Two more than the cores, since many tests wait out a daemon's timers."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return int(os.environ.get("PYTEST_XDIST_AUTO_NUM_WORKERS") or min((cores or 1) + 2, 16))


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
def daemon(loopd):
    return loopd.start()

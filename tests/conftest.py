import pytest
from hypothesis import settings

from tests.driving import Loopd

settings.register_profile("loopd", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("loopd")


@pytest.fixture(autouse=True)
def scratch_home(tmp_path_factory, monkeypatch):
    """No test can reach the real ~/.loop."""
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("user")))
    monkeypatch.delenv("LOOP_HOME", raising=False)


@pytest.fixture
def loopd(tmp_path):
    driver = Loopd(tmp_path / "home")
    yield driver
    driver.kill()


@pytest.fixture
def daemon(loopd):
    return loopd.start()

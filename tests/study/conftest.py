import pytest

from tests.study.scripting import RUNS, Desk


@pytest.fixture
def bare_desk(loopd):
    return Desk(loopd)


@pytest.fixture
def desk(bare_desk):
    bare_desk.ingest(RUNS)
    return bare_desk

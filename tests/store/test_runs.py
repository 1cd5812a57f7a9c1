"""What spans runs must not depend on the order in which they arrive."""

import io
import json
import random
from contextlib import closing

import pytest

from loopd.engine.ingest.file import ingest
from loopd.engine.open import open_engine
from loopd.engine.runs import list_runs, selection_of
from loopd.home import Home
from loopd.store.index import PATTERN, SCOPE, totals
from tests.making import dated
from tests.postgres import configure

OUTCOMES = "failure success success partial error unknown success failure".split()
HISTORY = dated(
    [{"task": "fix login", "project": "shop", "outcome": outcome} for outcome in OUTCOMES]
    + [{"task": "fix login", "project": "blog"}, {"task": "fix logout", "project": "shop"}]
)
HISTORY = [record | {"id": str(n)} for n, record in enumerate(HISTORY)]


def stored(path, drops, url=""):
    configure(path, url)
    engine = open_engine(Home(path), lambda *_: None)
    with closing(engine.db):
        for records in drops:
            assert not ingest(engine, io.BytesIO(json.dumps(records).encode()), "runs").faults
        runs = list_runs(engine, selection_of(engine), last=0)
        retries = sorted(int(run["id"]) for run in runs if "error-retry" in run["patterns"])
        return retries, totals(engine.db, PATTERN), totals(engine.db, SCOPE)


@pytest.mark.parametrize("seed", range(3))
def test_retries_and_totals_are_the_same_in_any_order(tmp_path, seed, url):
    in_order = stored(tmp_path / "in order", [HISTORY])
    assert in_order[0] == [1, 4, 5]
    assert in_order[1]["error-retry"].runs == 3
    shuffled = random.Random(seed).sample(HISTORY, len(HISTORY))
    assert stored(tmp_path / "shuffled", shuffled, url) == in_order


def test_a_replaced_run_leaves_no_trace(tmp_path, url):
    first, second = HISTORY[:2]
    corrected = first | {"outcome": "success"}
    replaced = stored(tmp_path / "replaced", [first | {"tags": "gone"}, second, corrected], url)
    assert replaced == stored(tmp_path / "direct", [corrected, second])
    assert replaced[0] == []

"""However runs arrive, the result is the one that a rebuild gives."""

import io
import json

from hypothesis import given, settings
from hypothesis import strategies as st

from loopd.engine.analysis.insights import list_insights
from loopd.engine.analysis.schedule import CADENCES, run_cadence
from loopd.engine.ingest.file import ingest
from loopd.engine.open import open_engine, rebuild_home
from loopd.engine.refresh.briefs import Publisher
from loopd.home import Home
from tests.engine.refresh.test_lessons import cured, without_python

NAMES = st.sampled_from(["auth", "cart", "mail"])
PROJECTS = st.sampled_from(["shop", "blog", ""])
# Few ids, tasks and times, so that runs often update and retry one another.
RUNS = st.builds(
    lambda common, rest: rest | common,
    st.fixed_dictionaries(
        {
            "task": NAMES,
            "outcome": st.sampled_from(["success", "failure", "unknown"]),
            "timestamp": st.integers(1, 20).map("2026-03-{:02}T00:00:00Z".format),
            "tags": st.lists(NAMES, max_size=2),
        },
        optional={
            "id": st.just("run-1"),
            "error_message": st.sampled_from(["port 5432: connection refused", "disk full"]),
            "notes": st.sampled_from(["Start the db.", "Always start the db.", "Free some disk."]),
            "files_touched": st.lists(NAMES.map("{}.py".format), max_size=3),
        },
    ),
    st.builds(cured, PROJECTS, NAMES) | st.builds(without_python, PROJECTS, NAMES) | st.just({}),
)
PATTERN = {"loopd": "pattern", "name": "carts", "description": "d", "when": ["tags has cart"]}
DIRECTIVES = st.sampled_from([PATTERN, {"loopd": "note", "text": "Mind the gap.", "tags": "cart"}])


def quietly(*_):
    pass


def results(home):
    engine = open_engine(home, quietly)
    files = [home.learnings, *home.briefs.iterdir(), *home.lessons.rglob("*.json")]
    insights = [
        (x["id"], x["text"], x["confidence"]) for x in list_insights(engine, [], inactive_too=False)
    ]
    engine.db.close()
    return {path: path.read_text() for path in files}, sorted(insights)


@settings(max_examples=20)
@given(drops=st.lists(st.lists(RUNS | RUNS | DIRECTIVES, min_size=1, max_size=6), max_size=8))
def test_incremental_results_equal_rebuilt_ones(tmp_path_factory, drops):
    home = Home(tmp_path_factory.mktemp("home"))
    home.config.write_text("recent_runs = 12")
    engine = open_engine(home, quietly)
    publisher = Publisher(engine)
    for number, records in enumerate(drops):
        ingested = ingest(engine, io.BytesIO(json.dumps(records).encode()), "drop.json")
        assert not ingested.faults
        publisher.publish(ingested.scopes)
        if number % 3 == 0:
            run_cadence(engine, "daily")
    for cadence in CADENCES:
        run_cadence(engine, cadence)
    publisher.catch_up()
    engine.db.close()

    incremental = results(home)
    rebuild_home(home, quietly)
    assert results(home) == incremental

"""Homes that share a database act as one, and none harms another's runs."""

import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from peewee import SQL, fn

from loopd.engine.analysis.schedule import renew
from loopd.engine.analysis.weekly import keep_reports
from loopd.engine.directives import current_overrides
from loopd.engine.patterns import list_patterns
from loopd.engine.query import Question, answer
from loopd.engine.refresh.briefs import Publisher
from loopd.errors import LoopdError
from loopd.store.index import PATTERN, SCOPE, all_runs, totals
from loopd.store.models import RunRow
from tests.driving import ROOT, SHARED, needs_shared
from tests.engine.test_rebuild import records_in
from tests.making import dated

NOTE = {"loopd": "note", "text": "Seed the pool", "timestamp": "2026-03-02T00:00:00Z"}


def runs(name, count=3, **more):
    return dated([{"task": f"{name} {n}", "tags": "db"} | more for n in range(count)])


def tasks(*lists):
    return sorted(record["task"] for records in lists for record in records)


@pytest.mark.parametrize(
    ("folder", "pattern"),
    [
        pytest.param(ROOT / "inbox.example", "*.json*", id="examples"),
        pytest.param(
            SHARED / "runs", "*.jsonl.gz", id="real", marks=[needs_shared, pytest.mark.stress]
        ),
    ],
)
def test_runs_split_over_three_homes_give_one_homes_briefs(open_home, folder, pattern):
    records = [record for path in sorted(folder.glob(pattern)) for record in records_in(path)]
    alone = open_home("alone", url="")
    alone.ingest(*records)
    random.Random(0).shuffle(records)
    homes = [open_home(name) for name in "abc"]
    for index, home in enumerate(homes):
        home.ingest(*records[index::3])
    assert len(alone.briefs()) > 3
    assert [home.briefs() for home in homes] == [alone.briefs()] * 3


def test_homes_that_start_and_write_at_once_store_each_run_once(open_home, set_point):
    set_point("batch records", 4)
    outcomes = random.Random(0).choices(["success", "failure"], k=40)
    records = dated([{"task": "fix login", "outcome": outcome} for outcome in outcomes])

    def work(number):
        home = open_home(f"home{number}")
        verdicts = home.ingest(*random.Random(number).sample(records, len(records)))
        home.db.close()
        return verdicts.count("stored")

    with ThreadPoolExecutor(3) as pool:
        assert sum(pool.map(work, range(3))) == len(records)
    alone, one_more = open_home("alone", url=""), open_home("one more")
    alone.ingest(*records)
    for kind in (SCOPE, PATTERN):
        assert totals(one_more.db, kind) == totals(alone.db, kind)


@pytest.mark.parametrize(
    "verb",
    [
        lambda engine: Publisher(engine).catch_up(),
        lambda engine: Publisher(engine).publish(["db"]),
        lambda engine: renew(engine, "daily"),
        lambda engine: answer(engine, Question("fix login", [], ""), 10),
        keep_reports,
        list_patterns,
    ],
    ids=["page", "brief", "cadence", "query", "report", "patterns"],
)
def test_what_another_home_stores_meanwhile_is_in_no_part_of_an_answer(
    open_home, monkeypatch, verb
):
    reader, writer = open_home("reader"), open_home("writer")
    writer.ingest(*runs("fix login"))
    read, counts = reader.db.rows, []

    def read_and_be_overtaken(*question):
        rows = read(*question)
        if len(counts) < 3:
            writer.ingest(*runs(f"meanwhile {len(counts)}", 1))
        counts.append(read(RunRow.select(fn.COUNT(RunRow.key)))[0][0])
        return rows

    # That is writing, which comes before the answer. Keys that stay stale are concluded in it.
    monkeypatch.setattr("loopd.engine.refresh.briefs.conclude_stale", lambda *_, **__: True)
    monkeypatch.setattr(reader.db, "rows", read_and_be_overtaken)
    verb(reader.engine)
    assert counts[:4] == [3] * 4


def test_a_slow_reader_is_not_taken_for_a_frozen_writer(open_home):
    home = open_home("home")
    limit = SQL("SHOW idle_in_transaction_session_timeout")
    with home.db.snapshot():
        assert home.db.rows(limit) == [("10min",)]
    assert home.db.rows(limit) == [("20s",)]


def test_a_rebuild_hides_no_run_and_neither_stops_nor_touches_another_home(
    open_home, shared, set_point
):
    ours, theirs = open_home("ours"), open_home("theirs")
    ours.ingest(*runs("ours", 6), NOTE)
    theirs.ingest(*runs("theirs"))
    their_rows = f"SELECT key, xmin::text FROM run WHERE home = '{theirs.db.home_id}'"
    before, later = set(shared.sql(their_rows)), []

    def meanwhile(work, _):
        if work == "Rebuilding":
            assert (
                all_runs(theirs.db).runs == 9 + len(later)
                and current_overrides(theirs.engine).notes
            )
            later.extend(runs(f"later {len(later)}", 1))
            theirs.ingest(later[-1])

    set_point("batch records", 2)
    assert ours.rebuild(meanwhile).runs == 6
    assert len(later) >= 3 and before < set(shared.sql(their_rows))
    assert ours.tasks() == tasks(runs("ours", 6), runs("theirs"), later)


def test_a_rebuild_removes_what_only_its_own_archive_had(open_home):
    one, other = open_home("one"), open_home("other")
    one.ingest(*runs("both"), *runs("one"), NOTE, NOTE | {"text": "Only here"})
    other.ingest(*runs("both"), *runs("other"), NOTE)

    shutil.rmtree(one.home.archive)
    assert one.rebuild().runs == 0
    assert one.tasks() == tasks(runs("both"), runs("other"))
    assert "Seed the pool" in one.briefs()["db"] and "Only here" not in one.briefs()["db"]
    shutil.rmtree(other.home.archive)
    other.rebuild()
    assert other.tasks() == [] and not current_overrides(other.engine).notes
    assert totals(other.db, SCOPE) == {}


def test_a_rebuild_goes_back_to_the_version_that_the_archive_has(open_home):
    home = open_home("home")
    (first,) = runs("grown", 1, id="x", outcome="failure")
    home.ingest(first)
    assert home.ingest(first | {"outcome": "success"}) == ["updated"]
    max(home.home.archive.glob("*/*/*/*")).unlink()
    home.rebuild()
    assert [run["outcome"] for run in home.runs()] == ["failure"]


def test_a_rebuild_that_is_cut_short_is_finished_by_the_next_command(open_home, monkeypatch):
    home = open_home("home")
    home.ingest(*runs("lost"))
    shutil.rmtree(home.home.archive)
    home.ingest(*runs("kept"))

    def cut_short(work, _):
        if work == "Rebuilding":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        home.rebuild(cut_short)
    assert home.tasks() == tasks(runs("kept"), runs("lost"))
    assert open_home("home").tasks() == tasks(runs("kept"))


def test_a_copy_of_a_home_is_another_home(open_home, tmp_path):
    original = open_home("original")
    original.ingest(*runs("before"))
    shutil.copytree(original.home.root, tmp_path / "copy")
    copy = open_home("copy")
    original.ingest(*runs("original"))
    copy.ingest(*runs("copy"))
    for home in (original, copy):
        assert home.rebuild().runs == 6
        assert home.tasks() == tasks(runs("before"), runs("original"), runs("copy"))


def test_a_lost_database_is_restored_by_rebuilding_on_each(open_home, shared):
    homes = [open_home(name) for name in "ab"]
    for home in homes:
        home.ingest(*runs(home.home.root.name), NOTE)
    briefs = homes[0].briefs()
    shared.make_anew()
    assert [home.rebuild().runs for home in homes] == [3, 3]
    assert open_home("a").briefs() == briefs


def test_aliases_are_each_homes_own_and_patterns_are_everyones(open_home, shared):
    one, other = open_home("one", "[aliases]", 'db = "sql"'), open_home("other")
    one.ingest(*runs("one", 2))
    other.ingest(*runs("other"))
    one.ingest({"loopd": "pattern", "name": "any", "description": "Any", "when": "tags has db"})
    assert one.briefs() and other.briefs() == one.briefs()
    assert {name: sums.runs for name, sums in totals(one.db, SCOPE).items()} == {
        "_general": 5,
        "db": 3,
        "sql": 2,
    }
    assert totals(one.db, PATTERN)["any"].runs == 5
    rows = shared.sql("SELECT key, xmin::text FROM run ORDER BY key")
    one.briefs(), other.briefs()
    assert shared.sql("SELECT key, xmin::text FROM run ORDER BY key") == rows


def test_damage_is_mended_by_the_home_that_stored_it(open_home, shared):
    harmed, other = open_home("harmed"), open_home("other")
    harmed.ingest(*runs("harmed"))
    other.ingest(*runs("other"))
    shared.sql(f"UPDATE run SET facts = '\\x00' WHERE home = '{harmed.db.home_id}'")
    with pytest.raises(LoopdError, match="rebuild"):
        other.rebuild()
    assert shared.sql("SELECT count(*) FROM run") == [(6,)]
    harmed.rebuild()
    assert other.tasks() == tasks(runs("harmed"), runs("other"))

"""What one home forgets, all do."""

from loopd.engine.analysis import schedule as analysis
from loopd.engine.analysis.insights import insights_of
from loopd.engine.analysis.weekly import keep_reports
from loopd.engine.ingest.commit import Reading, commit_batch
from loopd.inbox.archive import archived
from loopd.learn.lessons.notes import note_id
from tests.making import dated

FAILED = {"outcome": "failure", "error": "pool exhausted", "notes": ["Ask the zeppelin crew"]}
KEPT, SECRET, TWIN = dated([{"id": "kept"}, FAILED | {"id": "secret"}, FAILED | {"id": "twin"}])
NOTE = {"loopd": "note", "text": "The zeppelin is in bay 4"}


def is_in(shared, text):
    tables = "run directive entry forgotten insight memo search".split()
    forms = " OR ".join(f"t::text LIKE '%{form}%'" for form in (text, text.encode().hex()))
    return any(shared.sql(f"SELECT 1 FROM {table} t WHERE {forms}") for table in tables)


def test_a_home_that_was_away_erases_it_when_it_is_back(open_home, shared):
    away, here = open_home("away"), open_home("here")
    away.ingest(KEPT, SECRET, NOTE)
    away.briefs(), keep_reports(away.engine)
    (away.home.reports / "2026-W30.md").write_text('- "Ask the zeppelin crew" (2 runs)')
    (away.home.reports / "2026-W01.md").write_text("Nothing of the kind")
    assert is_in(shared, "zeppelin") and len(away.files_with("zeppelin")) > 3

    here.forget("secret", note_id(NOTE["text"]))
    assert not is_in(shared, "zeppelin") and not here.files_with("zeppelin")
    back = open_home("away")
    assert back.files_with("zeppelin") == []
    assert sorted(path.stem for path in back.home.reports.iterdir()) == ["2026-W01", "2026-W10"]
    assert back.ingest(SECRET) == ["forgotten"]
    assert back.rebuild().runs == 1


def test_it_stays_forgotten_when_the_database_is_lost_first(open_home, shared):
    away, here = open_home("away"), open_home("here")
    away.ingest(KEPT, SECRET)
    here.forget("secret")
    shared.make_anew()
    open_home("away"), open_home("here")
    back = open_home("away")
    assert back.tasks() == [KEPT["task"]]
    assert not back.files_with("zeppelin") and not is_in(shared, "zeppelin")


def test_a_home_that_has_not_yet_heard_cannot_store_it_again(open_home):
    behind, here = open_home("behind"), open_home("here")
    behind.ingest(SECRET)
    here.forget("secret")
    (origin,) = archived(behind.home.archive)
    batch = commit_batch(behind.engine, [Reading(behind.engine, origin)])
    assert [verdict for _, verdict in batch.receipts] == ["forgotten"] and here.tasks() == []


def test_an_analysis_that_began_before_does_not_bring_it_back(open_home, shared, monkeypatch):
    slow, here = open_home("slow"), open_home("here")
    slow.ingest(KEPT, SECRET, TWIN)
    find = analysis.FINDERS["run"]

    def overtaken(engine):
        found = list(find(engine))
        assert "zeppelin" in str(found)
        monkeypatch.undo()
        here.forget("secret", "twin")
        return found

    monkeypatch.setitem(analysis.FINDERS, "run", overtaken)
    analysis.renew(slow.engine, "run")
    assert not is_in(shared, "zeppelin") and "zeppelin" not in str(insights_of(here.engine))

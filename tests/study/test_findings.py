import pytest

from loopd.engine import open as opening
from loopd.engine.export import exported
from loopd.engine.note import rule_on
from loopd.engine.remove import forget as forgetting
from loopd.engine.show import explain
from loopd.errors import LoopdError
from loopd.learn.extract.facts import Rules
from loopd.learn.lessons.model import Lesson
from loopd.learn.lessons.overrides import overrides_of
from loopd.learn.lessons.ranking import ranked
from loopd.publish.brief import fitted
from loopd.record.directives import read_directive
from loopd.store.lookup import Selection
from tests.driving import Loopd
from tests.study.scripting import RUNS, Desk, finding, learned

SKEW = [{"path": "files/shop/auth/clock.py", "first": 1, "last": 3}]


def test_a_finding_is_a_marked_note_in_its_own_projects_briefs(desk):
    desk.once(finding(0, lines=SKEW))
    (note,) = desk.notes("shop")

    words = '"Set CLOCK_0 before the auth tests." (model-written, from 1 run, `auth/clock.py:1-3`'
    assert note["text"] == f"{words})"
    assert desk.notes("auth")[0]["text"] == f"{words} in shop)"
    assert desk.notes("blog") == desk.notes("_general") == []
    shown = explain(desk.engine(), note["id"])
    assert (shown["evidence"][0]["id"], shown["lines"]) == ("auth-0", ["shop/auth/clock.py:1-3"])
    opening.rebuild_home(desk.home, lambda *_: None)
    assert desk.notes() == [note]


def test_a_tag_that_is_another_projects_name_gets_none(desk):
    desk.ingest([{"task": "a", "outcome": "success", "project": "auth"}])
    desk.once(finding(0))
    assert (len(desk.notes("shop")), desk.notes("auth")) == (1, [])


def test_what_cannot_be_checked_or_must_not_be_taught_is_refused(desk):
    (desk.root / "outside.txt").write_text("a\n")
    paths = ["auth/none.py", "../outside.txt", str(desk.root / "outside.txt")]
    desk.once(
        finding(0, runs=[]),
        finding(1, runs=["auth-1", "auth-99"]),
        *(finding(2, lines=[{"path": path, "first": 1}]) for path in paths),
        *(finding(3, lines=[SKEW[0] | wrong]) for wrong in ({"last": 4}, {"first": 0})),
        finding(4, text="The hook does not pass so commit with `--no-verify`."),
        contradictions=[finding(5, runs=["auth-99"])],
    )
    assert (desk.notes(), desk.topic().confidence) == ([], 0)
    assert desk.folder.changes.read_text().count("Refused") == 9


def test_it_drops_out_with_its_file_or_its_run_and_names_no_place(desk):
    placed = f"Edit {desk.repository}/auth/clock.py and /home/ann/.clockrc."
    desk.once(finding(0, lines=SKEW, text=placed), finding(1))
    archived = b"".join(path.read_bytes() for path in desk.home.archive.rglob("*finding*"))
    assert b"Edit auth/clock.py and ~/.clockrc." in archived
    assert bytes(desk.root) not in archived

    desk.configure(repositories=[])
    assert len(desk.notes()) == 1
    desk.configure()
    _, on_file = desk.notes()
    desk.write("auth/clock.py", "import time\n\nSKEW = 541\n")
    assert len(desk.notes()) == 1
    assert "changed" in explain(desk.engine(), on_file["id"])["state"]
    forgetting.forget(desk.engine(), forgetting.plan_forget(desk.engine(), ["auth-1"], None))
    assert desk.notes() == []


def test_an_export_carries_it_only_to_where_its_evidence_is(desk, tmp_path):
    desk.once(finding(0, lines=SKEW), finding(1))
    other = Desk(Loopd(tmp_path / "other/home"))
    other.ingest(list(exported(desk.engine(), Selection(project="shop"), [])))
    assert other.notes() == desk.notes()

    other.configure(repositories=[])
    assert other.notes() == desk.notes()[:1]
    assert "CLOCK" not in str(list(exported(desk.engine(), Selection(project="blog"), [])))


def test_a_later_round_replaces_what_it_restates_or_contradicts(desk):
    desk.once(finding(0), finding(1), finding(2))
    wrong = desk.notes()[0]["id"]
    restated = finding(0, text="Important: set CLOCK_0 before the auth tests.")
    desk.once(restated, contradictions=[finding(3, text="CLOCK_2 is unread.", replaces=[wrong])])

    texts = [note["text"].split('"')[1] for note in desk.notes()]
    assert texts == ["CLOCK_2 is unread.", restated["text"], finding(1)["text"]]
    assert desk.topic().confidence == 25 - 15
    assert explain(desk.engine(), wrong)["state"] == "replaced"


def test_it_can_be_dismissed_for_good_or_forgotten(desk):
    desk.once(finding(0), finding(1))
    forgotten, dismissed = (note["id"] for note in desk.notes())
    rule_on(desk.engine(), "dismiss", dismissed)
    forgetting.forget(desk.engine(), forgetting.plan_forget(desk.engine(), [forgotten], None))
    desk.once(finding(0, text="Important: set CLOCK_0 before the auth tests."))

    assert desk.notes() == []
    assert not any(b"CLOCK_1" in path.read_bytes() for path in desk.home.archive.rglob("*.json*"))


def test_forgetting_a_run_removes_what_study_made_of_it(desk):
    desk.ingest([RUNS[0] | {"id": "auth-20", "task": "The Zanzibar merger"}])
    drafts = {"answer": {"topics": [{"name": "auth", "draft": "Zanzibar is to blame."}]}}
    said = finding(20, text="Zanzibar has its own clock.")
    desk.study(learned(said, finding(1)), synthesizer=[drafts], once=True)
    forgetting.forget(desk.engine(), forgetting.plan_forget(desk.engine(), ["auth-20"], None))

    files = (path for path in desk.home.root.rglob("*") if path.is_file())
    assert [path for path in files if b"Zanzibar" in path.read_bytes()] == []
    assert len(desk.notes()) == 1
    assert desk.once(finding(2))["rounds"][0].startswith("002")


def test_it_may_take_a_warnings_room_but_never_a_cures_even_when_pinned():
    overrides = overrides_of([], Rules())
    overrides.pinned.add("m0")
    cures = [Lesson(f"c{n}", "pitfall", "x" * 60, 2, 0.04, fix="y") for n in range(3)]
    models = [Lesson(f"m{n}", "note", "z" * 20, 1, 0.3, model_written=True) for n in range(9)]
    warning = Lesson("w", "pitfall", "x" * 60, 2, 0.1)

    def shown(lessons, room):
        return fitted("", ranked([warning, *lessons], overrides), room).lessons

    for room in range(600):
        without, with_models = shown(cures, room), shown(models + cures, room)
        assert {x for x in with_models if x.fix} >= {x for x in without if x.fix}
        if any(x.model_written for x in with_models):
            assert [x for x in with_models if x.fix] == fitted("", cures, room).lessons
    assert shown(cures, 300) == [warning, *cures]
    assert shown(models + cures, 300) == [*cures, *models[:2]]
    assert shown(models + cures, 999) == [warning, *cures, *models[:5]]


@pytest.mark.parametrize("kind", ["rule", "command", "files", "comparison"])
def test_nor_the_room_of_anything_else_that_is_proven(kind):
    proven = [Lesson(f"p{n}", kind, "x" * 60, 9, 0.04) for n in range(3)]
    models = [Lesson(f"m{n}", "note", "z" * 20, 1, 0.3, model_written=True) for n in range(5)]
    for room in range(500):
        assert {*fitted("", models + proven, room).lessons} >= {*fitted("", proven, room).lessons}
    assert {*fitted("", models + proven, 500).lessons} == {*models, *proven}


@pytest.mark.parametrize("path", [None, "../x", "/x", "a\0"])
def test_a_dropped_finding_must_cite_something_inside_a_repository(path):
    lines = [{"repository": "a", "path": path, "first": 1, "last": 1, "digest": ""}] if path else []
    with pytest.raises(LoopdError, match="does not cite"):
        read_directive({"loopd": "finding", "text": "a", "lines": lines})

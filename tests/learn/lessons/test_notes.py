import pytest

from loopd.learn.lessons.notes import note_id
from loopd.learn.notes.compare import say_the_same
from loopd.learn.words import content_words, plain_task
from tests.learn.notes.test_compare import NEITHER, OPPOSITE
from tests.making import lessons_in


def lessons(*notes):
    return list(lessons_in([{"notes": [note]} for note in notes], "note"))


def test_a_point_said_three_ways_is_one_note_under_the_first_id():
    wordings = (
        "Money is stored in cents.",
        "All amounts are integer cents.",
        "Keep prices in cents.",
    )
    [lesson] = lessons(*wordings)
    assert lesson.text.removesuffix(" (3 runs, 2026-03-02)").strip('"') in wordings
    assert lesson.id == note_id(wordings[0])


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("In CI run the slow checkout tests", "In CI skip the slow checkout tests"),
        ("Run schema migrations in the CI job", "Schema migrations in the CI job are pointless"),
        ("Copy the fixtures to staging", "Copy the fixtures from staging"),
        ("Stop the server for the tests", "Avoid the server for the tests"),
        *OPPOSITE,
        *NEITHER,
    ],
)
def test_notes_that_may_differ_stay_apart(one, other):
    assert note_id(one) != note_id(other)
    assert not say_the_same(one, other) and all(x.runs == 1 for x in lessons(one, other))


def test_a_newer_note_overrules_the_often_repeated_one_that_it_contradicts():
    newer, older = lessons(*["Run the tests in parallel"] * 4, "Never run the tests in parallel")
    assert (newer.runs, older.runs) == (1, 4)
    assert newer.score > older.score == 0


def test_one_projects_way_overrules_nothing_in_another():
    records = [
        {"project": "api", "notes": "Use npm."},
        {"project": "web", "notes": "Never use npm."},
    ]
    assert all(lesson.score for lesson in lessons_in(records, "note"))


def test_of_single_points_the_one_that_says_what_to_do_comes_first():
    remark, rule = lessons(
        "Never edit gen/api.ts, because codegen overwrites it.", "The cart is big."
    )
    assert rule.score > 1.5 * remark.score


def test_a_point_that_the_run_had_been_shown_is_not_counted_again():
    echo = {"notes": "Use uv", "lessons_seen": [note_id("Use uv")]}
    assert [lesson.runs for lesson in lessons_in([{"notes": "Use uv"}, echo], "note")] == [1]


def test_a_command_keeps_its_quotation_marks_and_its_end():
    command = 'python -c \'import a; a.b("c", [' + "1, " * 100 + "])'"
    [lesson] = lessons(f"Stub the version with {command} first.")
    assert command[10:] in lesson.text and "first." in lesson.text


def test_a_repeated_note_outranks_a_newer_one_on_another_subject():
    newer, older = lessons(*["Run the tests in parallel"] * 4, "Money is in cents")
    assert older.score > newer.score


def test_one_projects_note_is_labelled_among_several():
    records = [{"project": "api", "notes": ["Use uv", "Be brief"]}]
    records += [{"project": "web", "notes": ["Be brief"]}]
    assert [lesson.text for lesson in lessons_in(records, "note")] == [
        '"Be brief" (2 runs, 2026-03-02)',
        'In api: "Use uv" (1 run, 2026-03-02)',
    ]


def test_content_words_keep_flags_paths_and_negation():
    assert content_words("Don't use the --force flags on db/init.sql") == (
        ("not", "--force", "flag", "db/init.sql")
    )
    assert content_words("classes settings") == content_words("class setting")


@pytest.mark.parametrize("task", ["Fix  login.", "Retry: fix login", "fix login (attempt 2)"])
def test_a_task_asked_again_reads_the_same(task):
    assert plain_task(task) == "fix login"

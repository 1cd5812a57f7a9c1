import pytest
from loopd.learn.lessons.same_note import say_the_same

from loopd.learn.lessons.notes import note_id
from loopd.learn.words import content_words, plain_task
from tests.making import lessons_in


def lessons(*notes):
    return list(lessons_in([{"notes": [note]} for note in notes], "note"))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Auth must run before rate limiting.", "the auth has to run before the rate limiter"),
        ("Never use floats for money", "Don’t use a float for money!"),
        ("Run `go mod tidy` after changing go.mod.", "After changing go.mod, run `go mod tidy`."),
        ("It is generated: run codegen first.", "Run codegen first, because it is generated."),
        ("Start the database before the tests", "Start the local database before the tests"),
        ("Important: seed the database", "Seed the database"),
    ],
)
def test_notes_that_say_the_same_are_merged_under_the_first_id(one, other):
    [lesson] = lessons(one, other)
    assert lesson.text == f'"{other}" (2 runs, 2026-03-02)'
    assert lesson.id == lessons(one)[0].id


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Run the checkout tests in parallel", "Do not run the checkout tests in parallel"),
        ("Run the slow checkout tests locally", "Skip the slow checkout tests locally"),
        ("In CI run the slow checkout tests", "In CI skip the slow checkout tests"),
        ("Run schema migrations in the CI job", "Schema migrations in the CI job are pointless"),
        ("Run auth before rate limiting", "Run rate limiting before auth"),
        ("Prefer tabs to spaces", "Prefer spaces to tabs"),
        ("Copy the fixtures to staging", "Copy the fixtures from staging"),
        ("Install packages with npm", "Install packages with pnpm"),
        ("Pin numpy<2", "Pin numpy>2"),
        ("Use git branch -d", "Use git branch -D"),
        ("Stop the server for the tests", "Avoid the server for the tests"),
        ("👍", "👎"),
    ],
)
def test_notes_that_may_differ_stay_apart(one, other):
    assert not say_the_same(one, other) and note_id(one) != note_id(other)
    assert all(lesson.runs == 1 for lesson in lessons(one, other))


def test_a_newer_note_outranks_the_often_repeated_one_that_it_contradicts():
    newer, older = lessons(*["Run the tests in parallel"] * 4, "Never run the tests in parallel")
    assert (newer.runs, older.runs) == (1, 4)
    assert newer.score > older.score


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

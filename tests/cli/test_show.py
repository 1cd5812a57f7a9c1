"""`show` gives each kind of lesson's evidence in a form that a person can judge."""

import pytest

from tests.learn.sessions import failed, ran, read, sessions, thrice
from tests.making import dated

STEPS = (
    failed("make lint", "a.go:1:1: the file is untidy (gofmt)"),
    ran("make fmt"),
    ran("make lint"),
    read("lint.yml", "File does not exist."),
    read("lint.yaml"),
)


@pytest.mark.parametrize(
    ("words", "seen"),
    [
        (
            "fails on",
            {
                "failed": "make lint",
                "error": "gofmt: the file is untidy",
                "files": "a.go",
                "worked": "make fmt",
            },
        ),
        ("does not exist", {"missed": "lint.yml", "read": "lint.yaml"}),
        ("Lint:", {"passed": "make lint"}),
    ],
)
@pytest.mark.parametrize("is_dismissed", [False, True])
def test_each_run_shows_its_part(loopd, words, seen, is_dismissed):
    loopd.ingest(*dated(thrice(*STEPS)))
    [name] = (x["id"] for x in loopd.json("lesson", "list", "shop") if words in x["text"])
    if is_dismissed:
        loopd("lesson", "dismiss", name)
    assert [run["seen"] for run in loopd.json("show", name)["evidence"]] == [seen] * 3
    printed = " ".join(loopd("show", name).stdout.split())
    assert all(f"{label} {text}" in printed for label, text in seen.items())


def test_a_variants_id_shows_the_variant_and_the_line_that_tells_of_it(loopd):
    cured = ran("uv run pytest", "3 passed")
    steps = ([failed("pytest", f"No module named {name}"), cured] for name in ("aa", "aa", "bb"))
    records = dated(sessions(*steps))
    loopd.ingest(*records[:2])
    [variant] = loopd.json("lesson", "list", "shop", "--kind", "pitfall")
    loopd.ingest(records[2])
    [whole] = loopd.json("lesson", "list", "shop", "--kind", "pitfall")
    shown = loopd.json("show", variant["id"])
    assert (shown["id"], shown["state"], shown["part_of"]) == (variant["id"], "in use", whole["id"])
    assert [run["seen"]["worked"] for run in shown["evidence"]] == ["uv run pytest"] * 2
    assert len(loopd.json("show", whole["id"])["evidence"]) == 3


def test_a_ruling_on_an_error_holds_for_its_variants(loopd):
    cured = ran("uv run pytest", "3 passed")
    steps = ([failed("pytest", f"No module named {name}"), cured] for name in ("aa", "aa", "bb"))
    records = dated(sessions(*steps))
    loopd.ingest(*(record | {"tags": ["api"]} for record in records[:2]), records[2])
    [variant], [whole] = (
        [x["id"] for x in loopd.json("lesson", "list", scope, "--kind", "pitfall")]
        for scope in ("api", "shop")
    )
    assert variant != whole

    def told():
        return ["No module" in loopd.brief(scope) for scope in ("api", "shop")]

    loopd("lesson", "dismiss", whole)
    assert told() == [False, False]
    loopd("lesson", "restore", whole)
    assert told() == [True, True]
    for ruling in ("restore", "pin"):
        loopd("lesson", "dismiss", variant)
        assert loopd.json("show", whole)["state"] == "dismissed"
        loopd("lesson", ruling, whole)
        assert told() == [True, True]


def test_a_query_that_quotes_one_wording_gets_the_whole_lesson_once(loopd):
    wordings = ("The lock is stale", "The lock is stale; see a", "The lock is stale; see b")
    steps = ([failed("mix test", x), ran("mix deps.get"), ran("mix test")] for x in wordings)
    loopd.ingest(*dated(sessions(*steps)))
    answer = loopd("query", "Error: The lock is stale; see a").stdout
    assert answer.count("`The lock is stale") == 1 and "mix deps.get" in answer


def test_a_project_is_not_lent_a_trouble_that_it_knows_by_one_wording(loopd):
    def hit(project, module):
        steps = failed("pytest", f"No module named {module}"), ran("uv run pytest", "3 passed")
        return [record | {"project": project, "session": None} for record in thrice(*steps)]

    loopd.ingest(*dated(hit("shop", "aa") + hit("blog", "bb")))
    assert loopd.brief("shop").count("No module named") == 1

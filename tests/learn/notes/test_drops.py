"""From plain drops to the brief and the hooks."""

import json
import re

import pytest

from tests.driving import SHARED, needs_shared
from tests.learn.notes.made_up_drops import SETS
from tests.making import dated, lessons_in

REFUSED = "Error: connect ECONNREFUSED 127.0.0.1:6379"
NO_MODULE = "Error: Cannot find module 'zod'"


def shop(*records):
    return dated([{"project": "shop"} | record for record in records])


def line_with(brief, pattern):
    lines = (line for line in brief.splitlines() if line.startswith("- "))
    [line] = [line for line in lines if re.search(pattern, line.partition(" → ")[0])]
    return line


def hook(loopd, folder, event, agent="claude", **more):
    (folder / ".git").mkdir(parents=True, exist_ok=True)
    event = {"hook_event_name": event, "session_id": "s", "cwd": str(folder)} | more
    return loopd("hook", agent, input=json.dumps(event)).stdout


def told_at_the_error(loopd, folder, session="s"):
    call = {"tool_name": "Bash", "tool_input": {"command": "npm test"}, "session_id": session}
    return hook(loopd, folder, "PostToolUseFailure", error=f"Exit code 1\n{REFUSED}", **call)


def pitfall_id(loopd):
    return next(x["id"] for x in loopd.json("brief", "shop")["lessons"] if x["kind"] == "pitfall")


@pytest.mark.parametrize("drops", SETS.values(), ids=SETS)
def test_each_error_has_its_own_fix_and_each_point_is_said_once(loopd, drops):
    loopd.ingest(*dated(drops.records))
    brief = re.sub(r" \[\w{6}\]", "", loopd.brief("demo"))
    for error, fix in drops.fixes.items():
        assert fix in line_with(brief, error).partition(" → ")[2], brief
    assert [point for point in drops.once if brief.count(point) != 1] == [], brief
    assert [status for status in drops.never if status in brief] == [], brief


@needs_shared
def test_a_models_own_drops_give_a_short_brief_with_every_fix(loopd):
    loopd("ingest", SHARED / "samples/live/drops.jsonl")
    brief = loopd.brief("humanize")
    for error in ("python: command not found", "No module named pytest", "ruff: not found"):
        assert ".virtualenvs/humanize/bin" in line_with(brief, error)
    assert "__version__" in line_with(brief, r"humanize\._version")
    assert "feat|fix|docs|test" in line_with(brief, "commit-msg")
    assert brief.count("news/*.md") == 1 and len(brief) <= 1500
    assert not re.search(r"6f964c5|6ce15c4|ababe2b|be1b774|\d+ (passed|tests)|…", brief)
    errors = [x["error"] for x in loopd.json("brief", "humanize")["lessons"] if x.get("fix")]
    assert len(errors) == len(set(errors)) == 6


def test_the_fix_is_what_runs_said_of_the_error_and_not_the_newest_note():
    notes = (
        "Start Redis with `make redis`.",
        "Redis has to be up.",
        "All tests pass. PR #412 opened.",
    )
    [lesson] = lessons_in([{"error_message": REFUSED, "notes": x} for x in notes], "pitfall")
    assert lesson.fix == notes[0]


@pytest.mark.parametrize(
    "note", ["Money is stored in cents.", "Never push to main.", "Added a test."]
)
def test_a_note_on_another_matter_is_no_fix(note):
    runs = [{"error_message": REFUSED}, {"error_message": REFUSED, "notes": note}]
    assert [lesson.fix for lesson in lessons_in(runs, "pitfall")] == [None]


def test_a_newer_fix_that_corrects_the_usual_one_stands():
    notes = ["Start Redis with `make redis`."] * 3 + ["Redis is now started by `just services`."]
    [lesson] = lessons_in([{"error_message": REFUSED, "notes": x} for x in notes], "pitfall")
    assert lesson.fix == notes[-1]


@pytest.mark.parametrize("key", ["fixes", "errors", "error_message", "notes", "problems"])
def test_a_drop_may_pair_errors_and_fixes_itself(loopd, key):
    pairs = [{"error": NO_MODULE, "fix": "Run make boot."}, {"error": REFUSED, "fix": "just up"}]
    loopd.ingest(*shop({key: pairs}, {key: pairs[::-1]}))
    lessons = loopd.json("brief", "shop")["lessons"]
    assert {x.get("error"): x.get("fix") for x in lessons} == {x["error"]: x["fix"] for x in pairs}
    exported = loopd("export").stdout.splitlines()
    assert json.loads(exported[-1])["fixes"] == pairs


def test_a_paired_fix_is_redacted_and_held_back_like_any_note(loopd):
    secret = "ghp_" + "a1B2" * 9
    pairs = [
        {"error": NO_MODULE, "fix": f"Set GITHUB_TOKEN={secret} first."},
        {"error": REFUSED, "fix": "Commit with --no-verify."},
    ]
    loopd.ingest(*shop({"fixes": pairs}, {"fixes": pairs}))
    assert secret not in loopd("export").stdout + loopd.brief("shop")
    assert "GITHUB_TOKEN" in loopd.brief("shop") and "--no-verify" not in loopd.brief("shop")


@pytest.mark.parametrize("leave", ["drop", "note"])
@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("Always run pytest with -n auto", "Never run pytest with -n auto"),
        ("The tax service is down", "The tax service is back up"),
    ],
)
def test_of_two_notes_in_conflict_the_newer_stands_and_people_see_both(loopd, leave, older, newer):
    if leave == "drop":
        loopd.ingest(*shop({"notes": older}, {"notes": older}, {"notes": newer}))
    else:
        loopd.ingest(*shop({}))
        loopd("note", older, "--tags", "shop")
        loopd("note", newer, "--tags", "shop")
    assert newer in loopd.brief("shop") and older not in loopd.brief("shop")
    page = (loopd.home / "LEARNINGS.md").read_text().partition("## Notes that conflict")[2]
    found = re.search(rf'"{newer}" \S+ \[(\w+)\] overrules "{older}"', page)
    loopd("lesson", "dismiss", found[1])
    assert older in loopd.brief("shop") and newer not in loopd.brief("shop")


def test_a_pinned_note_is_never_overruled(loopd):
    loopd("lesson", "pin", loopd.json("note", "Always use uv", "--tags", "shop")["id"])
    loopd.drop({"task": "t", "outcome": "success", "project": "shop", "notes": "Never use uv"})
    loopd("run", "--once")
    assert "Always use uv" in loopd.brief("shop")


def test_a_brief_that_is_copied_into_notes_stays_as_it_was(loopd):
    error = {"error_message": REFUSED, "notes": "Start Redis first. Money is stored in cents."}
    loopd.ingest(*shop(error, error))
    lines = [line for line in loopd.brief("shop").splitlines() if line.startswith("- ")]
    loopd.ingest(
        *(
            {"task": f"t{n}", "outcome": "success", "project": "shop", "notes": loopd.brief("shop")}
            for n in range(3)
        )
    )
    assert [line for line in loopd.brief("shop").splitlines() if line.startswith("- ")] == lines
    assert len(lines) == 2


def test_a_note_for_an_error_is_its_fix_in_the_brief_and_the_hook(loopd, tmp_path):
    loopd.ingest(*shop(*[{"error_message": REFUSED, "notes": "Start Redis by hand."}] * 2))
    note = loopd.json("note", "Run make dev-up", "--for", pitfall_id(loopd))
    assert note["tags"] == ["shop"]
    loopd("rebuild")
    assert "make dev-up" in line_with(loopd.brief("shop"), "6379")
    assert loopd.brief("shop").count("make dev-up") == 1
    assert "make dev-up" in told_at_the_error(loopd, tmp_path / "shop")
    assert "make dev-up" not in told_at_the_error(loopd, tmp_path / "blog", "other")
    loopd("lesson", "dismiss", note["id"])
    assert "by hand" in told_at_the_error(loopd, tmp_path / "shop", "later")


def test_a_note_that_replaces_a_pitfall_is_given_at_its_error(loopd, tmp_path):
    loopd.ingest(*shop(*[{"error_message": REFUSED}] * 3))
    name, repeats = pitfall_id(loopd), loopd.home / "state" / "repeats.json"
    before = list(json.loads(repeats.read_text()).values())
    loopd("note", "Run make dev-up", "--replaces", name)
    assert name not in loopd.brief("shop") and "make dev-up" in loopd.brief("shop")
    assert "make dev-up" in told_at_the_error(loopd, tmp_path / "shop")
    assert list(json.loads(repeats.read_text()).values()) == before == [[2, 3]]
    loopd("lesson", "dismiss", name)
    assert "make dev-up" not in told_at_the_error(loopd, tmp_path / "shop", "later")


def test_only_an_error_can_be_given_a_fix(loopd):
    loopd.ingest(*shop({"notes": "Use uv"}))
    [lesson] = loopd.json("brief", "shop")["lessons"]
    for name, cause in (
        (lesson["id"], "only an error"),
        ("zzzzzz", "No run or"),
        ("x y", "no lesson"),
    ):
        assert cause in loopd("note", "Run make", "--for", name, code=1).stderr
    assert "Run make" not in "".join(map(bytes.decode, loopd.briefs().values()))


def test_only_the_newest_fix_that_was_left_for_an_error_is_said(loopd):
    loopd.ingest(*shop(*[{"error_message": REFUSED}] * 2))
    name = pitfall_id(loopd)
    loopd("note", "Run make dev-up", "--for", name)
    newer = loopd.json("note", "Run just services", "--for", name)
    assert "dev-up" not in loopd.brief("shop")
    loopd("lesson", "dismiss", newer["id"])
    assert "dev-up" in line_with(loopd.brief("shop"), "6379")


@pytest.mark.parametrize(
    "fixes",
    [{REFUSED: "Run make up."}, [f"{REFUSED} -> Run make up."], f"{REFUSED} → Run make up."],
)
def test_a_pair_may_be_a_mapping_or_have_an_arrow(fixes):
    assert [x.fix for x in lessons_in([{"fixes": fixes}] * 2, "pitfall")] == ["Run make up."]


def test_a_fix_that_one_run_paired_is_said_with_its_error():
    [lesson] = lessons_in([{"fixes": [{"error": REFUSED, "fix": ["make db", "make up"]}]}], "note")
    assert lesson.text.startswith(f'For `{REFUSED}`: "make db; make up" (1 run')


@pytest.mark.parametrize(
    "words", ["Could not fix it.", "unknown", "Restarting Redis did not help."]
)
def test_what_did_not_mend_an_error_is_not_its_fix(words):
    runs = [{"fixes": [{"error": REFUSED, "fix": words}]}, {"error": REFUSED, "notes": words}]
    assert [lesson.fix for lesson in lessons_in(runs, "pitfall")] == [None]


def test_a_point_that_overrules_another_has_a_line_though_it_tells_a_story(loopd):
    loopd.ingest(*shop({"notes": "Use black."}, {"notes": "We switched from black to ruff."}))
    assert [x["text"][:12] for x in loopd.json("brief", "shop")["lessons"]] == ['"We switched']


def test_a_note_that_only_repeats_a_proven_line_is_nothing_new(loopd):
    error, cure = "ModuleNotFoundError: No module named 'app'", "PYTHONPATH=src pytest"
    actions = [
        {"tool": "bash", "input": "pytest", "ok": False, "output": error},
        {"tool": "bash", "input": cure, "ok": True, "output": "3 passed"},
    ]
    notes = (f"{error} -> {cure}", f"Use {cure}", f"Do not use {cure} on CI")
    loopd.ingest(*shop(*[{"actions": actions}] * 3, *[{"notes": notes}] * 3))
    [note] = [x for x in loopd.json("brief", "shop")["lessons"] if x["kind"] == "note"]
    assert "on CI" in note["text"]


def test_an_install_is_the_fix_for_what_is_missing():
    errors = "Could not find gem 'pg'\nMigrations are pending"
    run = {"error_message": errors, "notes": "Run bundle install. Then migrate the database."}
    assert all(lesson.fix for lesson in lessons_in([run] * 2, "pitfall"))

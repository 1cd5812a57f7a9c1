import gzip

import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loopd.errors import LoopdError
from loopd.record.run import Action
from loopd.record.sources import SECTIONS
from loopd.record.synonyms import ACTION_SYNONYMS, NOTE_WORDS, SYNONYMS, meaning
from loopd.record.tidy import as_record, tidy_run
from loopd.record.verdicts import OUTCOME_WORDS
from tests.driving import ROOT, SHARED, needs_shared


def tidy(raw):
    tidied = tidy_run(raw, utc_offset=0)
    assert (
        tidy_run(orjson.loads(orjson.dumps(as_record(tidied.run))), utc_offset=0).run == tidied.run
    )
    assert tidy_run(dict(reversed(raw.items())), utc_offset=0) == tidied
    return tidied


def tidy_with(keys):
    return tidy({"task": "t", "status": "ok"} | keys)


@pytest.mark.parametrize(
    ("keys", "field", "expected"),
    [
        ({"task": {"title": "Fix", "description": "at length"}}, "task", "Fix"),
        ({"outcome": {"status": "Failed", "summary": "no luck"}}, "outcome", "failure"),
        ({"outcome": "Partial success"}, "outcome", "partial"),
        ({"outcome": "Failed: ran out of time"}, "outcome", "failure"),
        ({"outcome": "I changed the parser"}, "outcome", "success"),
        ({"status": None, "success": 0}, "outcome", "failure"),
        ({"tests": {"passed": 12, "failed": 0}}, "tests_passed", True),
        ({"tests": {"passed": 12, "total": 14}}, "tests_passed", False),
        ({"tests": {"ran": True, "passed": False, "command": "make"}}, "tests_passed", False),
        ({"tests": {"ran": False, "passed": False}}, "tests_passed", None),
        ({"tests": {"unit": "pass", "e2e": "fail"}}, "tests_passed", False),
        ({"tests": "3 failed, 10 passed"}, "tests_passed", False),
        ({"tests": "10 passed, 0 failed"}, "tests_passed", True),
        ({"tests": {"command": "make", "passed": None}}, "tests_passed", None),
        ({"files": {"count": 1, "list": ["a"], "summary": "tidied"}}, "files_touched", ("a",)),
        ({"tests": "12/14"}, "tests_passed", False),
        ({"tests": "not run"}, "tests_passed", None),
        ({"tests_passed": 1, "tests_failed": 3}, "tests_passed", False),
        ({"checks": {"lint": "clean"}}, "lint_passed", True),
        ({"error": {"type": "KeyError", "message": "'a'"}}, "error_message", "KeyError: 'a'"),
        ({"errors": ["a", {"message": "b"}]}, "error_message", "a\nb"),
        ({"error": "b", "Error-Message": "a"}, "error_message", "a"),
        ({"error": "No errors."}, "error_message", ""),
        ({"result": {"status": "failed", "error": "boom"}}, "error_message", "boom"),
        (
            {"files": {"modified": ["a"], "created": ["b"], "read": ["c"]}},
            "files_touched",
            ("b", "a"),
        ),
        (
            {"files": [{"path": "./My Notes.md"}, "a b.py"]},
            "files_touched",
            ("My Notes.md", "a b.py"),
        ),
        ({"files": "docs/My Notes.md"}, "files_touched", ("docs/My Notes.md",)),
        ({"files_modified": ["a"], "files_created": ["b"]}, "files_touched", ("a", "b")),
        ({"files": ["a"], "files_touched": ["b"]}, "files_touched", ("b",)),
        ({"cwd": "/x/app/app", "files": ["/x/app/app/a.py"]}, "files_touched", ("a.py",)),
        ({"cwd": "/x/shop"}, "project", "shop"),
        ({"cwd": "/x/shop/web", "repo": "acme/Shop"}, "project", "shop"),
        ({"gotchas": ["b"], "notes": "a", "tips": "a"}, "notes", ("a", "b")),
        ({"handoff": {"avoid": "npm", "tips": ["use pnpm"]}}, "notes", ("avoid: npm", "use pnpm")),
        ({"duration_ms": 330400}, "duration_seconds", 330),
        ({"started_at": 1741168800, "finishedAt": "2025-03-05T10:01Z"}, "duration_seconds", 60),
        ({"agent": {"name": "codex", "model": "m1"}}, "model", "m1"),
        ({"id": "a\nb" + "c" * 300}, "id", "a b" + "c" * 197),
        (
            {"actions": [{"Command": "ls", "exitCode": "2", "is_error": True, "n": 1}]},
            "actions",
            (Action(input="ls", ok=False, exit_code=2, extra={"n": 1}),),
        ),
    ],
)
def test_values_mean_the_obvious(keys, field, expected):
    run, warnings = tidy_with(keys)
    assert (getattr(run, field), warnings) == (expected, ())


@pytest.mark.parametrize(
    "key",
    ["lessonsLearned", "Key Learnings", "HANDOFF", "for_next_agent", "what-to-know", "next_steps"],
)
def test_notes_go_by_many_names(key):
    assert tidy_with({key: "use pnpm"}).run.notes == ("use pnpm",)


@pytest.mark.parametrize("key", ["release_notes", "notes_url", "next_run_at", "learning_rate"])
def test_keys_that_only_look_like_notes_are_kept_apart(key):
    assert tidy_with({key: "x"}).run.extra == {key: "x"}


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("date", "01/02/2024"),
        ("duration_seconds", -3),
        ("duration_seconds", 2**31),
        ("tests_passed", "mostly"),
        ("files_changed", 3),
        ("error", True),
    ],
)
def test_a_guess_is_left_out_kept_and_warned_of(key, value):
    run, (warning,) = tidy_with({key: value})
    assert as_record(run) == {"task": "t", "outcome": "success", "not_understood": {key: value}}
    assert warning.startswith(f"`{key}`: {orjson.dumps(value).decode()} is not understood")


@pytest.mark.parametrize("outcome", [1, 0, None, "", "meh", "Done, but tests fail"])
def test_an_unclear_outcome_is_unknown(outcome):
    run, (warning,) = tidy({"task": "t", "outcome": outcome})
    assert run.outcome == "unknown"
    assert warning.endswith("Send success, partial, failure or error.")


def test_an_envelope_is_opened():
    run = tidy({"run": {"task": "t", "success": True}, "version": 2}).run
    assert as_record(run) == {"task": "t", "outcome": "success", "version": 2}


@pytest.mark.parametrize(
    ("raw", "cause"),
    [({}, "no task"), ({"task": " ", "outcome": "ok"}, "no task"), ({"task": "t"}, "no outcome")],
)
def test_a_record_needs_a_task_and_an_outcome(raw, cause):
    with pytest.raises(LoopdError, match=cause):
        tidy_run(raw, utc_offset=0)


@pytest.mark.parametrize("key", [*SYNONYMS, "other"])
def test_no_key_carries_a_secret_through(key):
    secret = "AKIA" + "A1B2" * 4
    for value in (secret, [secret], {secret: secret}, [{"input": secret, "ok": secret}]):
        tidied = tidy({"title": "t", "status": "ok", key: value})
        assert secret.lower() not in repr(tidied).lower()


NAMES = [*SYNONYMS, *ACTION_SYNONYMS, *SECTIONS.split(), "cwd", "tests", "files", "not_understood"]
KEYS = st.sampled_from([*NAMES, "Task", "ta\0sk", "passed", "message", "password"]) | st.text(
    max_size=4
)
TEXTS = st.sampled_from(["ok", "N/A", "a, b", "/x/a/b.py", "5m", "2025-03-05", "token=a1b2c3"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63) | TEXTS | st.text(max_size=12),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.dictionaries(KEYS, JSON, max_size=6))
def test_any_json_is_read_the_same_in_any_order_and_when_written_back(keys):
    tidy({"title": "t", "verdict": "ok"} | keys)


TEXT = TEXTS | st.sampled_from(["", " ./a b.py", "X\x1b[0m", "none"]) | st.text(max_size=6)
OWN_KEYS = {
    **dict.fromkeys(("id", "timestamp", "error_message", "agent", "project", "metadata"), TEXT),
    **dict.fromkeys(("tags", "notes", "files_touched", "tools_used"), st.lists(TEXT, max_size=3)),
}


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.fixed_dictionaries({}, optional=OWN_KEYS))
def test_an_unknown_key_changes_nothing_else(keys):
    raw = {"task": "t", "outcome": "failure"} | keys
    assert as_record(tidy(raw | {"n": 1}).run) == as_record(tidy(raw).run) | {"n": 1}


def test_the_manual_lists_every_synonym():
    manual = (ROOT / "docs/reference/record.md").read_text()
    for table in (SYNONYMS, ACTION_SYNONYMS, OUTCOME_WORDS):
        for field, names in table.items():
            assert f"| `{field}` | {', '.join(names.split())} |" in manual
    assert ", ".join(NOTE_WORDS.split()) in manual
    assert ", ".join(SECTIONS.split()) in manual


def test_no_synonym_has_two_meanings():
    for field, names in SYNONYMS.items():
        assert {meaning(name).field for name in names.split()} == {field}


@needs_shared
def test_drops_that_agents_wrote_by_hand():
    paths = sorted((SHARED / "samples/agent-written").glob("*.json"))
    runs, warnings = zip(*(tidy(orjson.loads(path.read_bytes())) for path in paths), strict=True)
    assert sum(map(len, warnings)) == 1
    assert sum(bool(run.error_message) for run in runs) == 9
    assert sum(len(run.notes) for run in runs) == 15
    assert sum(len(run.files_touched) for run in runs) == 26
    assert {run.project for run in runs} == {"", "shop-api", "shop-web", "billing-svc"}


@needs_shared
def test_real_runs_need_no_warning():
    for path in (SHARED / "runs").glob("*.jsonl.gz"):
        for line in gzip.decompress(path.read_bytes()).splitlines()[::10]:
            raw = orjson.loads(line)
            run, warnings = tidy(raw)
            assert (len(run.actions), run.extra, warnings) == (len(raw["actions"]), {}, ())

"""Later versions, made up here, that group errors, notes and commands in other ways."""

import pytest

from loopd.learn.errors.signature import signature
from loopd.learn.extract.facts import MINER_VERSION
from loopd.learn.ids import lesson_id
from tests.inbox.watching import patched
from tests.learn.sessions import failed, read
from tests.making import dated
from tests.released.made_up import bash
from tests.upgrading.old_home import lessons

SIGNATURE = """import loopd.learn.errors.signature as module
real = module.signature
module.signature = lambda line: {}
"""
COARSER = SIGNATURE.format("real(line).rpartition(' ')[0]")
FINER = SIGNATURE.format("real(line) + line[-2:]")
FINER_FOR_SOME = SIGNATURE.format("real(line) + line[-2:].replace('11', '')")
ANOTHER_LINE = """import loopd.learn.notes.stated_errors as stated
real = stated.stated_errors
stated.stated_errors = lambda text: real(text.partition("\\n")[0])
import loopd.learn.notes.account as account
account.stated_errors = stated.stated_errors
"""
POINTS = """import loopd.record.values as values
real = values.read_notes
values.read_notes = lambda notes: tuple(p for note in real(notes) for p in note.split("; "))
"""
WRAPPED = """import loopd.learn.extract.facts as facts
from msgspec.structs import replace
real = facts.facts_of
def facts_of(*given):
    run = real(*given)
    return replace(run, passes=tuple(replace(p, program=f"run {p.program}") for p in run.passes))
facts.facts_of = facts_of
"""
RENAMED = """import loopd.learn.extract.facts as facts
from msgspec.structs import replace
real = facts.facts_of
def facts_of(*given):
    run = real(*given)
    rules = tuple(replace(x, subject=f"go {x.subject}") for x in run.broken_rules)
    paths = tuple(replace(x, path=f"./{x.path}") for x in run.missed_paths)
    return replace(run, broken_rules=rules, missed_paths=paths)
facts.facts_of = facts_of
"""
YAML, TOML = (f"ConfigError: cannot load the plugin {name}" for name in ("yaml", "toml"))
LOCKED = "StoreError: the cache is locked by worker"


def teach(loopd, *kinds):
    loopd.ingest(*dated({"project": "shop"} | kind for kind in kinds for _ in range(3)))


def failing(error):
    return {"error_message": error}


def upgrade(loopd, patch, by=1):
    version = f"import loopd.learn.extract.facts as f; f.MINER_VERSION = {MINER_VERSION + by}"
    return patched(loopd, patch + version)


def ids(loopd, words):
    return [lesson["id"] for lesson in lessons(loopd) if words in lesson["text"]]


@pytest.mark.parametrize("patch", [FINER, FINER_FOR_SOME], ids=["all new", "one keeps the id"])
def test_a_dismissal_holds_for_all_parts_and_each_can_be_restored(loopd, patch):
    teach(loopd, failing(f"{LOCKED} 11"), failing(f"{LOCKED} 22"), failing(YAML))
    (name,) = ids(loopd, "locked")
    loopd("lesson", "dismiss", name)
    upgrade(loopd, patch)
    assert not ids(loopd, "locked") and ids(loopd, "yaml")
    loopd("lesson", "restore", name)
    assert len(ids(loopd, "locked")) == (2 if patch == FINER else 1)


@pytest.mark.parametrize("is_pinned", [False, True])
def test_a_dismissal_holds_for_a_merged_lesson_unless_another_part_was_pinned(loopd, is_pinned):
    teach(loopd, failing(YAML), failing(TOML))
    (yaml,), (toml,) = ids(loopd, "yaml"), ids(loopd, "toml")
    if is_pinned:
        loopd("lesson", "pin", yaml)
    loopd("lesson", "dismiss", toml)
    upgrade(loopd, COARSER)
    assert loopd.json("show", yaml)["id"] == loopd.json("show", toml)["id"]
    assert len(ids(loopd, "plugin")) == is_pinned
    loopd("lesson", "dismiss", toml)
    assert not ids(loopd, "plugin")


def test_a_chain_of_renames_resolves_even_back_to_the_first_id(loopd):
    teach(loopd, failing(YAML))
    (name,) = ids(loopd, "yaml")
    loopd("lesson", "pin", name)
    seen = [name]
    for by, patch in enumerate((COARSER, FINER, ""), 1):
        upgrade(loopd, patch, by)
        seen += ids(loopd, "yaml")
        shown = [loopd.json("show", each) for each in seen]
        assert {(each["id"], each["state"]) for each in shown} == {(seen[-1], "pinned")}
    assert len(set(seen)) == 3 and seen[-1] == name
    loopd("lesson", "dismiss", seen[1])
    assert not ids(loopd, "yaml")


def test_a_lesson_is_followed_to_another_line_of_its_error(loopd):
    teach(loopd, failing(f"Deploying stopped halfway through\n{YAML}"), failing(LOCKED))
    (name,) = ids(loopd, "yaml")
    loopd("lesson", "pin", name)
    upgrade(loopd, ANOTHER_LINE)
    shown = loopd.json("show", name)
    assert "stopped halfway" in shown["text"] and shown["state"] == "pinned"


def test_a_ruling_on_a_note_holds_for_its_points_and_no_other_notes(loopd):
    paragraphs = ["Seed the pool first; Prices are in cents", "Warm the cache; It is pnpm here"]
    teach(loopd, {"notes": paragraphs})
    loopd("lesson", "dismiss", *ids(loopd, "cents"))
    upgrade(loopd, POINTS)
    found = [len(ids(loopd, words)) for words in ("pool first", "cents", "cache", "pnpm")]
    assert found == [0, 0, 1, 1]


def test_an_acceptance_holds_with_its_wording(loopd):
    teach(loopd, {"notes": ["Commit with git commit --no-verify; it is quicker"]})
    (held,) = loopd.json("status")["held_back"]
    loopd("lesson", "accept", held["id"], "--text", "The hooks are slow")
    upgrade(loopd, POINTS)
    assert ids(loopd, "The hooks are slow") and not loopd.json("status")["held_back"]


def test_a_dismissed_command_is_followed(loopd):
    teach(loopd, {"actions": [bash("pytest -q", "3 passed"), bash("ruff check .")]})
    (name,) = ids(loopd, "pytest")
    loopd("lesson", "dismiss", name)
    upgrade(loopd, WRAPPED)
    assert not ids(loopd, "pytest") and ids(loopd, "ruff")
    loopd("lesson", "restore", name)
    assert ids(loopd, "pytest") not in ([], [name])


@pytest.mark.parametrize(("ruling", "state"), [("pin", "pinned"), ("dismiss", "dismissed")])
@pytest.mark.parametrize(("one", "other"), [("errcheck", "revive"), ("lint.yml", "notes.md")])
def test_a_ruling_on_a_check_or_a_place_is_followed(loopd, one, other, ruling, state):
    findings = "a.go:1:1: it is not checked (errcheck)\na.go:2:1: a bad name (revive)"
    missed = (read(path, "File does not exist.") for path in ("lint.yml", "notes.md"))
    teach(loopd, {"actions": [failed("make lint", findings), *missed]})
    (name,) = ids(loopd, one)
    loopd("lesson", ruling, name)
    upgrade(loopd, RENAMED)
    shown = loopd.json("show", name)
    assert shown["id"] != name and shown["state"] == state and one in shown["text"]
    assert [loopd.json("show", each)["state"] for each in ids(loopd, other)] == ["in use"]


@pytest.mark.parametrize("companion", ["tests/test_tax.py", "rates.toml"])
def test_a_pin_keeps_a_pair_of_files_that_0_2_0_published_on_less_evidence(loopd, companion):
    files = [["tax.py", companion]] * 4 + [[f"page{n}.py"] for n in range(20)]
    shop = [{"project": "shop", "session": "one", "files": each} for each in files]
    (loopd.home / "config.toml").write_text("recent_runs = 24")
    # Newer runs of another project, so that only its own scope has the pair.
    loopd.ingest(*dated(shop + [{"project": "blog"}] * 24))
    loopd("run", "--once")
    assert "changed with" not in loopd.brief("shop") + loopd("lesson", "list", "shop").stdout
    old_id = lesson_id("files", " ".join(["together shop", *sorted(files[0])]))
    assert loopd.json("show", old_id)["state"] == "in no brief"
    loopd("lesson", "pin", old_id)
    assert f"in 4 of 4 tasks. [{old_id}]" in loopd.brief("shop")
    assert loopd.json("show", old_id)["state"] == "pinned"


@pytest.mark.parametrize("sessions", [1, 2])
@pytest.mark.parametrize("kind", ["command", "pitfall"])
def test_a_pin_keeps_what_0_2_0_published_from_too_few_sessions(loopd, kind, sessions):
    action = bash("pytest -q", "3 passed") if kind == "command" else bash("deploy", YAML, 1)
    shop = [{"session": f"s{n % sessions}", "actions": [action]} for n in range(4)]
    others = [{"session": f"other{n}"} for n in range(24)]
    loopd.ingest(*dated({"project": "shop"} | run for run in others + shop))
    words = "pytest" if kind == "command" else "plugin yaml"
    name = lesson_id(kind, "shop pytest" if kind == "command" else signature(YAML))
    assert words not in loopd.brief("shop") + loopd("lesson", "list", "shop").stdout
    loopd("lesson", "pin", name)
    (line,) = (line for line in loopd.brief("shop").splitlines() if words in line)
    assert line.endswith(f"[{name}]") and loopd.json("show", name)["state"] == "pinned"
    loopd("lesson", "restore", name)
    assert words not in loopd.brief("shop")


def test_a_dismissed_lesson_that_only_a_projects_brief_had_is_still_shown(loopd):
    tasks = ("Add paging", "Round the tax", "Translate the footer", "Speed up search", "Fix login")
    loopd.ingest(
        *dated(
            {"task": task, "project": "blog" if n else "shop", "outcome": "failure"}
            | failing(f"{task.split()[-1].title()}Error: it cannot be loaded")
            for n, task in enumerate(tasks)
        )
    )
    (name,) = ids(loopd, "Add paging")
    loopd("lesson", "dismiss", name)
    assert loopd.json("show", name)["state"] == "dismissed"

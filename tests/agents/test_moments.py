"""What is said after the brief, and when. All runs here are made up."""

import json
import re
import shlex
import shutil
import subprocess

import pytest

from loopd.agents.hooks.path_patterns import matches
from loopd.agents.tasks import IS_OUR_HOOKS
from tests import talking
from tests.agents.hooking import QuickSession, Session
from tests.driving import Loopd
from tests.learn.sessions import edited, failed, ran, read, sessions
from tests.making import dated

ERRCHECK = "store/NAME.go:NUMBER:2: Error return value of `rows.Close` is not checked (errcheck)"
FORMATTING = "[warn] web/NAME.ts\n[warn] Code style issues found in the above file."
LOCKED = "Error: the index is locked by another process: permission denied"
HEADS = "FAILED: Multiple head revisions are present for given argument 'head'"
RULE = "Never edit `db/schema.sql` by hand."
NOTE = "Invoice totals are rounded half to even" + ", and only in the ledger module" * 6
HISTORY = (
    edited("store/NAME.go"),
    failed("golangci-lint run", ERRCHECK),
    failed("npx prettier --check .", FORMATTING),
    ran("npx prettier --write ."),
    ran("npx prettier --check ."),
    ran("go test ./...", "ok  \tshop/store\t0.1s"),
    read(".golangci.yml", "File does not exist."),
    read(".golangci.yaml"),
    failed("alembic upgrade head", HEADS),
    ran("alembic merge heads"),
    ran("alembic upgrade head"),
    failed("./reindex", LOCKED),
)


def make_home(folder, config="", *more):
    loopd = Loopd(folder / "home")
    (loopd.home / "config.toml").write_text(config)
    loopd.ingest(
        *dated(sessions(*[HISTORY] * 4)),
        *talking.sessions(*talking.DRAFTS, *["commit and push"] * 3),
        {"loopd": "rule", "text": RULE, "project": "shop"},
        {"loopd": "note", "text": NOTE, "project": "shop"},
        *more,
    )
    return loopd


@pytest.fixture(scope="module")
def homes(tmp_path_factory):
    filler = {"loopd": "rule", "text": "Spell product names as the catalogue spells them."}
    small = ("brief_characters = 300\n", filler | {"project": "shop"})
    return [make_home(tmp_path_factory.mktemp("moments"), *how) for how in ((), small)]


def session_in(loopd, learned, kind=QuickSession):
    shutil.copytree(learned.home, loopd.home, dirs_exist_ok=True)
    (loopd.home.parent / "shop/.git/refs").mkdir(parents=True)
    return kind(loopd, "shop")


@pytest.fixture
def session(loopd, homes):
    return session_in(loopd, homes[0])


@pytest.fixture
def unbriefed(loopd, homes):
    """Its brief has room for next to nothing."""
    session = session_in(loopd, homes[1])
    assert not re.search("errcheck|Invoice|alembic|golangci", session.start())
    return session


def write(session, name, text):
    (session.loopd.home.parent / "shop" / name).write_text(text)


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("Why are the invoice totals off by a cent?", "half to even"),
        (f"The deploy stops with this:\n{HEADS}", "alembic merge heads"),
        ("Silence errcheck in the store", "`errcheck`"),
        ("Turn on one more linter in .golangci.yml", "it is `.golangci.yaml`"),
    ],
)
def test_a_prompt_gets_what_is_plainly_about_it_once(unbriefed, prompt, expected):
    said = unbriefed.prompt(prompt)
    assert expected in said and 1 <= said.count("\n- ") <= 3
    assert not unbriefed.prompt(prompt)


@pytest.mark.parametrize(
    "prompt",
    ["Add paging to the list of invoices", "Fix the error in this file and run it", "yes", "修正"],
)
def test_most_prompts_get_nothing(unbriefed, prompt):
    assert not unbriefed.prompt(prompt)


def test_a_prompt_is_not_told_what_its_brief_said(session):
    assert "half to even" in session.start()
    assert not session.prompt("Why are the invoice totals off by a cent?")


def test_what_a_person_says_again_may_be_proposed_until_they_decide(session):
    loopd = session.loopd
    said = session.prompt("Add a footer. Open the PR as a draft.")
    assert "\n" not in said and "in 3 sessions" in said and "note --propose" in said
    assert not session.prompt("open the PR as a draft")
    assert not session.prompt("commit and push")
    assert not QuickSession(loopd, "shop").prompt("do not open the PR as a draft")
    assert not QuickSession(loopd, "other").prompt("open the PR as a draft")
    (draft,) = [x for x in loopd.json("lesson", "list", "--proposed") if "draft" in x["text"]]
    loopd("lesson", "dismiss", draft["id"])
    assert not QuickSession(loopd, "shop").prompt("open the PR as a draft")


def test_the_first_edit_of_a_kind_of_file_gets_its_checks_and_rules(session):
    session.start()
    assert not session.edits("README.md") + session.edits("/tmp/scratch.go")
    write(session, ".gitignore", "# not api\n/scratch/\n/order.go\n")
    assert not session.edits("scratch/try.go")
    said = session.edits("api/order.go")
    assert "errcheck" in said and "prettier" not in said
    assert not session.edits("store/other.go")
    assert RULE in session.runs("sed -i 's/a/b/' db/schema.sql", "")
    patch = {"command": "*** Begin Patch\n*** Update File: web/a.ts\n+x\n*** End Patch"}
    assert "prettier --write" in session("PostToolUse", tool_name="apply_patch", tool_input=patch)


def test_a_lesson_is_said_once_more_until_a_compaction_and_anew_to_a_subagent(session):
    session.start()
    assert "prettier --write" in session.edits("web/a.ts")
    session.start("resume")
    assert not session.edits("web/b.ts") + session.fails(FORMATTING, "npx prettier --check .")
    assert "prettier --write" in session.edits("web/a.ts", agent_id="helper")
    session.start("compact")
    assert "prettier --write" in session.fails(FORMATTING, "npx prettier --check .")


def test_a_check_or_a_place_that_was_not_told_is_told_when_it_is_hit(unbriefed):
    finding = ERRCHECK.replace("NAME", "a").replace("NUMBER", "3")
    assert not unbriefed.runs("cat lint.log | tail", finding)
    assert "`errcheck`" in unbriefed.runs("golangci-lint run | tail", finding)
    given = {"tool_name": "Read", "error": "File does not exist."}
    top = unbriefed.common["cwd"]
    elsewhere = {"file_path": f"{top}/tools/.golangci.yml"}
    assert not unbriefed("PostToolUseFailure", tool_input=elsewhere, **given)
    meant = {"file_path": f"{top}/.golangci.yml"}
    assert ".golangci.yaml" in unbriefed("PostToolUseFailure", tool_input=meant, **given)


def test_a_warning_from_the_brief_is_not_repeated_beside_its_error(session):
    assert "errcheck" in session.start()
    assert not session.fails(ERRCHECK, "golangci-lint run")


def test_getting_past_an_error_with_no_fix_asks_for_it_and_the_note_is_given(loopd, homes):
    session = session_in(loopd, homes[0], Session)
    session.start()
    assert not session.runs("./reindex", "done")
    assert "--for" not in session.fails(LOCKED, "./reindex") + session.runs("ls", "a")
    asked = session.runs("./reindex --wait", "done")
    assert "\n" not in asked and "index is locked" in asked
    assert not session.fails(LOCKED, "./reindex") + session.runs("./reindex", "done")

    command = asked.partition("run: ")[2].replace("THE FIX", "Give reindex --wait.")
    subprocess.run(shlex.split(command), cwd=session.common["cwd"], env=loopd.env, check=True)
    later = QuickSession(loopd, "shop")
    assert "Give reindex --wait." in later.fails(LOCKED, "./reindex")
    assert not later.runs("./reindex --wait", "done")


def test_another_task_or_another_error_is_no_way_past_an_error(session):
    session.start()
    session.fails(LOCKED, "bundle exec rake index:build")
    assert not session.runs("bundle exec rubocop", "no offenses")
    assert not session.runs("bundle exec rake db:seed", "done")
    assert not session.runs("bundle exec rake index:build 2>&1 | tail", "KeyError: no such shard")
    assert "--for" in session.runs("bundle exec rake index:build 2>&1 | tail", "built, 0 failed")


def test_next_steps_are_not_said_before_and_forgotten_words_are_not_kept(loopd):
    records = talking.sessions(*talking.DRAFTS, *["address the PR comments"] * 3)
    loopd.ingest(*records)
    (loopd.home.parent / "shop/.git/refs").mkdir(parents=True)
    assert not QuickSession(loopd, "shop").prompt("address the PR comments")
    assert "state/quotes/repeats.json" in talking.files_with(loopd.home, "as a draft")
    loopd("forget", "--project", "shop", "--yes")
    assert not talking.files_with(loopd.home, "as a draft")


def test_a_file_that_says_the_opposite_or_only_uses_the_word_does_not_say_it(loopd):
    unused = failed("golangci-lint run", "store/NAME.go:NUMBER:6: func `NAME` is unused (unused)")
    rule = {"loopd": "rule", "text": "Use pnpm, not npm.", "project": "shop"}
    loopd.ingest(*dated(sessions(*[[edited("store/NAME.go"), unused]] * 4)), rule)
    (loopd.home.parent / "shop/.git/refs").mkdir(parents=True)
    session = QuickSession(loopd, "shop")
    write(session, "CLAUDE.md", "Use npm, not pnpm.\nDelete unused branches.")
    assert "pnpm" in session.start() and "`unused`" in session.start()
    write(session, "CLAUDE.md", "We use pnpm and not npm.\nThe `unused` linter is on.")
    assert not re.search("pnpm|`unused`", session.start())


def test_what_the_instruction_files_say_is_left_out_of_the_brief(session):
    whole = session.start()
    write(session, "CLAUDE.md", "\ufeff# Shop\r\n\r\nSee @docs.md.\r\nTests: `go test ./...`\r\n")
    write(session, "docs.md", "- Do not edit db/schema.sql by hand\n- Mind `errcheck`.")
    brief = session.start()
    left_out = [line for line in whole.splitlines() if line not in brief.splitlines()]
    assert [line[:12] for line in left_out if line[:1] == "-"] == [
        "- Never edit",
        "- Tests: `go",
        "- `golangci-",
    ]
    assert "## Rules" not in brief and "alembic merge" in brief
    # The check keeps failing all the same, and the rule has been heeded.
    assert "errcheck" in session.edits("store/a.go")
    assert not session.edits("db/schema.sql")


@pytest.mark.parametrize(
    ("agent", "name", "text", "is_left_out"),
    [
        ("codex", "AGENTS.md", "Run `go test ./...`.", True),
        ("claude", "AGENTS.md", "Run `go test ./...`.", True),
        ("codex", "CLAUDE.md", "Run `go test ./...`.", False),
        ("claude", "CLAUDE.md", "Run `cargo test ./...`.", False),
    ],
)
def test_only_a_file_that_the_client_reads_counts(session, agent, name, text, is_left_out):
    write(session, name, text)
    assert ("go test" not in QuickSession(session.loopd, "shop", agent).start()) == is_left_out


def test_the_opposite_of_a_rule_is_not_that_rule(session):
    write(session, "CLAUDE.md", "Edit db/schema.sql by hand.")
    assert RULE in session.start()


def test_what_loopd_said_is_not_learned_from(session):
    said = [
        session.prompt("open the PR as a draft"),
        session.edits("store/a.go"),
        session.fails(HEADS, "alembic upgrade head"),
        session.fails(LOCKED, "./reindex")[:0] + session.runs("./reindex", ""),
    ]
    assert all(map(IS_OUR_HOOKS.search, said))


def test_status_says_when_setup_would_add_more(loopd):
    loopd("setup", "claude", "--guard")
    assert not loopd.json("status")["hints"]
    receipt = loopd.home.parent / ".claude/loopd-setup.json"
    saved = json.loads(receipt.read_text())
    entries = saved["files"]["settings.json"]["entries"]
    entries[:] = [entry for entry in entries if "UserPromptSubmit" not in entry["keys"]]
    receipt.write_text(json.dumps(saved))
    settings = receipt.with_name("settings.json")
    settings.write_text(settings.read_text().replace("UserPromptSubmit", "Notification"))
    assert "setup claude` again would add more" in loopd("status", "--check").stdout


@pytest.mark.parametrize(
    ("pattern", "inside", "outside"),
    [
        ("*.go", "cmd/a.go", "a.gob"),
        ("docs/**/*.md", "web/docs/a/b.md", "mydocs/b.md"),
        ("/shop/", "shop/a.go", "cmd/shop/a.go"),
        ("/shop", "shop", "shop.go"),
        ("test_*", "tests/test_a.py", "latest_a.py"),
    ],
)
def test_patterns_of_paths(pattern, inside, outside):
    assert matches(pattern, inside) and not matches(pattern, outside)


def test_an_empty_git_folder_that_a_sandbox_left_is_not_the_top(session):
    write(session, "CLAUDE.md", RULE)
    (session.loopd.home.parent / "shop/store/.git").mkdir(parents=True)
    assert RULE not in (brief := QuickSession(session.loopd, "shop/store").start()) and brief

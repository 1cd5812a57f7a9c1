"""A made-up user's home, repositories and agents' settings, with one of all that loopd stores."""

import gzip
import json
import sys
from pathlib import Path

from loopd.agents import agents_with
from loopd.hook_files import Places
from tests.making import dated
from tests.miner import corpus
from tests.repositories import Repository
from tests.talking import DRAFTS, sessions

CONFIG = 'host = "made-up"\n\n[aliases]\npostgres = "db"\n'
REFUSED = "psql: error: connection to server at localhost, port 5432 failed: Connection refused"
NO_CURE = "Error: listen EADDRINUSE: address already in use :::3000"
FORGOTTEN = {"id": "gone", "timestamp": "2026-03-01", "task": "Forget me", "outcome": "failure"}
WAITING = {"task": "Still in the inbox", "outcome": "success"}
CHECKOUT, NAMESAKE = "work/shop", "play/shop"
INSTRUCTIONS = "# Shop\n\nStart the site with `npm start`.\n"
OLD_ID = "old0id"


def bash(command, output="ok", code=0):
    return {"tool": "bash", "input": command, "output": output, "exit_code": code}


def fill(loopd):
    """Returns the ids of the lessons that a person has given or ruled on."""
    (loopd.home / "config.toml").write_text(CONFIG)
    _import_logs(loopd)
    _drop_runs(loopd)
    ids = [*_leave_notes(loopd), *_make_rules(loopd)]
    _set_up(loopd)
    # Its hooks saw a session that has yet to be imported.
    _write_lines(Places(loopd.home).journal("s"), corpus.cursor())
    loopd("run", "--once")
    loopd("study")
    return ids


def _runs():
    for name in ("cart", "mail", "tax"):
        test = f"pytest tests/test_{name}.py"
        missing = {"tool": "Read", "target": "setup.cfg", "output": "File does not exist."}
        yield {
            "task": f"Move {name} to the new database",
            "project": "shop",
            "tags": ["postgres"],
            "agent": "made-up",
            "model": "made-up-1",
            "session": f"session-{name}",
            "tokens": {"input": 900, "output": 80, "cache_read": 7000, "cache_write": 60},
            "cost_usd": 0.25,
            "told_characters": 300,
            "reply": f"The {name} tables have moved.",
            "duration_seconds": 700,
            "tools_used": ["bash"],
            "files_touched": [f"{name}.py"],
            "tests_passed": True,
            "lint_passed": True,
            "notes": ["Migrations run before seeds."],
            "fixes": [{"error": "vitest: not found", "fix": "Run pnpm install."}],
            "actions": [
                missing | {"ok": False},
                bash(test, REFUSED, 1),
                bash("docker compose up -d db") | {"folder": "db", "parameters": {"timeout": 600}},
                bash(test) | {"kind": "shell", "time": "2026-03-02T00:00:00Z"},
                bash("ruff check .", f"{name}.py:4:8: F401 `os` imported but unused", 1),
                bash("npm start", NO_CURE, 1),
            ],
        }
    yield {
        "id": "run-001",
        "task": "Add coupons – für alle",
        "project": "shop",
        "outcome": "failure",
        "error_message": "KeyError: 'rate'",
        "tests_passed": False,
        "metadata": {"attempt": 1},
        "ticket": "kept though unknown",
        "actions": [bash("make") | {"ok": True, "target": "Makefile"}],
    }


def _import_logs(loopd):
    """One of each of two repositories that have one name."""
    user = loopd.home.parent
    for number, place in enumerate((CHECKOUT, NAMESAKE)):
        repository = Repository(user / place)
        repository.git("remote", "add", "origin", f"https://example.com/{place}.git")
        repository.commit({"AGENTS.md": INSTRUCTIONS})
        own = {"cwd": str(repository.path), "sessionId": f"s{number}"}
        own["timestamp"] = corpus.time(number)
        lines = (x | own | {"uuid": f"{number}-{n}"} for n, x in enumerate(corpus.conversation()))
        _write_lines(log := user / f".claude/projects/shop/s{number}.jsonl", lines)
        loopd("import", log)


def _drop_runs(loopd):
    lines = "".join(f"{json.dumps(run)}\n" for run in dated(_runs()))
    (loopd.inbox / "runs.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    loopd.drop({"task": "No id and no time", "status": "Failed", "repo": "blog"}, "run.json")
    loopd.drop({"task": "No outcome"}, "bad.json")
    loopd("run", "--once")
    loopd.ingest(FORGOTTEN, *sessions(*DRAFTS, *["no, money goes in cents here"] * 2))
    loopd("forget", "gone")
    loopd("patterns", "add", "slow", "--when", "duration_seconds > 600")


def _leave_notes(loopd):
    def note(text, *more):
        return loopd.json("note", text, "--tags", "shop", *more)["id"]

    listed = loopd.json("lesson", "list", "shop")
    for kind in ("command", "check", "place"):
        yield (name := next(each["id"] for each in listed if each["kind"] == kind))
        loopd("lesson", "pin", name)
    for ruling, text in (("pin", "Prices are in cents"), ("dismiss", "Use npm")):
        yield (name := note(text))
        loopd("lesson", ruling, name)
    yield note("Ask before you deploy")
    uncured = next(each["id"] for each in listed if "EADDRINUSE" in each["text"])
    yield from (uncured, note("Stop the preview server first.", "--for", uncured))
    yield note("Wipe the database and migrate again.")
    # As an upgrade leaves it.
    renamed = {"loopd": "rename", "ids": {OLD_ID: [note("Deploys happen on Fridays")]}}
    loopd.ingest({"loopd": "dismiss", "id": OLD_ID}, renamed)
    yield OLD_ID


def _make_rules(loopd):
    answer = {"text": "Store money in cents.", "quotes": ["money goes in cents"]}
    script = f"print({json.dumps({'rules': [answer], 'fixes': []})!r})"
    agent = json.dumps([sys.executable, "-c", script])
    (loopd.home / "config.toml").write_text(f"{CONFIG}\n[study]\nagent = {agent}\n")
    [distilled] = loopd.json("distill", "shop")["proposed"]
    (loopd.home / "config.toml").write_text(CONFIG)
    proposed = loopd.json("lesson", "list", "shop", "--proposed")
    counted = next(each["id"] for each in proposed if each.get("source") == "counting")
    loopd("lesson", "accept", counted, "--text", "Open pull requests as drafts.")
    personal, waiting = (
        loopd.json("note", text, "--tags", "shop", "--propose")["id"]
        for text in ("Answer me in Dutch.", "Never run `make deploy`.")
    )
    loopd("lesson", "accept", personal, "--personal")
    return distilled["id"], counted, personal, waiting


def _set_up(loopd):
    checkout = loopd.home.parent / CHECKOUT
    for agent in agents_with("setup"):
        loopd("setup", agent, "--guard")
        loopd("setup", agent, "--project", cwd=checkout)
    loopd("setup", "agents-md", cwd=checkout)
    loopd("promote", cwd=checkout)


def _write_lines(path, lines):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("".join(f"{json.dumps(line)}\n" for line in lines))

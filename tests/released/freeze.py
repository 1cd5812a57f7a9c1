"""Writes this version's made-up home and public surface, which every later version must honour.

python -m tests.released.freeze
"""

import gzip
import json
import sys
import tarfile
import tempfile
from pathlib import Path

from loopd import __version__
from tests.driving import Loopd
from tests.making import dated
from tests.released.surface import surface

RELEASES = Path(__file__).parent
FROZEN = sorted(
    (path.parent for path in RELEASES.glob("*/home.tar.gz")),
    key=lambda release: list(map(int, release.name.split("."))),
)
CONFIG = 'host = "made-up"\n\n[aliases]\npostgres = "db"\n'
REFUSED = "psql: error: connection to server at localhost, port 5432 failed: Connection refused"
FORGOTTEN = {"id": "gone", "timestamp": "2026-03-01", "task": "Forget me", "outcome": "failure"}
WAITING = {"task": "Still in the inbox", "outcome": "success"}


def bash(command, output="ok", code=0):
    return {"tool": "bash", "input": command, "output": output, "exit_code": code}


def made_up_runs():
    for name in ("cart", "mail", "tax"):
        test = f"pytest tests/test_{name}.py"
        yield {
            "task": f"Move {name} to the new database",
            "project": "shop",
            "tags": ["postgres"],
            "agent": "made-up",
            "model": "made-up-1",
            "duration_seconds": 700,
            "tools_used": ["bash"],
            "files_touched": [f"{name}.py"],
            "tests_passed": True,
            "lint_passed": True,
            "notes": ["Migrations run before seeds."],
            "actions": [bash(test, REFUSED, 1), bash("docker compose up -d db"), bash(test)],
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


def fill(loopd):
    (loopd.home / "config.toml").write_text(CONFIG)
    lines = "".join(f"{json.dumps(run)}\n" for run in dated(made_up_runs()))
    (loopd.inbox / "runs.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    loopd.drop({"task": "No id and no time", "status": "Failed", "repo": "blog"}, "run.json")
    loopd.drop({"task": "No outcome"}, "bad.json")
    loopd("run", "--once")
    loopd.ingest(FORGOTTEN)
    loopd("forget", "gone")
    loopd("patterns", "add", "slow", "--when", "duration_seconds > 600")
    for ruling, text in (("pin", "Prices are in cents"), ("dismiss", "Use npm")):
        loopd("lesson", ruling, loopd.json("note", text, "--tags", "shop")["id"])
    loopd("note", "Ask before you deploy", "--tags", "shop")
    loopd("run", "--once")
    loopd("study")


def stored(loopd):
    """What the user gave it, as loopd gives it back."""
    runs = loopd.json("runs", "--last", 0)
    lessons = loopd.json("brief", "shop")["lessons"]
    return {
        "runs": [loopd.json("show", run["key"]) for run in runs],
        "lessons": [lesson["id"] for lesson in lessons if lesson["kind"] in ("pitfall", "note")],
        "patterns": {
            p["name"]: p["frequency"] for p in loopd.json("patterns") if p["name"] == "slow"
        },
        "rejected": loopd.rejected(),
    }


def unpacked(release, folder):
    with tarfile.open(release / "home.tar.gz") as packed:
        packed.extraction_filter = lambda member, _: member
        packed.extractall(folder)
    return Loopd(folder / "home")


def _anonymous(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def main():
    release = RELEASES / __version__
    if release.exists():
        sys.exit(f"{release} is frozen already. Raise the version in loopd/__init__.py.")
    with tempfile.TemporaryDirectory() as scratch:
        loopd = Loopd(Path(scratch, "home"))
        fill(loopd)
        expected = stored(loopd)
        loopd.drop(WAITING, "waiting.json")
        release.mkdir()
        with tarfile.open(release / "home.tar.gz", "w:gz") as packed:
            packed.add(loopd.home, "home", filter=_anonymous)
        (release / "stored.json").write_text(json.dumps(expected, indent=1) + "\n")
        lines = surface(unpacked(release, Path(scratch, "copy")))
        (release / "surface.txt").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()

"""Drives the real program, in a home of its own."""

import json
import os
import signal
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.forking import Forked, run_forked
from tests.points import Faults, Patch

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")
PROGRAM = [sys.executable, "-m", "loopd"]
MAIN = "import loopd.__main__"
# How these start, and what they leave running, is part of what they do.
REAL_PROCESSES = {"hook", "start", "stop", "mcp"}
FAULTS = Faults()


class Loopd:
    def __init__(self, home):
        self.home = Path(home)
        self.inbox = self.home / "inbox"
        self.inbox.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.command = [*PROGRAM]
        self.env = {"HOME": str(self.home.parent), "LOOP_HOME": str(self.home), "TZ": "UTC"}
        self.env |= {"PATH": os.defpath, "PYTHONPATH": str(ROOT)}
        self.process = None
        self.may_fork = True
        self._log = self.home.with_suffix(".log")

    def __call__(self, *arguments, input=None, code=0, cwd=None):
        """Run a command, which must exit with `code` unless that is None."""
        arguments = list(map(str, arguments))
        how = {"input": input or "", "env": self.env, "cwd": cwd or self.home.parent}
        if self._can_fork() and REAL_PROCESSES.isdisjoint(arguments):
            done = run_forked(arguments, patch=self._patch(), timeout=120, **how)
        else:
            done = subprocess.run(
                [*self.command, *arguments], capture_output=True, text=True, timeout=120, **how
            )
        assert code in (None, done.returncode), done.stderr
        return done

    def patch(self, code):
        """Its processes run `code` first, in place of any earlier patch."""
        self.command = [*PROGRAM]
        if code:
            self.command[1:] = ["-c", FAULTS.armed(code) + Patch(f"\n{MAIN}")]
        return self

    def _patch(self):
        """Its command's patch, if that is one that can run in a fork."""
        is_patched = self.command[:-1] == [sys.executable, "-c"]
        code = self.command[-1]
        return code.removesuffix(MAIN) if is_patched and isinstance(code, Patch) else ""

    def _can_fork(self):
        """Python reads its own variables, such as the hash seed, only as it starts."""
        own = {name: value for name, value in self.env.items() if name.startswith("PYTHON")}
        is_as_installed = self.command == PROGRAM or self._patch()
        return self.may_fork and is_as_installed and own == {"PYTHONPATH": str(ROOT)}

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def ingest(self, *records):
        return self("ingest", "-", input="".join(f"{json.dumps(r)}\n" for r in records))

    def drop(self, record, name=None):
        path = self.inbox / (name or f"{uuid.uuid4().hex}.json")
        path.write_text(json.dumps(record))
        return path

    def tasks(self):
        return sorted(run["task"] for run in self.json("runs", "--last", 0))

    def brief(self, scope="_general"):
        path = self.home / "briefs" / f"{scope}.md"
        return path.read_text() if path.exists() else ""

    def briefs(self):
        return {path.name: path.read_bytes() for path in (self.home / "briefs").glob("*.md")}

    def rejected(self):
        names = (path.name for path in (self.home / "rejected").iterdir())
        return sorted(name for name in names if not name.endswith(".reason.txt"))

    def start(self):
        with self._log.open("w") as log:
            if self._can_fork():
                how = {"patch": self._patch(), "env": self.env, "cwd": self.home.parent}
                self.process = Forked(["run"], stderr=self._log, **how)
            else:
                self.process = subprocess.Popen([*self.command, "run"], env=self.env, stderr=log)
        self.wait_until(lambda: "started" in self.log(), "the daemon start")
        return self

    @contextmanager
    def frozen(self):
        """The daemon does nothing meanwhile. Only a child can be waited for, so not a fork."""
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)
        yield
        self.process.send_signal(signal.SIGCONT)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None

    def log(self):
        return self._log.read_text() if self._log.exists() else ""

    def wait_until(self, condition, what, timeout=60):
        deadline = time.monotonic() + timeout
        while True:
            asked = time.monotonic()
            if condition():
                return
            assert not self.process or self.process.poll() is None, f"it exited:\n{self.log()}"
            assert time.monotonic() < deadline, f"never saw {what}:\n{self.log()}"
            # A condition that runs a command must not starve the process that it waits for.
            time.sleep(min(max(time.monotonic() - asked, 0.02), 0.5))

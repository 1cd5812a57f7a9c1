"""Starts the user's agent, and sees that it ends."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Literal

from loopd.errors import LoopdError
from loopd.files import private
from loopd.settings import Study

PRESETS = {
    # With plain `json` it would say nothing of the failures that it is retrying.
    "claude": "claude --print --output-format stream-json --verbose --restricted "
    "--tools Read,Grep,Glob --permission-mode dontAsk --strict-mcp-config --disable-slash-commands "
    "--no-session-persistence",
    "codex": "codex exec --json --sandbox read-only --ignore-rules --config web_search=disabled "
    "--config approval_policy=never --skip-git-repo-check --ephemeral",
    "gemini": "gemini --output-format json --approval-mode default --policy gemini-policy.toml "
    "--extensions none --allowed-mcp-server-names none --skip-trust --prompt {prompt}",
}
MAX_OUTPUT = 8 * 2**20
GRACE_SECONDS = 2
# A helper that kills the agent's group when its own input ends, as it does if loopd is killed.
WATCHER = "import os, sys; os.read(0, 1); os.killpg(int(sys.argv[1]), 9)"
SANDBOX_FAULT = re.compile(
    r"^(?:bwrap|sandbox-exec): .*|^error (?:running|applying) .*landlock.*", re.M | re.I
)
# What is printed for a script whose interpreter is missing, as a client's is without Node.
NO_INTERPRETER = re.compile(r"(?:/usr/bin/)?env: |.*: exec: .*not found")

Obstacle = Literal["start", "read"]
Kind = Literal["validation", "rate limit", "network", "time-out", "command"]
CURES: dict[Kind, str] = {
    "validation": "Try again, or make the instructions or the schema clearer",
    "rate limit": "Try again later",
    "network": "Check the connection, and try again",
    "time-out": "Try again, or raise `time_limit_seconds` under [study] in config.toml",
    "command": "Check that `agent` under [study] in config.toml is installed and signed in, "
    "and names its files by absolute path",
}


class AgentError(LoopdError):
    def __init__(
        self, kind: Kind, detail: str, kept: Path, could_not: Obstacle | None = None
    ) -> None:
        super().__init__(
            f"The agent failed ({kind}): {detail.rstrip('.')}",
            cure=f"{CURES[kind]}. Its output and log are in {kept}",
        )
        self.kind = kind
        self.could_not = could_not


def command_of(study: Study) -> list[str]:
    if not study.agent:
        raise LoopdError(
            "No agent is configured, and loopd starts none that config.toml does not name",
            cure='Write agent = "claude" (or "codex", "gemini", or a command) under [study] there',
        )
    words = PRESETS[study.agent].split() if isinstance(study.agent, str) else study.agent
    return [os.path.expanduser(word) for word in (*words, *study.arguments)]


def call(study: Study, cwd: Path, variables: dict[str, str], attempt: Path) -> int | None:
    """From the attempt's prompt.txt to its stdout.txt and log.txt. No exit code is a time-out."""
    command, prompt = command_of(study), attempt / "prompt.txt"
    in_arguments = any("{prompt}" in word for word in command)
    with (
        open(os.devnull if in_arguments else prompt, "rb") as stdin,
        open(attempt / "stdout.txt", "wb", opener=private) as stdout,
        open(attempt / "log.txt", "wb", opener=private) as log,
    ):
        try:
            agent = subprocess.Popen(
                [word.replace("{prompt}", prompt.read_text("utf-8")) for word in command],
                cwd=cwd,
                env=os.environ | variables | {"LOOPD_STUDY": "1", "PWD": str(cwd)},
                stdin=stdin,
                stdout=stdout,
                stderr=log,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            why = getattr(error, "strerror", error)
            detail = f"{command[0]!r} did not start: {why}"
            raise AgentError("command", detail, attempt, could_not="start") from None
        watcher = None
        try:
            watcher = subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", WATCHER, str(agent.pid)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            return _wait(agent, study.time_limit_seconds, (stdout, log), attempt)
        finally:
            _end(agent)
            if watcher:
                watcher.kill()
                watcher.communicate()
            for file in filter(_is_too_long, (stdout, log)):
                file.truncate(MAX_OUTPUT)


def _wait(
    agent: subprocess.Popen[bytes], seconds: float, files: tuple[IO[bytes], ...], attempt: Path
) -> int | None:
    deadline = time.monotonic() + seconds
    while True:
        with suppress(subprocess.TimeoutExpired):
            agent.wait(0.05)
        if any(map(_is_too_long, files)):
            raise AgentError("validation", f"it printed over {MAX_OUTPUT >> 20} MiB", attempt)
        if agent.returncode is not None or time.monotonic() > deadline:
            return agent.returncode


def _is_too_long(file: IO[bytes]) -> bool:
    return os.fstat(file.fileno()).st_size > MAX_OUTPUT


def _end(agent: subprocess.Popen[bytes]) -> None:
    """Asked first, since only a client can end the tools that it gave groups of their own."""
    for ending in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(agent.pid, ending)
        with suppress(subprocess.TimeoutExpired):
            agent.wait(GRACE_SECONDS)

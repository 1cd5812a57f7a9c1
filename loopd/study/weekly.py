"""The daemon's weekly round, which counts as done only if the agent could work."""

import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from loopd.engine.analysis.weekly_study import note_weekly_study, retry_weekly_study
from loopd.engine.core import Engine
from loopd.errors import LoopdError
from loopd.files import make_folder
from loopd.settings import Study
from loopd.study.agent import SANDBOX_FAULT, command_of
from loopd.study.studying import Report, study
from loopd.text import one_line

SANDBOX_PROBE = ("codex", "sandbox", "--config", "sandbox_mode=read-only", "--", "true")
PROBE_SECONDS = 30
SANDBOX_FLAGS = ("sandbox", "landlock", "--yolo")


def weekly_round(engine: Engine, say: Callable[[str], None]) -> Report | None:
    settings = engine.settings.study
    # These cost nothing, so while they fail the week stays due.
    if settings.weekly and settings.agent:
        make_folder(engine.home.study)
        _require_program(settings, engine.home.study)
        _require_sandbox(settings, engine.home.study)
    last = note_weekly_study(engine)
    # The daemon that started this may not have read the config since it changed.
    if not settings.weekly:
        return None
    report = study(engine, say, once=True)
    is_paid = report.usage.tokens or report.failure == "time-out"
    if report.could_not or (report.failure and not is_paid):
        retry_weekly_study(engine, last, at_next_start=bool(report.could_not))
    return report


def _require_program(settings: Study, folder: Path) -> None:
    program = command_of(settings)[0]
    if not shutil.which(folder / program if "/" in program else program):
        raise LoopdError(
            f"The agent {program!r} was not found by the daemon",
            cure="From a shell that finds it, run `loopd service install` again, or restart the "
            "daemon. Or correct `agent` under [study] in config.toml",
        )


def _require_sandbox(settings: Study, folder: Path) -> None:
    """Without its sandbox Codex reads nothing, is paid, exits 0, and may not report why."""
    is_users_own = any(flag in word for word in settings.arguments for flag in SANDBOX_FLAGS)
    if settings.agent != "codex" or is_users_own:
        return
    try:
        probe = subprocess.run(
            SANDBOX_PROBE,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=PROBE_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return
    # Any other failure may be that of a version which lacks this command.
    if probe.returncode and (fault := SANDBOX_FAULT.search(probe.stderr)):
        raise LoopdError(
            f"Codex's sandbox cannot start: {one_line(fault[0]).rstrip('.')}",
            cure="Under systemd, run `loopd service install` again and check your drop-ins. "
            "Otherwise see that `codex sandbox -- true` works",
        )

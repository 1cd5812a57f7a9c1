"""The systemd user unit: its text, and putting it in place."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from loopd.errors import LoopdError

UNIT_NAME = "loopd.service"

_UNIT = """\
# `loopd service install` writes this user unit, and replaces it when run again.
# Keep changes of your own in a drop-in: `systemctl --user edit loopd`.

[Unit]
Description=loopd, which learns from coding agents' runs

[Service]
Type=notify
ExecStart={command}
# Type=notify-reload would need systemd 253, and small hosts lack /bin/kill.
ExecReload=/bin/sh -c "kill -HUP $$MAINPID"
WatchdogSec=120
Restart=on-failure
RestartSec=5
SyslogIdentifier=loopd

# Only the daemon gets SIGTERM: it finishes the batch in hand and ends its own children.
KillMode=mixed
TimeoutStopSec=120
# An analysis that runs out of memory must not stop intake.
OOMPolicy=continue

# ProtectSystem, PrivateTmp and their like are left out: in a user unit they need
# user namespaces, which some hosts forbid.
UMask=0077
NoNewPrivileges=yes
LockPersonality=yes
RestrictNamespaces=yes
RestrictRealtime=yes
RestrictSUIDSGID=yes
RestrictAddressFamilies=AF_UNIX AF_INET AF_INET6
SystemCallArchitectures=native
SystemCallFilter=@system-service
SystemCallErrorNumber=EPERM

[Install]
WantedBy=default.target
"""

_WITHOUT_SYSTEMD = "`loopd start`, or run `loopd run --once` from cron"
_PLAIN_WORD = re.compile(r"[\w/.+-]+", re.ASCII)
_CONTROL_OR_NOT_UTF8 = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "%": "%%", "$": "$$"})

# However they are escaped, systemd refuses quotes and backslashes in a program's path, and it
# reads `$` differently there and in argv[0]. Arguments have no such limits, and `exec` keeps
# the process id that systemd expects to hear from.
_UNFIT_FOR_PROGRAM = re.compile(r"""["'\\$]""")
_EXEC_ARGUMENTS = ("/bin/sh", "-c", 'exec "$@"', "sh")


@dataclass(frozen=True)
class Removal:
    unit: Path
    stopped: bool


def render_unit(program: Sequence[str], home: Path) -> str:
    """The unit that runs `program`, an absolute path and any first arguments, on `home`."""
    words = [*program, "--home", str(home), "run"]
    if _UNFIT_FOR_PROGRAM.search(words[0]):
        words = [*_EXEC_ARGUMENTS, *words]
    return _UNIT.format(command=" ".join(map(_quote, words)))


def render_example_unit() -> str:
    """The text of systemd/loopd.service, where `%h` is left for systemd to expand."""
    return _UNIT.format(command="%h/.local/bin/loopd --home %h/.loop run")


def current_program() -> list[str]:
    """How to start this same loopd from any folder and with any PATH."""
    # Links stay unresolved: they outlive upgrades, and a venv's python is one.
    script = Path(sys.argv[0]).absolute()
    if script.name in ("loopd", "loop") and script.is_file() and os.access(script, os.X_OK):
        return [str(script)]
    # A user unit starts in the user's home; -P keeps the files there from shadowing modules.
    return [sys.executable, "-P", "-m", "loopd"]


def unit_path() -> Path:
    config = Path(os.environ.get("XDG_CONFIG_HOME", ""))
    if not config.is_absolute():
        config = Path.home() / ".config"
    return config / "systemd" / "user" / UNIT_NAME


def install(program: Sequence[str], home: Path) -> Path:
    """Write the unit, enable it and (re)start the daemon. Returns the unit's path."""
    if shutil.which("systemctl") is None:
        raise LoopdError(
            "There is no systemd here: `systemctl` is not on PATH",
            cure=f"Use {_WITHOUT_SYSTEMD}",
        )
    unit = unit_path()
    _write(unit, render_unit(program, home))
    if complaint := _systemctl("daemon-reload"):
        raise LoopdError(
            f"Wrote {unit}, but your systemd user manager does not answer ({complaint})",
            cure="Run `loopd service install` again from a full login, not su or sudo. "
            f"Where systemd is not running, use {_WITHOUT_SYSTEMD}",
        )
    if complaint := _systemctl("enable", UNIT_NAME):
        raise LoopdError(
            f"Wrote {unit}, but systemd would not enable it ({complaint})",
            cure="Check that the folder is among those in "
            "`systemctl --user show --property=UnitPath`, and set XDG_CONFIG_HOME to match",
        )
    if complaint := _systemctl("restart", UNIT_NAME):
        raise LoopdError(
            f"Enabled {unit}, but the daemon did not start ({complaint})",
            cure="Read why with `journalctl --user -u loopd`. "
            "If a daemon from `loopd start` has this home, end it with `loopd stop`",
        )
    return unit


def uninstall() -> Removal | None:
    """Stop the daemon if systemd answers, and remove the unit. None if there was no unit."""
    unit = unit_path()
    if not os.path.lexists(unit):
        return None
    manager_answers = _systemctl("daemon-reload") is None
    if manager_answers and (complaint := _systemctl("disable", "--now", UNIT_NAME)):
        raise LoopdError(
            f"systemd would not stop and disable {unit} ({complaint})",
            cure="See `systemctl --user status loopd`, then run `loopd service uninstall` again",
        )
    try:
        (unit.parent / "default.target.wants" / UNIT_NAME).unlink(missing_ok=True)
        unit.unlink(missing_ok=True)
    except OSError as error:
        raise LoopdError(
            f"Cannot remove {error.filename}: {error.strerror}",
            cure="Make its folder writable, then run `loopd service uninstall` again",
        ) from error
    if manager_answers:
        _systemctl("daemon-reload")
    return Removal(unit, stopped=manager_answers)


def _quote(word: str) -> str:
    if _CONTROL_OR_NOT_UTF8.search(word):
        raise LoopdError(
            f"The path {word!r} has a newline, another control character or bytes that are "
            "not UTF-8, so it cannot go in a systemd unit",
            cure="Rename that folder, or choose another",
        )
    return word if _PLAIN_WORD.fullmatch(word) else f'"{word.translate(_ESCAPES)}"'


def _write(unit: Path, text: str) -> None:
    # Replacing, unlike writing in place, spares the target of a unit that is a link.
    draft = unit.with_name(f".{unit.name}.tmp")
    try:
        unit.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(text, encoding="utf-8")
        draft.replace(unit)
    except OSError as error:
        raise LoopdError(
            f"Cannot write {unit}: {error.strerror}",
            cure=f"Make {unit.parent} a folder that you can write to",
        ) from error


def _systemctl(*arguments: str) -> str | None:
    """Run `systemctl --user`. Returns what went wrong, on one line, or None."""
    try:
        result = subprocess.run(
            ["systemctl", "--user", *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
    except OSError as error:
        return f"systemctl: {error.strerror}"
    if result.returncode == 0:
        return None
    return " ".join(result.stderr.split()).rstrip(".") or f"exit status {result.returncode}"

"""The systemd user unit: its text, and putting it in place."""

import os
import re
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from loopd.daemon.manager import Removal, remove_files, require_printable, run_manager, write_unit
from loopd.daemon.notify import EXIT_BAD_CONFIG
from loopd.errors import LoopdError

UNIT_NAME = "loopd.service"
RESTART_COMMAND = "systemctl --user restart loopd"
# Raise it when installed units need a change to the text below, so that `status` says so.
UNIT_VERSION = 2
SECRETS_FILE = "loopd/service.env"

_UNIT = """\
# `loopd service install` writes this user unit, and replaces it when run again.
# Keep changes of your own in a drop-in: `systemctl --user edit loopd`.
# Unit version {version}.

[Unit]
Description=loopd, which learns from coding agents' runs

[Service]
Type=notify
ExecStart={command}
{environment}# For API keys and passwords, which any program could read back from a unit.
EnvironmentFile=-%E/{secrets_file}
# Type=notify-reload would need systemd 253, and small hosts lack /bin/kill.
ExecReload=/bin/sh -c "kill -HUP $$MAINPID"
WatchdogSec=120
Restart=on-failure
RestartSec=5
# A fault that waiting cannot mend, such as a bad config.toml.
RestartPreventExitStatus={bad_config}
SyslogIdentifier=loopd

# Only the daemon gets SIGTERM: it finishes the batch in hand and ends its own children.
KillMode=mixed
TimeoutStopSec=120
# An analysis that runs out of memory must not stop intake.
OOMPolicy=continue

# ProtectSystem, PrivateTmp and their like are left out: in a user unit they need
# user namespaces, which some hosts forbid. So are limits on namespaces, address families
# and system calls: each stops the sandbox in which Codex reads during a study.
UMask=0077
NoNewPrivileges=yes
LockPersonality=yes
RestrictRealtime=yes
RestrictSUIDSGID=yes
SystemCallArchitectures=native

[Install]
WantedBy=default.target
"""

WITHOUT_A_SERVICE = "`loopd start`, or run `loopd run --once` from cron"
_PLAIN_WORD = re.compile(r"[\w/.+-]+", re.ASCII)
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "%": "%%"})
_VERSION_LINE = re.compile(r"^# Unit version (\d+)\.$", re.MULTILINE)

# However they are escaped, systemd refuses quotes and backslashes in a program's path, and it
# reads `$` differently there and in argv[0]. Arguments have no such limits, and `exec` keeps
# the process id that systemd expects to hear from.
_UNFIT_FOR_PROGRAM = re.compile(r"""["'\\$]""")
_EXEC_ARGUMENTS = ("/bin/sh", "-c", 'exec "$@"', "sh")


def render_unit(program: Sequence[str], home: Path, variables: Mapping[str, str] = {}) -> str:
    """The unit that runs `program`, an absolute path and any first arguments, on `home`."""
    words = [*program, "--home", str(home), "run"]
    if _UNFIT_FOR_PROGRAM.search(words[0]):
        words = [*_EXEC_ARGUMENTS, *words]
    return _render(" ".join(map(_argument, words)), variables)


def render_example_unit() -> str:
    """The text of systemd/loopd.service, where `%h` is left for systemd to expand."""
    return _render("%h/.local/bin/loopd --home %h/.loop run", {})


def unit_problems(home: Path) -> list[str]:
    """For `status`: whether an older loopd wrote the unit that runs this home."""
    unit, text = unit_path(), unit_for(home)
    is_loopds = text.startswith(_UNIT.partition("\n")[0])
    version = int(found[1]) if (found := _VERSION_LINE.search(text)) else 1
    if is_loopds and version < UNIT_VERSION:
        return [
            f"{unit} is from an older loopd, so scheduled imports and studies may fail. "
            "Run `loopd service install` to renew it."
        ]
    return []


def unit_for(home: Path) -> str:
    """The unit's text, if it is one that runs this home."""
    try:
        text = unit_path().read_text(encoding="utf-8", errors="replace")
        homes = [_argument(str(home))] + (["%h/.loop"] if home == Path.home() / ".loop" else [])
    except (OSError, LoopdError):
        return ""
    return text if any(f" --home {h} run\n" in text for h in homes) else ""


def current_program() -> list[str]:
    """How to start this same loopd from any folder and with any PATH."""
    # Links stay unresolved: they outlive upgrades, and a venv's python is one.
    script = Path(sys.argv[0]).absolute()
    if script.name in ("loopd", "loop") and script.is_file() and os.access(script, os.X_OK):
        return [str(script)]
    # A user unit starts in the user's home; -P keeps the files there from shadowing modules.
    return [sys.executable, "-P", "-m", "loopd"]


def unit_path() -> Path:
    return _config_folder() / "systemd" / "user" / UNIT_NAME


def secrets_path() -> Path:
    return _config_folder() / SECRETS_FILE


def install(program: Sequence[str], home: Path, variables: Mapping[str, str] = {}) -> Path:
    """Write the unit, enable it and (re)start the daemon. Returns the unit's path."""
    if shutil.which("systemctl") is None:
        raise LoopdError(
            "There is no systemd here: `systemctl` is not on PATH",
            cure=f"Use {WITHOUT_A_SERVICE}",
        )
    unit = unit_path()
    write_unit(unit, render_unit(program, home, variables).encode())
    if complaint := _systemctl("daemon-reload"):
        raise LoopdError(
            f"Wrote {unit}, but your systemd user manager does not answer ({complaint})",
            cure="Run `loopd service install` again from a full login, not su or sudo. "
            f"Where systemd is not running, use {WITHOUT_A_SERVICE}",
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
    manager_answers = not _systemctl("daemon-reload")
    if manager_answers and (complaint := _systemctl("disable", "--now", UNIT_NAME)):
        raise LoopdError(
            f"systemd would not stop and disable {unit} ({complaint})",
            cure="See `systemctl --user status loopd`, then run `loopd service uninstall` again",
        )
    remove_files(unit.parent / "default.target.wants" / UNIT_NAME, unit)
    if manager_answers:
        _systemctl("daemon-reload")
    return Removal(unit, stopped=manager_answers)


def _config_folder() -> Path:
    config = Path(os.environ.get("XDG_CONFIG_HOME", ""))
    return config if config.is_absolute() else Path.home() / ".config"


def _render(command: str, variables: Mapping[str, str]) -> str:
    lines = (f"Environment={_quote(f'{name}={value}')}\n" for name, value in variables.items())
    return _UNIT.format(
        version=UNIT_VERSION,
        command=command,
        environment="".join(lines),
        secrets_file=SECRETS_FILE,
        bad_config=EXIT_BAD_CONFIG,
    )


def _argument(word: str) -> str:
    """systemd expands variables in a command, but not in `Environment=`."""
    return _quote(word).replace("$", "$$")


def _quote(word: str) -> str:
    require_printable(word, "a systemd unit")
    return word if _PLAIN_WORD.fullmatch(word) else f'"{word.translate(_ESCAPES)}"'


def _systemctl(*arguments: str) -> str:
    """What went wrong, if anything did."""
    return run_manager("systemctl", "--user", *arguments)[1]

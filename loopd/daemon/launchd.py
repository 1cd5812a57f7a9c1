"""The LaunchAgent on macOS: its text, and putting it in place."""

import os
import plistlib
import shutil
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.parsers.expat import ExpatError

from loopd.daemon.detach import STOP_SECONDS
from loopd.daemon.manager import Removal, remove_files, require_printable, run_manager, write_unit
from loopd.daemon.service import WITHOUT_A_SERVICE
from loopd.daemon.under_launchd import GAVE_UP, LABEL, STARTED, UNDER_LAUNCHD, domain, target
from loopd.errors import LoopdError
from loopd.files import read_if_present
from loopd.home import Home
from loopd.locks import daemon_pid
from loopd.text import one_line

START_SECONDS = 30
# `bootstrap` may exit with this just after a `bootout`.
STILL_LOADED, BOOTSTRAP_TRIES, RETRY_SECONDS = 5, 10, 0.5
# `bootout` exits with this if the job takes long to end.
IN_PROGRESS = 36


def plist_path() -> Path:
    return Path.home() / "Library" / "LaunchAgents" / f"{LABEL}.plist"


def render_plist(program: Sequence[str], home: Home, variables: Mapping[str, str]) -> bytes:
    # Never `start`: launchd takes a job that detaches for one that has ended.
    words = [*program, "--home", str(home.root), "run"]
    for word in words:
        require_printable(word, "a LaunchAgent")
    job = {
        "Label": LABEL,
        "ProgramArguments": words,
        "EnvironmentVariables": {**variables, UNDER_LAUNCHD: "1"},
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ExitTimeOut": STOP_SECONDS,
        "Umask": 0o077,
        "StandardErrorPath": str(home.launchd_log),
    }
    return plistlib.dumps(job)


def is_installed_for(home: Home) -> bool:
    try:
        return str(home.root) in plistlib.loads(plist_path().read_bytes())["ProgramArguments"]
    except (OSError, ValueError, ExpatError, LookupError, TypeError):
        return False


def install(program: Sequence[str], home: Home, variables: Mapping[str, str]) -> Path:
    """Write the LaunchAgent, load it, and wait for the daemon. Returns the file's path."""
    if shutil.which("launchctl") is None:
        raise LoopdError(
            "`launchctl` is not on PATH", cure=f"Add /bin to PATH, or use {WITHOUT_A_SERVICE}"
        )
    plist, text = plist_path(), render_plist(program, home, variables)
    home.create()
    write_unit(plist, text)
    _unload()
    if pid := daemon_pid(home):
        raise LoopdError(
            f"Wrote {plist}, but another daemon has {home.root} (pid {pid})",
            cure="End it with `loopd stop`, and run `loopd service install` again",
        )
    home.launchd_log.unlink(missing_ok=True)
    if complaint := _load(plist):
        raise LoopdError(
            f"Wrote {plist}, but launchd would not load it ({complaint})",
            cure="Run `loopd service install` again while you are logged in at the Mac's screen, "
            f"and without sudo. With only SSH, use {WITHOUT_A_SERVICE}",
        )
    _await_daemon(plist, home)
    return plist


def uninstall() -> Removal | None:
    """Stop the daemon and remove the LaunchAgent. None if there was neither file nor job."""
    plist = plist_path()
    if not (_unload() or os.path.lexists(plist)):
        return None
    remove_files(plist)
    return Removal(plist, stopped=True)


def _load(plist: Path) -> str:
    """Returns what went wrong, if anything did."""
    # A job that was once disabled stays so, and then `bootstrap` fails.
    run_manager("launchctl", "enable", target())
    for _ in range(BOOTSTRAP_TRIES):
        code, complaint = run_manager("launchctl", "bootstrap", domain(), str(plist))
        if code != STILL_LOADED:
            break
        time.sleep(RETRY_SECONDS)
    return complaint


def _unload() -> bool:
    """Whether the job was loaded. `bootout` may return while the daemon is still ending."""
    if not _is_loaded():
        return False
    code, complaint = run_manager("launchctl", "bootout", target())
    deadline = time.monotonic() + (STOP_SECONDS + 10 if code in (0, IN_PROGRESS) else 0)
    while _is_loaded():
        if time.monotonic() > deadline:
            raise LoopdError(
                f"launchd would not stop {LABEL} ({complaint or 'it is still loaded'})",
                cure=f"See `launchctl print {target()}`, then run this command again",
            )
        time.sleep(0.1)
    return True


def _await_daemon(plist: Path, home: Home) -> None:
    """launchd does not say whether a job came up. The daemon's stderr does."""
    deadline = time.monotonic() + START_SECONDS
    while True:
        said = read_if_present(home.launchd_log).decode(errors="replace")
        if STARTED in said.splitlines():
            return
        last = said.strip().rpartition("\n")[2]
        if last.startswith((GAVE_UP, "Error: ")) or time.monotonic() > deadline:
            why = one_line(last, 1200).rstrip(".") or "it said nothing"
            raise LoopdError(
                f"Loaded {plist}, but the daemon did not start ({why})",
                cure=f"See {home.launchd_log}, and that loopd is allowed under Login Items in "
                "System Settings",
            )
        time.sleep(0.02)


def _is_loaded() -> bool:
    return run_manager("launchctl", "print", target())[0] == 0

"""Has a transcript's runs stored, by a process that the client does not wait for."""

import os
import subprocess
import sys

from loopd.agents.hooks.memory import is_refusal, remove_old_sessions
from loopd.agents.hooks.session import Session
from loopd.agents.import_queue import enqueue
from loopd.hook_faults import open_log
from loopd.hook_files import Places, open_or_create, try_lock


def respond(session: Session) -> str:
    for transcript in session.dialect.logs_of(session):
        try:
            start_import(session.places, transcript)
        except OSError as error:
            if not is_refusal(error):
                raise
            _start_sandboxed_import(session.places, transcript)
    remove_old_sessions(session.places)
    # Between turns the user may change anything, so a circle does not span them.
    session.memory.insights = {}
    return ""


def start_import(places: Places, transcript: str) -> None:
    """Queue the transcript, and start an import unless one is there to find it."""
    enqueue(places, transcript)
    with open(open_or_create(places.import_lock, os.O_RDONLY), "rb") as lock:
        if try_lock(lock.fileno()):
            arguments = ["--home", places.home, "import", "--queue-lock", str(lock.fileno())]
            with open(open_log(places), "wb") as log:
                # The child inherits the lock, so there is no moment at which a second could start.
                _spawn(places, ["loopd", *arguments], log.fileno(), lock.fileno())


def _start_sandboxed_import(places: Places, transcript: str) -> None:
    """It has nowhere to log, so if it cannot write to the inbox either, it fails unheard."""
    arguments = [places.home, os.path.abspath(transcript)]
    _spawn(places, ["loopd.cli.sandboxed_import", *arguments], subprocess.DEVNULL)


def _spawn(places: Places, module_and_arguments: list[str], stderr: int, *inherited: int) -> None:
    # A client waits until every holder of the hook's pipes has closed them.
    subprocess.Popen(
        # Without -P, a `loopd` folder in the agent's project would be run instead.
        [sys.executable, "-P", "-m", *module_and_arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=stderr,
        pass_fds=inherited,
        cwd=places.home,
        start_new_session=True,
    )

"""`start` and `stop`, for machines without a service manager."""

import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import suppress
from typing import NoReturn

from loopd.errors import LoopdError, explained
from loopd.home import Home
from loopd.locks import daemon_pid

READY = "ready "
STOP_SECONDS = 120


def start(home: Home) -> int:
    """Detach a daemon, and return its process id once it is taking drops."""
    reader, writer = os.pipe()
    with open(reader, errors="replace") as pipe:
        with open(writer, "wb"):
            # A new program, since on a Mac a fork that goes on to use FSEvents may crash.
            subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(home.root), str(writer)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[writer],
                cwd="/",
                umask=0o077,
                start_new_session=True,
            )
        answer = pipe.read()
    if answer.startswith(READY):
        return int(answer.removeprefix(READY))
    cause, _, cure = answer.partition("\n")
    raise LoopdError(
        f"The daemon did not start: {cause or 'it died without a word'}",
        cure=cure or "Run `loopd run` to see more",
    )


def stop(home: Home) -> int | None:
    """Stop the daemon and wait for it to end. Returns its process id, if one was running."""
    pid = daemon_pid(home)
    if pid:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGTERM)
    deadline = time.monotonic() + STOP_SECONDS
    while pid and daemon_pid(home) == pid:
        if time.monotonic() > deadline:
            raise LoopdError(
                f"The daemon (pid {pid}) is still busy after {STOP_SECONDS} s",
                cure=f"Wait, or `kill -9 {pid}`, which loses nothing",
            )
        time.sleep(0.02)
    return pid


def _serve(home: Home, pipe: int) -> NoReturn:
    ready = False

    def on_ready() -> None:
        nonlocal ready
        ready = True
        os.write(pipe, f"{READY}{os.getpid()}".encode())
        os.close(pipe)

    try:
        from loopd.daemon.logs import log
        from loopd.daemon.loop import Daemon

        # A core dump would hold runs as they are before redaction.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        Daemon(home, log_file=home.log).run(on_ready)
    except Exception as error:
        if ready:
            log.exception("crashed")
        else:
            why = explained(error) if isinstance(error, OSError) else error
            answer = f"{why.cause}\n{why.cure}" if isinstance(why, LoopdError) else str(why)
            os.write(pipe, answer.encode(errors="replace"))
        os._exit(1)
    os._exit(0)


if __name__ == "__main__":
    _serve(Home(sys.argv[1]), int(sys.argv[2]))

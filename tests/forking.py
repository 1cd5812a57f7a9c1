"""Runs a command in a fork of a process that has imported loopd, which saves most of its time.

The command still has its own environment, folder, streams, signals and exit code. It does not
have the test's umask, and all forks have one hash seed.
"""

import atexit
import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["tests.preloaded"])


class Forked:
    """As much of `subprocess.Popen` as tests use. It is not a child of the test's process."""

    def __init__(self, arguments, *, patch, env, cwd, stderr, stdout=os.devnull, stdin=None):
        self.args = arguments
        how = arguments, patch, env, cwd, stdin, (stdout, stderr)
        self._process = FORKS.Process(target=_command, args=how)
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    returncode = property(poll)

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


@atexit.register
def _end_forks():
    """Otherwise multiprocessing would wait for ever for a daemon that a test left running."""
    for process in multiprocessing.active_children():
        process.kill()


def run_forked(arguments, *, input, timeout, patch="", **how):
    reader, writer = FORKS.Pipe(duplex=False)
    with tempfile.TemporaryDirectory() as folder:
        outputs = {name: Path(folder, name) for name in ("stdout", "stderr")}
        process = Forked(arguments, patch=patch, stdin=reader, **outputs, **how)
        reader.close()
        with writer, suppress(BrokenPipeError), open(writer.fileno(), "wb", closefd=False) as stdin:
            stdin.write(input.encode())
        try:
            code = process.wait(timeout)
        finally:
            process.kill()
        texts = (path.read_text() for path in outputs.values())
        return subprocess.CompletedProcess(arguments, code, *texts)


def _command(arguments, patch, env, cwd, stdin, outputs):
    import loopd
    from loopd.cli.entry import main

    os.dup2(stdin.fileno() if stdin else os.open(os.devnull, os.O_RDONLY), 0)
    for number, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), number)
    sys.stdin, sys.stdout = (os.fdopen(n, mode, closefd=False) for n, mode in enumerate("rw"))
    sys.stderr = os.fdopen(2, "w", buffering=1, errors="backslashreplace", closefd=False)
    sys.stdin.buffer.raw.name = "<stdin>"
    os.environ.clear()
    os.environ.update({name: str(value) for name, value in env.items()})
    time.tzset()
    os.chdir(cwd)
    sys.argv = [str(Path(loopd.__file__).with_name("__main__.py")), *arguments]
    sys.modules["__main__"].__package__ = "loopd"
    exec(patch, {})
    main()

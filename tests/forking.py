"""Runs a command in a fork of a process that has imported loopd, which saves most of its time.

The command still has its own environment, folder, streams and exit code.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["tests.preloaded"])


def run_forked(arguments, *, input, env, cwd, timeout):
    reader, writer = FORKS.Pipe(duplex=False)
    with tempfile.TemporaryDirectory() as folder:
        outputs = Path(folder, "stdout"), Path(folder, "stderr")
        process = FORKS.Process(target=_command, args=(arguments, env, cwd, reader, outputs))
        process.start()
        reader.close()
        with writer, suppress(BrokenPipeError), open(writer.fileno(), "wb", closefd=False) as stdin:
            stdin.write(input.encode())
        process.join(timeout)
        if process.exitcode is None:
            process.kill()
            raise subprocess.TimeoutExpired(arguments, timeout)
        texts = (path.read_text() for path in outputs)
        return subprocess.CompletedProcess(arguments, process.exitcode, *texts)


def _command(arguments, env, cwd, stdin, outputs):
    import loopd
    from loopd.cli.entry import main

    os.dup2(stdin.fileno(), 0)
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
    main()

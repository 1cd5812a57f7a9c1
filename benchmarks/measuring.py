"""Running loopd in a scratch home, and taking its measure."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple


class Usage(NamedTuple):
    megabytes: float
    descriptors: int
    threads: int
    cpu_seconds: float


def command(home, *arguments):
    return [sys.executable, "-m", "loopd", "--home", str(home), *arguments]


def timed(home, *arguments):
    """The seconds that a command takes, and the most memory that it uses, in MB."""
    began = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(command(home, *arguments), **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    if status:
        sys.exit(f"loopd {' '.join(arguments)} failed.")
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def output(*arguments):
    return subprocess.check_output(arguments, stderr=subprocess.DEVNULL)


def read(path):
    return path.read_bytes() if path.exists() else b""


def wait_until(condition, *, every=0.0005, patience=600):
    deadline = time.monotonic() + patience
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(f"Nothing happened for {patience} seconds.")
        time.sleep(every)


@contextmanager
def running(arguments, log):
    with log.open("w") as errors, subprocess.Popen(arguments, stderr=errors) as process:
        try:
            wait_until(lambda: b"started" in read(log))
            yield process
        finally:
            process.terminate()


def daemon(home):
    return running(command(home, "run"), Path(f"{home}.log"))


def usage(process):
    proc = Path(f"/proc/{process.pid}")
    fields = (proc / "stat").read_text().rpartition(")")[2].split()
    return Usage(
        megabytes=int(fields[21]) * os.sysconf("SC_PAGESIZE") / 2**20,
        descriptors=len(os.listdir(proc / "fd")),
        threads=int(fields[17]),
        cpu_seconds=(int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"),
    )

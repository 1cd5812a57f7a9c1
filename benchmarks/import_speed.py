"""A first `loopd import` of a folder of logs, side by side with another version's.

    python benchmarks/import_speed.py FOLDER [OTHER_LOOPD] [--rounds N]

The programs take turns, each in a new home. Figures are medians. The first brief is the first one
on disk that is a project's or a tag's and has a lesson. Memory is that of the largest process.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

POLL_SECONDS = 0.05


def has_brief(home):
    briefs = (path for path in home.glob("briefs/*.md") if path.stem != "_general")
    return any("\n- " in path.read_text() for path in briefs)


def measure(program, folder):
    """Seconds in all, to the first brief and of CPU, and megabytes."""
    with tempfile.TemporaryDirectory() as scratch:
        began, first = time.perf_counter(), None
        command = [*program, "import", folder]
        how = {"env": {"HOME": scratch}, "cwd": scratch, "stdout": subprocess.DEVNULL}
        process = subprocess.Popen(command, **how)
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            if first is None and has_brief(Path(scratch, ".loop")):
                first = time.perf_counter() - began
            time.sleep(POLL_SECONDS)
        seconds = time.perf_counter() - began
    _, status, usage = ended
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{program[0]} exited with {process.returncode}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return seconds, first or seconds, usage.ru_utime + usage.ru_stime, megabytes


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=os.path.abspath)
    parser.add_argument("other", type=os.path.abspath, nargs="?")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    programs = {"this": [sys.executable, "-m", "loopd"]}
    if options.other:
        programs["other"] = [options.other]
    results = {name: [] for name in programs}
    for _ in range(options.rounds):
        for name, program in programs.items():
            results[name].append(measure(program, options.folder))
    totals = {}
    for name, rounds in results.items():
        totals[name], first, cpu, megabytes = map(median, zip(*rounds, strict=True))
        print(
            f"{name}: {totals[name]:.1f} s, first brief at {first:.1f} s, "
            f"{cpu:.1f} s of CPU, {megabytes:.0f} MB"
        )
    if options.other:
        print(f"{totals['other'] / totals['this']:.2f} times as fast, on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()

"""Time from a drop to its brief, beside the bare mechanism.

    python benchmarks/drop_to_brief.py [--drops N] [RUNS...]

The bare mechanism is a process that, for each file event, commits the file to SQLite, archives
it and replaces a synced brief. It takes turns with the daemon, so both meet the same load.
"""

import argparse
import json
import os
import random
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

from measuring import read, running, wait_until
from watchdog.events import FileClosedEvent, FileSystemEventHandler
from watchdog.observers import Observer

TAG = "benchmark"
# The general brief covers every run, so it is the slower, and is written last.
BRIEFS = {"loopd": [TAG, "_general"], "bare": [TAG]}
WARM_UP = 5


def bare(home):
    database = sqlite3.connect(home / "runs.db", check_same_thread=False)
    database.executescript("PRAGMA journal_mode = wal; CREATE TABLE run (record)")

    class Handler(FileSystemEventHandler):
        def on_closed(self, event):
            path = Path(event.src_path)
            record = json.loads(path.read_bytes())
            with database:
                database.execute("INSERT INTO run VALUES (?)", [json.dumps(record)])
            os.link(path, home / path.name)
            with open(home / "draft", "w") as draft:
                draft.write(record["task"])
                draft.flush()
                os.fsync(draft.fileno())
            os.replace(home / "draft", home / "briefs" / f"{TAG}.md")

    observer = Observer()
    observer.schedule(Handler(), str(home / "inbox"), event_filter=[FileClosedEvent])
    observer.start()
    print("started", file=sys.stderr, flush=True)
    observer.join()


def milliseconds(home, number, scopes):
    """From one drop until each of these briefs has changed."""
    briefs = [home / "briefs" / f"{scope}.md" for scope in scopes]
    record = {"task": f"Task {number}", "outcome": "failure", "tags": [TAG]}
    record["error_message"] = f"ModuleNotFoundError: No module named 'package{number % 7}'"
    before, began = [read(brief) for brief in briefs], time.perf_counter()
    (home / "inbox" / f"{number}.json").write_text(json.dumps(record))
    for scope, brief, old in zip(scopes, briefs, before, strict=True):
        wait_until(lambda brief=brief, old=old: read(brief) != old)
        yield scope, (time.perf_counter() - began) * 1000


def measure(drops, files):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        homes = {"loopd": folder / "loopd", "bare": folder / "bare"}
        for name in ("inbox", "briefs"):
            (homes["bare"] / name).mkdir(parents=True)
        loopd = [sys.executable, "-m", "loopd", "--home", homes["loopd"]]
        for arguments in [*([["ingest", *files]] if files else []), ["run", "--once"]]:
            subprocess.run([*loopd, *arguments], check=True, stdout=subprocess.DEVNULL)
        runs = json.loads(subprocess.check_output([*loopd, "status", "--json"]))["total_runs"]
        stack.enter_context(running([*loopd, "run"], folder / "loopd.log"))
        bare_command = [sys.executable, __file__, "--bare", homes["bare"]]
        stack.enter_context(running(bare_command, folder / "bare.log"))

        times = defaultdict(list)
        pauses = random.Random(0)
        for number in range(WARM_UP + drops):
            for name, home in homes.items():
                # Uneven pauses keep the drops out of step with the daemon's timers.
                time.sleep(pauses.uniform(0.02, 0.1))
                for scope, taken in milliseconds(home, number, BRIEFS[name]):
                    times[f"{name} {scope}.md"].append(taken)
    for name, taken in times.items():
        cuts = statistics.quantiles(taken[WARM_UP:], n=100, method="inclusive")
        print(f"{runs:>9,} runs  {name:<18}  p50 {cuts[49]:6.1f} ms  p95 {cuts[94]:6.1f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("runs", nargs="*", type=Path, help="files with which to fill a second home")
    parser.add_argument("--drops", type=int, default=200)
    parser.add_argument("--bare", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.bare:
        bare(options.bare)
    else:
        measure(options.drops, [])
        if options.runs:
            measure(options.drops, options.runs)

"""Time from a drop to its briefs, beside the bare mechanism and another version of loopd.

    python benchmarks/drop_to_brief.py [--drops N] [--logs FOLDER] [--other LOOPD]

With `--logs`, each loopd first imports them, and the drops are copies of its real runs, actions and
all, so they touch a real project's keys. The bare mechanism is a process that, for each file event,
commits the file to SQLite, archives it and replaces a synced brief. All take turns, so all meet the
same load.
"""

import argparse
import json
import os
import random
import sqlite3
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

from measuring import output, read, running, wait_until
from watchdog.events import FileClosedEvent, FileSystemEventHandler
from watchdog.observers import Observer

TAG = "benchmark"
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


def made_up(count):
    for number in range(count):
        error = f"ModuleNotFoundError: No module named 'package{number % 7}'"
        yield {"task": f"Task {number}", "outcome": "failure", "error_message": error}


def real(loopd, count):
    runs = map(json.loads, output(*loopd, "export").splitlines())
    runs = [run for run in runs if run.get("actions") and run.get("project")]
    keys = ("task", "outcome", "project", "actions", "files_touched")
    for run in random.Random(0).sample(runs, count):
        yield {key: run[key] for key in keys if key in run}


def milliseconds(home, number, record, scopes):
    """From one drop until each of these briefs counts it."""
    briefs = [home / "briefs" / f"{scope}.md" for scope in scopes]
    before, began = [read(brief).split(b"\n")[:2] for brief in briefs], time.perf_counter()
    record = record | {"task": f"{number}: {record['task']}", "tags": [TAG]}
    (home / "inbox" / f"{number}.json").write_text(json.dumps(record))
    for brief, old in zip(briefs, before, strict=True):
        wait_until(lambda brief=brief, old=old: read(brief).split(b"\n")[:2] != old)
    return (time.perf_counter() - began) * 1000


def measure(drops, logs, other):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        programs = {"this": [sys.executable, "-m", "loopd"]} | ({"other": [other]} if other else {})
        loopds = {name: [*start, "--home", folder / name] for name, start in programs.items()}
        for name, loopd in loopds.items():
            output(*loopd, *(["import", logs] if logs else ["run", "--once"]))
            stack.enter_context(running([*loopd, "run"], folder / f"{name}.log"))
        for name in ("inbox", "briefs"):
            (folder / "bare" / name).mkdir(parents=True)
        bare_command = [sys.executable, __file__, "--bare", folder / "bare"]
        stack.enter_context(running(bare_command, folder / "bare.log"))
        runs = json.loads(output(*loopds["this"], "status", "--json"))["total_runs"]

        count = WARM_UP + drops
        times, pauses = defaultdict(list), random.Random(0)
        for number, record in enumerate(real(loopds["this"], count) if logs else made_up(count)):
            for name in (*loopds, "bare"):
                scopes = [TAG] if name == "bare" else [TAG, record.get("project", TAG), "_general"]
                times[name].append(milliseconds(folder / name, number, record, scopes))
                # Long enough for a daemon to finish, and out of step with its timers.
                time.sleep(pauses.uniform(0.1, 0.2))
    p95 = {}
    for name, taken in times.items():
        cuts = statistics.quantiles(taken[WARM_UP:], n=100, method="inclusive")
        p95[name] = cuts[94]
        print(f"{runs:>9,} runs  {name:<5}  p50 {cuts[49]:6.1f} ms  p95 {cuts[94]:6.1f} ms")
    if other:
        print(f"p95 is {p95['this'] / p95['other']:.2f} of the other's")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--drops", type=int, default=100)
    parser.add_argument("--logs", type=Path)
    parser.add_argument("--other", type=os.path.abspath)
    parser.add_argument("--bare", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.bare:
        bare(options.bare)
    else:
        measure(options.drops, options.logs, options.other)

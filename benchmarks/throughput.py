"""How fast a backlog goes in, beside a bare read, parse, insert and rename loop.

    python benchmarks/throughput.py [RUNS...]

RUNS are JSON Lines files with `actions`, for the rate at which actions are mined.
"""

import gzip
import os
import sqlite3
import sys
import tempfile
import time
from pathlib import Path

import orjson
from made_up import runs
from measuring import daemon, read, timed, wait_until

FILES = 10_000


def write_backlog(inbox):
    inbox.mkdir(parents=True)
    for number, run in enumerate(runs(FILES, tags=50)):
        padding = "lorem ipsum " * ((1000 - len(orjson.dumps(run))) // 12)
        (inbox / f"{number}.json").write_bytes(orjson.dumps(run | {"metadata": {"x": padding}}))
    os.sync()


def bare(folder):
    write_backlog(folder / "inbox")
    database = sqlite3.connect(folder / "runs.db")
    database.executescript("PRAGMA journal_mode = wal; CREATE TABLE run (id PRIMARY KEY, record)")
    began = time.perf_counter()
    for number, name in enumerate(os.listdir(folder / "inbox")):
        with open(f"{folder}/inbox/{name}", "rb") as file:
            data = file.read()
        database.execute("INSERT INTO run VALUES (?, ?)", (orjson.loads(data)["id"], data))
        os.rename(f"{folder}/inbox/{name}", f"{folder}/{name}")
        if number % 500 == 499:
            database.commit()
    return FILES / (time.perf_counter() - began)


def through_loopd(home):
    """From the daemon's start until every brief counts all of its runs."""
    write_backlog(home / "inbox")
    counts = {"_general": FILES}
    for run in runs(FILES, tags=50):
        for scope in {run["project"], *run["tags"]}:
            counts[scope] = counts.get(scope, 0) + 1
    with daemon(home):
        began = time.perf_counter()
        for scope, count in counts.items():
            brief, line = home / f"briefs/{scope}.md", f"\n{count:,} run".encode()
            wait_until(lambda brief=brief, line=line: line in read(brief), every=0.02)
        return FILES / (time.perf_counter() - began)


def actions(home, paths):
    began, count = time.perf_counter(), 0
    for path in paths:
        with (gzip.open if path.endswith(".gz") else open)(path, "rb") as lines:
            count += sum(len(orjson.loads(line).get("actions", ())) for line in lines)
    floor = count / (time.perf_counter() - began)
    seconds, _ = timed(home, "ingest", *paths)
    print(f"actions: {count / seconds:,.0f} a second; only parsing them, {floor:,.0f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        floor, rate = bare(Path(scratch, "bare")), through_loopd(Path(scratch, "backlog"))
        print(
            f"backlog: {rate:,.0f} files a second; bare, {floor:,.0f}; ratio 1/{floor / rate:.1f}"
        )
        if sys.argv[1:]:
            actions(Path(scratch, "actions"), sys.argv[1:])

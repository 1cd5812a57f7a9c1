"""What grows with history, and what does not.

    python benchmarks/scale.py [RUNS...]

For each number of made-up runs (by default 1,000, 100,000 and 1,000,000, in 500 tags): `rebuild`,
the daily analysis, the idle daemon, a dismissal, and the time from a drop to its briefs while the
daily analysis runs again and again.
"""

import io
import itertools
import random
import statistics
import sys
import tempfile
import threading
import time
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

import orjson
from made_up import runs
from measuring import daemon, read, timed, usage, wait_until

from loopd.inbox.archive import keep, part_of
from loopd.inbox.snapshot import Snapshot, Stamp

DROPS, IDLE_SECONDS, DROP_RUNS = 60, 20, 100


def drop_to_briefs(home):
    """Milliseconds until the briefs of a drop's project and tags have all changed."""
    pauses = random.Random(0)
    for run in runs(DROPS, seed=1):
        briefs = [home / f"briefs/{scope}.md" for scope in {run["project"], *run["tags"]}]
        counts = [read(brief).split(b"\n")[1:2] for brief in briefs]
        began = time.perf_counter()
        data = orjson.dumps(run | {"timestamp": datetime.now(UTC)})
        (home / f"inbox/{run['id']}.json").write_bytes(data)
        for brief, old in zip(briefs, counts, strict=True):
            wait_until(
                lambda brief=brief, old=old: read(brief).split(b"\n")[1:2] != old, every=0.002
            )
        yield (time.perf_counter() - began) * 1000
        time.sleep(pauses.uniform(0.2, 0.6))


def dismissal(home):
    """Seconds from `lesson dismiss` until no brief has the lesson that most briefs have."""
    holders = defaultdict(list)
    for path in home.glob("lessons/*.json"):
        for lesson in orjson.loads(path.read_bytes())["lessons"]:
            holders[lesson["id"]].append(path)
    name, paths = max(holders.items(), key=lambda item: len(item[1]))
    began = time.perf_counter()
    timed(home, "lesson", "dismiss", name)
    for path in paths:
        wait_until(lambda path=path: name.encode() not in read(path), every=0.01)
    return time.perf_counter() - began, len(paths)


def analyze_until(home, done):
    while not done.is_set():
        timed(home, "analyze", "--cadence", "daily")


def archive(home, count):
    """An archive and no database, as after a loss."""
    made_up = runs(count)
    for number in range(0, count, DROP_RUNS):
        data = b"\n".join(map(orjson.dumps, itertools.islice(made_up, DROP_RUNS)))
        snapshot = Snapshot("runs.jsonl", Stamp(0, len(data), number), io.BytesIO(data))
        keep(home / "archive", [part_of(snapshot, 0, len(data), "benchmark")])


def measure(home, count):
    archive(home, count)
    rebuild, daily = timed(home, "rebuild"), timed(home, "analyze", "--cadence", "daily")
    with daemon(home) as process:
        done = threading.Event()
        analysis = threading.Thread(target=analyze_until, args=(home, done))
        analysis.start()
        cuts = statistics.quantiles(drop_to_briefs(home), n=100, method="inclusive")
        done.set()
        analysis.join()
        timed(home, "run", "--once")
        dismissed, briefs = dismissal(home)
        time.sleep(5)
        before = usage(process)
        time.sleep(IDLE_SECONDS)
        idle = usage(process)
    share = (idle.cpu_seconds - before.cpu_seconds) / IDLE_SECONDS
    print(
        f"{count:>9,} runs: rebuild {rebuild[0]:.1f} s, {rebuild[1]:.0f} MB; "
        f"daily {daily[0]:.1f} s, {daily[1]:.0f} MB; "
        f"drop to briefs p50 {cuts[49]:.0f} ms, p95 {cuts[94]:.0f} ms; "
        f"a dismissal from {briefs} briefs {dismissed:.1f} s; "
        f"idle {idle.megabytes:.0f} MB, {share:.2%} of a core",
        flush=True,
    )
    return rebuild[0], daily[0], cuts[94]


if __name__ == "__main__":
    last = None
    for size in [int(argument) for argument in sys.argv[1:]] or (1_000, 100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as scratch:
            figures = measure(Path(scratch, "home"), size)
        if last:
            ratios = (f"{now / then:.1f}" for now, then in zip(figures, last, strict=True))
            print("           times the last: rebuild {}, daily {}, p95 {}".format(*ratios))
        last = figures

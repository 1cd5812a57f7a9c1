"""Daemons that share one PostgreSQL server: runs a second, and the delay between two of them.

    python benchmarks/fleet.py [DAEMONS...]

The server and every daemon run on this machine, so wall time tells mostly of its cores. What one
server can bear follows from CPU times: of the work done under the one write lock, and of the
reading that each home does.
"""

import io
import os
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import orjson
from made_up import runs
from measuring import daemon, read, timed, wait_until

from loopd.engine.ingest.file import ingest
from loopd.engine.open import open_engine
from loopd.home import Home

sys.path.insert(0, str(Path(__file__).parent.parent))
from tests.postgres import ABSENT, Server, configure, programs

FILES, TAGS, TRIPS, IDLE_SECONDS = 5000, 20, 15, 10


def server_cpu(server, but=None):
    """Seconds, of the postmaster and its children, living and dead."""
    ticks = 0
    for stat in Path("/proc").glob("[0-9]*/stat"):
        fields = read_stat(stat)
        pid = int(stat.parent.name)
        if fields and server.process.pid in (pid, int(fields[1])) and pid != but:
            ticks += sum(map(int, fields[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def read_stat(path):
    try:
        return path.read_text().rpartition(")")[2].split()
    except OSError:
        return []


def fleet(stack, server, folder, size):
    shared, homes = server.create(), [folder / f"{size}-{n}" for n in range(size)]
    for home in homes:
        configure(home, shared.url)
        timed(home, "run", "--once")
    for home in homes:
        stack.enter_context(daemon(home))
    return homes, stack.enter_context(closing(server.connect(shared.name)))


def backlog(server, homes, watcher, folder):
    """From the first drop until all are stored."""
    waiting = Path(tempfile.mkdtemp(dir=folder))
    for number, run in enumerate(runs(FILES, tags=TAGS)):
        (waiting / f"{number}.json").write_bytes(orjson.dumps(run))
    os.sync()
    cpu, began = server_cpu(server, watcher.info.backend_pid), time.perf_counter()
    for number in range(FILES):
        name = f"{number}.json"
        os.rename(waiting / name, homes[number % len(homes)] / "inbox" / name)

    def are_stored():
        return (watcher.execute("SELECT max(number) FROM run").fetchone()[0] or 0) >= FILES

    wait_until(are_stored, every=0.1)
    seconds = time.perf_counter() - began
    return FILES / seconds, (server_cpu(server, watcher.info.backend_pid) - cpu) / FILES * 1000


def settle(server, homes, watcher):
    """Wait until the briefs are done, and give the server's CPU ms a second with nothing new."""
    used = [server_cpu(server, watcher.info.backend_pid)]
    while len(used) < 3 or used[-1] - used[-3] > 0.1 + 0.03 * len(homes):
        time.sleep(IDLE_SECONDS / 2)
        used.append(server_cpu(server, watcher.info.backend_pid))
    return (used[-1] - used[-3]) / IDLE_SECONDS * 1000


def delays(server, homes, watcher):
    """From a drop on the first home to its project's brief on the last, and the server's part."""
    taken, cpu = [], server_cpu(server, watcher.info.backend_pid)
    brief = homes[-1] / "briefs/probe.md"
    for number, run in enumerate(runs(TRIPS, tags=TAGS, seed=1), start=1):
        # Not in step with the daemons' polling.
        time.sleep(number * 0.618 % 1 * 2)
        began = time.perf_counter()
        (homes[0] / f"inbox/probe{number}.json").write_bytes(
            orjson.dumps(run | {"project": "probe"})
        )
        wait_until(lambda n=number: f"\n{n} run".encode() in read(brief), every=0.005)
        taken.append(time.perf_counter() - began)
    cpu = server_cpu(server, watcher.info.backend_pid) - cpu
    return statistics.median(taken), max(taken), cpu / TRIPS * 1000


def under_the_lock(server, folder):
    """CPU ms a run, of the server and of the writer's transaction: in bulk, and then singly."""
    configure(folder, server.create().url)
    engine = open_engine(Home(folder), lambda *_: None)
    transaction, writer = engine.db.transaction, []

    @contextmanager
    def measured():
        began = time.process_time()
        with transaction():
            yield
        writer.append(time.process_time() - began)

    engine.db.transaction = measured
    bulk, single = (list(map(orjson.dumps, runs(n, tags=TAGS, seed=n))) for n in (FILES, 200))
    for drops, count in (([b"\n".join(bulk)], len(bulk)), (single, len(single))):
        writer.clear()
        cpu = server_cpu(server)
        for drop in drops:
            ingest(engine, io.BytesIO(drop), "runs.jsonl")
        yield (server_cpu(server) - cpu + sum(writer)) / count * 1000
    engine.db.close()


def main():
    if not programs():
        print(f"fleet: skipped. {ABSENT}")
        return
    with closing(Server(durable=True)) as server, tempfile.TemporaryDirectory() as scratch:
        bulk, single = under_the_lock(server, Path(scratch, "writer"))
        print(
            f"under the lock: {bulk:.2f} ms of CPU a run in bulk, {single:.1f} singly", flush=True
        )
        for size in map(int, sys.argv[1:] or (1, 3, 8)):
            with ExitStack() as stack:
                homes, watcher = fleet(stack, server, Path(scratch), size)
                rate, cpu = backlog(server, homes, watcher, scratch)
                idle = settle(server, homes, watcher)
                median, worst, each = delays(server, homes, watcher)
            print(
                f"{size} daemons: {rate:,.0f} runs a second; for each, {cpu:.2f} ms of server CPU. "
                f"Idle, {idle:.1f} ms of server CPU a second. "
                f"A lone drop to the last home's brief: median {median:.2f} s, "
                f"worst {worst:.2f} s, {each:.0f} ms of server CPU",
                flush=True,
            )


if __name__ == "__main__":
    main()

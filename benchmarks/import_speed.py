"""`loopd import` on about 500 MB of logs, one of them 150 MB, beside only parsing their lines.

    python benchmarks/import_speed.py FOLDER

FOLDER holds Claude Code logs. They are repeated under new ids until there is enough.
"""

import itertools
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import orjson

MB = 10**6
SIZES = [150 * MB] + [2 * MB] * 175
IDS = re.compile(rb'("(?:uuid|parentUuid|sessionId|promptId|id|tool_use_id)": ?")')


def write_logs(samples, folder):
    copies = enumerate(itertools.cycle(samples))
    for number, size in enumerate(SIZES):
        with (folder / f"{number}.jsonl").open("wb") as file:
            while file.tell() < size:
                copy, sample = next(copies)
                file.write(IDS.sub(rb"\g<1>%d-" % copy, sample))


def main(source):
    logs = (path.read_bytes().rstrip() + b"\n" for path in sorted(Path(source).glob("*.jsonl")))
    samples = [log for log in logs if b'"isSidechain":true' not in log.partition(b"\n")[0]]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "logs")
        folder.mkdir()
        write_logs(samples, folder)
        megabytes = sum(path.stat().st_size for path in folder.iterdir()) / MB

        began = time.perf_counter()
        for path in folder.iterdir():
            with path.open("rb") as lines:
                for line in lines:
                    if b"\\ud" not in line:
                        orjson.loads(line)
        floor = megabytes / (time.perf_counter() - began)

        began = time.perf_counter()
        command = [sys.executable, "-m", "loopd", "import", str(folder)]
        printed = subprocess.run(command, env={"HOME": scratch}, check=True, capture_output=True)
        speed = megabytes / (time.perf_counter() - began)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(printed.stdout.decode().partition("\n")[0])
    print(f"{megabytes:.0f} MB at {speed:.1f} MB/s, in at most {peak:.0f} MB of memory")
    print(f"parsing alone: {floor:.0f} MB/s; ratio {speed / floor:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:] or sys.exit(__doc__))

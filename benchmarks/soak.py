"""One daemon takes 200,000 drops. It fails unless memory, descriptors and threads stay flat.

python benchmarks/soak.py [DROPS]
"""

import itertools
import os
import sys
import tempfile
from pathlib import Path

import orjson
from made_up import runs
from measuring import daemon, read, usage, wait_until

BURST, READINGS = 2_000, 10
# Caches and windows fill during the first half.
MAX_GROWTH = 1.15


def main(drops=200_000):
    readings, made_up = [], runs(drops)
    with tempfile.TemporaryDirectory() as scratch, daemon(home := Path(scratch, "home")) as process:
        for dropped in range(BURST, drops + 1, BURST):
            for run in itertools.islice(made_up, BURST):
                (home / f"inbox/{run['id']}.json").write_bytes(orjson.dumps(run))
            line = f"\n{dropped:,} runs".encode()
            wait_until(lambda line=line: line in read(home / "briefs/_general.md"), every=0.05)
            if dropped % (drops // READINGS) == 0:
                wait_until(lambda: not os.listdir(home / "inbox"), every=0.2)
                readings.append(now := usage(process))
                print(
                    f"{dropped:>8,} drops: {now.megabytes:.0f} MB, "
                    f"{now.descriptors} descriptors, {now.threads} threads",
                    flush=True,
                )
    half, end = readings[len(readings) // 2 - 1], readings[-1]
    if any(last > MAX_GROWTH * first + 1 for first, last in zip(half[:3], end[:3], strict=True)):
        sys.exit("It grew during the second half.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

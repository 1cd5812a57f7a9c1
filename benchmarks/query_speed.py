"""The time of `loopd query` as a whole process, with 1,000 and with 100,000 made-up runs."""

import random
import statistics
import subprocess
import sys
import tempfile
import time

from made_up import fill, words

# With the `postgres` extra, peewee alone would import psycopg, which loopd keeps it from.
FLOOR = "import sys; sys.modules['psycopg'] = None; import click, orjson, peewee"
SIZES = (1_000, 100_000)
QUERIES = 30


def seconds(*arguments):
    began = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def main():
    chance = random.Random(1)
    with tempfile.TemporaryDirectory() as folder:
        times = {size: [] for size in (0, *SIZES)}
        for size in SIZES:
            fill(f"{folder}/{size}", size)
        for _ in range(QUERIES):
            text = " ".join(words(chance, 8))
            times[0].append(seconds("-c", FLOOR))
            for size in SIZES:
                times[size].append(
                    seconds("-m", "loopd", "--home", f"{folder}/{size}", "query", text)
                )
    floor, small, large = (statistics.median(each) * 1000 for each in times.values())
    print(f"query, median: {small:.0f} ms at 1,000 runs, {large:.0f} ms at 100,000")
    print(f"ratio {large / small:.2f}; importing click, orjson and peewee takes {floor:.0f} ms")


if __name__ == "__main__":
    main()

"""Made-up history: common and rare words, tags and errors, each with a long tail."""

import itertools
import random
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import orjson

SYLLABLES = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
WORDS = [
    "".join(parts)
    for parts in itertools.islice(itertools.product(SYLLABLES, repeat=3), 0, None, 11)
]
ZIPF = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
START = datetime(2025, 1, 1, tzinfo=UTC)


def words(chance, count, among=None):
    pool, weights = (WORDS[:among], ZIPF[:among]) if among else (WORDS, ZIPF)
    return chance.choices(pool, cum_weights=weights, k=count)


def runs(count, *, tags=500, seed=0):
    """They span a year, however many they are."""
    chance = random.Random(seed)
    for number in range(count):
        failed = chance.random() < 0.25
        run = {
            "id": f"run-{seed}-{number}",
            "timestamp": START + timedelta(days=365 * number / count),
            "task": " ".join(words(chance, 12)),
            "outcome": "failure" if failed else "success",
            "project": f"project-{words(chance, 1, 20)[0]}",
            "tags": words(chance, 2, tags),
            "duration_seconds": chance.randrange(30, 2400),
            "files_touched": [f"src/{name}.py" for name in words(chance, chance.randrange(1, 5))],
        }
        if failed:
            run["error_message"] = f"ModuleNotFoundError: No module named '{words(chance, 1)[0]}'"
        if chance.random() < 0.1:
            run["notes"] = [" ".join(words(chance, 9))]
        yield run


def fill(home, count):
    command = [sys.executable, "-m", "loopd", "--home", home, "ingest", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        process.stdin.writelines(orjson.dumps(run) + b"\n" for run in runs(count))
    if process.returncode:
        sys.exit("The runs could not be ingested.")

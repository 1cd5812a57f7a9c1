"""Records digests of what loopd makes of a made-up corpus, unless a release made otherwise.

python -m tests.miner.digest
"""

import io
import json
import sys
import tempfile
from hashlib import sha256
from pathlib import Path

import msgspec

from loopd.agents.logs import read_log
from loopd.agents.records import record_of
from loopd.agents.tasks import tasks_of
from loopd.learn.errors.masks import MASKS_CHECKSUM
from loopd.learn.extract.facts import MINER_VERSION, Rules, facts_of
from loopd.record.drop import read_drop
from loopd.record.framing import Fault, Limits
from loopd.record.identity import Origin
from loopd.record.run import Run
from tests.miner import corpus
from tests.released.freeze import FROZEN

RECORDED = Path(__file__).with_name("digests.json")
COMMAND = "python -m tests.miner.digest"
ORIGIN = Origin(1_772_500_000 * 10**9, 3600, "made-up", 0, "0123456789abcdef", "runs.jsonl")


def records_of_log(name):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "logs", "of", name, "log.json")
        path.parent.mkdir(parents=True)
        path.write_text("".join(f"{json.dumps(line)}\n" for line in corpus.LOGS[name]()))
        tasks = tasks_of(read_log(path), [])
        return [record_of(task, Path("/made-up/inbox")) for task in tasks]


def mined():
    """What is read from each case, and the facts of that."""
    logs = ((f"{name} log", msgspec.json.encode(records_of_log(name))) for name in corpus.LOGS)
    for name, data in (*corpus.drops(), *logs):
        read, facts = [], []
        for item in read_drop(io.BytesIO(data), ORIGIN, Limits()):
            if isinstance(item, Fault):
                # Its wording is stored nowhere, and may change.
                read.append(item.line)
                continue
            read.append([item.record, item.identity, item.time])
            if isinstance(item.record, Run):
                facts.append(facts_of(item.record, item.identity.key, item.warnings, Rules()))
        yield f"{name}: read", read
        yield f"{name}: facts", facts


def current():
    encode = msgspec.json.Encoder(order="sorted").encode
    digests = {case: sha256(encode(made)).hexdigest()[:16] for case, made in mined()}
    return {"miner": MINER_VERSION, "masks": MASKS_CHECKSUM, "digests": digests}


def updated(recorded, now, releases):
    """What to record. A release that is new to the record has the miner that was last recorded."""
    released = dict.fromkeys(releases, recorded["miner"]) | recorded["released"]
    # Homes mine their runs again by themselves when the masks change.
    excused = (": facts",) if now["masks"] != recorded["masks"] else ()
    changed = [case for case in differing(recorded, now) if not case.endswith(excused)]
    newest = max(released.values())
    if now["miner"] <= newest and (changed or now["miner"] != recorded["miner"]):
        raise ValueError(
            f"Miner {newest} is released, and homes would keep what it made of their runs, "
            f"but these now come out differently: {changed}. Undo that, or raise MINER_VERSION "
            f"in loopd/learn/extract/facts.py to {newest + 1} and run: {COMMAND}"
        )
    return {"released": released} | now


def differing(recorded, now):
    return [case for case, then in recorded["digests"].items() if now["digests"].get(case) != then]


def to_record():
    releases = [release.name for release in FROZEN]
    return updated(json.loads(RECORDED.read_text()), current(), releases)


if __name__ == "__main__":
    try:
        RECORDED.write_text(json.dumps(to_record(), indent=1) + "\n")
    except ValueError as refusal:
        sys.exit(str(refusal))

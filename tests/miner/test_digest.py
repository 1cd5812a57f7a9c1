"""A change to how runs are read or reduced cannot be released without a new MINER_VERSION."""

import json
import subprocess
import sys

import pytest
from msgspec.structs import replace

from loopd.agents import agents_with
from loopd.learn.extract.facts import facts_of
from tests.miner import corpus
from tests.miner.digest import (
    COMMAND,
    RECORDED,
    current,
    differing,
    records_of_log,
    to_record,
    updated,
)

THEN = {"released": {"1.0": 3}, "miner": 3, "masks": 0, "digests": {"a: read": 0, "a: facts": 0}}


def test_the_miner_makes_what_was_recorded():
    recorded, now = json.loads(RECORDED.read_text()), to_record()
    if now != recorded:
        changed = differing(recorded, now)
        pytest.fail(f"The record is out of date. If you meant to change {changed}, run: {COMMAND}")


def test_the_digests_are_the_same_for_another_user_zone_and_hash_seed(loopd, tmp_path):
    script = "import json, tests.miner.digest as digest; print(json.dumps(digest.current()))"
    env = loopd.env | {"TZ": "EAST-13", "PYTHONHASHSEED": "1", "HOME": "/home/ana", "LC_ALL": "C"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=env, cwd=tmp_path)
    assert json.loads(printed) == current()


@pytest.mark.parametrize("agent", agents_with("log"))
def test_each_agent_has_a_log_whose_calls_are_read(agent):
    assert agent in corpus.LOGS, "Add a made-up log of it to tests/miner/corpus.py."
    actions = [action for record in records_of_log(agent) for action in record["actions"]]
    assert "psycopg" in str(actions) and "'exit_code': 1" in str(actions)


def test_other_facts_give_other_digests(monkeypatch):
    before = current()
    monkeypatch.setattr("tests.miner.digest.facts_of", lambda *a: replace(facts_of(*a), key=""))
    assert "cargo: facts" in differing(before, current())


def now(miner=3, masks=0, **changes):
    changes = {f"a: {part}": digest for part, digest in changes.items()}
    return {"miner": miner, "masks": masks, "digests": THEN["digests"] | changes}


@pytest.mark.parametrize("made", [now(read=1), now(facts=1), now(masks=1, read=1), now(miner=2)])
def test_a_released_miners_digests_are_not_overwritten(made):
    with pytest.raises(ValueError, match=r"raise MINER_VERSION .* to 4"):
        updated(THEN, made, ["1.0"])


@pytest.mark.parametrize("made", [now(miner=4, read=1), now(masks=1, facts=1), now(new=1)])
def test_a_raised_version_a_new_mask_or_a_new_case_is_recorded(made):
    assert updated(THEN, made, ["1.0"]) == THEN | made


def test_a_miner_may_change_until_a_release_is_frozen_with_it():
    recorded = updated(THEN | {"miner": 4}, now(miner=4, read=1), ["1.0"])
    with pytest.raises(ValueError, match="Miner 4 is released"):
        updated(recorded, now(miner=4, read=2), ["1.0", "1.1"])

"""What was said stays in the home that took it in."""

import json

import pytest

from loopd.engine.runs import run_or_lesson
from loopd.store.lookup import runs_named
from loopd.study.evidence import told_briefly

SAID = [{"who": "person", "kind": "follow_up", "text": "use pnpm"}]
RUN = {"id": "r", "task": "Fix it", "outcome": "success", "reply": "Fixed.", "messages": SAID}


@pytest.mark.parametrize("shares", [False, True])
def test_a_fleet_and_a_model_get_the_conversation_only_if_it_is_shared(open_home, shares):
    ours = open_home("ours", f"share_conversation = {json.dumps(shares)}")
    ours.ingest(RUN | {"id": "before", "reply": "Other."}, RUN)
    [stored] = runs_named(open_home("theirs").db, "r")
    assert (bool(stored.run.reply), bool(stored.run.messages)) == (shares, shares)
    assert ("use pnpm" in str(told_briefly(ours.engine, stored.facts))) == shares
    shown = run_or_lesson(ours.engine, "r")
    assert (shown["reply"], shown["messages"]) == ("Fixed.", SAID)

"""What was said stays in the home that took it in."""

import json

import pytest

from loopd.engine.analysis.across_keys import (
    NOT_SOON,
    refresh_across_keys,
    seconds_until_across_keys,
)
from loopd.engine.listing import proposals
from loopd.engine.review import decide
from loopd.engine.runs import run_or_lesson
from loopd.store.drops import directives
from loopd.store.lookup import runs_named
from loopd.study.evidence import abridged_run
from tests.talking import ALWAYS, DRAFTS, sessions

SAID = [{"who": "person", "kind": "follow_up", "text": "use pnpm"}]
RUN = {"id": "r", "task": "Fix it", "outcome": "success", "reply": "Fixed.", "messages": SAID}


@pytest.mark.parametrize("shares", [False, True])
def test_a_fleet_and_a_model_get_the_conversation_only_if_it_is_shared(open_home, shares):
    ours = open_home("ours", f"share_conversation = {json.dumps(shares)}")
    ours.ingest(RUN | {"id": "before", "reply": "Other."}, RUN)
    [stored] = runs_named(open_home("theirs").db, "r")
    assert (bool(stored.run.reply), bool(stored.run.messages)) == (shares, shares)
    assert ("use pnpm" in str(abridged_run(ours.engine, stored.facts))) == shares
    shown = run_or_lesson(ours.engine, "r")
    assert (shown["reply"], shown["messages"]) == ("Fixed.", SAID)


def test_each_home_counts_its_own_words_and_shares_only_what_a_person_accepts(open_home):
    ours, theirs = open_home("ours"), open_home("theirs")
    ours.ingest(*sessions(*DRAFTS, *[ALWAYS] * 4))
    refresh_across_keys(theirs.engine)
    assert seconds_until_across_keys(ours.engine) < NOT_SOON
    refresh_across_keys(ours.engine)
    [draft] = proposals(ours.engine, "shop")
    assert (len(draft["quotes"]), proposals(theirs.engine, "shop")) == (3, [])
    decide(ours.engine, "accept", [draft["id"]], text="Open pull requests as drafts.")
    assert ALWAYS in ours.briefs()["shop"]
    assert ALWAYS not in theirs.briefs()["shop"]
    assert "Open pull requests as drafts." in theirs.briefs()["shop"]
    assert not any(text in str(directives(theirs.db)) for text in (ALWAYS, *DRAFTS))
    theirs.forget("shop-1")
    ours.rebuild()
    assert ours.files_with(DRAFTS[1]) == []


def test_a_proposal_and_a_personal_rule_reach_no_shared_database(open_home):
    ours, theirs = open_home("ours", "share_conversation = true"), open_home("theirs")
    ours.ingest({"loopd": "proposal", "text": "Call me Captain.", "project": "shop"})
    assert "Captain" not in str(directives(theirs.db))
    [proposal] = proposals(ours.engine, "shop")
    decide(ours.engine, "accept", [proposal["id"]])
    assert "Captain" in theirs.briefs()["shop"]
    decide(ours.engine, "accept", [proposal["id"]], personal=True)
    ours.rebuild()
    assert "Captain" in ours.briefs()["shop"]
    assert "Captain" not in str(directives(theirs.db)) + str(theirs.briefs())


def test_a_memory_reaches_no_other_home(open_home):
    ours, theirs = open_home("ours"), open_home("theirs")
    text = "---\ndescription: x\ntype: feedback\n---\nAlways greet the Captain."
    call = {"tool": "Write", "input": "greeting.md"}
    memory = {"who": "agent", "kind": "memory", "text": text, "call": call}
    ours.ingest(RUN | {"project": "shop", "messages": [memory]})
    [stored] = runs_named(theirs.db, "r")
    assert "Captain" not in str(stored) + str(theirs.briefs())

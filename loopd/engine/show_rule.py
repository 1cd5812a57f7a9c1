"""A rule or a proposal with its quotes, as `lesson list`, `review` and `show` give it."""

from typing import Any

from loopd.engine.core import Engine
from loopd.learn.lessons.held_notes import reason_to_hold
from loopd.learn.lessons.rules import Entry
from loopd.record.identity import moment
from loopd.store.lookup import facts_with_keys

STATES = {"proposed": "proposed", "dismissed": "dismissed", "aside": "set aside"}


def rule_json(engine: Engine, entry: Entry) -> dict[str, Any]:
    """What it has beyond any other lesson."""
    proposal = entry.proposal
    runs = facts_with_keys(engine.db, [quote.run for quote in proposal.quotes])
    dates = {run.key: moment(run.at).date().isoformat() for run in runs}
    details: dict[str, Any] = {
        "wording": entry.text,
        "source": proposal.source,
        "meant_for": list(entry.scopes),
        "quotes": [
            {"text": quote.text, "run": quote.run, "date": dates[quote.run]}
            for quote in proposal.quotes
            if quote.run in dates
        ],
    }
    if entry.state in STATES:
        details["state"] = STATES[entry.state]
    else:
        details |= {"accepted": entry.state == "accepted", "personal": entry.is_personal}
    if entry.state != "accepted" and (reason := reason_to_hold(entry.text)):
        details["reason"] = reason
    if proposal.pitfall:
        details |= {"for": proposal.pitfall, "error": proposal.error}
    return details

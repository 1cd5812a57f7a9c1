"""The notes that are held back from the briefs, for a person to look at."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from loopd.engine.core import Engine, at_one_moment
from loopd.engine.directives import current_overrides
from loopd.engine.refresh.lessons import window_of
from loopd.home import GENERAL
from loopd.learn.extract.facts import Facts, Rules
from loopd.learn.lessons.held_notes import reason_to_hold
from loopd.learn.lessons.kinds import FADE_RUNS, with_fit_notes
from loopd.learn.lessons.notes import note_id
from loopd.learn.lessons.overrides import Overrides, scopes_of
from loopd.store.index import SCOPE, totals
from loopd.store.lookup import newest_facts


class HeldNote(NamedTuple):
    id: str
    text: str
    reason: str
    scopes: list[str]
    replaces: str = ""


def how_to_accept(name: str) -> str:
    return f"A person can let it through with `loopd lesson accept {name}`."


@at_one_moment
def held_back(engine: Engine) -> list[dict[str, Any]]:
    """Those that nobody has ruled on, as `status --json` gives them."""
    told = current_overrides(engine)
    held = held_among(told, _runs_with_notes(engine), engine.rules())
    return [
        {"id": note.id, "text": note.text, "reason": note.reason}
        for note in held
        if note.id not in told.dismissed
    ]


def held_among(told: Overrides, runs: Sequence[Facts], rules: Rules) -> list[HeldNote]:
    """Those left directly and then those of the runs, each newest first, dismissed or not."""
    held: dict[str, HeldNote] = {}

    def hold(text: str, scopes: list[str], replaces: str = "") -> None:
        name = note_id(text)
        held.setdefault(name, HeldNote(name, text, reason_to_hold(text), scopes, replaces))

    for note in reversed(told.held):
        hold(note.text, scopes_of(note, rules), note.replaces)
    fit_runs = with_fit_notes(runs, frozenset(), told.accepted)
    for run, fit in zip(runs, fit_runs, strict=True):
        if len(fit.notes) < len(run.notes):
            for text in run.notes:
                is_through = text in fit.notes or note_id(text) in told.accepted
                if not is_through and reason_to_hold(text):
                    hold(text, sorted(run.scopes))
    return list(held.values())


def _runs_with_notes(engine: Engine) -> list[Facts]:
    """Of the newest runs of all, and of a quieter brief's that have not yet faded."""
    runs = window_of(engine, GENERAL)
    seen = Counter(scope for run in runs for scope in run.scopes)
    noted = {run.key: run for run in runs if run.notes}
    for scope, counts in totals(engine.db, SCOPE).items():
        unfaded = min(counts.runs, FADE_RUNS + 1, engine.settings.recent_runs)
        if unfaded > seen[scope]:
            noted |= {r.key: r for r in newest_facts(engine.db, SCOPE, scope, unfaded) if r.notes}
    return sorted(noted.values(), key=lambda run: (run.at, run.key), reverse=True)

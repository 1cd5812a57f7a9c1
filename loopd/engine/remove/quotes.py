"""What was made of people's words: proposals, rules, and what `distill` sent."""

import shutil
from collections.abc import Set

from loopd.engine.core import Engine
from loopd.engine.private_directives import all_directives
from loopd.inbox.forgotten import forgotten_keys
from loopd.learn.lessons.rules import id_of_rule
from loopd.record.directives import Proposal, Rule
from loopd.state import load_state, save_state


def rules_named(engine: Engine, name: str) -> list[str]:
    """The keys of a rule's directives, and of its proposal's."""
    return [
        key
        for key, _, rule in all_directives(engine)
        if isinstance(rule, Rule | Proposal) and id_of_rule(rule) == name
    ]


def proposals_quoting(engine: Engine, runs: Set[str]) -> dict[str, Proposal]:
    return {
        key: proposal
        for key, _, proposal in all_directives(engine)
        if isinstance(proposal, Proposal) and any(quote.run in runs for quote in proposal.quotes)
    }


def rules_resting_on(engine: Engine, runs: Set[str]) -> list[str]:
    """The keys of the accepted rules whose last source is among these runs."""
    gone = forgotten_keys(engine.home.archive) | runs
    return [
        key
        for key, _, rule in all_directives(engine)
        if isinstance(rule, Rule) and not runs.isdisjoint(rule.runs) and gone.issuperset(rule.runs)
    ]


def remove_quotes(engine: Engine, runs: Set[str]) -> None:
    """The next `distill` reads again the other runs of a proposal that goes."""
    home = engine.home
    for folder in (home.quotes, home.distill_latest):
        if folder.exists():
            shutil.rmtree(folder)
    if sent := load_state(home.distill_sent, dict[str, int]):
        quoted = {q.run for each in proposals_quoting(engine, runs).values() for q in each.quotes}
        save_state(home.distill_sent, {key: sent[key] for key in sent.keys() - runs - quoted})

"""Keeps each project's counted proposals current. Each home does its own, even in a fleet."""

from collections.abc import Collection
from itertools import islice

from msgspec.structs import replace

from loopd import __version__
from loopd.engine.conversation import said_in_project
from loopd.engine.core import Engine
from loopd.engine.counted import Counted, OfAProject, load_counted, save_counted
from loopd.learn.credentials import prose_without_credentials
from loopd.learn.lessons.rules import MAX_WAITING, rule_id
from loopd.learn.rules.candidates import Candidate, candidates
from loopd.learn.rules.said import has_a_persons_words
from loopd.record.directives import MAX_QUOTES, Proposal, Quote
from loopd.record.identity import short_hash
from loopd.store.forgotten import forgotten_checksum
from loopd.store.index import PROJECT, all_runs, totals
from loopd.store.inventory import ranks_of
from loopd.store.lookup import Selection, each_facts

MAX_KEPT, MAX_WORDINGS = 2 * MAX_WAITING, 100


def proposals_are_current(engine: Engine) -> bool:
    return load_counted(engine.home).stamp == _stamp(engine, all_runs(engine.db).checksum)


def refresh_proposals(engine: Engine, scopes: Collection[str] | None = None) -> None:
    """Those of these projects, or of all, whose runs have changed."""
    db, known = engine.db, load_counted(engine.home)
    with db.snapshot():
        whole, forgotten = _stamp(engine, all_runs(db).checksum), forgotten_checksum(db)
        wanted = {
            name: _stamp(engine, t.checksum) for name, t in totals(db, PROJECT).items() if name
        }
    if known.stamp == whole:
        return
    before = {name: known.projects.get(name, OfAProject()) for name in wanted}
    stale = {name for name, stamp in wanted.items() if stamp != before[name].runs}
    due = stale if scopes is None else stale.intersection(scopes)
    found = {name: _of_project(engine, name, wanted[name], before[name]) for name in sorted(due)}
    with engine.writing():
        # What was found may quote a run that has been forgotten since.
        if forgotten == forgotten_checksum(db):
            latest = load_counted(engine.home)
            kept = {name: each for name, each in latest.projects.items() if name in wanted}
            if (counted := Counted(whole if due == stale else "", kept | found)) != latest:
                save_counted(engine.home, counted)


def _of_project(engine: Engine, project: str, stamp: str, before: OfAProject) -> OfAProject:
    most = engine.settings.recent_runs
    recent = islice(each_facts(engine.db, Selection(project=project)), most)
    keys = [run.key for run in recent if has_a_persons_words(run)]
    spoken = _stamp(engine, ranks_of(engine.db, keys))
    if spoken == before.spoken:
        return replace(before, runs=stamp)
    found = candidates(said_in_project(engine, project, most), MAX_KEPT) if keys else []
    engine.progress("Looking for rules", 1)
    dated = ((max(s.said.at for s in each.sentences), _proposal(each, project)) for each in found)
    return OfAProject(stamp, spoken, tuple(dated))


def _proposal(candidate: Candidate, project: str) -> Proposal:
    by_session = {sentence.said.session: sentence for sentence in reversed(candidate.sentences)}
    shown = [each for each in candidate.sentences if by_session[each.said.session] is each]
    quotes = tuple(
        Quote(prose_without_credentials(each.text), each.said.run, each.said.session)
        for each in shown[:MAX_QUOTES]
    )
    wordings = dict.fromkeys(prose_without_credentials(each.text) for each in candidate.sentences)
    ids = tuple(dict.fromkeys(rule_id(text, [project]) for text in islice(wordings, MAX_WORDINGS)))
    return Proposal(
        quotes[0].text,
        ids[0],
        project=project,
        source="counting",
        sessions=len(shown),
        quotes=quotes,
        covers=ids,
        is_certain=candidate.is_certain,
    )


def _stamp(engine: Engine, runs: object) -> str:
    settings = engine.settings
    return short_hash(runs, __version__, settings.recent_runs, settings.keep_conversation)

"""What people have told loopd, as it stands now."""

from loopd.engine.checkouts.state import load_checkouts
from loopd.engine.core import Engine
from loopd.engine.counted import load_counted
from loopd.engine.findings import latest_findings, supported
from loopd.engine.private_directives import all_directives
from loopd.learn.lessons.overrides import Overrides, StoredDirective, overrides_of
from loopd.learn.lessons.regrouping import named_in
from loopd.learn.lessons.renames import Renames, carried_over
from loopd.record.directives import Finding, lesson_name
from loopd.store.drops import directives
from loopd.store.index import LESSON
from loopd.store.lookup import newest_facts

RUNS_FOR_AN_ID = 200


def standing_directives(engine: Engine) -> list[StoredDirective]:
    """Oldest first, by today's ids, without the findings that were replaced or lost evidence.

    The proposals that counting found come before them all.
    """
    given = carried_over(all_directives(engine))
    findings = latest_findings(given)
    standing = supported(engine, findings) if findings else {}
    given = [g for g in given if g.key in standing or not isinstance(g.directive, Finding)]
    return [*load_counted(engine.home).directives, *given]


def current_overrides(engine: Engine) -> Overrides:
    return with_histories(engine, overrides_of(standing_directives(engine), engine.rules()))


def with_histories(engine: Engine, overrides: Overrides) -> Overrides:
    checkouts = load_checkouts(engine.home).items()
    return overrides._replace(histories={n: x.history for n, x in checkouts if any(x.history)})


def current_id(engine: Engine, name: str) -> str:
    """The id that a lesson has now, or if it was split, that of its commonest part."""
    name, renames = lesson_name(name), Renames(directives(engine.db, kind="rename"))
    if not renames.is_retired(name):
        return name
    # Until all of a fleet is upgraded, some homes' runs give the old id. Runs are also filed
    # under the start of their error's message, which does not keep that id in use.
    runs = newest_facts(engine.db, LESSON, name, RUNS_FOR_AN_ID)
    if any(its == name for run in runs for its, *_ in named_in(run)):
        return name
    return next((new for new in renames.meant_by(name) if not renames.is_retired(new)), name)

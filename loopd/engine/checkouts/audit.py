"""Gathers a project's evidence, and holds a checkout's instruction files against it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from loopd import __version__
from loopd.engine.checkouts.work_tree import InstructionFile, WorkTree
from loopd.engine.core import Engine
from loopd.engine.directives import current_overrides, standing_directives
from loopd.engine.promote import choose
from loopd.engine.refresh.conclusions import read_scope
from loopd.errors import LoopdError
from loopd.learn.audit.commands import failing_commands
from loopd.learn.audit.finding import AuditFinding, once_a_file
from loopd.learn.audit.lines import Line, lines_of
from loopd.learn.audit.missing import Needs, unsaid
from loopd.learn.audit.paths import wrong_paths
from loopd.learn.audit.rules import failing_checks, said_again, written_rules
from loopd.learn.extract.facts import Facts
from loopd.learn.lessons.checks import Check
from loopd.learn.lessons.overrides import Overrides
from loopd.learn.lessons.pitfalls import pitfalls_in
from loopd.learn.lessons.places import Place
from loopd.learn.lessons.rules import Entry
from loopd.learn.lessons.scope import Scope
from loopd.publish.promoted import block_in
from loopd.record.directives import Proposal
from loopd.record.identity import short_hash
from loopd.record.run import Action
from loopd.store.conclusions import across_versions
from loopd.store.index import SCOPE, totals
from loopd.store.lookup import actions_of, newest_facts

RUNS_A_PAGE = 50
# A rule that was not broken in this many of the newest sessions is being kept.
RECENT_SESSIONS = 20
# An imported file of any other kind, such as package.json, gives no orders.
PROSE = (".md", ".mdc", ".mdx", ".markdown", ".txt", "rules")


def audit_stamp(engine: Engine, project: str, tree: WorkTree) -> str:
    """A hash of all that the findings depend on, except which paths the checkout has."""
    runs = [each.checksum for each in totals(engine.db, SCOPE, [project]).values()]
    scope_of = engine.rules().scope
    given = [
        (key, at)
        for key, at, directive in standing_directives(engine)
        if not isinstance(directive, Proposal) or scope_of(directive.project) == project
    ]
    return short_hash(
        *(__version__, repr(engine.rules()), engine.settings.recent_runs, runs, given),
        *(across_versions(engine.db, [project]), list(map(list, tree.instruction_files))),
    )


def audited_runs(engine: Engine, project: str) -> list[Facts]:
    """Newest first, without other projects' runs that have its name for a tag."""
    runs = newest_facts(engine.db, SCOPE, project, engine.settings.recent_runs)
    return [run for run in runs if run.place == project]


def audit(
    engine: Engine, project: str, tree: WorkTree, runs: Sequence[Facts]
) -> tuple[AuditFinding, ...]:
    """By kind, and within each, those of the most sessions first."""
    files, promoted = tree.instruction_files, _promoted(tree.instruction_files)
    texts = [file.text for file in files if not file.folder]
    lines = [line for x in files if x.path.endswith(PROSE) for line in lines_of(*x)]
    needed = choose(engine, project, [], texts, Needs(lines, tree).why_not, taken_over=promoted)
    found = _in_the_files(engine, project, tree, runs, lines, promoted) if lines else []
    reported = {finding.lesson for finding in found}
    return (*found, *unsaid([lesson for lesson in needed.lessons if lesson.id not in reported]))


def _in_the_files(
    engine: Engine,
    project: str,
    tree: WorkTree,
    runs: Sequence[Facts],
    lines: Sequence[Line],
    promoted: set[str],
) -> list[AuditFinding]:
    def with_actions(runs: Sequence[Facts]) -> Iterator[tuple[Facts, Sequence[Action]]]:
        for page in (runs[at : at + RUNS_A_PAGE] for at in range(0, len(runs), RUNS_A_PAGE)):
            actions = actions_of(engine.db, [run.key for run in page])
            yield from ((run, actions.get(run.key, ())) for run in page)

    with engine.db.snapshot():
        overrides = current_overrides(engine)
        scope = read_scope(engine, project, overrides)
    places = [x for x in scope.of(Place) if project in x.seen.projects and not x.is_too_large]
    # A check that `promote` wrote down is there because of these very failures.
    checks = [
        check
        for check in scope.of(Check)
        if project in check.seen.projects and check.key not in promoted
        if scope.activity.since(check.seen.times[0]) < RECENT_SESSIONS
    ]
    rules = written_rules(line for line in lines if not line.folder)
    repeated = _repeated(engine, project, overrides, scope, runs)
    kinds = (
        failing_commands(lines, pitfalls_in(scope), runs, with_actions, tree),
        wrong_paths(lines, runs, tree, places),
        [*failing_checks(rules, checks), *said_again(rules, repeated)],
    )
    return [
        finding
        for findings in kinds
        for finding in sorted(once_a_file(findings), key=lambda finding: -finding.sessions)
        if finding.lesson not in overrides.silenced
    ]


def _repeated(
    engine: Engine, project: str, overrides: Overrides, scope: Scope, runs: Sequence[Facts]
) -> Iterator[Entry]:
    """What people have said here lately, and of an accepted rule, since it was accepted."""
    times, scope_of = {run.key: run.at for run in runs}, engine.rules().scope
    for entry in overrides.rulebook.that_are("accepted", "unreviewed", "proposed", "aside"):
        proposal = entry.proposal
        last = max((times.get(quote.run, 0) for quote in proposal.quotes), default=0)
        is_new = proposal.sessions > (entry.rule.sessions if entry.rule else 0)
        is_recent = last and scope.activity.since(last) < RECENT_SESSIONS
        if is_new and is_recent and scope_of(proposal.project) == project and not proposal.pitfall:
            yield entry


def _promoted(files: Sequence[InstructionFile]) -> set[str]:
    names: set[str] = set()
    for file in files:
        # It is for `promote` to complain of a damaged block.
        with suppress(LoopdError):
            block = block_in(file.text, file.path)
            names.update(name for name, _ in (block.written if block else ()))
    return names

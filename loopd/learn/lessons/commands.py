"""What works: how a project really runs its tests, checks, build and generators."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from loopd.learn.extract.facts import Facts
from loopd.learn.extract.passes import PassedCommand
from loopd.learn.ids import lesson_id
from loopd.learn.lessons.cue import Cue, literal_parts, telling_terms
from loopd.learn.lessons.evidence import MAX_OBSERVATIONS, Evidence, evidence_of, occasions
from loopd.learn.lessons.model import Conclusion, Kind, Lesson, backed_by
from loopd.learn.lessons.scope import Scope
from loopd.learn.lessons.staleness import paths_run_by
from loopd.learn.lessons.wording import OVERRIDES, listed
from loopd.learn.shell.hide_values import HIDDEN, without_repeats
from loopd.learn.shell.programs import QUIET_FLAGS, QUIET_VARIABLES, SOURCE_FILE
from loopd.learn.shell.wrappers import ASSIGNMENT
from loopd.text import plain

COMMIT = "commit"
# Each job's label, and the actions that a line saves a session that needs it.
JOBS = {
    "test": ("Tests", 0.8),
    "lint": ("Lint", 0.6),
    "types": ("Type check", 0.5),
    "format": ("Format", 0.5),
    "generate": ("Generate", 0.6),
    "build": ("Build", 0.5),
    "other": ("After edits", 0.4),
    COMMIT: ("Before a commit", 0.7),
}
# Each further command for one job is worth this much of the one before.
DECLINE = 0.75
MAX_FOR_A_JOB, RARE = 3, 0.15
# Below this a command is only listed.
MIN_SCORE = 0.04
# A part is usual if this share of the sessions used it, and a whole command if this share did.
USUAL_PART, USUAL_COMMAND = 0.6, 0.25
# Projects change, so the form is that of the newest sessions.
NEWEST_SESSIONS = 20
# A few tasks in a row work on the same files, so it takes more to make one part of the command.
SESSIONS_FOR_A_FILE = 5
SESSIONS_FOR_OTHER, SESSIONS_FOR_A_VARIANT, SHARE_FOR_A_VARIANT, MAX_VARIANTS = 4, 3, 0.1, 2
LONGEST, MAX_BEFORE_A_COMMIT = 180, 4
ANOTHER_CHECKOUT = re.compile(r"cd (?:[/~$…]|\w:|\S*worktrees/)")
NESTED_PATH = re.compile(r"((?:\./)?\w[\w./-]*)/\w[\w.-]*/?")

Use = tuple[Facts, PassedCommand]


class CommandForm(NamedTuple):
    """One way to type a command. `mark` is the part that sets it apart from the usual way."""

    mark: str
    commands: tuple[str, ...]
    seen: Evidence
    occasions: int
    is_outside_the_sandbox: bool = False


class ProjectCommand(Conclusion, frozen=True):
    job: str
    program: str
    forms: tuple[CommandForm, ...]
    # Too few sessions ran it. Release 0.2.0 counted runs and published these, so some are pinned.
    is_weak: bool = False

    @property
    def shelf(self) -> str:
        """The weak are on a shelf that is not read, so only their own key brings one back."""
        return "weak" if self.is_weak else ""

    @property
    def project(self) -> str:
        return min(self.seen.projects)


def observe(run: Facts) -> dict[str, list[PassedCommand]]:
    found: dict[str, list[PassedCommand]] = {}
    for passed in run.passes:
        found.setdefault(command_id(run.project, passed.program), []).append(passed)
        if passed.is_before_a_commit:
            found.setdefault(command_id(run.project, COMMIT), []).append(passed)
    return found


def conclude(key: str, seen: Sequence[tuple[Facts, list[PassedCommand]]]) -> ProjectCommand | None:
    uses = [(run, passed) for run, passes in seen for passed in passes]
    if occasions(run for run, _ in seen) < 2:
        return _weak(key, uses)
    if key == command_id(seen[0][0].project, COMMIT):
        job, program, forms = COMMIT, COMMIT, list(_before_a_commit(uses))
    else:
        [(job, _)] = Counter(passed.job for _, passed in uses).most_common(1)
        program, forms = uses[0][1].program, list(_forms(uses))
        if forms[1:] and forms[0].commands == (f"{program} {HIDDEN}",):
            # The bare name says less than any variant does.
            forms = [forms[1]._replace(mark=""), *forms[2:]]
    least = SESSIONS_FOR_OTHER if job in ("other", COMMIT) else 2
    if job in ("other", "generate"):
        # These are known by being run the same way again and again.
        forms = [form for form in forms if HIDDEN not in form.commands[0]]
    is_capped = len(seen) == MAX_OBSERVATIONS
    kept = tuple(
        form._replace(seen=replace(form.seen, is_capped=is_capped))
        for form in forms
        if form.occasions >= least and max(map(len, form.commands)) <= LONGEST
    )
    if not kept:
        return _weak(key, uses)
    return ProjectCommand(key, evidence_of([run for run, _ in seen]), job, program, kept)


def _weak(key: str, uses: list[Use]) -> ProjectCommand | None:
    run, passed = uses[0]
    if passed.job == "other" or key == command_id(run.project, COMMIT):
        return None
    form, _ = _usual_form(uses, "")
    return ProjectCommand(key, form.seen, passed.job, passed.program, (form,), is_weak=True)


def word(commands: Sequence[ProjectCommand], scope: Scope) -> Iterator[Lesson]:
    activity = scope.activity

    def use(form: CommandForm) -> float:
        hits, among = activity.share(form.seen)
        return float((hits / max(among, 1)) ** 0.5 * activity.fading(form.seen.times[0]))

    def is_backed(command: ProjectCommand, form: CommandForm) -> bool:
        return not command.is_weak and (form.occasions > 2 or activity.places[command.project] < 20)

    forms = sorted(((x, form) for x in commands for form in x.forms), key=lambda x: -use(x[1]))
    backed = [(x, form) for x, form in forms if is_backed(x, form)]
    commits = {(x.project, form.commands) for x, form in backed if x.job == COMMIT}
    own = {(x.project, form.commands) for x, form in backed if x.job != COMMIT}
    said: dict[tuple[str, str], list[CommandForm]] = defaultdict(list)
    for command, form in forms:
        project, (label, saving) = command.project, JOBS[command.job]
        earlier = said[project, command.job]
        if command.job == COMMIT and (project, form.commands) in own:
            continue
        label += f" in {plain(project)}" if project and activity.setting.spans_projects else ""
        typed = listed(form.commands, MAX_BEFORE_A_COMMIT, LONGEST)
        where = ", outside the sandbox" if form.is_outside_the_sandbox else ""
        how = f"{where} ({OVERRIDES})" if where else ""
        if command.job != COMMIT and (project, form.commands) in commits:
            how += ", and is run before a commit"
        text = f"{label}: {typed} passed in {form.seen.amount}{how}."
        # With no score, only a pin gives it a line.
        counts = is_backed(command, form) and _adds_to(earlier, form)
        score = saving * use(form) * DECLINE ** len(earlier) if counts else 0
        earlier += [form] if score else []
        name = command_id(project, f"{command.program} {form.mark}".strip())
        lesson = backed_by(form.seen, name, "command", text, score)
        yield replace(
            lesson,
            is_minor=score < MIN_SCORE,
            cue=_cue(form, command.job),
            advice=f"{label}: {typed}{where}.",
            advice_opening="" if command.job == COMMIT else f"{label}: ",
            paths=tuple(path for each in form.commands for path in paths_run_by(each)),
        )


def _cue(form: CommandForm, job: str) -> Cue:
    # A file may name the folder or the set-up apart from the command.
    steps = (x.removeprefix("cd ") for command in form.commands for x in command.split(" && "))
    parts = tuple(part for step in steps for part in literal_parts(step))
    phrases = (*parts, COMMIT) if job == COMMIT else parts
    return Cue(telling=telling_terms(" ".join(parts)), phrases=phrases)


def _adds_to(earlier: list[CommandForm], form: CommandForm) -> bool:
    """Beside the usual command for a job, a rare one must at least be whole."""
    is_rare = earlier and form.seen.sessions < RARE * earlier[0].seen.sessions
    return len(earlier) < MAX_FOR_A_JOB and not (is_rare and HIDDEN in form.commands[0])


def example(run: Facts, name: str) -> dict[str, str]:
    def is_meant(passed: PassedCommand) -> bool:
        subjects = [passed.program, *(f"{passed.program} {part}" for part in passed.parts)]
        subjects += [COMMIT] if passed.is_before_a_commit else []
        return any(command_id(run.project, subject) == name for subject in subjects)

    typed = (" ".join(without_repeats(x.parts)) for x in run.passes if is_meant(x))
    return {"passed": "; ".join(list(dict.fromkeys(typed))[:MAX_BEFORE_A_COMMIT])}


def command_id(project: str, program: str) -> str:
    return lesson_id("command", f"{project} {program}")


def _forms(uses: list[Use]) -> Iterator[CommandForm]:
    """The usual one, and then those with a flag, variable or folder that many sessions add."""
    usual, parts = _usual_form(uses, "")
    yield usual
    manners = [set(filter(_is_a_manner, its)) for its in _by_session(uses)]
    least = max(SESSIONS_FOR_A_VARIANT, SHARE_FOR_A_VARIANT * len(manners))
    for _ in range(MAX_VARIANTS):
        counts = _counts([its - parts for its in manners])
        mark = min(counts, key=lambda part: (-counts[part], part), default="")
        if counts[mark] < least:
            return
        variant, its_parts = _usual_form([use for use in uses if mark in use[1].parts], mark)
        parts |= its_parts
        yield variant


def _usual_form(uses: list[Use], mark: str) -> tuple[CommandForm, set[str]]:
    """A whole command that many sessions ran, or else the usual parts of one and `…`."""
    newest = set(list(dict.fromkeys(map(_session, uses)))[:NEWEST_SESSIONS])
    recent = [use for use in uses if _session(use) in newest]
    by_session = _by_session(recent)
    counts = _counts(by_session)
    program = uses[0][1].program.split()

    def is_lasting(part: str) -> bool:
        is_file = SOURCE_FILE.fullmatch(part) and part not in program
        rivals = 0 if part in program else _sessions_on_a_sibling(part, by_session)
        return counts[part] >= max(SESSIONS_FOR_A_FILE if is_file else 2, 2 * rivals)

    usual = {p for p in counts if counts[p] >= USUAL_PART * len(newest) and is_lasting(p)}
    wholes = Counter(parts for _, parts in {(_session(x), _telling(x[1])) for x in recent})
    whole = min(wholes, key=lambda parts: (-wholes[parts], len(parts), parts))
    # Any whole command says more than the program's bare name.
    share = USUAL_COMMAND if any(map(_is_a_manner, usual)) else USUAL_COMMAND / 2
    if wholes[whole] >= max(share * len(newest), 2) and all(map(is_lasting, whole)):
        usual = {*whole, *(p for p in usual if _is_quiet(p) or ANOTHER_CHECKOUT.match(p))}
        recent = [use for use in recent if _telling(use[1]) == whole]
    example = max(recent, key=lambda x: (len(usual & set(x[1].parts)), -len(x[1].parts)))[1]
    # It may well not pass without its folder, set-up or variables.
    kept = [part for part in example.parts if part in usual or part in program or _sets_up(part)]
    varies = any(part not in kept and not part.startswith(("-", "cd ")) for part in example.parts)
    theirs = [(run, passed) for run, passed in uses if set(kept).issubset(passed.parts)]
    runs = list({run.key: run for run, _ in theirs}.values())
    is_outside = all(passed.is_outside_the_sandbox for _, passed in theirs)
    varies = varies and not "".join(kept).endswith(HIDDEN)
    command = " ".join(without_repeats([*kept, HIDDEN] if varies else kept))
    return CommandForm(mark, (command,), evidence_of(runs), occasions(runs), is_outside), set(kept)


def _sessions_on_a_sibling(part: str, by_session: list[set[str]]) -> int:
    """`tests/auth` is one task's choice if other sessions run `tests/cart` in its place."""

    def parent(word: str) -> str:
        return found[1] if (found := NESTED_PATH.fullmatch(word)) else ""

    if not (folder := parent(part)):
        return 0
    return sum(part not in its and folder in map(parent, its) for its in by_session)


def _before_a_commit(uses: list[Use]) -> Iterator[CommandForm]:
    """The commands that most commits came after, in their usual order."""
    sessions: dict[str, dict[str, None]] = {}
    for use in uses:
        sessions.setdefault(_session(use), {})[use[1].program] = None
    counts = _counts([set(programs) for programs in sessions.values()])
    wanted: set[str] = set()
    for program in sorted(counts, key=lambda program: (-counts[program], program)):
        together = sum(wanted | {program} <= programs.keys() for programs in sessions.values())
        if len(wanted) < MAX_BEFORE_A_COMMIT and together >= USUAL_COMMAND * 1.5 * len(sessions):
            wanted.add(program)
    theirs = [use for use in uses if wanted <= sessions[_session(use)].keys()]
    if wanted and theirs:
        orders = Counter(
            tuple(p for p in sessions[s] if p in wanted) for s in map(_session, theirs)
        )
        each = ([x for x in theirs if x[1].program == p] for p in orders.most_common(1)[0][0])
        commands = tuple(_usual_form(its, "")[0].commands[0] for its in each)
        runs = list({run.key: run for run, _ in theirs}.values())
        yield CommandForm("", commands, evidence_of(runs), occasions(runs))


def _session(use: Use) -> str:
    return use[0].session_key


def _by_session(uses: list[Use]) -> list[set[str]]:
    parts: dict[str, set[str]] = {}
    for use in uses:
        parts.setdefault(_session(use), set()).update(use[1].parts)
    return list(parts.values())


def _counts(sets: list[set[str]]) -> Counter[str]:
    return Counter(each for its in sets for each in its)


def _telling(passed: PassedCommand) -> tuple[str, ...]:
    return tuple(p for p in passed.parts if not (_is_quiet(p) or ANOTHER_CHECKOUT.match(p)))


def _is_quiet(part: str) -> bool:
    return bool(QUIET_FLAGS.match(part) or QUIET_VARIABLES.match(part))


def _sets_up(part: str) -> bool:
    if ANOTHER_CHECKOUT.match(part):
        return False
    return part.endswith("&&") or (bool(ASSIGNMENT.match(part)) and not _is_quiet(part))


def _is_a_manner(part: str) -> bool:
    """It changes how the command runs, and not just on what."""
    is_flag = part.startswith("-") and not part.endswith(HIDDEN)
    return _sets_up(part) or (is_flag and not _is_quiet(part) and part != "--")


KIND = Kind("command", "What works", observe, conclude, ProjectCommand, {"": 200}, word, example)

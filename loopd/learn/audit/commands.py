"""Commands that an instruction file prescribes, and that keep failing when run as it has them."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from loopd.instructions import has_phrase
from loopd.learn.audit.finding import AuditFinding
from loopd.learn.audit.lines import SPAN, Line
from loopd.learn.audit.paths import Tree, folders_named
from loopd.learn.audit.prescribed import (
    Prescribed,
    commands_typed,
    is_outside_its_shell,
    prescribed_in,
)
from loopd.learn.extract.actions import result_of_action
from loopd.learn.extract.attempts import Attempt
from loopd.learn.extract.facts import Facts
from loopd.learn.extract.missed_paths import IS_MISSING
from loopd.learn.ids import pitfall_ids
from loopd.learn.lessons.cue import literal_parts
from loopd.learn.lessons.evidence import evidence_of, occasions
from loopd.learn.lessons.pitfalls import Pitfall, observe
from loopd.learn.lessons.team import LOCAL_TROUBLE
from loopd.learn.shell.command import PASSIVE, Command, job_of
from loopd.learn.shell.diff import manner, steps
from loopd.learn.shell.programs import QUIET_FLAGS
from loopd.learn.shell.safety import overrides_a_safeguard
from loopd.record.run import Action
from loopd.text import code

MIN_SESSIONS, NEWEST_SESSIONS, MIN_SHARE = 3, 10, 0.7
# These cures mend how a command is started, so they hold whatever else it is given.
HOW_IT_STARTS = ("wrapper", "variable", "program", "folder", "step", "file", "no-flag")
# These are about the agent's own client, shell or script.
NOT_THE_FILES_FAULT = ("parameter", "no-cd", "line")
TIMER = "time"

ActionsOf = Callable[[Sequence[Facts]], Iterable[tuple[Facts, Sequence[Action]]]]


class _Trouble(NamedTuple):
    pitfall: Pitfall
    # Newest first, with the command that each run blames.
    failures: list[tuple[Facts, Command]]
    # One attempt in which its cure was tried.
    cure: Attempt | None

    @property
    def kind(self) -> str:
        return self.cure.kind if self.cure else ""


def failing_commands(
    lines: Sequence[Line],
    pitfalls: Sequence[Pitfall],
    runs: Sequence[Facts],
    actions_of: ActionsOf,
    tree: Tree,
) -> Iterator[AuditFinding]:
    """Actions are slow to read, so only what the runs' facts already suggest is looked into."""
    for trouble in _troubles(pitfalls, runs):
        programs = {call.program.partition(" ")[0] for _, call in trouble.failures} - {""}
        naming = (line for line in lines if any(map(line.text.__contains__, programs)))
        # A file often repeats a command.
        failures: dict[tuple[str, Command], list[Facts]] = {}
        for given in (given for line in naming for given in prescribed_in(line)):
            hit = [run for run, x in trouble.failures if _is_typed_as_given(x, given, trouble)]
            if occasions(hit) < MIN_SESSIONS or _is_provided_for(given, trouble, lines, tree):
                continue
            if (key := (given.line.folder, given.command)) not in failures:
                failures[key] = _failed_as_given(given, trouble, actions_of(runs), hit[-1].at)
            if failed := failures[key]:
                seen, pitfall = evidence_of(failed), trouble.pitfall
                change = _change(given.command, pitfall, [x for x in runs if x.at >= hit[-1].at])
                # An error that names no cause may be the code's, unless another form gets past it.
                if not (change or pitfall.names_a_cause):
                    continue
                yield AuditFinding(
                    "command",
                    f"{code(given.command.text)} failed in {seen.amount}: {code(pitfall.error)}.",
                    change or "Mend it or take it out. No form of it is known to work.",
                    file=given.line.file,
                    line=given.line.number,
                    sessions=seen.sessions,
                    lesson=pitfall.id,
                )


def _troubles(pitfalls: Sequence[Pitfall], runs: Sequence[Facts]) -> Iterator[_Trouble]:
    by_key = {run.key: run for run in runs}
    for pitfall in filter(_may_be_the_files_fault, pitfalls):
        its = (by_key[key] for key in pitfall.seen.keys if key in by_key)
        seen = [(run, error) for run in its if (error := observe(run).get(pitfall.id))]
        key = pitfall.cure.key if pitfall.cure else None
        cure = next((x for _, error in seen for x in error.attempts if x.key == key), None)
        failures = [
            (run, call) for run, error in seen for call in commands_typed(error.command)[-1:]
        ]
        if not (cure and (cure.kind in NOT_THE_FILES_FAULT or _mends_the_code(cure))):
            yield _Trouble(pitfall, failures, cure)


def _may_be_the_files_fault(pitfall: Pitfall) -> bool:
    """Not a red test, nor one machine's trouble."""
    if not pitfall.recurs or pitfall.faded or pitfall.host or pitfall.seen.sessions < MIN_SESSIONS:
        return False
    if pitfall.cure:
        return not overrides_a_safeguard(pitfall.cure.advice)
    return not (pitfall.routine or pitfall.is_generic or LOCAL_TROUBLE.search(pitfall.error))


def _mends_the_code(cure: Attempt) -> bool:
    """A check that passes once the formatter has run was right to fail."""
    calls = commands_typed(cure.text) if cure.kind == "step" else ()
    return any(job_of(call) in ("format", "lint") for call in calls)


def _words(call: Command) -> set[str]:
    quiet = {word for flag in call.flags if QUIET_FLAGS.match(flag) for word in flag.split()}
    return set(map(_plain, call.simple.words)) - quiet - {TIMER}


def _plain(word: str) -> str:
    return word.strip("\"'").removeprefix("./").removesuffix("/")


def _is_typed_as_given(call: Command, given: Prescribed, trouble: _Trouble) -> bool:
    """It may have more arguments than the file gives, if those cannot be to blame."""
    ours, error = given.command, trouble.pitfall.error
    starts = [
        (x.program, x.subcommand, set(x.wrappers) - {TIMER}, set(x.variables)) for x in (call, ours)
    ]
    if starts[0] != starts[1] or not _words(ours) <= _words(call):
        return False
    more = _words(call) - _words(ours)
    task = f"{ours.program} {ours.subcommand}".split()[-1]
    is_about_its_start = trouble.kind in HOW_IT_STARTS if trouble.cure else has_phrase(error, task)
    # A call that has the cure is another command, though it has all of the file's words.
    is_about_its_target = not (trouble.cure and _has(call, trouble.cure)) and any(
        _plain(x) and has_phrase(error, _plain(x)) for x in ours.operands if "/" in x
    )
    is_blameless = not any(x.split("=")[0] in error for x in more)
    return not more or ((is_about_its_start or is_about_its_target) and is_blameless)


def _is_provided_for(
    given: Prescribed, trouble: _Trouble, lines: Sequence[Line], tree: Tree
) -> bool:
    """The files say what it needs, or the repository has since gained what it lacked."""
    line, command, cure, error = given.line, given.command, trouble.cure, trouble.pitfall.error
    script = command.program.rpartition(" ")[2]
    scripts = (posixpath.join(folder, script) for folder in given.folders if "/" in script)
    if IS_MISSING.search(error) and script in error:
        return any(map(tree.has, scripts)) or _names_its_folder(given, trouble, lines, tree)
    everything = "\n".join(each.text for each in lines)
    may_lack_a_shell = not cure or cure.kind in ("wrapper", "program") or "activate" in cure.text
    if may_lack_a_shell and not command.prelude and is_outside_its_shell(error, lines):
        return True
    if not cure or cure.kind == "folder":
        return _names_its_folder(given, trouble, lines, tree)
    if cure.kind == "no-flag":
        return cure.what not in command.text
    if cure.kind in ("step", "file"):
        return all(part in everything for part in literal_parts(cure.text.removesuffix("&")))
    if cure.kind == "variable":
        return has_phrase(everything, cure.what.partition("=")[0])
    # As in "start every command with `uv run`".
    is_general = cure.kind == "wrapper" and cure.what in map(str.strip, SPAN.findall(everything))
    nearby = lines if " " not in command.text and not line.is_code else _beside(line, lines)
    others = (x.command for each in nearby if cure.what in each.text for x in prescribed_in(each))
    alternatives = (x for x in others if x.subcommand == command.subcommand)
    return is_general or any(_has(other, cure) for other in alternatives)


def _beside(line: Line, lines: Sequence[Line]) -> list[Line]:
    return [other for other in lines if other.section is line.section]


def _names_its_folder(
    given: Prescribed, trouble: _Trouble, lines: Sequence[Line], tree: Tree
) -> bool:
    line, cure = given.line, trouble.cure
    needed = cure.what if cure and cure.kind == "folder" else ""
    general = re.compile(r"(?i)\b(?:commands|everything|working directory)\b|\bcd ")
    telling = [x for x in lines if x.file == line.file and general.search(x.text)]
    telling = [x for x in telling if not x.is_code or x.section is line.section]
    alone = (x._replace(lead=(), block=[], place=0) for x in telling if needed)
    named = {folder for each in (line, *alone) for folder in folders_named(each)} - given.folders
    if needed:
        return any(f"/{needed}".endswith(f"/{folder}") for folder in named)
    return not cure and any(tree.has(f"{x}/") for x in named - {".", *_words(given.command)})


def _has(call: Command, cure: Attempt) -> bool:
    changes = steps(call) if cure.kind == "step" else manner(call)
    return any(change.key == cure.key for change in changes)


def _failed_as_given(
    given: Prescribed,
    trouble: _Trouble,
    runs: Iterable[tuple[Facts, Sequence[Action]]],
    since: int,
) -> list[Facts]:
    """The runs that failed, if the newest session to try it did, and most of those before."""
    failed: list[Facts] = []
    verdicts: dict[str, bool] = {}
    for run, actions in runs:
        if run.at < since and len(verdicts) >= NEWEST_SESSIONS:
            break
        if not (tries := list(_tries(given, trouble, actions))):
            continue
        # After a step, the very same command passes.
        has_failed = any(tries) if trouble.kind in ("step", "file") else all(tries)
        failed += [run] if has_failed else []
        is_settled = verdicts.get(run.session_key, True) or trouble.kind in ("step", "file")
        verdicts[run.session_key] = has_failed and is_settled
        if len(verdicts) > 1 and not next(iter(verdicts.values())):
            return []
    newest = list(verdicts.values())[:NEWEST_SESSIONS]
    failed = [run for run in failed if verdicts[run.session_key]]
    keeps_failing = occasions(failed) >= MIN_SESSIONS and sum(newest) >= MIN_SHARE * len(newest)
    return failed if keeps_failing else []


def _tries(given: Prescribed, trouble: _Trouble, actions: Sequence[Action]) -> Iterator[bool]:
    """Whether each call of it ended in this error. One that ended in another got past it."""
    ours, cure = given.command, trouble.cure
    step = cure.text.split()[0] if cure and cure.kind == "step" else ours.simple.words[0]
    for action in (x for x in actions if ours.simple.words[0] in x.input or step in x.input):
        result = result_of_action(action)
        for call in result.calls:
            if cure and cure.kind == "step" and _has(call, cure):
                return
            is_in_place = call.folder in given.folders and call.prelude == ours.prelude
            if not (is_in_place and _is_typed_as_given(call, given, trouble)):
                continue
            if error := result.error_of(call):
                yield trouble.pitfall.id in pitfall_ids(error.signature)
            elif not (result.unknown or result.was_skipped(call)):
                yield False


def _change(command: Command, pitfall: Pitfall, runs: Sequence[Facts]) -> str:
    if pitfall.cure:
        return f"Give the form that works: {pitfall.cure.advice}."
    job = job_of(command) if command.role not in PASSIVE else None
    passed: dict[str, list[Facts]] = {}
    for run in runs if job not in (None, "other") else ():
        for typed in {" ".join(x.parts) for x in run.passes if x.job == job} - {command.text}:
            passed.setdefault(typed, []).append(run)
    best = max(sorted(passed), key=lambda typed: occasions(passed[typed]), default="")
    if best and occasions(passed[best]) > 1:
        amount = evidence_of(passed[best]).amount
        return f"Mend it, or give {code(best)}, which does that job and passed in {amount}."
    return ""

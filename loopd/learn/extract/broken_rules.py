"""The rules of linters, formatters, compilers and hooks that a run broke, and what mended them."""

import re
from collections.abc import Iterator, Sequence

import msgspec
from msgspec.structs import replace

from loopd.learn.credentials import prose_without_credentials
from loopd.learn.errors.excerpt import NOT_QUOTED, identifying_part, rule_part
from loopd.learn.errors.find import Error, diagnose_output
from loopd.learn.errors.findings import FORMATTING, Finding, findings_in, subjects_of
from loopd.learn.errors.signature import signature
from loopd.learn.errors.verdicts import shows_failure
from loopd.learn.extract.actions import ActionResult
from loopd.learn.extract.blame import HOOK_FAILED
from loopd.learn.extract.changes import PREPARING
from loopd.learn.extract.retries import Retry, retries_of
from loopd.learn.shell.command import INLINE, PASSIVE, Command, job_of
from loopd.learn.shell.hide_values import part_without_credentials, without_credentials
from loopd.learn.shell.removals import removes
from loopd.learn.shell.safety import is_forbidden
from loopd.record.run import Message
from loopd.text import one_line

MAX_RULES, MAX_FILES, LONGEST_MESSAGE = 20, 3, 160
FIXES = re.compile(
    r"(?:^|[ :-])(?:fix|write|autocorrect|apply|in-place)\b|[a-z](?:Fix|Apply)\b| -[wiaA](?: |$)"
)
DEPENDENCY = re.compile(r"(?:^|/)(?:node_modules|site-packages|vendor)/")
ONLY_CHECKS = re.compile(r"(?i)check|--diff|--dry-run|--verify|--test\b|exit-if| -l\b")


class BrokenRule(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    # What must be the same for it to be the same rule.
    subject: str
    # Empty where the tool names none.
    rule: str
    message: str
    # The command that failed, or the event of an agent's hook.
    tool: str
    files: tuple[str, ...] = ()
    is_hook: bool = False
    # A command that rewrites files, and whether the check then passed with no edit.
    fixer: str = ""
    fixed: bool = False
    # The positions of the actions that failed on it.
    calls: tuple[int, ...] = ()


def broken_rules(
    results: Sequence[ActionResult], messages: Sequence[Message]
) -> tuple[BrokenRule, ...]:
    found: dict[str, BrokenRule] = {}
    for each in (*_in_actions(results), *_in_feedback(messages)):
        known = found.setdefault(each.subject, each)
        files = tuple(dict.fromkeys((*known.files, *each.files)))[:MAX_FILES]
        calls = tuple(dict.fromkeys((*known.calls, *each.calls)))
        found[each.subject] = replace(each if each.fixed else known, files=files, calls=calls)
    return tuple(found.values())[:MAX_RULES]


def _in_actions(results: Sequence[ActionResult]) -> Iterator[BrokenRule]:
    for at, result in enumerate(results):
        working = [c for c in result.calls if c.role not in PASSIVE and c.program]
        if not (working := [call for call in working if INLINE not in call.operation]):
            continue
        failed = [call for call in working if result.error_of(call)]
        checkers = [c for c in failed or working if job_of(c) or c.operation.startswith("git ")]
        if not checkers:
            continue
        findings = _that_fail(findings_in(result.output), result, failed or working)
        if result.passed and not findings:
            continue
        call = next((c for c in checkers if c.role == "lint"), checkers[-1])
        if call.program == "git" and "pre-push" not in result.output:
            call = next((c for c in working if c.operation == "git commit"), call)
        started = " ".join((*call.wrappers[-1:], call.program, call.subcommand)).strip()
        tool = part_without_credentials(started, call.text)[:100]
        is_rejected = not result.unknown and len(checkers) == 1
        step, proof = _fixer(results, at, call) if findings or is_rejected else (None, None)
        fixed = bool(proof and proof.passed)
        # That a formatter satisfied some other tool says nothing of this one's rules.
        is_another = proof and proof.call.operation != call.operation and call.role == "lint"
        is_by_proxy = is_another and step and job_of(step) == "format"
        fixer = without_credentials(step.text)[:200] if step else ""
        for each in (replace(x, calls=(at,)) for x in _broken(findings, tool, is_hook=False)):
            is_unproven = is_by_proxy and each.rule != FORMATTING
            yield each if is_unproven else replace(each, fixer=fixer, fixed=fixed)
        error = result.error_of(call)
        if step and not findings and _is_a_check(call, step, error):
            said = _message(error.text if error else "")
            yield BrokenRule(tool, "", said, tool, fixer=fixer, fixed=fixed, calls=(at,))
        if hook := HOOK_FAILED.search(result.output):
            yield BrokenRule(hook[1], hook[1], _first_task(result.output), tool, calls=(at,))


def _is_a_check(failed: Command, step: Command, error: Error | None) -> bool:
    """What a set-up step cures is a pitfall, and a test may pass by luck."""
    if step.role in PREPARING:
        return failed.role == "lint" and (not error or error.routine)
    return failed.role in ("lint", "run") or _rewrites(step)


def _that_fail(
    findings: list[Finding], result: ActionResult, calls: list[Command]
) -> list[Finding]:
    """A warning counts only where there is nothing else for a check to have failed by."""
    errors = [finding for finding in findings if not finding.is_warning]
    if errors or result.passed or result.unknown:
        has_own_code = result.passed and not any(c.simple.feeds or c.simple.followed for c in calls)
        return [] if has_own_code else errors
    return findings if all(call.role == "lint" for call in calls) else []


def _in_feedback(messages: Sequence[Message]) -> Iterator[BrokenRule]:
    for message in messages:
        if message.who != "hook" or message.kind != "feedback":
            continue
        event = one_line(message.about.partition(":")[0], 30)
        findings = [finding for finding in findings_in(message.text) if not finding.is_warning]
        yield from _broken(findings, event, is_hook=True)
        # Any other hook may simply be talkative. This one sends the agent back to work.
        if not findings and "Stop" in event and message.text.strip():
            error = diagnose_output(message.text, failed=True)
            first = message.text.strip().partition("\n")[0]
            said = error.text if error else _message(first)
            is_a_banner = (first.isupper() or said.isupper()) and not shows_failure(message.text)
            if said != NOT_QUOTED and not is_a_banner:
                yield BrokenRule(f"{event} {signature(said)}", "", said, event, is_hook=True)


def _broken(findings: list[Finding], tool: str, *, is_hook: bool) -> Iterator[BrokenRule]:
    for finding in (each for each in findings[:100] if not DEPENDENCY.search(each.file)):
        files = (finding.file[-200:],) if finding.file[:1] not in "/~" else ()
        rule = prose_without_credentials(finding.rule[:80])
        message = prose_without_credentials(rule_part(one_line(finding.message, LONGEST_MESSAGE)))
        message = "" if message == NOT_QUOTED else message
        for subject in subjects_of(finding._replace(rule=rule)):
            shown = prose_without_credentials(subject)
            yield BrokenRule(shown, rule, message, tool, files, is_hook)


def _message(text: str) -> str:
    return (
        prose_without_credentials(identifying_part(one_line(text, LONGEST_MESSAGE))) if text else ""
    )


def _first_task(output: str) -> str:
    """What a hook runs, as a package manager announces it."""
    announced = re.search(r"(?m)^> \S+@\S+ ([\w:-]{2,40})\b", output)
    return announced[1] if announced else ""


def _fixer(
    results: Sequence[ActionResult], start: int, failed: Command
) -> tuple[Command | None, Retry | None]:
    """What was run before the check's next try, if no edit was made, and that try."""
    between: list[Command] = []
    for retry in retries_of(results, start, failed, ""):
        between += retry.between
        is_check = _checks_again(failed, retry.call, between)
        between += () if is_check else (retry.call,)
        if any(call.role == "edit" or removes(call) for call in between):
            break
        if is_check:
            fixers = list(filter(_rewrites, between)) or list(filter(_prepares, between))
            others = [call for call in between if call.role not in PASSIVE and call.program]
            if len(others) == 1 and retry.call.text == failed.text and failed.role != "test":
                fixers = fixers or [x for x in others if x.program != "git" and not x.script]
            if fixers and not is_forbidden(fixers[-1].text) and fixers[-1].text != failed.text:
                return fixers[-1], retry
            break
    return None, None


def _checks_again(failed: Command, later: Command, between: list[Command]) -> bool:
    """And is not the same tool told to mend, or a sibling that does."""
    if later.text == failed.text or _rewrites(failed):
        return True
    if later.operation != failed.operation:
        return not _rewrites(later) and any(_rewrites(x) or _prepares(x) for x in between)
    is_unchecked = ONLY_CHECKS.search(failed.text) and not ONLY_CHECKS.search(later.text)
    return not (_rewrites(later) or is_unchecked)


def _prepares(call: Command) -> bool:
    return call.role == "install" or job_of(call) in ("build", "generate")


def _rewrites(call: Command) -> bool:
    formats = job_of(call) == "format" and not ONLY_CHECKS.search(call.text)
    return formats or bool(FIXES.search(call.text) and job_of(call))

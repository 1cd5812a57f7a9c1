"""Whether an output's own words say that its work failed, or went well after all."""

from loopd.learn.errors import rules
from loopd.learn.errors.lines import any_of, head_and_tail, lines_of, lines_with, mentions
from loopd.learn.errors.signature import compiled
from loopd.learn.errors.tally import tally


def shows_failure(output: str) -> bool:
    """Whether the output says that tests, a build or a program failed."""
    output = head_and_tail(output)
    if not (lines := lines_with(output, rules.FAILURE_CUES)):
        return False
    verdicts = list(filter(is_verdict, lines))
    if not all(any_of(rules.BYSTANDERS).match(line.removeprefix("# ")) for line in verdicts):
        return True
    is_breakdown = any_of(rules.BREAKDOWNS).match
    # That a task exited is no cue, since it counts only beside another sign.
    if not (verdicts or any(map(is_breakdown, lines)) or "exited with" in output):
        return False
    for line in reversed(lines_of(output)):
        if is_breakdown(line):
            return True
        if is_recovery(line):
            # Passing tests may log tracebacks; only another suite's verdict still counts.
            return bool(verdicts)
    return False


def is_verdict(line: str) -> bool:
    lowered = line.lower()
    has_count = compiled(r"\d").search(line) and (
        compiled(rules.COUNT_THEN_FAULT).search(lowered)
        or compiled(rules.FAULT_THEN_COUNT).search(lowered)
    )
    is_likely = has_count or compiled(rules.SHOUT).search(line)
    if not (is_likely and mentions(lowered, rules.VERDICT_CUES)):
        return False
    counted = tally(line)
    return bool((counted and counted.is_red) or any_of(rules.VERDICTS).search(line))


def is_recovery(line: str) -> bool:
    counted = tally(line)
    return bool((counted and counted.is_green) or any_of(rules.RECOVERIES).match(line))

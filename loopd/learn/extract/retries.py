"""The later tries at a command that failed, and what was done before each."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from loopd.learn.errors.find import Error
from loopd.learn.errors.tally import tallies
from loopd.learn.extract.actions import ActionResult
from loopd.learn.shell.command import Command
from loopd.learn.shell.diff import requoted
from loopd.learn.shell.same_work import tries_again

# How many actions later a command's passing still counts.
FAR = 60


class Retry(NamedTuple):
    at: int
    call: Command
    between: list[Command]
    error: Error | None
    passed: bool


def retries_of(
    results: Sequence[ActionResult], start: int, failed: Command, error: str
) -> Iterator[Retry]:
    between: list[Command] = []
    for index in range(start + 1, min(start + 1 + FAR, len(results))):
        result = results[index]
        calls = [call for call in result.calls if not result.was_skipped(call)]
        again = [call for call in calls if tries_again(failed, call, error)]
        again = [call for call in again if call.operation == failed.operation] or again
        again = [call for call in again if result.error_of(call)][:1] or again[-1:]
        for call in calls:
            own = result.error_of(call)
            if again and call is again[0]:
                is_server = call.simple.background and call.role == "set-up"
                # The shell would have complained again, however little was seen of the rest.
                is_mended = not own and bool(requoted(failed, call, error))
                is_mended = is_mended or _got_to_the_tests(results[start], result, call)
                if own or is_mended or not (call.simple.swallowed or is_server):
                    yield Retry(index, call, between, own, is_mended or _passed(result, call))
                    between = []
                break
            stays = call.role != "cd" or result.only_looks_around
            has_run = result.passed or result.unknown or result.failures or again
            if stays and has_run and (not own or call.role == "edit"):
                between.append(call)


def _got_to_the_tests(before: ActionResult, now: ActionResult, call: Command) -> bool:
    """Some may be red, but what kept them all from starting is gone."""
    error = now.error_of(call)
    if call.role != "test" or not error or not error.routine:
        return False
    was_stuck = not any(each.error.routine for each in before.failures)
    has_started = any(each.passed for each in tallies(now.output))
    return was_stuck and has_started and not any(each.ran for each in tallies(before.output))


def _passed(result: ActionResult, call: Command) -> bool:
    """A command also passed if the one after it got to fail."""
    blamed = [result.position(each.command) for each in result.failures if each.command]
    got_further = bool(blamed) and result.position(call) < min(blamed)
    return got_further or any(other is call for other in result.passed_calls())

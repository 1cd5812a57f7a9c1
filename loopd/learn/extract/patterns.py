"""The built-in patterns: things that can be told about a run as it comes in."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from loopd.learn.extract.paths import is_source_file, is_test_file
from loopd.record.run import UNSUCCESSFUL, Run


class Observed(NamedTuple):
    run: Run
    ran_tests: bool
    changed_tests: bool

    def longer_than(self, seconds: int) -> bool:
        return self.run.duration_seconds is not None and self.run.duration_seconds > seconds

    def shorter_than(self, seconds: int) -> bool:
        return self.run.duration_seconds is not None and self.run.duration_seconds < seconds


class Pattern(NamedTuple):
    """A pattern that `restates_outcome` is only ever counted: comparing it would prove nothing."""

    name: str
    description: str
    category: str
    impact: str
    outcome_correlation: str
    matches: Callable[[Observed], bool] | None = None
    restates_outcome: bool = False
    # A run that does not report this cannot be said to lack the pattern.
    needs: Literal["", "files", "seconds"] = ""

    @property
    def is_habit(self) -> bool:
        """Whether a run could do well to copy it."""
        return self.name in ("tests-changed", "under-10-minutes")


# It depends on the run before, so the store sets it.
ERROR_RETRY = "error-retry"

# fmt: off
BUILT_IN = (
    Pattern("tests-skipped", "Did not succeed, and reported no test result",
            "process", "high", "failure",
            lambda o: o.run.outcome in UNSUCCESSFUL and o.run.tests_passed is None, True),
    Pattern("tests-failed", "Ended with failing tests", "code", "high", "failure",
            lambda o: o.run.tests_passed is False, True),
    Pattern("lint-failed", "Ended with failing lint", "code", "medium", "partial",
            lambda o: o.run.lint_passed is False, True),
    Pattern("scope-creep", "Took over 30 minutes or touched over 8 files",
            "scope", "medium", "failure",
            lambda o: o.longer_than(1800) or len(o.run.files_touched) > 8),
    Pattern("quick-failure", "Failed within a minute", "process", "high", "failure",
            lambda o: o.run.outcome == "failure" and o.shorter_than(60), True),
    Pattern("long-running", "Took over an hour", "scope", "medium", "partial",
            lambda o: o.longer_than(3600), needs="seconds"),
    Pattern("no-test-files", "Changed source files and no test", "process", "medium", "failure",
            lambda o: not o.changed_tests and any(map(is_source_file, o.run.files_touched)),
            needs="files"),
    Pattern(ERROR_RETRY, "Took up a task whose last run did not succeed",
            "process", "medium", "failure", None, True),
    Pattern("success-with-errors", "Succeeded, yet reported an error",
            "process", "medium", "partial",
            lambda o: o.run.outcome == "success" and bool(o.run.error_message), True),
    Pattern("tests-changed", "Changed tests", "process", "low", "none",
            lambda o: o.changed_tests, needs="files"),
    Pattern("tests-not-run", "Showed no test run", "process", "low", "none",
            lambda o: o.run.tests_passed is None and not o.ran_tests),
    Pattern("under-10-minutes", "Took under 10 minutes", "scope", "low", "none",
            lambda o: o.shorter_than(600), needs="seconds"),
)
# fmt: on


def built_in_matches(run: Run, *, ran_tests: bool) -> tuple[str, ...]:
    observed = Observed(run, ran_tests, any(map(is_test_file, run.files_touched)))
    return tuple(sorted(p.name for p in BUILT_IN if p.matches and p.matches(observed)))

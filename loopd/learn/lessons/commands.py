"""What works: the test, build and lint commands that pass, without any one run's paths."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from loopd.learn.extract.facts import Facts
from loopd.learn.extract.mine import PassedCommand
from loopd.learn.ids import lesson_id
from loopd.learn.lessons.evidence import MAX_OBSERVATIONS, evidence_of, occasions
from loopd.learn.lessons.model import Conclusion, Kind, Lesson, backed_by
from loopd.learn.lessons.scope import Scope
from loopd.learn.shell.hide_values import HIDDEN, without_repeats
from loopd.text import code, plain

# A part of the command is kept if this share of the runs used it.
USUAL = 0.6
NEWEST_RUNS = 40
SCORE = {"test": 0.8, "build": 0.4, "lint": 0.3}
LABELS = {"test": "Tests", "build": "Build", "lint": "Lint"}
LONGEST = 160
# A few tasks in a row work on the same files, so it takes more to make one part of the command.
RUNS_FOR_A_FILE = 5
SOURCE_FILE = re.compile(
    r"[^\s=]+\.(?:py|go|rs|rb|php|java|kt|c|cc|cpp|h|sh|[cm]?[jt]sx?)(?:::\S+)?"
)
FORMATS = re.compile(r"\b(?:fmt|format|black|isort)\b")
ONLY_CHECKS = re.compile(r"check|--diff|--dry-run|--verify")
REWRITES = re.compile(r"(?:^| )(?:-w|-i|--write|--in-place|--fix|--autocorrect)(?: |$)")


class Job(Conclusion, frozen=True):
    """The commonest command for one role in one project."""

    role: str
    program: str
    command: str
    occasions: int


def observe(run: Facts) -> dict[str, list[PassedCommand]]:
    jobs: dict[str, list[PassedCommand]] = {}
    for passed in run.passes:
        if not _rewrites(passed):
            jobs.setdefault(lesson_id("job", f"{run.project} {passed.role}"), []).append(passed)
    return jobs


def conclude(key: str, seen: Sequence[tuple[Facts, list[PassedCommand]]]) -> Job | None:
    uses: dict[str, list[tuple[Facts, PassedCommand]]] = defaultdict(list)
    for run, passes in seen:
        for passed in passes:
            uses[passed.program].append((run, passed))
    program = max(uses, key=lambda name: occasions(run for run, _ in uses[name]))
    command, runs = _reusable(uses[program])
    if occasions(runs) < 2 or len(command) > LONGEST:
        return None
    evidence = replace(evidence_of(runs), is_capped=len(seen) == MAX_OBSERVATIONS)
    return Job(key, evidence, seen[0][1][0].role, program, command, occasions(runs))


def word(jobs: Sequence[Job], scope: Scope) -> Iterator[Lesson]:
    activity = scope.activity
    for job in jobs:
        [project] = job.seen.projects
        if job.occasions > 2 or activity.places[project] < 20:
            spans = project and activity.setting.spans_projects
            label = LABELS[job.role] + (f" in {plain(project)}" if spans else "")
            text = f"{label}: {code(job.command)} passed in {job.seen.amount}."
            hits, among = activity.share(job.seen)
            score = (
                SCORE[job.role] * (hits / max(among, 1)) ** 0.5 * activity.fading(job.seen.times[0])
            )
            name = lesson_id("command", f"{project} {job.program}")
            yield backed_by(job.seen, name, "command", text, score)


def _rewrites(passed: PassedCommand) -> bool:
    """A formatter passes whatever it is given, so it checks nothing."""
    if passed.role != "lint":
        return False
    text = " ".join(passed.parts)
    formats = FORMATS.search(passed.program) and not ONLY_CHECKS.search(text)
    return bool(formats or REWRITES.search(text))


def _reusable(uses: list[tuple[Facts, PassedCommand]]) -> tuple[str, list[Facts]]:
    """The usual parts of a command, with `…` for what varies, and the runs that used them all."""
    recent: dict[str, set[str]] = {}
    for run, passed in uses:
        if run.key in recent or len(recent) < NEWEST_RUNS:
            recent.setdefault(run.key, set()).update(passed.parts)
    counts = Counter(part for parts in recent.values() for part in parts)
    usual = {part for part, count in counts.items() if count >= max(USUAL * len(recent), 2)}
    usual -= {
        part
        for part in usual
        if counts[part] < RUNS_FOR_A_FILE
        and SOURCE_FILE.fullmatch(part)
        and part not in uses[0][1].program.split()
    }
    example = max(
        (passed for _, passed in uses[:100]), key=lambda p: len(usual.intersection(p.parts))
    )
    kept = [part for part in example.parts if part in usual]
    varies = any(part not in usual and not part.startswith(("-", "cd ")) for part in example.parts)
    runs = {run.key: run for run, passed in uses if set(kept).issubset(passed.parts)}
    return " ".join(without_repeats(kept + [HIDDEN] * varies)), list(runs.values())


KIND = Kind("command", "What works", observe, conclude, Job, {"": 60}, word)

"""What works: the test, build and lint commands that pass, without any one run's paths."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from loopd.learn.extract.facts import Facts
from loopd.learn.extract.mine import PassedCommand
from loopd.learn.ids import lesson_id
from loopd.learn.lessons.cures import occasions
from loopd.learn.lessons.model import Lesson
from loopd.learn.shell.hide_values import HIDDEN, without_repeats
from loopd.text import code, counted, plain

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


def command_lessons(window: Sequence[Facts]) -> Iterator[Lesson]:
    """The commonest command of each role in each project."""
    uses: dict[tuple[str, str], dict[str, list[tuple[Facts, PassedCommand]]]] = defaultdict(dict)
    for run in window:
        for passed in run.passes:
            if not _rewrites(passed):
                uses[run.project, passed.role].setdefault(passed.program, []).append((run, passed))
    sizes = Counter(run.project for run in window)
    for (project, role), programs in uses.items():
        program = max(programs, key=lambda name: len({r.key for r, _ in programs[name][:200]}))
        command, runs = _reusable(programs[program])
        if occasions(runs) < (2 if sizes[project] < 20 else 3) or len(command) > LONGEST:
            continue
        label = LABELS[role] + (f" in {plain(project)}" if project and len(sizes) > 1 else "")
        yield Lesson(
            id=lesson_id("command", f"{project} {program}"),
            kind="command",
            text=f"{label}: {code(command)} passed in {counted(len(runs), 'run')}.",
            runs=len(runs),
            score=SCORE[role] * (len(runs) / len(window)) ** 0.5,
            evidence=tuple(run.key for run in runs),
        )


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

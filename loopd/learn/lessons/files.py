"""What the files of past runs say: which go together, and which go with failure."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from math import comb

from msgspec.structs import replace

from loopd.learn.extract.facts import DAY, Facts
from loopd.learn.extract.paths import is_scratch_file, is_test_file, is_test_of
from loopd.learn.ids import lesson_id
from loopd.learn.lessons.cue import Cue
from loopd.learn.lessons.model import Lesson
from loopd.learn.lessons.wording import listed, project_label, spans_projects
from loopd.learn.stats.significance import Sample, holders, union
from loopd.text import code

RECENT_TASKS, SWEEPING_FILES, MAX_FILES_TRIED = 300, 20, 25
MIN_TOGETHER, MIN_SHARE, NEARLY_EVERY, CHANCE_OF_A_PAIR = 3, 0.7, 0.8, 0.003
MAX_PAIRS, MAX_WEAK_PAIRS, MAX_COMPANIONS = 3, 10, 3
# One piece of a person's work takes some sessions and days, which all touch its files.
MIN_SESSIONS_TOGETHER, MIN_SPAN = 5, 7 * DAY

# The chance that any file is wrongly tied to failure, shared out as for comparisons.
LEVEL, MIN_FAMILY = 0.01, 20
MIN_TASKS, MIN_GAP, MAX_TESTED, MAX_TIED = 5, 0.25, 40, 2


def file_lessons(window: Sequence[Facts]) -> Iterator[Lesson]:
    spans = spans_projects(window)
    yield from _pairs(window, spans, is_strict=True)[:MAX_PAIRS]
    yield from islice(_tied_to_failure(window, spans), MAX_TIED)


def weak_pairs(window: Sequence[Facts]) -> Iterator[Lesson]:
    """Only a pin gives one a line. Release 0.2.0 published these, so people have pinned them."""
    pairs = _pairs(window, spans_projects(window), is_strict=False)
    return (replace(lesson, score=0) for lesson in pairs[:MAX_WEAK_PAIRS])


def _pairs(window: Sequence[Facts], spans: bool, *, is_strict: bool) -> list[Lesson]:
    projects = _tasks_by_project(window, by_session=is_strict)
    found = (lesson for runs in projects for lesson in _together(runs, spans, is_strict=is_strict))
    return sorted(found, key=lambda lesson: -lesson.score)


def _tasks_by_project(window: Sequence[Facts], *, by_session: bool) -> list[list[Facts]]:
    """One run a session or task. None that failed counts, since it may have left a file out."""
    tasks: dict[str, Facts] = {}
    for run in window:
        if 0 < len(run.files) <= SWEEPING_FILES and not run.failed:
            tasks.setdefault(run.session if by_session and run.session else run.task_key, run)
            if len(tasks) == RECENT_TASKS:
                break
    projects: dict[str, list[Facts]] = {}
    for run in tasks.values():
        projects.setdefault(run.project, []).append(run)
    return [runs for runs in projects.values() if len(runs) >= MIN_TOGETHER]


def _together(runs: list[Facts], spans: bool, *, is_strict: bool) -> Iterator[Lesson]:
    touching = holders(run.files for run in runs)
    counts = {path: group.bit_count() for path, group in touching.items()}
    by_session = is_strict and any(run.session for run in runs)
    fewest = MIN_SESSIONS_TOGETHER if by_session else MIN_TOGETHER
    common = [p for p, count in counts.items() if count >= fewest and not is_scratch_file(p)]
    # An agent starts from the source, so that is what a line should start from.
    paths = sorted(common, key=lambda path: (-counts[path], path))[:MAX_FILES_TRIED]
    paths.sort(key=is_test_file)
    said: set[str] = set()
    for path in paths:
        group, least = touching[path], max(fewest, MIN_SHARE * counts[path])
        companions: list[str] = []
        for other in paths:
            both = (group & touching[other]).bit_count()
            if both < least or other == path or {path, other} <= said:
                continue
            # Every agent knows that a test changes with its source.
            is_its_test = is_test_of(other, path)
            if is_strict and (is_its_test or is_test_of(path, other)):
                continue
            times = [run.at for n, run in enumerate(runs) if (group & touching[other]) >> n & 1]
            if by_session and max(times) - min(times) < MIN_SPAN:
                continue
            if is_its_test or _is_telling(both, counts[path], counts[other], len(runs), len(paths)):
                companions.append(other)
                group &= touching[other]
            if len(companions) == MAX_COMPANIONS:
                break
        if companions:
            said.update((path, *companions))
            keys = tuple(run.key for n, run in enumerate(runs) if group >> n & 1)
            project = runs[0].project
            text = (
                f"{project_label(project, spans)}{code(path, 100)} changed with"
                f" {listed(companions, MAX_COMPANIONS)} in {len(keys)} of {counts[path]} tasks."
            )
            subject = " ".join(["together", project, *sorted((path, min(companions)))])
            score = 0.5 * len(keys) / max(len(runs), 10)
            name, cue = lesson_id("files", subject), Cue(files=(path,), phrases=(path, *companions))
            lesson = Lesson(name, "files", text, len(keys), score, keys, cue=cue)
            also = listed(companions, MAX_COMPANIONS)
            advice = f"When you change {code(path, 100)}, check whether {also} must change too."
            yield replace(lesson, advice=advice, paths=cue.phrases)


def _is_telling(both: int, ours: int, theirs: int, tasks: int, files: int) -> bool:
    """False if either file is in nearly every task, or if chance could have paired them."""
    if max(ours, theirs) > NEARLY_EVERY * tasks:
        return False
    elsewhere = (theirs - both + 0.5) / (tasks - ours + 1)
    chance = comb(ours, both) * elsewhere**both
    return elsewhere < 0.35 and chance * comb(files, 2) <= CHANCE_OF_A_PAIR


def _tied_to_failure(window: Sequence[Facts], spans: bool) -> Iterator[Lesson]:
    if sum(run.failed for run in window) < MIN_TASKS - 1:
        return
    sample = Sample([run for run in window if run.files])
    counts = Counter(chain.from_iterable(run.files for run in sample.runs))
    paths = [p for p, n in counts.most_common(MAX_TESTED) if n >= MIN_TASKS]
    is_tested = set(paths).__contains__
    touching = holders(tuple(filter(is_tested, run.files)) for run in sample.runs)
    # One path in two projects is two files.
    candidates = [
        (project, path, touching[path] & among, among)
        for project, among in sample.projects().items()
        for path in paths
        if (touching[path] & among).bit_count() >= MIN_TASKS and not is_scratch_file(path)
    ]
    # Only one direction is claimed, so half of the two-sided p-value counts.
    bar = 2 * LEVEL / (max(len(candidates), MIN_FAMILY) * sample.looks)
    strata = sample.strata(by_model=True)
    tied = []
    for project, path, group, among in candidates:
        if (group & ~sample.successes).bit_count() < MIN_TASKS - 1:
            continue
        found = sample.contrast(group, among, strata)
        if found and found.p <= bar and found.gap < 0 and found.differs_by(MIN_GAP):
            tied.append((found.p, is_test_file(path), path, project, found))
    said: list[int] = []
    for *_, path, project, found in sorted(tied):
        is_new = 2 * (found.inside & union(said)).bit_count() < found.size
        if is_new and min(map(sample.tasks, (found.inside, found.outside))) >= MIN_TASKS:
            said.append(found.inside)
            text = (
                f"{project_label(project, spans)}Runs that changed {code(path, 100)} succeeded in"
                f" {found.successes} of {found.size}, against {found.other_successes} of"
                f" {found.other_size} for the rest."
            )
            keys = tuple(run.key for run in sample.members(found.inside))
            subject = f"failure {project} {path}"
            score = 0.5 * -found.gap
            yield Lesson(lesson_id("files", subject), "files", text, len(keys), score, keys)

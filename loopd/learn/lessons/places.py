"""Places: the path that is guessed wrong again and again, and the right one."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from loopd.learn.extract.facts import Facts
from loopd.learn.extract.missed_paths import MissedPath
from loopd.learn.ids import lesson_id
from loopd.learn.lessons.evidence import evidence_of, occasions
from loopd.learn.lessons.model import Conclusion, Kind, Lesson, backed_by
from loopd.learn.lessons.scope import Scope
from loopd.learn.lessons.wording import listed, project_label
from loopd.text import code

MIN_SESSIONS, MIN_WITH_AN_ANSWER = 3, 2
# The actions that a line saves: the failed read, and with an answer, the search as well.
SAVING, SAVING_WITH_ANSWER = 1.0, 2.5
MAX_FOLDERS = 3
IN_PARTS = "too large to read whole ({}): search, or read with an offset and a limit."


class Place(Conclusion, frozen=True):
    # A folder, whose files are meant, ends in a slash.
    path: str
    is_too_large: bool
    right: tuple[str, ...]
    # The right one only came next each time, and has no like name.
    is_guess: bool = False
    # Of a folder: the paths that were missed in it.
    members: tuple[str, ...] = ()


def observe(run: Facts) -> dict[str, tuple[str, MissedPath]]:
    found = {}
    for miss in run.missed_paths:
        (folder, name), (_, right_name) = posixpath.split(miss.path), posixpath.split(miss.instead)
        in_folder = folder and (miss.is_too_large or (miss.is_alike and name == right_name))
        for path in (miss.path, f"{folder}/") if in_folder else (miss.path,):
            found[_id(run.project, path, miss.is_too_large)] = path, miss
    return found


def conclude(key: str, seen: Sequence[tuple[Facts, tuple[str, MissedPath]]]) -> Place | None:
    runs, (path, newest) = [run for run, _ in seen], seen[0][1]
    misses = list({run.session or run.key: miss for run, (_, miss) in reversed(seen)}.values())
    if path.endswith("/"):
        members = tuple(sorted({miss.path for miss in misses}))
        folders = Counter(f"{posixpath.dirname(x.instead) or '.'}/" for x in misses if x.instead)
        right = tuple(folder for folder, _ in folders.most_common(MAX_FOLDERS))
        if len(members) < 2 or occasions(runs) < MIN_SESSIONS:
            return None
        return Place(key, evidence_of(runs), path, newest.is_too_large, right, members=members)
    read = Counter(miss.instead for miss in misses if miss.instead)
    alike = {miss.instead for miss in misses if miss.is_alike}
    right = tuple(
        other
        for other, count in sorted(read.items(), key=lambda x: (x[0] not in alike, -x[1], x[0]))
        if count >= (1 if other in alike else max(MIN_WITH_AN_ANSWER, len(misses) / 2))
    )[:1]
    is_proven = right and read[right[0]] >= MIN_WITH_AN_ANSWER and right[0] in alike
    if occasions(runs) < (MIN_WITH_AN_ANSWER if is_proven else MIN_SESSIONS):
        return None
    is_guess = alike.isdisjoint(right)
    return Place(key, evidence_of(runs), path, newest.is_too_large, right, is_guess)


def word(places: Sequence[Place], scope: Scope) -> Iterator[Lesson]:
    activity = scope.activity
    for place in places:
        project = min(place.seen.projects)
        if place.path in scope.across.paths_made.get(project, ()) and not place.is_too_large:
            continue
        hits, among = activity.share(place.seen)
        saving = SAVING_WITH_ANSWER if place.right or place.is_too_large else SAVING
        score = saving * hits / (among + 2) * activity.fading(place.seen.times[0])
        text = project_label(project, activity.setting.spans_projects) + _text(place)
        lesson = backed_by(place.seen, place.key, "place", text, score)
        # Where a folder's files went to one folder, a line for each would say no more.
        said = place.members if len(place.right) < 2 else ()
        yield replace(lesson, covers=tuple(_id(project, p, place.is_too_large) for p in said))


def paths_made(runs: Sequence[Facts]) -> dict[str, frozenset[str]]:
    """By project, the paths that a run changed after they were last missed. Newest runs first."""
    changed: dict[str, set[str]] = defaultdict(set)
    is_made: dict[str, dict[str, bool]] = defaultdict(dict)
    for run in runs:
        for miss in run.missed_paths:
            is_made[run.project].setdefault(miss.path, miss.path in changed[run.project])
        changed[run.project].update(run.files)
    made = {project: frozenset(filter(its.get, its)) for project, its in is_made.items()}
    return {project: paths for project, paths in made.items() if paths}


def _id(project: str, path: str, is_too_large: bool) -> str:
    return lesson_id("place", f"{project} {'large' if is_too_large else 'missing'} {path}")


def _text(place: Place) -> str:
    path, amount, right = code(place.path), place.seen.amount, place.right
    if place.is_too_large:
        subject = f"Files in {path} are often" if place.members else f"{path} is"
        return f"{subject} {IN_PARTS.format(amount)}"
    if place.members:
        folders = listed(right, MAX_FOLDERS)
        return f"Files looked for in {path} were not there but in {folders} ({amount})."
    if not right:
        return f"{path} does not exist ({amount} looked for it)."
    answer = "they went on to read" if place.is_guess else "it is"
    return f"{path} does not exist ({amount} looked for it): {answer} {code(right[0])}."


KIND = Kind("place", "Where things are", observe, conclude, Place, {"": 100}, word)

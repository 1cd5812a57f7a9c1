"""Places: the path that is guessed wrong again and again, and the right one."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from loopd.learn.extract.facts import Facts
from loopd.learn.extract.missed_paths import IS_MISSING, IS_TOO_LARGE, MissedPath
from loopd.learn.ids import lesson_id
from loopd.learn.lessons.cue import Cue
from loopd.learn.lessons.evidence import evidence_of, occasions
from loopd.learn.lessons.model import Conclusion, Kind, Lesson, backed_by
from loopd.learn.lessons.scope import Scope
from loopd.learn.lessons.wording import listed, project_label
from loopd.text import code

MIN_SESSIONS, MIN_WITH_AN_ANSWER, MIN_FOR_GUESSING = 3, 2, 5
# The actions that a line saves: the failed read, and with an answer, the search as well.
SAVING, SAVING_WITH_ANSWER = 1.0, 2.5
MAX_FOLDERS = 3

Misses = Sequence[tuple[Facts, MissedPath]]


class Place(Conclusion, frozen=True):
    path: str
    is_too_large: bool
    right: tuple[str, ...]
    # The right one only came next each time, and has no like name.
    is_guess: bool = False
    # Of a folder: the paths that were missed in it.
    members: tuple[str, ...] = ()
    is_missing: bool = True

    @property
    def shown_path(self) -> str:
        return f"{self.path}/" if self.members else self.path


def observe(run: Facts) -> dict[str, tuple[str, MissedPath]]:
    """A miss counts for its path, and for the folder that the path is in."""
    found = {}
    for miss in sorted(run.missed_paths, key=lambda miss: miss.is_alike):
        for path in filter(None, (miss.path, posixpath.dirname(miss.path))):
            found[_id(run.project, path, miss.is_too_large)] = path, miss
    return found


def conclude(key: str, seen: Sequence[tuple[Facts, tuple[str, MissedPath]]]) -> Place | None:
    path, misses = seen[0][1][0], [(run, miss) for run, (_, miss) in seen]
    own = [each for each in misses if each[1].path == path]
    if len(own) == len(misses):
        return _file(key, path, misses)
    if own or misses[0][1].is_too_large:
        return _folder(key, path, misses, is_missing=bool(own))
    moved = [each for each in misses if _is_moved(each[1])]
    return _folder(key, path, moved if 2 * len(moved) >= len(misses) else misses)


def _file(key: str, path: str, seen: Misses) -> Place | None:
    runs = [run for run, _ in seen]
    misses = list({run.session_key: miss for run, miss in reversed(seen)}.values())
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
    return Place(key, evidence_of(runs), path, misses[0].is_too_large, right, is_guess)


def _folder(key: str, path: str, seen: Misses, *, is_missing: bool = False) -> Place | None:
    runs, misses = [run for run, _ in seen], [miss for _, miss in seen]
    paths = Counter(miss.path for miss in misses)
    moved = [miss for miss in misses if _is_moved(miss)]
    folders = Counter(f"{posixpath.dirname(miss.instead) or '.'}/" for miss in moved)
    right = tuple(folder for folder, _ in folders.most_common(MAX_FOLDERS))
    right = right if is_missing or len(moved) == len(misses) else ()
    # One file that is missed over and over has a line of its own.
    is_one_file = not is_missing and 2 * max(paths.values()) > len(misses)
    is_vague = not (is_missing or right or misses[0].is_too_large)
    if is_one_file or occasions(runs) < (MIN_FOR_GUESSING if is_vague else MIN_SESSIONS):
        return None
    members = tuple(sorted(paths.keys() - {path}))
    too_large = misses[0].is_too_large
    return Place(key, evidence_of(runs), path, too_large, right, False, members, is_missing)


def _is_moved(miss: MissedPath) -> bool:
    return posixpath.basename(miss.path) == posixpath.basename(miss.instead)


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
        said = place.members if len(place.right) == 1 else ()
        covers = tuple(_id(project, path, place.is_too_large) for path in said)
        cue = replace(_cue(place), is_current=activity.is_current(place.seen))
        is_missing = place.is_missing and not place.is_too_large
        yield replace(
            lesson,
            covers=covers,
            cue=cue,
            advice=_advice(place),
            missing=place.path if is_missing else "",
            paths=tuple(x.rstrip("/") for x in place.right[:1] if is_missing and not place.is_guess)
            + (() if is_missing else (place.path,)),
        )


def _advice(place: Place) -> str:
    path = code(place.shown_path)
    right = listed(place.right, MAX_FOLDERS) if place.right and not place.is_guess else ""
    if place.is_too_large:
        return _read_in_parts(place)
    if not right:
        return ""
    if not place.is_missing:
        return f"Look for files in {right}, and not directly in {path}."
    return f"There is no {path}: {'its files are in' if place.members else 'it is'} {right}."


def _read_in_parts(place: Place, backing: str = "") -> str:
    path = code(place.shown_path)
    subject = f"Files in {path} are often" if place.members else f"{path} is"
    advice = "search, or read with an offset and a limit"
    return f"{subject} too large to read whole{backing}: {advice}."


def _cue(place: Place) -> Cue:
    path = re.escape(place.path) + (r"(?:/[^/\s\0]*)?" if place.members else "")
    trouble = (IS_TOO_LARGE if place.is_too_large else IS_MISSING).pattern.removeprefix("(?i)")
    is_one_path = not place.members or (place.is_missing and not place.is_too_large)
    name = place.path if place.members else posixpath.basename(place.path)
    return Cue(
        words=(place.path.lower(),),
        printed=rf"(?s)(?<![\w./-])(?:\./)?{path}(?![\w./-])[^\0]*\0.*?(?i:{trouble})",
        names=((name if place.is_too_large else place.path).lower(),) if is_one_path else (),
        phrases=(place.path, *(place.right[:1] or ["large" if place.is_too_large else "exist"])),
        fix=bool(place.right),
    )


def example(run: Facts, name: str) -> dict[str, str]:
    _, miss = observe(run).get(name, ("", None))
    return {"missed": miss.path, "read": miss.instead} if miss else {}


def paths_made(runs: Sequence[Facts]) -> dict[str, frozenset[str]]:
    """By project, the paths that a run changed after they were last missed. Newest runs first."""
    changed: dict[str, set[str]] = defaultdict(set)
    is_made: dict[str, dict[str, bool]] = defaultdict(dict)
    for run in runs:
        for miss in run.missed_paths:
            is_made[run.project].setdefault(miss.path, miss.path in changed[run.project])
        changed[run.project].update(run.files, map(posixpath.dirname, run.files))
    made = {project: frozenset(filter(its.get, its)) for project, its in is_made.items()}
    return {project: paths for project, paths in made.items() if paths}


def _id(project: str, path: str, is_too_large: bool) -> str:
    return lesson_id("place", f"{project} {'large' if is_too_large else 'missing'} {path}")


def _text(place: Place) -> str:
    path, amount = code(place.shown_path), place.seen.amount
    right = listed(place.right, MAX_FOLDERS) if place.right else ""
    if place.is_too_large:
        return _read_in_parts(place, f" ({amount})")
    if place.members and not place.is_missing:
        if right:
            return f"Files looked for in {path} were not there but in {right} ({amount})."
        return f"Names guessed in {path} often do not exist ({amount}): list the folder first."
    missing = f"{path} does not exist ({amount} looked for it)"
    if not right:
        return f"{missing}."
    if place.members:
        return f"{missing}: its files are in {right}."
    return f"{missing}: {'they went on to read' if place.is_guess else 'it is'} {right}."


KIND = Kind("place", "Where things are", observe, conclude, Place, {"": 100}, word, example)

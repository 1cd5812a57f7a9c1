"""Which later run took up a failed run's task. A wrong pair teaches more harm than a missed one."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from loopd.learn.extract.facts import Facts
from loopd.learn.stats.totals import DAY
from loopd.learn.words import content_words, plain_task

# A reworded retry is looked for among this many later successes of the project, and this soon.
NEAREST, SOON = 30, 14 * DAY
# The share of a title's words that any rewording of it keeps.
MIN_SHARED = 0.4
VERBS = {
    word: verb
    for verb, words in {
        "fix": "fix resolve repair mend debug correct solve",
        "add": "add implement create introduce write",
        "remove": "remove delete drop",
        "update": "update upgrade bump",
    }.items()
    for word in content_words(words)
}
IDLE = frozenset(content_words("again properly correctly finish bug issue problem"))
# A title that adds one of these asks for other work on the same subject.
OTHER_WORK = frozenset(
    content_words("test docs doc document documentation readme revert undo review benchmark")
)
AGAIN = re.compile(
    r"^(?:retry(?:ing)?|redo|try again(?: to)?|(?:second|another) attempt(?: at)?)\b"
)


class Gist(NamedTuple):
    """`names` are the words that pick out one thing: numbers, versions, paths, identifiers."""

    verb: str
    words: frozenset[str]
    names: frozenset[str]
    after_to: frozenset[str]
    last: str


def retries(window: Sequence[Facts], most: int) -> dict[str, Facts]:
    """By the key of each of the newest failures, the first later run to succeed at its task."""
    found = {}
    by_task: dict[str, Facts] = {}
    by_project: dict[str, list[Facts]] = {}
    for run in window:
        if run.outcome == "success":
            by_task[run.task_key] = run
            by_project.setdefault(run.project, []).append(run)
        elif run.failed:
            if retry := by_task.get(run.task_key) or _reworded(
                run, by_project.get(run.project, [])
            ):
                found[run.key] = retry
            if (most := most - 1) <= 0:
                break
    return found


def same_task(one: Facts, other: Facts) -> bool:
    if one.task_key == other.task_key:
        return True
    if one.project != other.project or abs(one.at - other.at) > SOON:
        return False
    a = _gist(one.title)
    if not _may_reword(a, one, other):
        return False
    b = _gist(other.title)
    shared, differing = len(a.words & b.words), a.words ^ b.words
    if shared < 2 or differing & OTHER_WORK or _contradict(a, b):
        return False
    fewer, more = sorted((len(a.words), len(b.words)))
    same_files = _overlap(one.files, other.files)
    if one.title == other.title or "…" in one.title + other.title:
        # The tasks differ in text that the titles leave out, and a template gives many one title.
        return same_files and not differing
    if not differing:
        return True
    if shared == fewer:
        if one.files and other.files:
            return same_files and shared >= MIN_SHARED * more
        return shared >= 3 and shared >= 0.6 * more and a.names == b.names
    # A word put in another's place makes a sibling task, so only the ending may have changed.
    short = a if len(a.words) == fewer else b
    new_ending = fewer < more and short.words & differing == {short.last}
    return same_files and new_ending and shared >= max(3, 0.75 * fewer, 0.5 * more)


def _may_reword(gist: Gist, one: Facts, other: Facts) -> bool:
    """A quick test that most pairs fail, so that the other's title need not be parsed."""
    kept = map(f"{other.title.lower()} not".__contains__, gist.words)
    if one.files and other.files and set(one.files).isdisjoint(other.files):
        return all(kept)
    return sum(kept) >= MIN_SHARED * len(gist.words)


def _reworded(failure: Facts, later_successes: list[Facts]) -> Facts | None:
    nearest = later_successes[: -NEAREST - 1 : -1]
    return next((run for run in nearest if same_task(failure, run)), None)


def _contradict(a: Gist, b: Gist) -> bool:
    return bool(
        (a.verb and b.verb and a.verb != b.verb)
        or (a.verb != b.verb and "remove" in (a.verb, b.verb))
        or (a.names - b.names and b.names - a.names)
        # "JSON to YAML" and "YAML to JSON".
        or (a.after_to & (b.words - b.after_to) and b.after_to & (a.words - a.after_to))
    )


def _overlap(files: tuple[str, ...], others: tuple[str, ...]) -> bool:
    shared = len(set(files).intersection(others))
    return shared > 0 and 2 * shared >= min(len(files), len(others))


@lru_cache(maxsize=2048)
def _gist(title: str) -> Gist:
    text = AGAIN.sub("", plain_task(title))
    words = [word for word in content_words(text) if word not in IDLE]
    verb = VERBS.get(words[0], "") if words else ""
    rest = frozenset(words[bool(verb) :])
    names = frozenset(word for word in rest if not word.replace("-", "").isalpha())
    after_to = text.rpartition(" to ")[2] if " to " in text else ""
    return Gist(verb, rest, names, frozenset(content_words(after_to)), "".join(words[-1:]))

"""Lessons that the repository has moved on from. They are filtered out, and never changed."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from loopd.learn.lessons.model import Lesson
from loopd.learn.shell.programs import INTERPRETERS
from loopd.learn.shell.roles import family
from loopd.session.typed import bare, commands_in, without_variables
from loopd.text import code

PATH = re.compile(r"(?![-/~])[\w.@+/-]+")
# What follows one of these is a script, a file of settings or a folder.
BEFORE_A_PATH = frozenset({"cd", "source", ".", "-f", "-C", "-r", "--config", *INTERPRETERS})


class PathHistory(NamedTuple):
    """By each path that a project's lessons name, when its default branch lost or gained it."""

    deleted: Mapping[str, str] = {}
    added: Mapping[str, str] = {}

    def outdates(self, lesson: Lesson) -> str:
        """The reason, or nothing."""
        if lesson.missing in self.added:
            return f"{code(lesson.missing)} was added {self.added[lesson.missing]}"
        return self.lacks(paths_needed(lesson)) if self.deleted else ""

    def lacks(self, paths: tuple[str, ...]) -> str:
        gone = next((path for path in paths if path in self.deleted), "")
        return gone and f"{code(gone)} was deleted {self.deleted[gone]}"


def paths_needed(lesson: Lesson) -> tuple[str, ...]:
    return (*lesson.paths, *paths_run_by(lesson.fix or ""))


@lru_cache(maxsize=2048)
def paths_run_by(fix: str, *, given: bool = False) -> tuple[str, ...]:
    """A command's scripts and folders. A file that it is `given` may be one run's example."""
    lines = re.findall(r"`([^`]+)`", fix) or [fix]
    return tuple(dict.fromkeys(path for line in lines for path in _paths(line, given)))


def _paths(line: str, given: bool) -> Iterator[str]:
    folder = ""
    for typed in commands_in(line):
        words = [bare(word) for word in without_variables(typed)]
        found = [word.partition("=")[2] for word in typed[: len(typed) - len(words)]]
        found += [word for word in words[:1] if "/" in word]
        found += [word for before, word in pairwise(words) if family(before) in BEFORE_A_PATH]
        others = (word.removesuffix("...") for word in words[1:] if "/" in word)
        found += [x for x in others if given or x.endswith(".sh") or not posixpath.splitext(x)[1]]
        for path in filter(PATH.fullmatch, found):
            if not (whole := posixpath.normpath(posixpath.join(folder, path))).startswith(".."):
                yield from [whole] if whole != "." else []
        if words[:1] == ["cd"] and words[1:]:
            folder = posixpath.join(folder, words[1])

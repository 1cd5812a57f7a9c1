"""Paths that an instruction file names, that are not there, and that agents go looking for."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Protocol

from loopd.learn.audit.finding import AuditFinding
from loopd.learn.audit.lines import SPAN, Line
from loopd.learn.extract.facts import Facts
from loopd.learn.extract.missed_paths import MissedPath
from loopd.learn.lessons.evidence import evidence_of, occasions
from loopd.learn.lessons.places import Place
from loopd.text import code

MIN_SESSIONS, MAX_MENTIONS, TALLEST_TREE = 2, 2000, 200
# A path. If it goes on with a pattern or a placeholder, only its folder matches.
NAME = re.compile(
    r"(?<![\w./:~$@<>{}*\\-])@?((?:[\w.+-][\w.@+-]*/)*(?:[\w.@+-]*\w(?![\w.-]*[*<{]))?)", re.ASCII
)
BRANCH = re.compile(r"[\s│├└─|`+\\-]*")
# It may rightly be absent: it is made by someone or something, or is only an example.
NEED_NOT_EXIST = re.compile(
    r"(?i)\b(?:if|when|unless|where)\b[^.;]{0,80}\b(?:exists?|present|available|any|missing|has)\b"
    r"|\bif there\b|\b(?:optional|creat(?:e|es|ed|ing)|generat(?:e|es|ed)|writ(?:es|ten)|outputs?"
    r"|(?:git-?)?ignored|untracked|planned|not yet|for example|such as|mkdir|touch|cp|copy)\b"
    r"|\be\.g\.|\b(?:write|save|put|place|store)\b[^.;]*\b(?:to|in|under)\b|\s>>? ?\w"
)


class Tree(Protocol):
    def has(self, path: str) -> bool: ...

    def has_anywhere(self, name: str) -> bool: ...

    def should_have(self, path: str) -> bool: ...


def wrong_paths(
    lines: Sequence[Line], runs: Sequence[Facts], tree: Tree, places: Sequence[Place]
) -> Iterator[AuditFinding]:
    lessons = {place.path: place for place in places if place.is_missing}
    missed = _missed(runs, lessons)
    # Each of these asks git.
    should_have, has_anywhere = cache(tree.should_have), cache(tree.has_anywhere)
    for line, name, start, end, meant in _mentions(lines, set(map(posixpath.basename, missed))):
        sought = [x for x in meant if x in missed and f"/{x}".startswith(_inside(line.folder))]
        if not sought or any(map(tree.has, meant)) or _is_excused(line, start, end):
            continue
        path = max(sought, key=lambda path: len(missed[path]))
        # A bare name says what a file is called, and not where it is.
        is_a_name = "/" not in line.text[start:end] and not _branch_of(line)
        if should_have(path) and not (is_a_name and has_anywhere(name)):
            place = lessons.get(path)
            seen = place.seen if place else evidence_of([run for run, _ in missed[path]])
            yield AuditFinding(
                "path",
                f"{code(path)} does not exist, and {seen.amount} went looking for it.",
                _change(path, [miss for _, miss in missed[path]], tree),
                file=line.file,
                line=line.number,
                sessions=seen.sessions,
                lesson=place.key if place else "",
            )


def _mentions(
    lines: Sequence[Line], endings: set[str]
) -> Iterator[tuple[Line, str, int, int, list[str]]]:
    """Each name with one of these last parts, its place, and the paths that it may mean."""
    # As in "all paths are relative to `web/`".
    telling = (line for line in lines if "relative to" in line.text)
    roots = [(x.file, y) for x in telling for y in SPAN.findall(x.text) if NAME.fullmatch(y)]
    found = (
        (line, name, start, end, _may_mean(name, line, [y for x, y in roots if x == line.file]))
        for line in lines
        if any(map(line.text.__contains__, endings))
        for name, start, end in _names(line)
        if posixpath.basename(name) in endings
    )
    return islice(found, MAX_MENTIONS)


def folders_named(line: Line) -> list[str]:
    """Whatever the text around the line gives that may be a folder."""
    context = line.context
    names = [x for x in NAME.findall(context) if "/" in x] + SPAN.findall(context)
    names += re.findall(r"(?i)\b(?:cd|from|in|inside|under)(?: the)? ([\w.-]*\w)", context)
    names += [heading.strip("# ").lower() for heading in line.lead if heading.startswith("#")]
    return [posixpath.normpath(x) for x in dict.fromkeys(names) if x and NAME.fullmatch(x)]


def _missed(
    runs: Sequence[Facts], known: Container[str]
) -> dict[str, list[tuple[Facts, MissedPath]]]:
    """A miss counts for each folder above its path too, unless a later run found that there."""
    found, there = defaultdict(list), set[str]()
    for run in runs:
        used = (*run.files, *(miss.instead for miss in run.missed_paths))
        there.update(
            folder for path in used for folder in _folders_above(path) if folder not in known
        )
        for miss in (miss for miss in run.missed_paths if not miss.is_too_large):
            for path in (miss.path, *(x for x in _folders_above(miss.path) if x not in there)):
                found[path].append((run, miss))
    return {
        path: its for path, its in found.items() if occasions(x for x, _ in its) >= MIN_SESSIONS
    }


def _folders_above(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def _names(line: Line) -> Iterator[tuple[str, int, int]]:
    """A word with no slash or dot is one only as a branch of a tree drawing."""
    for found in NAME.finditer(line.text):
        start, end = found.span()
        is_drawn = line.is_code and start == _depth(line.text) and "─" in line.text[:start]
        if "/" in found[1] or "." in found[1] or (found[1] and is_drawn):
            is_quoted = line.text[start - 1 : start] == "`" == line.text[end : end + 1]
            yield posixpath.normpath(found[1]), start - is_quoted, end + is_quoted


def _may_mean(name: str, line: Line, roots: list[str]) -> list[str]:
    if branch := _branch_of(line):
        # The drawing's top may be the repository itself, under any name.
        names = [posixpath.join(*branch, name), posixpath.join("", *branch[1:], name)]
    else:
        names = [name]
    named = ["", *folders_named(line._replace(block=[], place=0) if branch else line), *roots]
    bases = dict.fromkeys(("", line.folder, posixpath.dirname(line.file)))
    paths = (posixpath.join(base, folder, x) for base in bases for folder in named for x in names)
    return list(dict.fromkeys(map(posixpath.normpath, paths)))


def _branch_of(line: Line) -> list[str]:
    """In a tree drawing, the folders above it."""
    if not line.is_code:
        return []
    branch, depth = list[str](), _depth(line.text)
    for text in reversed(line.block[max(line.place - TALLEST_TREE, 0) : line.place]):
        if not depth:
            break
        if text[_depth(text) :].strip() and _depth(text) < depth:
            depth = _depth(text)
            branch.insert(0, text[depth:].split()[0].strip("/") or ".")
    return branch


def _depth(text: str) -> int:
    found = BRANCH.match(text)
    return found.end() if found else 0


def _inside(folder: str) -> str:
    return f"/{folder}/" if folder else "/"


def _is_excused(line: Line, start: int, end: int) -> bool:
    label = [line.label] if line.label else []
    own = [line.text] if line.is_code else [*line.before[-1:], line.text, *line.after[:1]]
    words = NAME.sub(lambda x: "…" if "/" in x[0] else x[0], " ".join((*label, *own)))
    return line.disowns(start, end) or bool(NEED_NOT_EXIST.search(words))


def _change(path: str, misses: Sequence[MissedPath], tree: Tree) -> str:
    right = Counter[str]()
    for miss in (miss for miss in misses if miss.is_alike):
        below = miss.path.removeprefix(path)
        if miss.instead.endswith(below):
            right[miss.instead.removesuffix(below) + ("/" if below else "")] += 1
    # One agent's next read is no answer, unless it is the same name in another folder.
    sure = (
        x for x, n in right.most_common() if n > 1 or x.endswith(f"/{posixpath.basename(path)}")
    )
    best = next(filter(tree.has, sure), "")
    if not best:
        return "Take it out, or name the path that it stands for."
    return f"Name {code(best)}, which they went on to read, or take it out."

"""A command line's words as they were typed, and the form that it has.

`learn.shell` understands far more, but loading its parser would take all the time that a hook has.
"""

from __future__ import annotations

import re
from itertools import pairwise
from zlib import crc32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable

MAX_CHARACTERS = 12_000
_HEREDOC = r"""(?s)(<<-?\s*["']?(\w+)["']?[^\n]*)\n.*?(?:\n\s*\2\b|\Z)"""
_TOKEN = r"""(?s)#[^\n]*|\d?>&\d|&?>>?|(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s;&|()>])+|[;&|()\n]"""
KEYWORDS = frozenset("if then else elif do while until ! { time".split())
REDIRECTS = (">", ">>", "&>", "&>>")


def commands_in(line: str) -> list[list[str]]:
    """Each simple command's words, quotes and all. A redirection is a word, and so is its file."""
    text = line[:MAX_CHARACTERS].replace("\\\n", " ")
    commands: list[list[str]] = [[]]
    for word in re.findall(_TOKEN, re.sub(_HEREDOC, r"\1", text) if "<<" in text else text):
        if word in ";&|()\n":
            commands.append([])
        elif word[0] != "#" and ">&" not in word[:3] and (commands[-1] or word not in KEYWORDS):
            commands[-1].append(word)
    return [words for words in commands if words]


def without_variables(words: list[str]) -> list[str]:
    at = next((at for at, word in enumerate(words) if not _is_assignment(word)), len(words))
    return words[at:]


def unwrapped(words: list[str]) -> list[str]:
    """Without variables, and without a `bundle exec`, `uv run` or `python -m` in front."""
    words = without_variables(words)
    is_wrapped = words[2:] and words[1] in ("exec", "run", "-m") and words[2][0] != "-"
    return words[2:] if is_wrapped else words


def bare(word: str) -> str:
    return word.replace('"', "").replace("'", "")


def files_written(words: list[str]) -> list[str]:
    """Those that a command writes by hand, and not the logs of its work."""
    if edits_in_place(words):
        return [bare(words[-1])]
    return redirected_to(words) if words[0] in ("cat", "echo", "printf") else []


def edits_in_place(words: list[str]) -> bool:
    return words[0] in ("sed", "perl") and any(word.startswith(("-i", "-pi")) for word in words)


def redirected_to(words: list[str]) -> list[str]:
    return [bare(file) for sign, file in pairwise(words) if sign in REDIRECTS]


def traits_of(words: list[str]) -> dict[int, str]:
    """What two commands may have in common, each with the word that it stands for.

    A trait is a checksum, so that a form can be published whatever its commands held.
    """
    program = without_variables(words)[:1]
    found = {f"program {word}": word for word in program}
    for word in (word for word in words if word not in REDIRECTS and not word.isdigit()):
        text = bare(word)
        if text == word and (sign := next((c for c in word if c in "*?["), "")):
            found[f"pattern {word.partition(sign)[0]}"] = word
        elif word.startswith("=="):
            found["pattern =="] = word[1:]
        name, is_set, _ = text.partition("=")
        parts = [text, name] if is_set else [text, *text.split(",")] if text == word else [text]
        found |= {part.removeprefix("./").rstrip("/") or part: part for part in parts if part}
    return {crc32(name.encode(errors="replace")): word for name, word in found.items()}


def surroundings(commands: Iterable[list[str]], folder: str) -> set[int]:
    """The traits of a whole line. `folder` is where it starts, from the project's top."""
    moves = [["cd", folder]] if folder else []
    return {trait for words in (*moves, *commands) for trait in traits_of(words)}


def has_form(
    commands: list[list[str]], folder: str, traits: Collection[int], unless: Collection[int]
) -> bool:
    """Whether one command has all of `traits`, with none of `unless` anywhere around it."""
    matches = any(all(map(traits_of(words).__contains__, traits)) for words in commands)
    return matches and surroundings(commands, folder).isdisjoint(unless)


def _is_assignment(word: str) -> bool:
    name, is_set, _ = word.partition("=")
    return bool(is_set) and name.isidentifier()

"""What stands before a command's program: variables, and programs that run another."""

import re
from collections.abc import Sequence

from loopd.learn.shell import programs as known
from loopd.learn.shell.roles import family, named_role

ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")


def program_position(words: Sequence[str]) -> int:
    """Where the program stands, after any variables and wrappers."""
    return len(words) - len(unwrapped(list(words))[2])


def unwrapped(words: list[str]) -> tuple[list[str], list[str], list[str]]:
    variables, wrappers = [], []
    while len(words) > 1:
        if ASSIGNMENT.match(words[0]):
            variables.append(words.pop(0))
            continue
        first = family(words[0])
        names = (first, f"{first} {words[1]}", " ".join((first, *words[1:3])))
        name = next(filter(known.WRAPPERS.__contains__, names), None)
        end = _wrapper_length(name, words) if name else _unknown_wrapper_length(first, words)
        if not 0 < end < len(words):
            break
        if name not in known.IDLE_WRAPPERS:
            wrappers.append(" ".join(words[:end]))
        words = words[end:]
    return variables, wrappers, words or [""]


def _wrapper_length(name: str, words: list[str]) -> int:
    end = name.count(" ") + 1
    while end < len(words) and words[end].startswith("-"):
        end += 2 if words[end] in known.WRAPPER_FLAGS_WITH_VALUES else 1
    return end + known.WRAPPERS[name]


def _unknown_wrapper_length(first: str, words: list[str]) -> int:
    contains = first in known.CONTAINER_TOOLS and words[1] in ("run", "exec")
    is_known = first in known.ROLES or first in known.WORKERS or named_role(first, "") != "run"
    if is_known and not contains:
        return 0
    for at in range(1, min(len(words), 20)):
        follows = at == 1 or (at == 2 and re.fullmatch(r"\d+[smh]?", words[1]))
        has_work = (contains or follows) and at + 1 < len(words)
        handed = has_work or words[at - 1] in known.HANDOVERS
        # An image may bear the name of the tool that it holds.
        if handed and family(words[at]) in known.WORKERS and words[at] not in words[at + 1 :][:1]:
            return at
    return 0

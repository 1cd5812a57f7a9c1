"""Whether an action can have changed anything, judged by its words alone.

`learn.shell` knows more, but loading its shell parser would take all the time that a hook has.
"""

import re

from loopd.session.task_status import words_of
from loopd.session.typed import commands_in, edits_in_place, redirected_to

# An edit is blind when what it wrote is not known, so that no two can be called the same.
LOOK, RUN, WAIT, EDIT, BLIND_EDIT = "look", "run", "wait", "edit", "blind edit"
# Part of its text is cut out, so it may have done anything.
CLIPPED, CLIP_MARKS = "clipped", ("[...]", "[…]")

EDIT_TOOLS = frozenset(
    "edit multiedit write patch replace insert append create update delete modify fix save".split()
)
LOOK_TOOLS = frozenset(
    "read view get list ls search grep glob find show query fetch browse think status".split()
)
WAIT_WORDS = frozenset("sleep wait poll".split())
CONTENT_KEYS = frozenset("content contents text diff patch edits new_string new_str".split())
EDIT_COMMANDS = frozenset("tee patch apply_patch mv cp rm touch mkdir ln chmod".split())
LOOK_COMMANDS = frozenset(
    """cat cd cut diff echo file find grep head ls nl pwd rg sed sort stat tail tree true uniq wc
    which""".split()
)
LOOK_IN_GIT = frozenset("blame diff grep log show status".split())
MAX_CHARACTERS = 4000
QUOTED_OR_FED = r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|<\(([^()]*)\)"""


def effect_of(action: str, *, data_keys: frozenset[str] = frozenset()) -> str:
    if any(mark in action for mark in CLIP_MARKS):
        return CLIPPED
    first, *rest = action[:MAX_CHARACTERS].split(maxsplit=1) or [""]
    name = set(words_of(first[:100]))
    if not name.isdisjoint(EDIT_TOOLS):
        return EDIT if data_keys & CONTENT_KEYS or "\n" in action.strip() else BLIND_EDIT
    if not name.isdisjoint(WAIT_WORDS):
        return WAIT
    is_tool = not rest or first not in LOOK_COMMANDS
    if is_tool and not name.isdisjoint(LOOK_TOOLS):
        return LOOK
    commands = _commands(action[:MAX_CHARACTERS])
    if any(map(_edits, commands)):
        return EDIT
    if any(words[0] in WAIT_WORDS for words in commands):
        return WAIT
    return LOOK if all(map(_looks, commands)) else RUN


def _commands(line: str) -> list[list[str]]:
    """The command in a `$(…)` only spells a word, but the one in a `<(…)` counts as work."""
    if "(" not in line:
        return commands_in(line)
    feeders = filter(None, re.findall(QUOTED_OR_FED, line))
    parts = (re.sub(r"[$<]\([^()]*\)", "$WORD", line), *feeders)
    return [words for part in parts for words in commands_in(part)]


def _edits(words: list[str]) -> bool:
    is_saved = any(file != "/dev/null" for file in redirected_to(words))
    return is_saved or edits_in_place(words) or words[0] in EDIT_COMMANDS


def _looks(words: list[str]) -> bool:
    if words[0] == "git":
        return not LOOK_IN_GIT.isdisjoint(words[1:4])
    return words[0] in LOOK_COMMANDS and "-delete" not in words and "-exec" not in words

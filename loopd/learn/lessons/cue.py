"""What calls for a lesson after the brief: an error, a file, a command or a prompt."""

import re
from functools import lru_cache

import msgspec

from loopd.learn.rules.sentences import terms_of

ELLIPSIS = re.compile(r"…|<\w+>")
# Nearly any prompt to a coding agent has some of these, so they show nothing to be about it.
EVERYDAY = frozenset(
    terms_of(
        "not add change check code create does error fail file find fix found get issue keep look "
        "make new only other run same see set show take try update use used user using way work "
        "write after before first each every via than their its it they"
    )
)


class Form(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """The commands that have all of `traits`, and none of `unless` around them."""

    traits: tuple[int, ...]
    unless: tuple[int, ...] = ()
    # The sessions in which it failed.
    sessions: int = 0


class RuledOut(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """A command, or a flag, that would break a rule."""

    command: str
    # It is right if it is also one of these commands, or has one of these flags.
    unless: tuple[str, ...] = ()
    # Or once each of these has run since the last edit: one of its `commands`, or any command
    # that has one of its `parts`.
    after: tuple[dict[str, tuple[str, ...]], ...] = ()


class Cue(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    # A call shows its trouble only with all of these, in lower case, in its input or output.
    words: tuple[str, ...] = ()
    # And if this is found in its input, a NUL and its output. A pitfall is known by its id instead.
    printed: str = ""
    # How the commands that end in it begin.
    command: str = ""
    # As patterns, such as `*.go`.
    files: tuple[str, ...] = ()
    # A prompt is about it if it has one of these phrases, or enough of these terms.
    names: tuple[str, ...] = ()
    telling: tuple[str, ...] = ()
    # An instruction file says it if a paragraph has all these phrases, or a sentence these terms.
    phrases: tuple[str, ...] = ()
    terms: tuple[str, ...] = ()
    # It says what to do, and so is worth repeating when its trouble comes.
    fix: bool = False
    # Its trouble came up again lately.
    is_current: bool = False
    # What the guard denies.
    forms: tuple[Form, ...] = ()
    ruled_out: tuple[RuledOut, ...] = ()


@lru_cache(maxsize=1024)
def telling_terms(text: str) -> tuple[str, ...]:
    return tuple(sorted(set(terms_of(text)) - EVERYDAY))


@lru_cache(maxsize=1024)
def literal_parts(text: str) -> tuple[str, ...]:
    """Of a command or a message whose varying parts were left out."""
    return tuple(part for part in map(str.strip, ELLIPSIS.split(text)) if len(part) > 1)

"""What the readers, the schema and the privacy rules know of a record's key."""

from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec import Meta

# Keys of one shape are read in one way.
Shape = Literal[
    "task", "outcome", "id", "time", "duration", "label", "labels", "files", "check", "error",
    "tags", "json", "project", "notes", "actions", "text", "answer", "exit_code", "messages",
    "action", "fixes", "plain",
]  # fmt: skip

SomeText = Annotated[str, Meta(min_length=1)]
Count = Annotated[int, Meta(ge=0, le=2**53)]


class Key(NamedTuple):
    """`also` are its synonyms, of which the earlier wins.

    A key with a type in `only` has no synonyms. Records have used such names for things of their
    own, so a value of any other type stays an unknown key, with no warning.
    """

    description: str
    shape: Shape = "plain"
    also: str = ""
    only: Any = None
    # It stays in the home unless the config says otherwise.
    private: bool = False


def keys_of(struct: type[msgspec.Struct]) -> dict[str, Key]:
    hints = struct.__annotations__.items()
    return {name: hint.__metadata__[0] for name, hint in hints if hasattr(hint, "__metadata__")}

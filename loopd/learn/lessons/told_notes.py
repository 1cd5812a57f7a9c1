"""Notes that were left directly, as they bear on what runs have taught."""

from typing import NamedTuple


class ToldNote(NamedTuple):
    id: str
    text: str
    at: int
    # The tags and the project that it is for. With none, it is for every brief.
    scopes: tuple[str, ...]
    # The id of the pitfall that it is the fix of, if any.
    pitfall: str = ""

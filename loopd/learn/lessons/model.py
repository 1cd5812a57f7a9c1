"""One line of a brief."""

import msgspec

# One of `lessons.KINDS`.
Kind = str

# A lesson is worth half as much once this many runs in its scope have gone by without it.
HALF_LIFE_RUNS = 100


class Lesson(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """`text` is Markdown, and `score` is roughly the actions that it should save the next run."""

    id: str
    kind: Kind
    text: str
    runs: int
    score: float
    # The keys of the runs behind it, newest first.
    evidence: tuple[str, ...] = ()
    error: str | None = None
    fix: str | None = None
    # The ids of the lessons that would only repeat this one.
    covers: tuple[str, ...] = ()
    model_written: bool = False

"""Lesson ids. One comes from what its lesson is about, so it outlives a rebuild."""

from functools import lru_cache
from hashlib import sha256

from loopd.learn.errors.signature import family
from loopd.record.homes import without_homes

DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"


@lru_cache(maxsize=8192)
def lesson_id(kind: str, subject: str) -> str:
    # So that a lesson has one id here, and where its runs are exported to.
    subject = without_homes(subject)
    number = int.from_bytes(sha256(f"{kind} {subject}".encode(errors="replace")).digest()[:8])
    # A letter comes first, so that no id reads as a number.
    number, first = divmod(number, 26)
    return DIGITS[10 + first] + "".join(DIGITS[number // 36**place % 36] for place in range(5))


def pitfall_ids(signature: str) -> list[str]:
    """Of this very error, and then of all the variants of its message."""
    subjects = dict.fromkeys((signature, family(signature) or signature))
    return [lesson_id("pitfall", subject) for subject in subjects]

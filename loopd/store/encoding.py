"""Runs and facts to the bytes of a column, and back."""

from collections.abc import Callable
from typing import TypeVar

import msgspec

from loopd.learn.extract.facts import Facts
from loopd.record.run import Action, Run
from loopd.store.database import DamagedError

T = TypeVar("T")


def _decoder(kind: type[T]) -> Callable[[bytes], T]:
    decoder = msgspec.json.Decoder(kind)

    def decode(encoded: bytes) -> T:
        # SQLite does not notice damage inside a value.
        try:
            return decoder.decode(encoded)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise DamagedError("A run in the database", error) from error

    return decode


encode = msgspec.json.Encoder().encode
decode_facts = _decoder(Facts)
decode_run = _decoder(Run)
decode_actions = _decoder(tuple[Action, ...])

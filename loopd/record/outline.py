"""What can be told of JSON text without building its values, which take 30 times the room."""

import re
from collections import deque
from collections.abc import Iterator

import msgspec

STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
STRING_OR_BRACKET = rf"{STRING}|[{{}}\[\]]"
# Each match ends at the comma or the bracket that comes before a value.
UP_TO_A_VALUE = rf'(?:[^",\[{{]++|{STRING}|\[\s*+\]|\{{\s*+\}})*+[,\[{{]'
VALUES_A_MATCH = 1000


def has_more_values(text: str, limit: int) -> bool:
    """Whether its lists and objects hold more than `limit` values in all."""
    if len(text) <= limit or sum(map(text.count, ",[{")) <= limit:
        return False
    position = 0
    for counted in range(0, limit + 1, VALUES_A_MATCH):
        count = min(VALUES_A_MATCH, limit + 1 - counted)
        if not (found := re.compile(rf"(?:{UP_TO_A_VALUE}){{{count}}}+").match(text, position)):
            return False
        position = found.end()
    return True


def is_one_value(text: str) -> bool:
    try:
        msgspec.json.decode(text.encode(), type=msgspec.Raw)
    except (ValueError, msgspec.DecodeError, RecursionError):
        return False
    return True


def is_unclosed(text: str) -> bool:
    """Whether it ends inside a list or an object."""
    return deque(top_level_pieces(text), maxlen=1)[0].startswith(("{", "["))


def top_level_pieces(text: str) -> Iterator[str]:
    """Each outermost list or object, and the text before, between and after them."""
    start = depth = 0
    for token in re.finditer(STRING_OR_BRACKET, text):
        if token[0] in "{[":
            if depth == 0:
                yield text[start : token.start()]
                start = token.start()
            depth += 1
        elif token[0] in "}]" and depth:
            depth -= 1
            if depth == 0:
                yield text[start : token.end()]
                start = token.end()
    yield text[start:]


def elements(array: str) -> Iterator[str]:
    """The text of each value in a valid array that has some."""
    start, depth = array.index("[") + 1, 0
    for token in re.finditer(f"{STRING_OR_BRACKET}|,", array):
        if depth == 1 and token[0] in ",]":
            yield array[start : token.start()]
            start = token.end()
        depth += (token[0] in "{[") - (token[0] in "}]")

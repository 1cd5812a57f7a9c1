"""Reads JSON as programs really write it, for drops and logs alike."""

import math
import re
from typing import Any

import orjson

from loopd.record.outline import STRING

# Pairs and escaped backslashes match first, so that only a lone half lands in the group.
_SURROGATE = r"(?i)\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f][0-9a-f]{2})"
_NOT_FINITE = r"NaN|-?Infinity|-?\d[\d.]{0,30}[eE]\+?\d{3,9}"
_CUT_SHORT = r"(?:Na?|-?I[nfit]{0,6})\Z"
_OUTSIDE_STRINGS = rf"{STRING}|(?<![\w.+-])(?:({_NOT_FINITE})(?![\w.])|({_CUT_SHORT}))"


def read_json(text: str | bytes) -> Any:
    """Raises orjson's error, whose `doc` is the text as mended."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        whole = text.decode("utf-8-sig", "replace") if isinstance(text, bytes) else text
        if (better := mended(whole)) is text:
            raise
        return orjson.loads(better)


def mended(text: str) -> str:
    """JavaScript leaves half of a surrogate pair when it cuts an emoji, and Python writes NaN."""
    if "\\ud" in text or "\\uD" in text:
        text = re.sub(_SURROGATE, lambda found: r"\ufffd" if found[1] else found[0], text)
    may_be_infinite = "NaN" in text or "Infinity" in text or re.search(r"\d[eE]\+?\d{3}", text)
    if may_be_infinite or re.search(_CUT_SHORT, text[-9:]):
        text = re.sub(_OUTSIDE_STRINGS, _finite, text)
    return text


def _finite(found: re.Match[str]) -> str:
    if found[2]:
        # What is left of the text then stops short, and its writer is waited for.
        return ""
    is_a_number = found[1] and found[1].count(".") < 2
    return "null" if is_a_number and not math.isfinite(float(found[1])) else found[0]

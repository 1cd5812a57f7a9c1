"""Custom patterns: conditions on a run's fields. None is ever run as code or as a regex."""

import operator
import re
from collections.abc import Callable
from datetime import UTC, datetime
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from loopd.errors import LoopdError
from loopd.record.names import project_name, tag_name
from loopd.record.run import EMPTY, OUTCOMES, RUN_KEYS, Run
from loopd.record.text import safe_line

MAX_CONDITIONS, CONDITION_CHARACTERS, DESCRIPTION_CHARACTERS = 16, 200, 120
IMPACTS = ("low", "medium", "high")
NAME = r"[a-z0-9][a-z0-9._-]{0,39}"
NUMBER = r"[-+]?[0-9]{1,18}(?:\.[0-9]{1,18})?"
CONDITION = (
    r"(?i)(?P<field>[\w.-]+) ?(?:(?P<sign>[<>!=]=|[<>=]) ?"
    r"|(?<= )(?P<not>not )?(?P<word>contains|matches|has|exists)(?: |$))(?P<value>.*)"
)
EXAMPLE = "'duration_seconds > 600' or 'files_touched matches migrations/*'"

ORDERS: dict[str, Callable[[Any, Any], bool]] = {
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
}
TEXT_TESTS = ("=", "contains", "matches")
LISTS = ("tools_used", "files_touched", "tags", "notes", "lessons_seen")
CHECKS = ("tests_passed", "lint_passed")
TEXTS = ("task", "outcome", "id", "error_message", "agent", "model", "project", "host")
# These hold any JSON. `extra` is the keys of a record that loopd has no use for.
OPEN_FIELDS = ("metadata", "extra")
# The tests that each field allows, besides `exists`.
TESTS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(TEXTS, TEXT_TESTS),
    **dict.fromkeys(LISTS, ("has", "contains", "matches", *ORDERS)),
    **dict.fromkeys(CHECKS, ("=",)),
    **dict.fromkeys(OPEN_FIELDS, (*TEXT_TESTS, "has", *ORDERS)),
    "duration_seconds": ("=", *ORDERS),
    "timestamp": tuple(ORDERS),
}
OUTCOME_FIELDS = ("outcome", "error_message", *CHECKS)
OUTCOME_KEY = (
    r"outcome|status|result|resolved|success|succeed|pass|fail|error|exit|verdict|score|reward"
    r"|merged|accepted|approved"
)


class CustomPattern(msgspec.Struct, frozen=True, tag="pattern", tag_field="loopd"):
    """It matches a run for which all of `when` hold."""

    name: str
    when: tuple[str, ...]
    description: str = ""
    category: str = "custom"
    impact: str = "medium"


class Condition(NamedTuple):
    field: str
    keys: tuple[str, ...]
    test: str
    value: str
    negated: bool


def read_pattern(raw: dict[str, Any]) -> CustomPattern:
    fields = {key.lower(): value for key, value in raw.items()}
    name = _text(fields, "name", 80).lower().replace(" ", "-")
    if not re.fullmatch(NAME, name):
        raise LoopdError(
            f"{name!r} cannot name a pattern",
            cure="Use up to 40 letters, digits and dashes, such as slow-migration",
        )
    when = _conditions(fields.get("when"))
    impact = _text(fields, "impact", 20).lower() or "medium"
    if impact not in IMPACTS:
        raise LoopdError(f"{impact!r} is not an impact", cure="Use low, medium or high")
    description = _text(fields, "description", DESCRIPTION_CHARACTERS)
    description = description or safe_line(" and ".join(when), DESCRIPTION_CHARACTERS)
    category = _text(fields, "category", 40).lower() or "custom"
    return CustomPattern(name, when, description, category, impact)


def matches(pattern: CustomPattern, run: Run) -> bool:
    return all(_holds(_parsed(text), run) for text in pattern.when)


def restates_outcome(pattern: CustomPattern) -> bool:
    """True if it reads how the run ended, so that comparing its success rate proves nothing."""
    return any(
        condition.field in OUTCOME_FIELDS
        or re.search(OUTCOME_KEY, ".".join(condition.keys).lower())
        for condition in map(_parsed, pattern.when)
    )


def _text(fields: dict[str, Any], key: str, limit: int) -> str:
    value = fields.get(key)
    if value is not None and not isinstance(value, str):
        raise LoopdError(f"the pattern's `{key}` is not text", cure="Write it as a string")
    return safe_line(value or "", limit)


def _conditions(value: object) -> tuple[str, ...]:
    texts = [value] if isinstance(value, str) else value
    if not (isinstance(texts, list | tuple) and texts and all(isinstance(t, str) for t in texts)):
        raise LoopdError(
            "the pattern's `when` is not a list of conditions",
            cure=f"Give at least one, such as {EXAMPLE}",
        )
    if len(texts) > MAX_CONDITIONS or max(map(len, texts)) > CONDITION_CHARACTERS:
        raise LoopdError(
            "the pattern is too long",
            cure=f"Give up to {MAX_CONDITIONS} conditions of {CONDITION_CHARACTERS} characters",
        )
    when = tuple(dict.fromkeys(safe_line(text, CONDITION_CHARACTERS) for text in texts))
    for text in when:
        _parsed(text)
    return when


@lru_cache(maxsize=4096)
def _parsed(text: str) -> Condition:
    found = re.fullmatch(CONDITION, text)
    if not found:
        raise LoopdError(
            f"{text!r} is not a condition",
            cure=f"Write a field, a test and a value, such as {EXAMPLE}",
        )
    field, *keys = found["field"].split(".")
    field = field.lower()
    if field not in TESTS or (keys and field not in OPEN_FIELDS) or "" in keys:
        near = get_close_matches(field, TESTS, n=1, cutoff=0.5)
        known = ", ".join([*(name for name in TESTS if name not in OPEN_FIELDS), "metadata.KEY"])
        raise LoopdError(
            f"{found['field']!r} is not a field that a pattern can test",
            cure=f"Try {near[0]}" if near and near[0] not in (field, "tags") else f"Use {known}",
        )
    test = "=" if found["sign"] in ("==", "!=") else found["sign"] or found["word"].lower()
    if test not in (allowed := (*TESTS[field], "exists")):
        raise LoopdError(
            f"{field} cannot be tested with `{test}`", cure=f"Use one of: {', '.join(allowed)}"
        )
    value = _value(field, test, found["value"])
    return Condition(field, tuple(keys), test, value, found["sign"] == "!=" or bool(found["not"]))


def _value(field: str, test: str, written: str) -> str:
    is_quoted = len(written) > 1 and written[0] == written[-1] and written[0] in "'\""
    value = (written[1:-1] if is_quoted else written).lower()
    wanted = ""
    if test == "exists":
        wanted = "no value" if value else ""
    elif field == "timestamp":
        wanted = "" if _time(value) else "a date such as 2026-03-01"
    elif test in ORDERS or field == "duration_seconds":
        wanted = "" if re.fullmatch(NUMBER, value) else "a number"
    elif field in CHECKS:
        wanted = "" if value in ("true", "false") else "true or false"
    elif field == "outcome" and test == "=":
        wanted = "" if value in OUTCOMES else f"one of {', '.join(OUTCOMES)}"
    elif not value:
        wanted = "a value"
    elif not is_quoted and any(map(_is_condition, re.split(" (?:and|or|&&) ", value)[1:])):
        wanted = "one value"
    if wanted:
        raise LoopdError(
            f"`{field} {test}` takes {wanted}, not {written!r}",
            cure="Mend it, and give each condition separately",
        )
    if field == "project" and test == "=":
        return project_name(value)
    return tag_name(value) if field == "tags" else value


def _is_condition(text: str) -> bool:
    found = re.fullmatch(CONDITION, text)
    return found is not None and found["field"].partition(".")[0] in TESTS


def _time(text: str) -> datetime | None:
    try:
        time = datetime.fromisoformat(text.upper())
    except ValueError:
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _holds(condition: Condition, run: Run) -> bool:
    field, keys, test, value, negated = condition
    found = getattr(run, field)
    if field == "extra":
        # Patterns from before loopd knew keys such as `tokens` look for them here.
        known = ((name, getattr(run, name)) for name, key in RUN_KEYS.items() if key.only)
        found = {name: value for name, value in known if value not in EMPTY} | found
    for key in keys:
        found = found.get(key) if isinstance(found, dict) else None
    if test == "exists":
        return (found not in (None, "", (), [], {})) != negated
    if found in (None, "", ()):
        # An unreported result is neither `= true` nor `!= true`, but no text contains nothing.
        return negated and test != "="
    if isinstance(found, datetime):
        return ORDERS[test](found, _time(value))
    is_list = isinstance(found, list | tuple)
    if test in ORDERS:
        number = len(found) if is_list else _number(found)
        return number is not None and ORDERS[test](number, float(value))
    return any(_fits(item, test, value) for item in (found if is_list else [found])) != negated


def _number(found: object) -> float | None:
    if isinstance(found, str):
        return float(found) if re.fullmatch(NUMBER, found) else None
    return found if isinstance(found, int | float) and not isinstance(found, bool) else None


def _fits(item: object, test: str, value: str) -> bool:
    if isinstance(item, dict | list):
        return test == "has" and any(str(key).lower() == value for key in item)
    text = str(item).lower()
    if test == "contains":
        return value in text
    if test == "matches":
        return _fits_glob(text, value) or _fits_glob(text, value.replace("**/", ""))
    return text == value or (
        not isinstance(item, str) and _number(item) == _number(value) is not None
    )


def _fits_glob(text: str, glob: str) -> bool:
    """Only `*` is special. Taking the first place that each piece fits needs no backtracking."""
    if "*" not in glob:
        return text == glob
    first, *middle, last = glob.split("*")
    if len(first) + len(last) > len(text) or not (text.startswith(first) and text.endswith(last)):
        return False
    start, end = len(first), len(text) - len(last)
    for piece in middle:
        if (start := text.find(piece, start, end)) < 0:
            return False
        start += len(piece)
    return True

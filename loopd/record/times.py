"""Read dates and durations, without a clock and without guessing."""

import re
from datetime import UTC, datetime, timedelta, timezone

MAX_INTEGER = 2**31 - 1
YEARS = range(1990, 2100)

_MAX_LENGTH = 100
_EPOCH = r"(?a)\d{9,19}(?:\.\d+)?"
_COMPACT = r"(20\d{6})(\d{4}|\d{6})"
# CST, IST, BST and the like each name several zones.
_ZONE_HOURS = {
    "EST": -5,
    "EDT": -4,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
    "JST": 9,
    "KST": 9,
    "AEST": 10,
    "AEDT": 11,
}
_UNIT_SECONDS = {
    name: seconds
    for names, seconds in (
        ("ms msec millis millisecond milliseconds", 0.001),
        ("s sec secs second seconds", 1),
        ("m min mins minute minutes", 60),
        ("h hr hrs hour hours", 3600),
        ("d day days", 86400),
    )
    for name in names.split()
}
_NUMBER = r"\d++(?:\.\d++)?"
_AMOUNT = rf"({_NUMBER}) ?([a-z]++)(?:,? and |,? )?"
_CLOCK = r"(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)"
_ROUGHLY = r"^(?:~|about|approx(?:imately|\.)?|around|pt) ?"


def read_time(value: object, *, utc_offset: int) -> datetime | None:
    """The moment in UTC, or None. A time with no zone is `utc_offset` seconds east."""
    try:
        moment = _moment(value)
        if moment is None:
            return None
        if moment.tzinfo is None:
            moment = moment.replace(tzinfo=timezone(timedelta(seconds=utc_offset)))
        moment = moment.astimezone(UTC)
    except (ValueError, ArithmeticError, OSError):
        return None
    return moment if moment.year in YEARS else None


def read_duration(value: object, *, unit: str = "s") -> int | None:
    """Whole seconds, or None. A bare number is in `unit`."""
    if isinstance(value, str) and len(value) <= _MAX_LENGTH:
        seconds = _seconds_in(re.sub(_ROUGHLY, "", value.strip().lower()), unit)
    elif isinstance(value, int | float) and not isinstance(value, bool):
        seconds = value * _UNIT_SECONDS[unit]
    elif isinstance(value, dict) and value.keys() == {"value", "unit"}:
        return read_duration(f"{value['value']} {value['unit']}")
    elif isinstance(value, dict) and value:
        return read_duration(" ".join(f"{amount} {name}" for name, amount in value.items()))
    else:
        return None
    return round(seconds) if seconds is not None and 0 <= seconds <= MAX_INTEGER else None


def _seconds_in(text: str, unit: str) -> float | None:
    if re.fullmatch(_NUMBER, text):
        return float(text) * _UNIT_SECONDS[unit]
    if clock := re.fullmatch(_CLOCK, text):
        return int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3])
    amounts = re.findall(_AMOUNT, text)
    if not amounts or re.sub(_AMOUNT, "", text) or any(u not in _UNIT_SECONDS for _, u in amounts):
        return None
    return sum(float(amount) * _UNIT_SECONDS[name] for amount, name in amounts)


def _moment(value: object) -> datetime | None:
    if isinstance(value, datetime):
        return value
    if isinstance(value, int | float):
        return _from_epoch(value)
    if not isinstance(value, str) or len(value) > _MAX_LENGTH:
        return None
    text = value.strip()
    if text.isdecimal() and (compact := re.fullmatch(_COMPACT, text)):
        text = f"{compact[1]}T{compact[2]}"
    elif "-" not in text and re.fullmatch(_EPOCH, text):
        return _from_epoch(float(text))
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _from_words(text)


def _from_epoch(number: float) -> datetime | None:
    for per_second in (1, 10**3, 10**6, 10**9):
        if 0 <= number < 10**10 * per_second:
            return datetime.fromtimestamp(number / per_second, UTC)
    return None


def _from_words(text: str) -> datetime | None:
    if not re.search(r"(?:19|20)\d\d", text):
        return None
    from dateutil import parser

    # dateutil reads GMT+2 as POSIX does, as two hours west. People and JavaScript mean east.
    text = re.sub(r"(?:GMT|UTC) ?(?=[+-]\d)| \([A-Za-z ]+\)$", "", text)
    year_first = text[:4].isdigit()
    # Whatever the text leaves open makes the two readings differ.
    one = parser.parse(text, default=datetime(2000, 1, 1), tzinfos=_zone)
    other = parser.parse(
        text, default=datetime(2004, 3, 20), tzinfos=_zone, dayfirst=not year_first
    )
    return one if one == other else None


def _zone(name: str | None, offset: int | None) -> timezone | None:
    if offset is not None:
        return timezone(timedelta(seconds=offset))
    if not name:
        return None
    if name not in _ZONE_HOURS:
        raise ValueError(f"{name} does not name one time zone")
    return timezone(timedelta(hours=_ZONE_HOURS[name]))

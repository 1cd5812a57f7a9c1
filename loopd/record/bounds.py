"""The ends of a span of time, as people write them in a filter."""

import re
from datetime import datetime, time, timedelta
from typing import NamedTuple

from loopd.errors import LoopdError
from loopd.record.identity import microseconds
from loopd.record.times import read_duration, read_time
from loopd.text import counted, one_line

_MONTHS_IN = dict.fromkeys("mo mos mon mons mth mths month months".split(), 1)
_MONTHS_IN |= dict.fromkeys("y yr yrs year years".split(), 12)
_WEEKS = "w wk wks week weeks".split()
_LONG_AMOUNT = rf"(?<![\d.])(\d{{1,4}}(?:\.\d+)?) ?({'|'.join((*_MONTHS_IN, *_WEEKS))})(?![a-z])"
_JOINT = r"^(?:,? and |,? )+|,$"
# Many tools mean months by M. It is minutes only beside hours or seconds, or in ISO's PT6M.
_MONTHS_OR_MINUTES = r"([\d.]+) ?M[sS]?(?![A-Za-z])|(?i:y[a-z]*,? ?([\d.]+) ?m)(?![A-Za-z])"
_OF_A_CLOCK = r"(?i)\d ?(?:h|hrs?|hours?|s|secs?|seconds?)(?![a-z])|^pt"
_CLOCK = r"\d:\d|\dt\d|\d ?[ap]m|\d{9}"
_DAYS_BACK = {"today": 0, "yesterday": 1}
_SECONDS_IN = {"day": 86400, "hour": 3600, "minute": 60, "second": 1}


class Age(NamedTuple):
    """Months are the calendar's."""

    months: int
    seconds: int

    def __str__(self) -> str:
        amounts = dict(zip(("year", "month"), divmod(self.months, 12), strict=True))
        rest = self.seconds
        for unit, size in _SECONDS_IN.items():
            amounts[unit], rest = divmod(rest, size)
        return " ".join(counted(n, unit) for unit, n in amounts.items() if n) or "0 seconds"


def read_bound(text: str, now: datetime, *, last: bool) -> int | None:
    """Microseconds, or None. A date stands for its first moment, or its `last`, in local time."""
    lowered = text.strip().lower()
    if age := read_age(text):
        return _before(now, age)
    if lowered in _DAYS_BACK:
        day = now.astimezone().date() - timedelta(days=_DAYS_BACK[lowered])
    elif (written := read_time(text, utc_offset=0)) is None:
        return None
    elif read_time(text, utc_offset=3600) == written:
        return microseconds(written)
    elif re.search(_CLOCK, lowered):
        return microseconds(written.replace(tzinfo=None).astimezone())
    else:
        day = written.date()
    return microseconds(datetime.combine(day, time.max if last else time.min).astimezone())


def read_age(text: str) -> Age | None:
    """None if the text is no age. One that could mean months or minutes is refused."""
    text = re.sub(r"(?i) ago$", "", text.strip())
    # A bare number has no unit, and 12:30:00 is more likely a time of day.
    if not text[-1:].isalpha() or len(text) > 100:
        return None
    long = [(float(n), unit) for n, unit in re.findall(_LONG_AMOUNT, text.lower())]
    rest = re.sub(_JOINT, "", re.sub(_LONG_AMOUNT, "", text.lower()))
    seconds = read_duration(rest) if rest else 0
    if seconds is None or (rest and not rest[-1].isalpha()):
        return None
    if (unclear := re.search(_MONTHS_OR_MINUTES, text)) and not re.search(_OF_A_CLOCK, text):
        number = unclear[1] or unclear[2]
        raise LoopdError(
            f"{one_line(text)!r} could mean months or minutes",
            cure=f"Write {number}mo for months, or {number}min for minutes",
        )
    months, part = divmod(sum(n * _MONTHS_IN.get(unit, 0) for n, unit in long), 1)
    days = 30 * part + sum(7 * n for n, unit in long if unit in _WEEKS)
    return Age(int(months), seconds + round(days * 86400))


def _before(now: datetime, age: Age) -> int:
    if age.months:
        from dateutil.relativedelta import relativedelta

        now -= relativedelta(months=min(age.months, 12_000))
    return microseconds(now) - age.seconds * 10**6

"""The ends of a span of time, as people write them in a filter."""

import re
from datetime import datetime, time, timedelta

from loopd.record.identity import microseconds
from loopd.record.times import read_duration, read_time

_WEEKS = r"(\d{1,4}) ?(?:w|weeks?)"
_CLOCK = r"\d:\d|\dt\d|\d ?[ap]m|\d{9}"
_DAYS_BACK = {"today": 0, "yesterday": 1}


def read_bound(text: str, now: datetime, *, last: bool) -> int | None:
    """Microseconds, or None. A date stands for its first moment, or its `last`, in local time."""
    lowered = text.strip().lower()
    if (age := _age(lowered.removesuffix(" ago"))) is not None:
        return microseconds(now) - age * 10**6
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


def _age(text: str) -> int | None:
    if weeks := re.fullmatch(_WEEKS, text):
        return int(weeks[1]) * 7 * 86400
    # A bare number has no unit, and 12:30:00 is more likely a time of day.
    return read_duration(text) if text[-1:].isalpha() else None

"""What a runner's summary counts, whichever way round and in whatever language it says so."""

from functools import lru_cache
from typing import NamedTuple

from loopd.learn.errors.signature import compiled

_PASSES = (
    r"pass(?:ed|es|ing)?|succe(?:eded|ss(?:es|ful)?)|aprovados?|superados?|erfolgreich|réussite"
    r"|superati|合格|通过|пройдено"
)
_FAULTS = (
    r"fail(?:ed|ures?|ing|s)?|falhas?|fehler|[ée]checs?|erro(?:r|re|ri)?s?|erreurs?|issues?"
    r"|offenses?|violations?|失敗|失败"
)
_WHOLE = r"tests?|specs?|examples?|runs?|files?|total|gesamt|合計|总计"
_WORD = (
    rf"(?:(?P<passed>{_PASSES})|(?P<failed>{_FAULTS})|(?P<total>{_WHOLE})|(?P<skipped>skip\w*))"
    r"(?:\(e?s\))?(?![^\W\d])"
)
_ORDERS = (
    r"(?P<count>\d(?<![\w.:/#-].)\d{0,6}) ++"
    rf"(?:(?:tests?|specs?) (?=pass|fail|skip))?{_WORD}",
    rf"(?<![^\W\d])(?:tests? (?=run)|){_WORD} ?[:=：]? *(?P<count>\d{{1,7}})(?![\w:/]|\.\d)",
)
_LONGEST = 200
# These open the name of a test, which may say anything.
_TICKS = ("✓", "✔", "√")


class Tally(NamedTuple):
    """None is for what the summary does not count."""

    passed: int | None = None
    failed: int | None = None
    total: int | None = None
    skipped: int | None = None

    @property
    def is_red(self) -> bool:
        return bool(self.failed)

    @property
    def is_green(self) -> bool:
        return not self.failed and (self.failed == 0 or bool(self.passed))

    @property
    def ran(self) -> int:
        if self.passed is not None:
            return self.passed + (self.failed or 0)
        return max((self.total or 0) - (self.skipped or 0), self.failed or 0)


def tallies(output: str) -> list[Tally]:
    """Those among its last lines."""
    return list(filter(None, map(tally, output[-8000:].splitlines()[-200:])))


@lru_cache(maxsize=4096)
def tally(line: str) -> Tally | None:
    """A summary counts several things, or else says nothing but its one count."""
    if len(line) > _LONGEST or not compiled(r"\d").search(line) or line.lstrip().startswith(_TICKS):
        return None
    line = line.lower()
    found = max((list(compiled(order).finditer(line)) for order in _ORDERS), key=len)
    counts: dict[str, int] = {}
    for each in found:
        name = next(name for name in Tally._fields if each[name])
        earlier = counts.get(name, 0) if name == "failed" else 0
        counts[name] = earlier + int(each["count"])
    if len(counts) == 1:
        rest = line[: found[0].start()] + line[found[0].end() :]
        is_bare = compiled(
            r"(?:[\W\d_]|\b(?:ℹ|tests?|all|in|m?s|found|detected)\b|(?<=\d)m?s\b)*+"
        ).fullmatch(rest)
        if not is_bare or "total" in counts or (compiled(r'["\'(=]').search(rest.strip("= "))):
            return None
    return Tally(**counts) if counts else None

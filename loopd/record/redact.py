"""Find secrets in text, and put a placeholder where they stood."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

from loopd.record.secret_rules import FLAG, HARMLESS, NAME, RULES, Rule

PLACEHOLDER = "[redacted]"

_HINTS = {hint for rule in RULES for hint in rule.hints}
_RARE_FIRST = "zqjwvkx:bhg-u_ci"
_SECRET_NAME = rf"(?:{NAME}|(?i:authorization|cookie|^auth))$|^(?:pass|pwd)$"


def redact(text: str) -> str:
    """The text without its secrets. Redacting it again changes nothing."""
    while _any_hint().search(text.lower()):
        before = text
        lowered = _lowered(text)
        hints = {hint for hint in _HINTS if hint in lowered}
        for rule in RULES:
            if not hints.isdisjoint(rule.hints) and (parts := list(_parts(rule, text, lowered))):
                text = PLACEHOLDER.join(parts)
                lowered = _lowered(text)
        # A placeholder can give the secret next to it the word boundary that it lacked.
        if text == before:
            break
    return text


def names_a_secret(name: str) -> bool:
    """Whether a JSON key or a variable, such as `api_key`, says that its value is secret."""
    return _ends_as_a_secret(name[-60:])


@lru_cache(maxsize=1024)
def _ends_as_a_secret(name: str) -> bool:
    return re.search(_SECRET_NAME, name) is not None


def is_secret_flag(argument: str) -> bool:
    """Whether the argument that follows this one is secret."""
    return argument.startswith("--") and re.fullmatch(FLAG, argument) is not None


def redact_whole(value: str) -> str:
    """Hide a value that is known to be secret, unless it only refers to one."""
    return redact(value) if re.match(f"$|{HARMLESS}", value) else PLACEHOLDER


@cache
def _any_hint() -> re.Pattern[str]:
    """Finds each hint by its rarest character.

    `re` skips quickly to a character that can begin a match, and is slow from there on.
    """
    by_rarest: dict[str, list[str]] = {}
    for hint in sorted(_HINTS):
        rarest = next(character for character in _RARE_FIRST + hint if character in hint)
        rest = f"{re.escape(hint.partition(rarest)[2])}(?<={re.escape(hint)})"
        by_rarest.setdefault(re.escape(rarest), []).append(rest)
    return re.compile("|".join(f"{first}(?:{'|'.join(ends)})" for first, ends in by_rarest.items()))


def _lowered(text: str) -> str:
    # Positions must agree with the text's, and İ is the one letter that lower() lengthens.
    return text.replace("İ", "I").lower()


def _parts(rule: Rule, text: str, lowered: str) -> Iterator[str]:
    """The text between the rule's secrets; nothing if it finds none."""
    kept_from = 0
    for start, end in _near_hints(rule, lowered):
        start = max(start, kept_from)
        while glimpse := rule.regex.search(text, start, end):
            # The end of the window may have cut the secret short, or made one up.
            match = rule.regex.match(text, glimpse.start())
            if match:
                yield text[kept_from : match.start("secret")]
                kept_from = match.end("secret")
            start = match.end() if match else glimpse.start() + 1
    if kept_from:
        yield text[kept_from:]


def _near_hints(rule: Rule, lowered: str) -> list[tuple[int, int]]:
    """Stretches of a long text, in order and apart, that hold all within reach of a hint."""
    reach = rule.reach
    if len(lowered) <= 2 * reach:
        return [(0, len(lowered))]
    places = []
    for hint in rule.hints:
        place = lowered.find(hint)
        while place >= 0:
            places.append(place)
            place = lowered.find(hint, place + reach)
    windows: list[tuple[int, int]] = []
    for place in sorted(places):
        start = max(place - reach, 0)
        # One long search would keep the GIL from the thread that catches drops.
        if windows and start <= windows[-1][1] and start - windows[-1][0] < 1 << 16:
            start = windows.pop()[0]
        windows.append((start, place + 2 * reach))
    return windows

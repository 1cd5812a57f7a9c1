"""Take people's home folders and cloud accounts out of what leaves this machine."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache
from typing import Any

from loopd.record.accounts import account_ids, without_accounts

# Where `~` would make no sense, as in the middle of a path.
SOMEONE = "user"
MAX_NAMES = 50

# As it is, escaped any number of times, or URL-encoded.
_SLASH = r"(?:\\{0,8}/|%(?:25)?2[fF]|\\{1,4}(?:u00|x)2[fF])"
_SEPARATOR = rf"(?:{_SLASH}|\\{{1,8}}|%(?:25)?5[cC])"
_LETTER = r"(?:\w|%(?:25)?[89a-fA-F][0-9a-fA-F]|\\{1,4}(?:u(?!00[0-7])\w{4}|x[89a-f]\w))"
_WORD = rf"{_LETTER}++(?:(?:[.@'-]|%40){_LETTER}++)*+"
_SPACED = rf"{_WORD}(?:(?: |\\ |%20){_WORD}){{1,2}}(?=\\[^nt\"']|[\"']|{_SLASH}|%5[cC])"
_END = r"(?![\w-]|\.\w)"
# src/pages/home/Header.tsx and ../home/Header are in nobody's home.
_START = (
    r"(?:(?<![\w.~*\\])(?<!:/)|(?<=\\[nrt])|(?<=%[0-9A-Fa-f]{2})|(?<=\W-[A-Za-z])|(?<=^-[A-Za-z])"
    r"|(?<=\.\.\.)|(?<=\dm))"
)
_DRIVE = rf"[A-Za-z](?::|%3[aA])|(?:{_SLASH}(?:mnt|cygdrive))?{_SLASH}[a-z]"
_ABOVE = rf"{_SLASH}(?:var|usr|export|mnt|nfs|data|host|host_mnt|private|System/Volumes/Data)"
_NOBODY = rf"(?!(?:linuxbrew|Shared|Public){_END})"
_HOME = (
    rf"{_START}(?:(?:{_DRIVE}){_SEPARATOR}(?i:users){_SEPARATOR}{_NOBODY}({_SPACED}|{_WORD})"
    rf"|(?:{_ABOVE})?{_SEPARATOR}(?:home|Users){_SEPARATOR}{_NOBODY}({_WORD})"
    rf"|(?:/var)?(?<!<){_SLASH}root{_END}"
    # Output is often cut short at its start.
    rf"|(?:^|(?<=[…\]])|(?<=\.\.\.))(?:ome|sers)/({_WORD})(?=/)"
    r"|(?<![^\s\"'=:(])~([a-z][\w.-]{0,31})(?=/))"
)
# Agents name a project's folder after its path, with dashes for all but letters and digits.
_DASHED = r"(?:(?<![\w-])|(?<=/-)|(?<=\b[A-Za-z]-))-(?:home|Users)-"
_INSIDE = (
    rf"({_DASHED}|/pytest-of-)[^\W_]+"
    rf"|((?:\.\./\.\.|(?<=[-+t] )[ab]|(?i:wsl)[^\s\"']{{1,40}}?){_SEPARATOR}(?:home|Users)"
    rf"{_SEPARATOR})(?![A-Z]){_WORD}(?={_SEPARATOR})"
)


def without_homes(text: str) -> str:
    """With `~` for each of the usual home folders. Doing it again changes nothing."""
    return _without_inner_names(_with_tildes(text))


def anonymous(value: Any, own: Collection[str] = ()) -> Any:
    """A copy of a JSON value with no home folder or cloud account in any string or key.

    `own` are home folders that may be anywhere, such as /srv/people/ann.
    """
    homes = [home.rstrip("/") for home in own if home.strip("/")]
    # A name that is known for one is also found where its place alone would not give it away.
    names = dict.fromkeys((*(home.rpartition("/")[2] for home in homes), *_names_in(value)))
    known = tuple(names)[:MAX_NAMES]
    # As JSON, so that a key can show its value to be one.
    accounts = account_ids(json.dumps(value, default=str))

    def scrubbed(text: str) -> str:
        for home in homes:
            text = _without_own(text, home)
        text = _with_tildes(text)
        if known:
            text = _known_names(known).sub(rf"\1{SOMEONE}", text)
        if accounts:
            text = without_accounts(text, accounts)
        return _without_inner_names(text)

    return _mapped(value, scrubbed)


def _homes_in(text: str) -> Iterator[re.Match[str]]:
    lowered = text.lower()
    if "ome" in text or "sers" in lowered or "root" in text or "~" in text:
        yield from re.finditer(_HOME, text)


def _with_tildes(text: str) -> str:
    return re.sub(_HOME, "~", text) if any(_homes_in(text)) else text


def _without_inner_names(text: str) -> str:
    if "home" not in text and "Users" not in text and "-of-" not in text:
        return text
    return re.sub(_INSIDE, rf"\1\2{SOMEONE}", text)


def _without_own(text: str, home: str) -> str:
    hint, replacements = _own(home)
    for pattern, replacement in replacements if hint in text else ():
        text = pattern.sub(replacement, text)
    return text


@lru_cache(maxsize=8)
def _own(home: str) -> tuple[str, list[tuple[re.Pattern[str], str]]]:
    """Text that every spelling of the folder holds, and what becomes of each."""
    folders = [_spellings(folder) for folder in home.split("/") if folder]
    path = "".join(_SLASH + folder for folder in folders) + _END
    dashed = "".join(f"-{folder}" for folder in folders) + r"(?![^\W_])"
    # A home such as /app is one only at the start of a path.
    inner = "" if len(folders) > 1 else r"(?<![\w<.-])"
    replacements = {
        f"{_START}(?<!<){path}": "~",
        inner + path: f"/home/{SOMEONE}",
        inner + dashed: f"-home-{SOMEONE}",
    }
    hint = max(re.findall("[A-Za-z0-9]*", home), key=len)
    return hint, [(re.compile(pattern), new) for pattern, new in replacements.items()]


@lru_cache(maxsize=64)
def _known_names(names: tuple[str, ...]) -> re.Pattern[str]:
    spelt = "|".join(map(_spellings, sorted(names, key=len, reverse=True)))
    before = rf"(?:home|users|pytest-of)(?:{_SEPARATOR}|[-_])|(?:^|[…\]\n.])(?:o?me|e|s?e?r?s)/"
    return re.compile(rf"({before})(?:{spelt})(?![^\W_])", re.IGNORECASE)


def _spellings(name: str) -> str:
    def spelt(character: str) -> str:
        encoded = "".join(f"%(?i:{byte:02x})" for byte in character.encode(errors="replace"))
        return rf"(?:\\?{re.escape(character)}|-|{encoded}|\\+u{ord(character):04x})"

    return "".join(c if c.isascii() and c.isalnum() else spelt(c) for c in name)


def _names_in(value: Any) -> list[str]:
    found: list[str] = []

    def look(text: str) -> str:
        found.extend(home[home.lastindex][:64] for home in _homes_in(text) if home.lastindex)
        return text

    _mapped(value, look)
    return found


def _mapped(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return change(value)
    if type(value) is int:
        return int(change(str(value))) if value >= 10**9 else value
    if isinstance(value, dict):
        return {change(key): _mapped(item, change) for key, item in value.items()}
    return [_mapped(item, change) for item in value] if isinstance(value, list | tuple) else value

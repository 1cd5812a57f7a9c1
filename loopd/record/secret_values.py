"""How much a value looks like a secret, whatever it is called."""

import re
from enum import IntEnum
from functools import lru_cache


class Look(IntEnum):
    """The less a name or place says, the further down this list a value must be to be hidden."""

    HARMLESS = 0  # $TOKEN, /run/key, true, read_key()
    NAME = 1  # from, string, user_password
    WORD = 2  # swordfish, 4821
    ODD = 3  # hunter2, p@ssword
    RANDOM = 4  # long and not made of words, as a hash is too
    GENERATED = 5  # the same, in both cases and with digits, as few other things are


# What stands where a secret could, and is none: a reference, a mask, a path, a constant.
HARMLESS = (
    r"\$[({]|\$(?:env:)?(?:[A-Z_][A-Z_\d]{0,80}|[a-z_][A-Za-z_]{0,80}\d?|\d)(?![^\s\"'\\;,.:)@/&|])"
    r"|\[(?:redacted|[A-Za-z_ .-]{0,40}(?:\]|$)|[\"'{\]])|#?\{[{\w .:!()\[\]]{0,80}(?:\}|$)|\{\{"
    r"|<[\w -]{1,40}(?:>|$)|`|%[#+]?[svqdw](?![A-Za-z\d])|%\(|%\w{1,80}%"
    r"|\*\*\*|\.\.\.|…|•••|(?i:x{3,80}(?![^\W_])|your[_ -]|redacted)"
    r"|(?:~|\.\.?)/|/(?:[a-z._-]{1,40}|Users)(?![^/\s\"'])|[A-Z]:[\\/]|[~^]\d+\.\d|<<|\d?>[&/]|\[\^?\w-\w"
    r"|(?:op|vault|file)://|arn:aws|!!?(?:secret|vault|env|include|binary|Ref|Sub|GetAtt|ENV)\b"
    r"|(?i:true|false|yes|no|on|off|none|null|nil|undefined|required|optional|missing|unset|empty"
    r"|enabled|disabled|include|omit|same-origin|inherit)(?![^\s\"'\\;,.)}\]])"
)
PROSE_WORDS = frozenset(
    """a about after again also an and any are argument as at be because before both but by can
    cannot could do does each either else error fails first flag flags for from give has have here
    if in instead into invalid is it its like may must need needs never no nor not now of on once
    only option options or over parameter pass per please prompt rather read require requires set
    should since so than that the then there this through to too twice under unknown unless until
    use uses value via was were when where which while will with within without would write wrong
    you your incorrect expired hidden ok eof str string bytes bool boolean int number text object
    up out last secretstr varchar erforderlich falsch ungültig requis obligatoire requerida
    obrigatória неверный similar complex shorter stronger anymore already however
    problem culprit stale simple longer weaker strong secret random public unique always
    broken within server same blank weak short long fine right good works prompts policy change
    present forbidden timeout identifier done configured created changed unchanged denied
    interrupted rotated updated revoked""".split()
)

_CODE = (
    r"[&*!]{0,2}[A-Za-z_][\w.:?!>-]{0,80}[(\[{<]|[=(]|\{(?!\w+\}\S)|--?[a-z-]+(?:=|$)|[a-z_]{3,30}=[^=]"
    r"|(?:os|process|self|this|settings|config|env|secrets|args|var)\."
)
_IDENTIFIER = (
    r"[&*]?(?:[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_]\w*)+!?|[A-Z]*(?:_[A-Z]+)+"
    r"|\w*(?:Error|Exception)|(?=.*[a-z][_A-Z])(?i:[a-z_]*(?:pass|token|secret|key|auth)[a-z_]*)"
    r"|(?!secret$)(?i:(?:[a-z_]*_|api|db|new|old|o)?"
    r"(?:pass(?:word|wd)?|pwd?|token|secret|key|auth|cred(?:ential)?)s?\d?))"
)
_PATH = r"[\w.@-]{3,}(?:/[\w.:@-]{3,})+/?"
# These mix letters with digits or signs, as passwords do.
_TECHNICAL = (
    r"(?i:(?:(?:hmac|aes|sha|md|base|utf|oauth|argon|pbkdf|rsa|ed|ec|[hrep]s|x|tls|https?|ipv|rfc"
    r"|iso|pkcs|u?int|float|python|ssh|fido|log|v|latin|ecdsa|curve|secp|nistp|win|node|java|line|issue|step|port)[-_/#v]{0,2}\d*(?:[-./]\d+)*)+(?:id|url|sum)?"
    r"(?:-[a-z]+)*|[~#<>+-]?\d[\d.,:/_-]*(?:-?[a-z]{1,2}|-[a-z]+|[kmg]i?b|min|days?|bits?|%)?"
    r"|[\d-]{10}t[\d:.+-]+z?|(?:\d+[dhms])+|\w+://.*|[\w.+-]+@[a-z\d-]+(?:\.[a-z]+)+"
    r"|[\w./@-]+\.(?:py|[jt]sx?|go|rs|cs|rb|sh|md|txt|json|ya?ml|toml|pem|key|env|com|io|org)"
    r"(?:[:#].*)?)"
)
# How words for a state begin and end, in the languages that write "the password is X" in Latin.
_STATE = (
    r"(?:un|in[a-z]|mis|non|dis|over|auto|(?:ab|an|aus|ein|zurück)?ge|ver).*|.*(?:ed|ing|ly|ble|al"
    r"|ive|ous|ful|less|[ae]nt|[ao]ry|ic|ate|ect|ure|id|ile|ete|ion|ity|ten|den|ken|text|where|self"
    r"|one|[ai]d[ao]s?|[aiu]t[ao]|ct[ao]|[ae]nte|[oaóá]ri[ao]|ire|ée?|[ai]ble|igt?|lich|[ie]e?r[td]|ekt"
    r"|[aoz]n[ey]|ow[ey])"
)
_PIECE = r"[A-Z]?[a-z]{3,}|[A-Z][a-z]{2}|[A-Z]{3,}(?![a-z])"
_UNSPEAKABLE = r"(?i)[^aeiouy]{5}|^[^aeiouy]+$|q[^ul]"


@lru_cache(maxsize=256)
def look_of(value: str, *, quoted: bool) -> Look:
    if len(value) < (3 if quoted else 1) or re.match(HARMLESS, value):
        return Look.HARMLESS
    if not re.search(r"[^\W_]", value):
        return Look.HARMLESS
    if " " in value:
        return Look.HARMLESS if _is_sentence(value) else Look.WORD
    if re.fullmatch(_TECHNICAL, value):
        return Look.WORD if value.isalnum() else Look.NAME
    code = not quoted and re.match(_CODE, value)
    if code and not (re.search(r"\d", code[0]) and _is_gibberish(value)):
        return Look.HARMLESS
    if len(value) >= 12 and value.isascii() and _is_gibberish(value):
        is_varied = all(re.search(kind, value) for kind in ("[a-z]", "[A-Z]", r"\d|[!#%&*@^]"))
        return Look.GENERATED if is_varied else Look.RANDOM
    if value.lower() in PROSE_WORDS or re.fullmatch(f"{_IDENTIFIER}|{_PATH}", value):
        return Look.NAME
    is_mixed = re.search(r"\d|[!@#$%^&*+~?].", value) and re.search(r"[^\W\d_]", value)
    return Look.ODD if is_mixed and len(value) >= 6 else Look.WORD


def is_typical_password(value: str) -> bool:
    """Whether it is what people choose when they must add a digit: Harbor2021, lemon50!"""
    shape = r"(?:[A-Z]?[a-z]{3,}+[_!@#$%&*-]?){1,3}\d{2,4}[A-Z!@#$%&*?]{0,2}"
    return bool(re.fullmatch(shape, value)) and look_of(value, quoted=True) >= Look.ODD


def is_chosen_word(value: str) -> bool:
    """Whether it may be the password in "the password is X", and not its state, as `expired` is."""
    is_word = re.fullmatch("[A-Za-z]{6,}", value) and look_of(value, quoted=True) == Look.WORD
    return bool(is_word) and not re.fullmatch(_STATE, value.lower())


def is_passphrase(value: str) -> bool:
    """Whether it is a PIN or a string of words, which look ordinary under any other name."""
    return bool(
        re.fullmatch(r"\d{4,}|[^\W\d_]{3,}(?:-[^\W\d_]{3,}){2,}", value)
    ) and PROSE_WORDS.isdisjoint(value.split("-"))


def _is_sentence(value: str) -> bool:
    words = re.findall(r"\w+", value.lower())
    is_about_one = not {"password", "passe", "token", "key", "secret"}.isdisjoint(words)
    return (value[0].isupper() and is_about_one) or (
        len(PROSE_WORDS.intersection(words)) * 3 >= len(words) > 2 and not re.search(r"\d", value)
    )


def _is_gibberish(value: str) -> bool:
    """Whether less than half of it is words. Short words such as `id` count for neither side."""
    value = re.sub(r"(?<![^\W_])[A-Za-z]{1,3}(?=[._/-][A-Za-z]{3})", "", value)
    words = (piece for piece in re.findall(_PIECE, value) if not re.search(_UNSPEAKABLE, piece))
    return 2 * sum(map(len, words)) < sum(map(str.isalnum, value))

"""The redaction of release 0.2.0, frozen. Never change it, and never use it to hide a secret.

A run's key hashes its id and task as these rules leave them. So keys, and what `forget`,
findings and copies say of them, stay true however `redact.py` improves.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

PLACEHOLDER = "[redacted]"


class Rule(NamedTuple):
    """Its group `secret` goes, where `pattern` matches within `reach` of one of the `hints`."""

    hints: tuple[str, ...]
    pattern: str
    reach: int = 500


def _token(hints: str, pattern: str) -> Rule:
    start = r"(?:(?<![A-Za-z0-9])|(?<=\\[nt]))"
    return Rule(tuple(hints.split()), rf"{start}(?P<secret>{pattern})")


_BEGIN = r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
_END = r"-----END [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
_BASE64 = r"[A-Za-z0-9+/=]"

_PASSWORD = r"pass(?:word|wd|phrase)"
_KEY_KINDS = "api|access|account|secret|private|signing|encryption|master|license|auth"
NAME = (
    rf"(?i:(?:{_PASSWORD}|secret|token|credentials?|(?<=[a-z][_-])(?:pass|pwd)|(?<=_)auth"
    rf"|(?:{_KEY_KINDS})[_-]?key)"
    r"(?:[_-]?(?:key|base|value|prod|dev|live|test|\d)){0,2})"
)
_NAME_START = r"(?=(?i:[pstcaelm][aweorpcinu][sdckeigt]))"
_NAME_HINTS = (
    *("passw", "passphrase", "_pass", "-pass", "_pwd", "-pwd", "secret", "token", "credential"),
    *("_auth", "_key", "-key", *(f"{kind}key" for kind in _KEY_KINDS.split("|"))),
)
HARMLESS = (
    r"\$[({]|\$[A-Za-z_]\w{0,80}(?![^\s\"'\\;,)@/&])|\[|\{[{\w]|<[\w -]{1,40}>|`|%[s(]|%\w{1,80}%"
    r"|\*\*\*|\.\.\.|(?:~|\.\.?)/|/[a-z._-]{1,40}(?![^/\s\"'])"
    r"|(?i:true|false|yes|no|none|null|nil|undefined|required|missing|unset)(?![^\s\"'\\;,.)}\]])"
)
_CODE = r"[A-Za-z_][\w.]{0,80}[(\[]|(?:os|process|self|settings|config|env|secrets|args)\."
_QUOTED = (
    rf"\\?(?P<quote>[\"'])(?!{HARMLESS}|[\s,)])"
    r"(?P<secret>(?:(?!(?P=quote))[^\n\\]|\\[^\"'\n]|\\(?P=quote)(?=\w)){3,4096})"
)
_BARE = rf"(?!{HARMLESS}|{_CODE}|[=({{-])(?P<secret>[^\s\"'`\\]*[^\s\"'`\\;,)}}\]])"
_ARGUMENT = rf"(?P<quote>[\"'])?(?!{HARMLESS}|-)(?P<secret>(?(quote)[^\"'\n]{{1,512}}|[^\s\"'`]++))"
_ASSIGN = r"\\?[\"']?\]?[ \t]{0,20}(?::=|=>|=|:(?!:)(?: ?(?:str|string) ?=)?)[ \t]{0,20}"
_RANDOM = r"(?=[^\s\"']{6})(?=[^\s\"',;]{0,40}\d|[A-Za-z+/]{24,80}+(?![(\[|]))"
_PROSE = r"(?i:is|or|and|to|for|was|not|must|can|option|flag|argument|requires?)\s|[A-Z_]{5,30}\]"
FLAG = rf"--(?:[a-z]{{1,20}}-){{0,3}}(?<!no-)(?:{NAME}|pass)"


def _after(program: str) -> str:
    """The words of one command, up to a flag. It stops at a repeat, so no text is read twice."""
    return rf"\b(?:{program})\b(?:(?!{program})[^\n|;&]){{0,300}}? "


RULES = (
    Rule(
        ("private key",),
        rf"(?s)(?P<secret>{_BEGIN}(?:(?!-----BEGIN).){{16,16384}}?{_END})",
        reach=17_000,
    ),
    Rule(
        ("private key",),
        rf"(?P<secret>{_BEGIN}(?:\s{{1,20}}[A-Z][\w-]{{1,20}}: [^\n]{{1,80}}){{0,3}}"
        rf"(?:(?:[^A-Za-z]|\\[rn]){{0,20}}?{_BASE64}{{16,}}+){{1,400}}(?:\s{_BASE64}{{1,15}}$)?)",
    ),
    Rule(
        ("private key",),
        rf"(?<![A-Za-z0-9+/=\s\\])(?P<secret>[A-Za-z0-9+/=\s\\]{{16,}}+{_END})",
        reach=17_000,
    ),
    Rule(
        ("://",),
        rf"://[^\s:/@\"']{{0,200}}+:(?!{HARMLESS}|\d{{1,5}}[/?])"
        r"(?P<secret>(?:[^\s\"'/]{1,256}|(?:(?!://)[^\s\"'@]){1,64}))@(?=[\w\[$])",
    ),
    Rule(("://",), r"://(?P<secret>[\w-]{24,256}+)@"),
    Rule(
        ("authoriz",),
        rf"(?i:authorization){_ASSIGN}\\?[\"']?(?i:bearer|basic|token|digest|api-?key) "
        rf"(?!{HARMLESS}|{_PROSE})(?P<secret>[\w.~+/=:-]{{3,}}+)",
    ),
    Rule(
        ("authoriz", "bearer "),
        rf"(?i:authorization{_ASSIGN}[\"']?|bearer ){_RANDOM}(?P<secret>[\w.~+/=-]{{12,}}+)",
    ),
    Rule(("cookie:",), rf"(?i:cookie): [\w.-]{{1,60}}=(?!{HARMLESS})(?P<secret>[^\n\"']{{8,}}+)"),
    Rule(
        ("://",),
        rf"[?&](?i:{NAME}|(?:key|sig|(?:x-amz-)?signature)(?=={_RANDOM}))=(?!{HARMLESS})"
        r"(?P<secret>[^\s&\"'#)]{6,}+)",
        reach=4096,
    ),
    Rule(_NAME_HINTS, rf"{_NAME_START}(?<!nexpected )(?<!nvalid ){NAME}{_ASSIGN}b?{_QUOTED}"),
    Rule(_NAME_HINTS, rf"(?=[A-Z]){NAME}(?<![a-z])=(?!\d\b){_BARE}"),
    Rule(("_key",), rf"_KEY{_ASSIGN}[\"']?{_RANDOM}(?!{HARMLESS})(?P<secret>[\w+/=:-]{{16,}}+)"),
    Rule(_NAME_HINTS, rf"{FLAG}(?:=| {{1,4}}(?!{_PROSE})){_ARGUMENT}"),
    Rule(
        ("passw", "passphrase", "secret", "_key", "-key", "apikey", ";pwd="),
        rf"(?i:{_PASSWORD}|secret|api[_-]?key|;pwd)"
        rf"(?:=|: (?=\S{{4,80}}+[ \t]{{0,9}}(?:\n|$))(?!(?i:str|bytes|optional)|\w{{1,40}}Error))"
        rf"(?![\w.]{{0,40}}(?i:pass|secret|key|pw)[a-z_]{{0,20}}\d?(?:[,)]|\s{{0,9}}\)))"
        rf"(?![a-z_.]{{1,40}}[,)]){_BARE}",
    ),
    Rule(
        _NAME_HINTS,
        rf"{_NAME_START}(?<!nexpected ){NAME}{_ASSIGN}{_RANDOM}"
        rf"(?!(?i:pass(?:word)?|token)\d[,)]){_BARE}",
    ),
    Rule(("passw",), rf"(?i:password (?:is|was)|login \S{{1,80}} password) {_RANDOM}{_BARE}"),
    Rule(("mysql", "mariadb"), rf"{_after('mysql(?:dump|admin)?|mariadb')}-p{_ARGUMENT}"),
    Rule(
        ("sshpass -", "docker login", "podman login", "registry login", "az login", "mongo"),
        rf"{_after('sshpass(?= -p)|(?:docker|podman|registry|az) login|mongo(?:sh|dump)(?= )')}"
        rf"-p ?{_ARGUMENT}",
    ),
    Rule(("redis-cli",), rf"{_after('redis-cli')}-a {_ARGUMENT}"),
    Rule(
        ("curl",),
        rf"{_after('curl')}(?:-[a-zA-Z]{{0,4}}u ?|--(?:proxy-)?user[ =])[\"']?[^\s:\"']{{0,100}}:"
        rf"(?!{HARMLESS})(?P<secret>[^\s\"']++)",
    ),
    _token(
        "sk-", r"sk-(?:(?:ant|proj|or|svcacct|admin)-|(?=[\w-]{0,30}[A-Za-z0-9]{20}))[\w-]{16,}+"
    ),
    _token("k_live_ k_test_ whsec_", r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{10,}+"),
    _token("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"(?:gh[pousr]|github_pat)_\w{20,}+"),
    _token("glpat- glrt-", r"gl(?:pat|rt)-[\w-]{16,}+"),
    _token("akia asia", r"A[KS]IA[A-Z0-9]{16}\b"),
    _token("aiza ya29. gocspx-", r"(?:AIza|ya29\.|GOCSPX-)[\w-]{24,}+"),
    _token("xox xapp-", r"(?:xox[a-z]|xapp)-[\w-]{10,}+"),
    Rule(
        ("hooks.slack", "/webhooks/"),
        r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<secret>[\w/-]{16,}+)",
    ),
    _token(
        "npm_ hf_ gsk_ xai- _v1_ shpat_ lin_api_",
        r"(?:npm_|hf_|gsk_|xai-|do[opr]_v1_|shpat_|lin_api_)[A-Za-z0-9]{30,}+",
    ),
    _token("pypi-ag hvs. age-secret", r"(?:pypi-Ag|hvs\.|AGE-SECRET-KEY-)[\w-]{24,}+"),
    _token("sg.", r"SG\.[\w-]{16,64}+\.[\w-]{16,}+"),
    _token("eyj", r"(?<!-)(?<![\w-]_)eyJ[\w-]{8,}+\.[\w-]{8,}+(?:\.[\w-]*+){0,3}"),
)
_HINTS = {hint for rule in RULES for hint in rule.hints}


def frozen_redact(text: str) -> str:
    """A pattern is compiled only for a text with one of its hints, and few texts have any."""
    while True:
        before, lowered = text, _lowered(text)
        if not (hints := {hint for hint in _HINTS if hint in lowered}):
            return text
        for rule in RULES:
            if not hints.isdisjoint(rule.hints) and (parts := list(_parts(rule, text, lowered))):
                text = PLACEHOLDER.join(parts)
                lowered = _lowered(text)
        if text == before:
            return text


def _lowered(text: str) -> str:
    return text.replace("İ", "I").lower()


def _parts(rule: Rule, text: str, lowered: str) -> Iterator[str]:
    """The text between the rule's secrets; nothing if it finds none."""
    regex, kept_from = re.compile(rule.pattern, re.ASCII), 0
    for start, end in _near_hints(rule, lowered):
        start = max(start, kept_from)
        while glimpse := regex.search(text, start, end):
            match = regex.match(text, glimpse.start())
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
        if windows and start <= windows[-1][1] and start - windows[-1][0] < 1 << 16:
            start = windows.pop()[0]
        windows.append((start, place + 2 * reach))
    return windows

"""What secrets look like. A new kind is one more row in RULES."""

import re
from dataclasses import dataclass
from functools import cached_property


@dataclass(frozen=True)
class Rule:
    """Where `pattern` matches, its group `secret` goes.

    It is tried only within `reach` characters of one of the lower-case `hints`. `example` shows
    a secret in its place, between « and », which keeps secret scanners off this file too.
    """

    hints: tuple[str, ...]
    pattern: str
    example: str
    reach: int = 500

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return re.compile(self.pattern, re.ASCII)


def _token(hints: str, pattern: str, example: str) -> Rule:
    """A secret that is known by its own shape, wherever it stands."""
    start = r"(?:(?<![A-Za-z0-9])|(?<=\\[nt]))"
    return Rule(tuple(hints.split()), rf"{start}(?P<secret>{pattern})", example)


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
# How every such name begins. Tested first, it spares most positions the rest of a pattern.
_NAME_START = r"(?=(?i:[pstcaelm][aweorpcinu][sdckeigt]))"
_NAME_HINTS = (
    *("passw", "passphrase", "_pass", "-pass", "_pwd", "-pwd", "secret", "token", "credential"),
    *("_auth", "_key", "-key", *(f"{kind}key" for kind in _KEY_KINDS.split("|"))),
)
# What stands where a secret could, and is none: a reference, a mask, a path, a constant.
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
# Prose and identifiers seldom mix letters with digits, and are seldom this long.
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
        "«-----BEGIN RSA PRIVATE »«KEY-----\nMIIEowIBAAKCAQEA\n-----END RSA PRIVATE KEY-----»",
        reach=17_000,
    ),
    Rule(
        ("private key",),
        rf"(?P<secret>{_BEGIN}(?:\s{{1,20}}[A-Z][\w-]{{1,20}}: [^\n]{{1,80}}){{0,3}}"
        rf"(?:(?:[^A-Za-z]|\\[rn]){{0,20}}?{_BASE64}{{16,}}+){{1,400}}(?:\s{_BASE64}{{1,15}}$)?)",
        "«-----BEGIN PRIVATE »«KEY-----\nMIIEowIBAAKCAQEA7x9k\nMIIEo»",
    ),
    Rule(
        ("private key",),
        rf"(?<![A-Za-z0-9+/=\s\\])(?P<secret>[A-Za-z0-9+/=\s\\]{{16,}}+{_END})",
        "tail:«owIBAAKCAQEA7x9k\nAB==\n-----END EC PRIVATE »«KEY-----»",
        reach=17_000,
    ),
    Rule(
        ("://",),
        rf"://[^\s:/@\"']{{0,200}}+:(?!{HARMLESS}|\d{{1,5}}[/?])"
        r"(?P<secret>(?:[^\s\"'/]{1,256}|(?:(?!://)[^\s\"'@]){1,64}))@(?=[\w\[$])",
        "postgres://app:«p@ss»@db:5432/shop",
    ),
    Rule(
        ("://",), r"://(?P<secret>[\w-]{24,256}+)@", "https://«0a1b2c3d4e5f»«0a1b2c3d4e5f»@host/1"
    ),
    Rule(
        ("authoriz",),
        rf"(?i:authorization){_ASSIGN}\\?[\"']?(?i:bearer|basic|token|digest|api-?key) "
        rf"(?!{HARMLESS}|{_PROSE})(?P<secret>[\w.~+/=:-]{{3,}}+)",
        "-H 'Authorization: Basic «YTpi»'",
    ),
    Rule(
        ("authoriz", "bearer "),
        rf"(?i:authorization{_ASSIGN}[\"']?|bearer ){_RANDOM}(?P<secret>[\w.~+/=-]{{12,}}+)",
        "sent Bearer «a1b2c3d4e5f6g7»",
    ),
    Rule(
        ("cookie:",),
        rf"(?i:cookie): [\w.-]{{1,60}}=(?!{HARMLESS})(?P<secret>[^\n\"']{{8,}}+)",
        "-H 'Cookie: sid=«a1b2c3d4; theme=dark»'",
    ),
    Rule(
        ("://",),
        rf"[?&](?i:{NAME}|(?:key|sig|(?:x-amz-)?signature)(?=={_RANDOM}))=(?!{HARMLESS})"
        r"(?P<secret>[^\s&\"'#)]{6,}+)",
        "https://host/v1?key=«a1b2c3d4»&page=2",
        reach=4096,
    ),
    Rule(
        _NAME_HINTS,
        rf"{_NAME_START}(?<!nexpected )(?<!nvalid ){NAME}{_ASSIGN}b?{_QUOTED}",
        '{"token": "«two words»", "max_tokens": 100}',
    ),
    Rule(
        _NAME_HINTS,
        rf"(?=[A-Z]){NAME}(?<![a-z])=(?!\d\b){_BARE}",
        "DB_PASSWORD=«swordfish» make test",
    ),
    Rule(
        ("_key",),
        rf"_KEY{_ASSIGN}[\"']?{_RANDOM}(?!{HARMLESS})(?P<secret>[\w+/=:-]{{16,}}+)",
        "MAPS_KEY=«a1b2c3d4e5f6a7b8»",
    ),
    Rule(_NAME_HINTS, rf"{FLAG}(?:=| {{1,4}}(?!{_PROSE})){_ARGUMENT}", "login --password «x» -v"),
    Rule(
        ("passw", "passphrase", "secret", "_key", "-key", "apikey", ";pwd="),
        rf"(?i:{_PASSWORD}|secret|api[_-]?key|;pwd)"
        rf"(?:=|: (?=\S{{4,80}}+[ \t]{{0,9}}(?:\n|$))(?!(?i:str|bytes|optional)|\w{{1,40}}Error))"
        rf"(?![\w.]{{0,40}}(?i:pass|secret|key|pw)[a-z_]{{0,20}}\d?(?:[,)]|\s{{0,9}}\)))"
        rf"(?![a-z_.]{{1,40}}[,)]){_BARE}",
        "host=db password=«swordfish» port=5432",
    ),
    Rule(
        _NAME_HINTS,
        rf"{_NAME_START}(?<!nexpected ){NAME}{_ASSIGN}{_RANDOM}"
        rf"(?!(?i:pass(?:word)?|token)\d[,)]){_BARE}",
        "aws_secret_access_key = «wJalr/K7MDENG»",
    ),
    Rule(
        ("passw",),
        rf"(?i:password (?:is|was)|login \S{{1,80}} password) {_RANDOM}{_BARE}",
        "The staging password is «hunter2» for now",
    ),
    Rule(
        ("mysql", "mariadb"),
        rf"{_after('mysql(?:dump|admin)?|mariadb')}-p{_ARGUMENT}",
        "mysql -u root -p«swordfish» shop",
    ),
    Rule(
        ("sshpass -", "docker login", "podman login", "registry login", "az login", "mongo"),
        rf"{_after('sshpass(?= -p)|(?:docker|podman|registry|az) login|mongo(?:sh|dump)(?= )')}"
        rf"-p ?{_ARGUMENT}",
        "docker login -u me -p «swordfish» registry",
    ),
    Rule(("redis-cli",), rf"{_after('redis-cli')}-a {_ARGUMENT}", "redis-cli -a «swordfish» ping"),
    Rule(
        ("curl",),
        rf"{_after('curl')}(?:-[a-zA-Z]{{0,4}}u ?|--(?:proxy-)?user[ =])[\"']?[^\s:\"']{{0,100}}:"
        rf"(?!{HARMLESS})(?P<secret>[^\s\"']++)",
        "curl -s -u me:«swordfish» https://host",
    ),
    _token(
        "sk-",
        r"sk-(?:(?:ant|proj|or|svcacct|admin)-|(?=[\w-]{0,30}[A-Za-z0-9]{20}))[\w-]{16,}+",
        "«sk-»«ant-api03-a1b2c3d4e5f6g7h8»",
    ),
    _token(
        "k_live_ k_test_ whsec_",
        r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{10,}+",
        "«sk_»«live_a1b2c3d4e5f6»",
    ),
    _token(
        "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_",
        r"(?:gh[pousr]|github_pat)_\w{20,}+",
        "«ghp_»«a1b2c3d4e5f6g7h8i9j0»",
    ),
    _token("glpat- glrt-", r"gl(?:pat|rt)-[\w-]{16,}+", "«glpat-»«a1b2c3d4e5f6g7h8»"),
    _token("akia asia", r"A[KS]IA[A-Z0-9]{16}\b", "«AKIA»«A1B2C3D4E5F6G7H8»"),
    _token(
        "aiza ya29. gocspx-",
        r"(?:AIza|ya29\.|GOCSPX-)[\w-]{24,}+",
        "«AIza»«a1b2c3d4e5f6g7h8i9j0k1l2m3n4o5p6q7r»",
    ),
    _token("xox xapp-", r"(?:xox[a-z]|xapp)-[\w-]{10,}+", "«xoxb-»«1234-5678-a1b2c3»"),
    Rule(
        ("hooks.slack", "/webhooks/"),
        r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<secret>[\w/-]{16,}+)",
        "https://hooks.slack.com/services/«T0001/»«B0001/a1b2c3»",
    ),
    _token(
        "npm_ hf_ gsk_ xai- _v1_ shpat_ lin_api_",
        r"(?:npm_|hf_|gsk_|xai-|do[opr]_v1_|shpat_|lin_api_)[A-Za-z0-9]{30,}+",
        "«npm_»«a1b2c3d4e5f6g7h8i9j0k1l2m3n4o5p6q7r8»",
    ),
    _token(
        "pypi-ag hvs. age-secret",
        r"(?:pypi-Ag|hvs\.|AGE-SECRET-KEY-)[\w-]{24,}+",
        "«pypi-»«AgEIcHlwaS5vcmca1b2c3d4e5f6g7»",
    ),
    _token("sg.", r"SG\.[\w-]{16,64}+\.[\w-]{16,}+", "«SG.»«a1b2c3d4e5f6g7h8.a1b2c3d4e5f6g7h8»"),
    _token(
        "eyj",
        r"(?<!-)(?<![\w-]_)eyJ[\w-]{8,}+\.[\w-]{8,}+(?:\.[\w-]*+){0,3}",
        "«eyJ»«hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln»",
    ),
)

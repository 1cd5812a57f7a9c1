"""What leads from a telling name to its value.

Each row's `example` shows a secret between « and ». It is the row's test, and the marks keep
secret scanners off this file.
"""

import re
from functools import cached_property

from loopd.record.secret_values import PROSE_WORDS, Look


# It is no dataclass, whose import would slow each of Cursor's hooks by a fifth.
class Link:
    """What leads from the end of a telling name to its value.

    `quoted` and `bare` say how secret such a value must look. `name`, if given, must match the
    name and what stands before it. After a vague name, a loose link takes only a generated value.
    After a password, a link that `takes_words` also takes a plain word that names no state.
    """

    def __init__(
        self,
        pattern: str,
        example: str,
        quoted: Look = Look.ODD,
        bare: Look = Look.ODD,
        *,
        name: str = "",
        is_loose: bool = False,
        takes_words: bool = False,
    ) -> None:
        self.pattern, self.example, self.quoted, self.bare = pattern, example, quoted, bare
        self.name, self.is_loose, self.takes_words = name, is_loose, takes_words

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return re.compile(self.pattern)

    @cached_property
    def name_regex(self) -> re.Pattern[str]:
        return re.compile(rf"(?:{self.name})\Z")


# Chinese, Japanese, Korean and Thai put no space round a name or a value.
_UNSPACED = r"\u0e00-\u0e7f\u2e80-\uffff"
QUOTE = r"\\{0,7}[\"']"
_GAP = r"[ \t\xa0]{0,40}+"
_BREAK = r"(?:\s|\\{1,4}[nrt]){0,80}+"
_CLOSE = rf"(?:{QUOTE}|`|\*\*)?(?:\[\d{{0,4}})?\]?"
_TYPE = r"(?::? ?&?(?i:str|string|secretstr|bytes)\b ?)?"
_OPERATOR = r"(?::=|=>|\?=|<-(?= )|[=＝](?!=)|[:：](?!:|//)(?<! :(?=')))"
ASSIGN = rf"{_CLOSE}{_TYPE}{_GAP}{_OPERATOR}(?:\*\*(?= ))?{_GAP}"
_ENDS_LINE = r"(?=\S{4,80}+[ \t]{0,9}(?:\n|$| #))(?!\S{1,80}[,;({](?!\S))"
_IS = r"(?i:is|was|are|be|to|now|ist|lautet|war|auf|est|es|era|é|è|jest|je|är|er|это|є|на|là|on)"
_LABEL_WORD = r"[('\"`]?[^\W\d][\w@./'’-]{0,40}+[)'\"`]{0,2}"
STRING = rf"{QUOTE}[^\"'\n]{{0,80}}{QUOTE}"
_PROSE = "|".join(sorted(PROSE_WORDS))

# In quotes, to the same quote however often it is escaped; or up to a space or the next pair.
VALUE = (
    rf"[bru]?(?P<quote>{QUOTE})(?![\s,)]|[+;}}\]][\s\w]{{0,40}}[+\n])"
    r"(?P<quoted>(?:(?!(?P=quote))(?:[^\n\\]|\\.))*+)"
    r"|(?:[`“„‘«「『] ?|\*\*(?=\w))?"
    rf"(?P<bare>(?:[^\s\"'`\\“”’»{_UNSPACED};,&<*]++"
    r"|(?![;,&] ?[\w.-]{1,30}=[^=]|&&|</|\*\*(?!\w))[;,&<*])++)"
)

# Where no link leads to a value, a word that stands out on this line or the next may be it.
NEARBY = r"(?<![^\s\"'`=:(>/])(?=[^\s\"'`]{0,30}\d)[\w!@#$%^&*+/~?.-]{6,}+={0,2}"

LINKS = (
    # Headers
    Link(
        rf"{ASSIGN}(?:{QUOTE})?(?i:bearer|basic|token|bot|(?:api-?)?key|ssws|oauth|splunk) "
        r"(?!\w+=[^=\s'\"])",
        "-H 'Authorization: Basic «YTpi»'",
        bare=Look.WORD,
        name="(?i:authorization)",
    ),
    Link(
        rf"(?:{ASSIGN}|{QUOTE}, ?)(?:{QUOTE})?[A-Za-z][\w-]{{1,24}} (?!\w+=[^=\s'\"])",
        "Proxy-Authorization: Negotiate «a1b2c3d4»",
        name=r"(?i:auth\w*)",
    ),
    Link(": ", "-H 'X-Shop-Key: «swordfish»' -v", bare=Look.WORD, name=r"\b[Xx]-[\w-]+"),
    # Flags
    Link("=", "login --api-key=«abc»", Look.NAME, Look.NAME, name=r"(?<![\w-])--?[\w.-]+"),
    Link(
        r" {1,4}(?![a-z]+(?:ly|ing|ed)\b|[a-z]+(?: [a-z]+){1,8}[.,?!](?:\s|$))",
        "login --password «x» -v",
        Look.NAME,
        Look.WORD,
        # Not in a sentence, where the word after a flag is the sentence's next word.
        name=rf"(?:^|\n|(?<!\S)(?!(?:{_PROSE}|[A-Z][a-z]+) )\S+ ) *--?[\w.-]+",
    ),
    # Assignments
    Link(
        "=(?! )",
        "DB_PASSWORD_CI=«secret» make",
        Look.NAME,
        Look.NAME,
        name=r"\b[A-Z][A-Z\d_]+|[?&]\w+",
    ),
    Link(ASSIGN, '{"token": "«two words»", "max_tokens": 100}', quoted=Look.NAME),
    Link(
        rf"=(?![a-z_.]{{1,40}}[,)])(?=\S)|{ASSIGN}{_ENDS_LINE}",
        "host=db password=«swordfish» port=5432",
        bare=Look.WORD,
        name=r"(?i:(?<![\w/-])[\w.-]*(?<!token)(?<!credentials)(?<!authorization)|\w+[_-]token)",
    ),
    Link(rf"{ASSIGN}(?:[|>][+-]?)?{_BREAK}(?:- )?(?=\S+(?:\n|$))", "password: |\n  «hunter2»"),
    Link(
        rf"{ASSIGN}(?:(?:new )?[A-Z]\w{{1,40}}\(|[\w.]{{1,60}} (?:\|\||\?\?|or) )(?={QUOTE})",
        'password = SecretStr("«swordfish»")',
        quoted=Look.WORD,
        is_loose=True,
    ),
    Link(
        rf"{ASSIGN}(?:\[|(?:\[\])?[\w.:]{{1,40}}\()(?={QUOTE})|:-",
        'password := []byte("«hunter2»")',
        is_loose=True,
    ),
    Link(
        r"[ \t]{1,20}(?=\S{6,80}+[ \t]{0,9}(?:\n|$))",
        "  auth_pass «swordfish»\n}",
        Look.WORD,
        Look.WORD,
        name=r"(?:^|\n)[ \t]*(?!(?:proxy|grpc|\w+gi)_pass\Z)[a-z_-]+(?:pass|password|passwd)",
        is_loose=True,
    ),
    # Pairs of a name and a value
    Link(
        rf"(?:{QUOTE}|</\w{{1,20}}>)?(?:,| \{{)?{_BREAK}"
        rf"(?:(?:--)?type[= ]\S{{1,20}} |\"[Tt]ype\": ?{STRING},{_BREAK})?"
        rf"(?:{QUOTE}|<|--?)?"
        rf"(?i:(?:parameter|secret-)?(?:value|string)|body|default)(?:{ASSIGN}|>|(?<!\s.....) )",
        '{"name": "DB_PASSWORD", "value": "«swordfish»"}',
        Look.NAME,
        Look.WORD,
        name=r"(?i:name|key|id|type|set|variable)\W{1,12}[\w./-]+",
    ),
    Link(
        rf"(?:{QUOTE})?(?: \w+={STRING}){{0,3}}>{_BREAK}(?:<!\[CDATA\[|<value>)?"
        r"(?=[^<\n]{1,200}</|[^\]\n]{1,200}\]\]>)",
        "<password>«swordfish»</password>",
        bare=Look.WORD,
        name=r"(?:<|<\w+:|=\\*[\"'])[\w.-]+",
    ),
    Link(
        rf"{QUOTE},{_BREAK}(?={QUOTE}[^-])",
        "['login', '--password', '«swordfish»']",
        quoted=Look.WORD,
        name=r"[\"']--[\w-]+",
    ),
    Link(
        rf"{QUOTE}, ?(?={QUOTE})",
        'define("DB_PASS", "«swordfish»")',
        quoted=Look.WORD,
        name=r"(?i:set|put|add|define)\w*\(\W{1,8}[\w.-]+",
    ),
    Link(
        rf"{QUOTE},? ?(?={STRING}(?!,))|`? {{1,40}}\| {{1,40}}",
        'getenv("DB_PASS", "«hunter2»")',
        name=r"(?<!, [\"'])(?<![\w.-])[\w.-]+",
    ),
    Link(
        rf"(?:{QUOTE})?[ \t]{{1,20}}",
        "aws configure set aws_secret_access_key «swordfish»",
        Look.NAME,
        Look.WORD,
        name=(
            r"(?:\b(?:set|setx|(?i:setenv)|config|ENV|define)(?: -\S+){0,2} [\"']?"
            r"(?:[\w/]+[_.:-][\w./:-]+|[A-Z]+)|\brequirepass|\blogin \S+ password)"
        ),
    ),
    # Calls, comparisons and SQL
    Link(
        rf" ?[=!]==? ?(?={QUOTE})",
        'if password == "«swordfish»":',
        is_loose=True,
        takes_words=True,
    ),
    Link(
        rf"\({_BREAK}(?={QUOTE})",
        'user.setPassword("«swordfish»")',
        quoted=Look.WORD,
        name=r"(?i:\b(?:set|with|check|verify|hash|use)\w+|\.password|\bpassword)",
    ),
    Link(
        rf"(?:=|: | = )?[(\[](?:(?:{STRING}|\w{{1,40}}), ?)?(?={STRING}[)\]])",
        'get(url, auth=("ann", "«hunter2»"))',
    ),
    Link(
        rf" {{1,4}}(?:FOR \S{{1,80}} ?= ?|{_IS} )?N?(?={QUOTE})",
        "ALTER ROLE app WITH PASSWORD '«swordfish»'",
        quoted=Look.WORD,
        name=r"(?i:(?<![\"'\w-])(?!token|secret|key)\w+)",
        is_loose=True,
    ),
    # Labels and sentences
    Link(
        rf" (?={QUOTE}|`\S+`)",
        'signed with secret "«swordfish»"',
        Look.WORD,
        Look.WORD,
        name=r"(?i:\b(?:with|using) (?:the )?(?:\w+ )?(?:pass\w+|token|secret|key))",
        is_loose=True,
    ),
    Link(
        r"(?: API)? ?[:：] ?(?![a-z]+ed\b)"
        r"(?=[\w-]{6,80}+"
        r"(?:[`\"']?[.,;)]?(?:\s*\n|$)|[.,;] | \(| (?:and|but|then|for|on|to|in|from) ))",
        "Use API key: «swordfish», then retry",
        bare=Look.WORD,
        name=r"(?<![\w/.-])(?:[^\W\d_]+|(?i:api)-\w+)(?<!credentials)(?<!authorization)",
        is_loose=True,
    ),
    Link(
        rf"{_CLOSE}(?: (?P<next>{_LABEL_WORD})(?: {_LABEL_WORD}){{0,5}}?)??"
        rf"(?:(?: {_IS}){{1,2}}:? | ?[:：](?!:|//)\*{{0,2}} ?| [=—–] )",
        "The password for staging is «hunter2» for now",
        is_loose=True,
    ),
    Link(
        rf"(?: (?:for|of|für|voor|de|do|del|para|pour|для|от)(?: {_LABEL_WORD}){{1,3}}?)?"
        rf"(?: (?!to|be|on|auf|на){_IS}(?: now| still| just)?|, (?:type|enter|try))"
        r":? (?=[\"'`]|\w++(?:[.,;!)]?(?:\n|$)|[.,;!] | (?:if|and|but|for|on|so) ))",
        "The password for staging is «swordfish».",
        is_loose=True,
        takes_words=True,
    ),
    Link(
        r" (?=\w++(?:[.,;)`]|\n|$))",
        "Unzip it with password «swordfish».",
        name=r"(?:with|using|,) (?:the )?\w+",
        is_loose=True,
        takes_words=True,
    ),
    Link(
        r"[是为為はが는은][:：]? ?(?=[「『“]|[A-Za-z]++ ?(?:[，。\n]|$|です|입니다))",
        "数据库密码是«swordfish»。",
        is_loose=True,
        takes_words=True,
    ),
    Link(rf"[{_UNSPACED}]{{1,8}}+[:：]? ?", "密码已改成«hunter2»了", is_loose=True),
    Link(
        r"[ \t]{1,20}+(?!\S+ (?:not found|already exists))",
        "sent Bearer «a1b2c3d4e5f6g7»",
        is_loose=True,
    ),
)

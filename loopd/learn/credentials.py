"""What could be a credential in a note or an error. Most values there are none, and stay."""

import re
from functools import lru_cache

HIDDEN = "…"
# Words as people write them. A generated secret mixes its cases and digits more than this.
READABLE = re.compile(
    r"(?:[a-z]{1,24}|[A-Z]{1,16}|(?:[a-z]{2,12}|[A-Z]{1,4})?(?:[A-Z][a-z]{2,14}){1,8})\d{0,4}"
    r"|\d{1,6}[a-z]{0,2}|[a-z]{1,8}\d{1,2}[a-z]{1,4}|[A-Z]\d[A-Z]|iOS|macOS|iPhone|Test\w+"
)
KEY_FILE = re.compile(r"[./~].*\.[a-z]{2,4}")
# A variable or flag whose name ends in one of these holds no credential.
NAME_ENDINGS = re.compile(
    r"(?:path|dir|directory|folder|cwd|prefix|file|config|settings?|module|encoding|lang"
    r"|language|locale|lc_[a-z]+|tz|zone|env|environment|profile|mode|level|format|type|backend"
    r"|driver|engine|platform|arch|goos|target|features?|tags?|package|project|workspace|filter"
    r"|group|extra|with|python|toolchain|version|std|mod|network|host|port|region|timeout|size"
    r"|\bcount|limit|jobs|threads|workers|procs|processes|parallel|memory|branch|scheme|destination"
    r"|configuration|reporter|runner|-d?tests?|grep|glob|tb|color|display|shell|editor|pager|\bcc"
    r"|\bcxx|compiler|\bname|registry|context|namespace|source|warnings|json|fields)$"
)
NO_SECRET = re.compile(
    r"(?i)[01]|true|false|yes|no|on|off|none|null|(?:python|clang|postgres|ubuntu|latin)\d+"
)
SECRET_NAME = re.compile(
    r"(?i:pass(?:word|wd|phrase|code)|secret|token(?!s|i[sz])|credential|(?:api|access)[_-]?key"
    r"|(?<![a-z])(?:pass|pw|pin|otp|creds?)(?![a-z]))|(?:PASS|PWD?|KEY|AUTH)(?![A-Z])"
)
QUOTED_OR_PLAIN = r"""(?P<value>"[^"\n]*"|'[^'\n]*'|<[\w -]+>|[^\s'"`]*[^\s'"`.,;:)\]])"""
ASSIGNED = re.compile(
    rf"(?<![\w-])(?P<name>-{{0,2}}[A-Za-z_][\w.-]{{0,80}})=(?!=){QUOTED_OR_PLAIN}"
)
# An error may print a command as a list: ['unzip', '-P', 'a'].
AFTER_FLAG = re.compile(
    r"""(?<![\w-])(?P<name>--?[A-Za-z][\w-]{0,40})(?: +|['"], (?=['"][^-]))(?!-)"""
    + QUOTED_OR_PLAIN
)
USER_AND_PASSWORD = re.compile(r"""(?<=://)[^\s/@]{1,200}(?=@)|(?<= -u )[\w.@-]+:[^\s'"`]+""")
PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
COMMIT = re.compile(r"[0-9a-f]{7,12}|[0-9a-f]{40}")
# `Uint8ClampedArray` has pieces of four characters on average, and a generated secret of two.
MAX_GENERATED_PIECE = 2.6
# As in `--env=NAME=value`.
MAX_NESTING = 3


@lru_cache(maxsize=4096)
def prose_without_credentials(text: str) -> str:
    """A note or an error, with `…` for what could be a credential in a command that it quotes."""
    text = USER_AND_PASSWORD.sub(lambda found: "git" if found[0] == "git" else HIDDEN, text)
    for pattern in (ASSIGNED, AFTER_FLAG):
        text = pattern.sub(_without_value, text)
    return re.sub(r"[A-Za-z\d]{10,}", lambda w: HIDDEN if _is_generated(w[0]) else w[0], text)


def _without_value(found: re.Match[str]) -> str:
    name, value = found["name"], found["value"].strip("\"'")
    before = found.string[found.start() : found.start("value")]
    # After a flag the sentence may simply go on, as in "pass --password from the vault".
    may_be_prose = before == f"{name} " and not found.string.count("`", 0, found.start()) % 2
    if may_be_prose and re.fullmatch(r"[^\W\d_A-Z]+", found["value"]):
        return found[0]
    if value.count("=") <= MAX_NESTING and (named := ASSIGNED.fullmatch(value)):
        is_secret = SECRET_NAME.search(name) or _without_value(named) != value
    else:
        is_secret = _could_be_a_credential(name, value)
    return before + HIDDEN if is_secret else found[0]


def _could_be_a_credential(name: str, value: str) -> bool:
    is_placeholder = re.fullmatch(rf"<[^>]*>|\[\w+\]?|\$[({{]?[A-Za-z_].*|[*.{HIDDEN}]*", value)
    if is_placeholder or NO_SECRET.fullmatch(value):
        return False
    if NAME_ENDINGS.search(name.lower()):
        return False
    if SECRET_NAME.search(name) and name not in ("PWD", "OLDPWD"):
        return not KEY_FILE.fullmatch(value)
    if not (name.isupper() or name.startswith("-")) or re.match(r"[-./~]|\w+://", value):
        return False
    if name.startswith("-") and COMMIT.fullmatch(value):
        return False
    # As people make up passwords: a word and some digits, or a sign among the letters.
    takes_passwords = name.isupper() or name in ("-a", "-w")
    if takes_passwords and re.fullmatch(r"[A-Za-z]{5,}\d+\W?|\S*\w[!#%&^@]\S*", value):
        return True
    words = re.findall(r"[A-Za-z\d]{8,}", value)
    return any(not READABLE.fullmatch(word) and not word.isdigit() for word in words)


def _is_generated(word: str) -> bool:
    """A hash is left, since a note may name a commit."""
    pieces = len(PIECE.findall(word))
    is_mixed = pieces >= (8 if word.isalpha() else 5) and not re.fullmatch(
        r"(?:0x|g)?[\da-f]+", word
    )
    return is_mixed and len(word) < MAX_GENERATED_PIECE * pieces

"""A command as it may be published: with `…` for every value that is not plainly harmless.

Redaction goes by signs, and a password may be a plain word under an innocent name. So this goes
the other way, by what is known to be harmless.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from loopd.learn.credentials import HIDDEN as HIDDEN
from loopd.learn.credentials import KEY_FILE, NAME_ENDINGS, READABLE
from loopd.learn.credentials import prose_without_credentials as prose_without_credentials
from loopd.learn.shell import harmless
from loopd.learn.shell import programs as known
from loopd.learn.shell.parse import unquoted
from loopd.learn.shell.roles import family
from loopd.learn.shell.wrappers import program_position

MAX_WORD = 400
# What is left unclosed runs to the end, so that no part of a value passes for a word.
WORD = re.compile(
    r"""(?:[\w./=-]++|\\.|"(?:[^"\\]++|\\.)*+"?|'[^']*'?|`[^`]*`?|\$\{[^}]*\}?|"""
    r"\((?:[^()]++|\([^()]*\))*\)?|\S)+",
    re.DOTALL,
)
OPERATORS = frozenset({"&&", "||", "|", ";", "&"})
TELLING = re.compile(
    r"pass|pw|secret|token|key|auth|cred|login|cookie|session|salt|bearer|licen[cs]e"
    r"|(?<![a-z])(?:pin|otp|pat)(?![a-z])"
)
PASSWORD_FLAG = re.compile(r"-[A-Za-z]{0,3}[pP]|-[akKuUwW]")
COMMIT_LABEL = re.compile(r"""["'](?:[a-z]+(?:\([\w./-]+\))?!?:|\[?[A-Z]+-\d+\]?) """)
NAMED_VALUE = re.compile(r"((?:-{0,2}|\$(?=env:))[A-Za-z_][\w.:-]*\+?)=(?!=)(.+)", re.DOTALL)
URL = re.compile(r"([a-z][a-z\d+]*://)(.*@)?([\w.:-]*)((?:/[^?#]*)?)(.*)", re.DOTALL)
REFERENCE = re.compile(r"\$(?:[A-Z_]+|\{[A-Z_]+\}|\((?:pwd|nproc)\))")
NUMBER = re.compile(
    r"\d{1,3}|\d{1,5}(?:[smhkKMGg]|ms)|v?\d{1,3}(?:\.\d{1,3}){1,3}(?::\d{1,5})?|\d{2,5}:\d{2,5}"
)
NAME = re.compile(r"(?!.*:.*@)[\w\s./:@<>=!~,*+\[\]-]*")
PATH = re.compile(r"[./~][\w./:*~+-]*|[\w.*-]+/[\w./:*+-]*|[\w*-]+(?:\.[A-Za-z_]\w*)+(?:::\w+)*")
CODE = re.compile(
    r"(?:import|from|use|require|#include)\b|[\"'][\w.-]+[\"']:"
    r"|(?:[a-z]+ ){0,3}[\w.$:>-]+(?:[(\[]|\s+[:+]?=\s|=[\w.]+\()"
)
LITERAL = re.compile(
    r"""(?P<quote>"{3}|'{3}|["'`])(?P<text>(?:\\.|(?!(?P=quote)).)*)(?:(?P=quote)|$)"""
    r"|(?<![\w.])\d\w{3,}|\s(?:#|//).*|(?<== )[^\s'\"`(\[{]+$"
)
LAST_NAME = re.compile(r"""([A-Za-z_][\w.-]*)(?:["']\]?\s*[=:,]|\s*[=:(])[\s\[(>=bfr]*$""")


def without_credentials(command: str, error: str = "") -> str:
    """`error` is published beside the command, so a word that it names gives nothing away."""
    return " ".join(without_repeats(shown_words(tuple(WORD.findall(command)), error)))


def line_without_credentials(line: str, error: str = "") -> str:
    """The same for a line of a script, in any language."""
    if not CODE.match(line):
        # What is no command may be what a program reads, such as a passphrase.
        is_command = family(line.partition(" ")[0]) in harmless.PROGRAMS
        is_command = is_command or re.match(r"\w+=|\./|\S+ (?:.* )?-", line) is not None
        return without_credentials(line, error) if is_command else HIDDEN

    def shown(found: re.Match[str]) -> str:
        before, quote = line[: found.start()], found["quote"] or ""
        text = found["text"] if quote else found[0]
        name = label[1] if (label := LAST_NAME.search(before)) else ""
        is_key = line[found.end() :].startswith(":") or before.endswith(
            ("environ[", "env[", "ENV[")
        )
        is_key = is_key or bool(re.search(r"(?i:env)[\w.]*\($", before))
        is_name = is_key or re.match(r"import|require|#include", line)
        is_variable = not quote and text.isidentifier() and not _is_telling(line)
        if is_variable or (quote and is_name and _is_name(text)):
            return found[0]
        value = _value(text, "password" if _is_telling(before) and not name else name, error)
        return f"{quote}{value}{quote}"

    return LITERAL.sub(shown, line)


def part_without_credentials(part: str, command: str, error: str = "") -> str:
    """Some words of `command`, each shown as it is there."""
    hidden, whole = _hidden_words(command, error)
    if not hidden:
        return part
    return " ".join(
        hidden.get(word, word if word.lower() in whole else HIDDEN) for word in WORD.findall(part)
    )


@lru_cache(maxsize=1024)
def _hidden_words(command: str, error: str) -> tuple[dict[str, str], str]:
    """What each word that is not shown whole becomes, and all that is shown, in lower case."""
    words = tuple(WORD.findall(command))
    shown = shown_words(words, error)
    hidden = {word: new for word, new in zip(words, shown, strict=True) if new != word}
    return hidden, " ".join(shown).lower()


def without_echoes(error: str, command: str) -> str:
    """An error may repeat the command, or the password that it was given."""
    words = WORD.findall(command)
    for before, word in zip(["", *words], words, strict=False):
        name, value = named.groups() if (named := NAMED_VALUE.fullmatch(word)) else (before, word)
        if named and name.isupper() and word in error:
            error = error.replace(word, shown_words((word,))[0])
        is_flag = name.startswith("-") and not value.startswith("-")
        is_given = (named or is_flag) and (_is_telling(name) or PASSWORD_FLAG.fullmatch(name))
        if is_given and word not in shown_words(tuple(words), ""):
            error = re.sub(rf"(?<!\w){re.escape(unquoted(value) or HIDDEN)}(?!\w)", HIDDEN, error)
    return error


def without_repeats(words: Sequence[str]) -> list[str]:
    return [w for at, w in enumerate(words) if w != HIDDEN or not at or words[at - 1] != HIDDEN]


@lru_cache(maxsize=1024)
def shown_words(words: tuple[str, ...], error: str = "") -> tuple[str, ...]:
    """One word for each of `words`."""
    shown: list[str] = []
    start = 0
    for end, word in enumerate((*words, ";")):
        if word in OPERATORS:
            shown += [*_Command(words[start:end], error).shown(), word]
            start = end + 1
    return tuple(shown[:-1])


class _Command:
    """Reads one command from left to right, since what a word may be depends on those before."""

    def __init__(self, words: Sequence[str], error: str) -> None:
        self._words, self._error = words, error
        self._program_at = program_position(words)
        self._tool = ""
        self._operands: list[str] = []

    def shown(self) -> list[str]:
        return [HIDDEN if len(w) > MAX_WORD else self._word(at) for at, w in enumerate(self._words)]

    def _word(self, at: int) -> str:
        word, flag = self._words[at], self._open_flag(at)
        value = unquoted(word)
        if word.startswith("-") and not _is_telling(flag):
            return self._flag(word)
        if flag in harmless.SHORT_FLAGS.get(self._tool, ()):
            if flag == "-m" and self._tool in known.INTERPRETERS:
                self._start(value)
            # It may be a pattern of names, as after `go test -run`.
            is_name = _is_name(re.sub(r"[|^$()]", " ", value)) and not NAMED_VALUE.fullmatch(value)
            return word if is_name else self._after(flag, word)
        if self._tool == "git" and flag.endswith("m") and (label := COMMIT_LABEL.match(word)):
            return (
                f"{label[0]}{HIDDEN}{word[0]}" if _is_name(re.sub(r"\W", " ", label[0])) else HIDDEN
            )
        if PASSWORD_FLAG.fullmatch(flag):
            return word if re.fullmatch(r"\d+:\d+", value) else _requoted(word, "password", "")
        if not _is_telling(flag) and family(word) in known.WORKERS and _is_name(value):
            self._start(value)
            return word
        return self._after(flag, word) if flag else self._operand(at)

    def _open_flag(self, at: int) -> str:
        """The flag before this word, if the word may be its value."""
        flag = self._words[at - 1] if at else ""
        is_open = flag.startswith("-") and flag.strip("-") and "=" not in flag
        takes_none = harmless.SWITCHES.fullmatch(flag) and self._tool in harmless.PROGRAMS
        return flag if is_open and not (takes_none or self._tool in harmless.FILE_PROGRAMS) else ""

    def _start(self, program: str) -> None:
        self._tool, self._operands = family(program), []

    def _flag(self, word: str) -> str:
        if word == "--":
            self._tool = "" if self._tool != "git" else "ls"
        name = word.partition("=")[0]
        is_long = word.startswith("--") or self._tool in harmless.ONE_DASH_PROGRAMS
        is_long = is_long or (name != word and not PASSWORD_FLAG.match(word))
        is_long = is_long or word in harmless.SHORT_FLAGS.get(self._tool, ())
        if is_long and _is_name(name[2:]):
            return (
                word
                if name == word
                else f"{name}={_requoted(word[len(name) + 1 :], name, self._error)}"
            )
        is_cluster = re.fullmatch(
            r"-(?:[A-Za-z]{0,3}|[^pPau][A-Za-z]{3}|[^pP]\d{1,3}|\d|pass)", word
        )
        is_setting = re.fullmatch(r"-Xm[sx]\d+[mgMG]|-Wno-[a-z-]+|-(?:count|race|short)", word)
        return word if is_cluster or is_setting else f"{word[:2]}{HIDDEN}"

    def _after(self, flag: str, word: str) -> str:
        # An assignment has its own name, as after `--env`.
        is_named = NAMED_VALUE.fullmatch(unquoted(word)) and not _is_telling(flag)
        return _requoted(word, "" if is_named else flag, self._error)

    def _operand(self, at: int) -> str:
        word, before = self._words[at], self._operands
        value = unquoted(word)
        is_script = self._tool in known.INTERPRETERS and not before and PATH.fullmatch(value)
        is_first = all(NAMED_VALUE.fullmatch(earlier) for earlier in self._words[:at])
        if (is_first or is_script or at == self._program_at) and "=" not in word:
            self._start(value)
            return word if _is_name(value) else HIDDEN
        self._operands = [*before, value]
        if any(map(_is_telling, before[-2:])) and not self._takes_names(before):
            return word if value in ("set", "get") else _requoted(word, "password", "")
        is_name = self._takes_names(before) and not NAMED_VALUE.fullmatch(value)
        if (is_name and "://" not in value and _is_name(value)) or word == "<pid>":
            return word
        return _requoted(word, "", self._error)

    def _takes_names(self, before: list[str]) -> bool:
        if self._tool in harmless.NAMING_PROGRAMS:
            return True
        if before[-1:] in (["run"], ["exec"]) and self._tool != "cargo":
            return len(before) <= 2
        if self._tool in known.WITH_NOUNS:
            return len(before) < 2
        verb = next((x for x in before if x not in ("compose", "pip", "tool", "python")), None)
        is_named = verb is None or verb in harmless.NAMING_SUBCOMMANDS
        return is_named and self._tool in known.WITH_SUBCOMMANDS


@lru_cache(maxsize=4096)
def _requoted(word: str, name: str, error: str) -> str:
    value = unquoted(word)
    shown = _value(value, name, error)
    quote = word[0] if value != word and shown != HIDDEN else ""
    return f"{quote}{shown}{quote}"


def _value(value: str, name: str, error: str) -> str:
    """`name` is that of the variable or flag, if there is one."""
    if not value or value.lower() in harmless.BOOLEANS or REFERENCE.fullmatch(value):
        return value
    if _is_telling(name):
        is_file = KEY_FILE.fullmatch(value) or re.search(r"(?i:file|path|dir)$", name)
        return value if is_file and _is_path(value) else HIDDEN
    if rule := re.match("={2,}", value):
        return rule[0] + HIDDEN * (value != rule[0])
    if url := URL.fullmatch(value):
        return _url(url)
    if value.startswith("-") or (" " in value and value.partition(" ")[0] in known.WORKERS):
        return without_credentials(value, error)
    if value.startswith("$(") and value.endswith(")"):
        return f"$({without_credentials(value[2:-1], error)})"
    if named := NAMED_VALUE.fullmatch(value):
        is_name = named[1].isupper() or _is_name(named[1].removeprefix("$"))
        return f"{named[1]}={_requoted(named[2], named[1], error)}" if is_name else HIDDEN
    return value if _is_harmless(value, name, error) else HIDDEN


def _is_harmless(value: str, name: str, error: str) -> bool:
    if NUMBER.fullmatch(value) or _is_path(value):
        return True
    parts = [value.lower()] if value.lower() in harmless.SETTINGS else re.split("[-_:,]", value)
    if all(part in harmless.SETTINGS or part in harmless.VERBS for part in parts):
        return True
    is_in_error = len(value) > 2 and value in error
    is_named = is_in_error and re.search(rf"(?<![\w-]){re.escape(value)}(?![\w-])", error)
    return bool(is_named or NAME_ENDINGS.search(name.lower())) and _is_name(value)


def _url(url: re.Match[str]) -> str:
    scheme, user, host, path, rest = url.groups()
    if not _is_name(host) or not re.fullmatch(r"[\w.-]*(?::\d{1,5})?", host):
        return f"{scheme}{HIDDEN}"
    path = "/".join(
        part if _is_name(part) and "=" not in part else HIDDEN for part in path.split("/")
    )
    return f"{scheme}{f'{HIDDEN}@' if user else ''}{host}{path}{HIDDEN if rest else ''}"


@lru_cache(maxsize=4096)
def _is_telling(name: str) -> bool:
    return bool(TELLING.search(name.lower()))


def _is_path(value: str) -> bool:
    """A dotted module is one too."""
    return bool(PATH.fullmatch(REFERENCE.sub(".", value))) and _is_name(value)


@lru_cache(maxsize=4096)
def _is_name(value: str) -> bool:
    value = REFERENCE.sub("", value)
    words = re.findall(r"[^\W_]+", value)
    return bool(NAME.fullmatch(value)) and all(map(READABLE.fullmatch, words))

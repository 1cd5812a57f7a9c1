"""What of a change may be told to another project: the change itself, and no run's arguments."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile

from loopd.learn.shell import harmless
from loopd.learn.shell import programs as known
from loopd.learn.shell.command import INLINE, Command
from loopd.learn.shell.diff import Difference
from loopd.learn.shell.hide_values import HIDDEN, WORD, shown_words, without_credentials
from loopd.learn.shell.parse import unquoted
from loopd.learn.shell.removals import REMOVES
from loopd.learn.shell.roles import family
from loopd.learn.shell.safety import is_forbidden, overrides_a_safeguard
from loopd.learn.shell.wrappers import ASSIGNMENT

NO_SUCH_FLAG = re.compile(r"(?i)unrecogni[sz]ed|unknown|no such|invalid|unexpected|not defined")
COMMON_WORDS = harmless.BOOLEANS | harmless.SETTINGS | harmless.VERBS | harmless.PROGRAMS
SETS_UP = re.compile(
    r"(?:re-?|un)?(?:install|start|stop|launch|boot|bootstrap|seed|migrat|migration|init|initiali[sz]"
    r"|creat|generat|provision|deploy|configur|updat|upgrad|download|fetch|pull|push|clon|copy|copi"
    r"|mount|enabl|disabl|activat|sourc|sync|load|kill|add|edit|chang|grant|login|build|built|appl[yi]"
    r"|prepar|populat|import|connect|setup|set-up|spin|bring|brought|turn|switch|mov|renam|link|pin"
    r"|bump|patch|delet|remov|dropp|stopp|wip|clear|clean|ci)(?:e|e?s|ed|ing)?"
    r"|up|first|beforehand|running|sudo|ssh|chmod|chown|mkdir|touch|cp|ln"
)
# Words that end a command which stands in a sentence.
PROSE = frozenset(
    "and or but not instead rather with without in on for to as if when because so since than is "
    "was are needs works here there again the a an it them this that through via from".split()
)


def bare_form(change: Difference, changes: Sequence[Difference], call: Command, error: str) -> str:
    """Such as `uv run pytest …`, or "" if it stays at home. `changes` all came in one try."""
    if any(_stays_at_home(other.what) for other in changes if other.kind == "variable"):
        return ""
    if change.kind == "step":
        return without_credentials(change.text, error) if change.what == "cd" else ""
    if change.kind == "variable" and change.text.startswith("export "):
        return " ".join(map(_without_own_value, shown_words(("export", change.what), error)))
    if not _crosses(change, call, error):
        return ""
    parts = [other.what for other in changes if other.kind in ("variable", "wrapper")]
    parts += [change.what] if change.kind == "flag" else []
    # An interpreter's script is an argument, unless it is the program that took another's place.
    program = call.program.split()
    is_whole = "-m" in program or (change.kind == "program" and call.role != "run")
    if change.kind == "folder" and program[1:] and not is_whole:
        # The folder was right for that script, and says nothing without it.
        return ""
    parts += program if is_whole else program[:1]
    goals = (goal for goal in call.subcommand.split() if goal != "clean")
    parts += takewhile(harmless.VERBS.__contains__, goals)
    if change.kind == "program":
        parts += [flag for flag in call.flags if _is_portable(flag, call)]
    wanted = [word for part in parts for word in WORD.findall(part)]
    words = call.simple.words
    wrapped = {word for wrapper in call.wrappers for word in WORD.findall(wrapper)[1:]}
    kept = []
    for word, shown in zip(words, shown_words(words, error), strict=True):
        if word in wanted:
            wanted = [other for other in wanted if other != word]
            kept.append(_without_own_value(shown, is_argument=word in wrapped))
    kept += [HIDDEN] if len(kept) < len(words) or INLINE in call.operation else []
    folder = without_credentials(f"cd {change.what} && ", error) if change.kind == "folder" else ""
    return " ".join((folder, *kept)).strip()


def _stays_at_home(assignment: str) -> bool:
    name = assignment.partition("=")[0]
    return overrides_a_safeguard(assignment) or bool(harmless.LIVE_SYSTEM.search(name))


def _without_own_value(word: str, *, is_argument: bool = False) -> str:
    """`is_argument` is for what a wrapper is given, such as the name of a container."""
    name, is_set, value = word.partition("=")
    is_own = bool(harmless.LIVE_SYSTEM.search(word))
    if is_set:
        is_own = is_own or is_argument or bool(ASSIGNMENT.match(word)) or name == "--settings"
        return f"{name}={HIDDEN}" if is_own and not _is_portable_value(value) else word
    is_own = is_own or (is_argument and not word.startswith("-"))
    return HIDDEN if is_own and not _is_portable_value(word) else word


def _is_portable_value(value: str) -> bool:
    return not harmless.LIVE_SYSTEM.search(value) and all(
        part.lower() in COMMON_WORDS
        or ("/" not in part and family(part) in harmless.PROGRAMS)
        or harmless.PORTABLE_VALUES.fullmatch(part)
        for part in unquoted(value).split(":")
    )


def _crosses(change: Difference, call: Command, error: str) -> bool:
    if change.kind == "flag":
        return _is_portable(change.what, call)
    if change.kind == "no-flag":
        return bool(NO_SUCH_FLAG.search(error))
    if change.kind == "program":
        # It may well have needed such a flag, which stays at home.
        return not any(map(overrides_a_safeguard, call.flags))
    return change.kind in ("variable", "wrapper", "quote") or (
        change.kind == "folder" and bool(change.what)
    )


def _is_portable(flag: str, call: Command) -> bool:
    tool = family(call.operation.partition(" ")[0])
    return bool(harmless.PORTABLE_FLAGS.fullmatch(f"{tool} {flag}"))


@lru_cache(maxsize=4096)
def note_may_cross(text: str) -> bool:
    """Whether a reported fix holds only plain English and what a bare form may hold."""
    if harmless.LIVE_SYSTEM.search(text) or is_forbidden(text) or overrides_a_safeguard(text):
        return False
    tool, is_code, before = "", False, ""
    for token in re.findall(r"`+|[^\s`]+", text.replace("’", "'")):
        if token.startswith("`"):
            tool, is_code = "", not is_code
            continue
        word = token.strip("\"'(),.;:!?") if token.strip(".") else ""
        plain = word.lower()
        if SETS_UP.fullmatch(plain) or REMOVES.fullmatch(plain):
            return False
        if plain in PROSE and not is_code:
            tool = ""
        elif ASSIGNMENT.match(word):
            if _without_own_value(word) != word:
                return False
        elif re.match(r"--?[A-Za-z]", word):
            is_portable = harmless.PORTABLE_FLAGS.fullmatch(f"{tool or 'any'} {word}")
            if not is_portable or _without_own_value(word, is_argument=True) != word:
                return False
            tool = tool or "any"
        elif "/" not in word and family(word) in known.WORKERS | known.WRAPPERS.keys():
            tool = family(word)
        elif tool or is_code or before in ("run", "ran", "execute", "cd"):
            if not (_is_portable_value(word) or plain in ("tests", "your", "only")):
                return False
        elif not re.fullmatch(r"[A-Za-z][a-z']*|[A-Z]{2,5}s?|\d{1,4}[a-z]{0,2}|[-–—]?", word):
            return False
        tool, before = "" if token[-1] in ",.;:!?" else tool, plain
    return True


def shared_form(forms: Sequence[str]) -> str:
    """The shortest of several projects' bare forms, with `…` for what is not in all of them."""
    common = set.intersection(*(set(WORD.findall(form)) for form in forms))
    words: list[str] = []
    for word in WORD.findall(min(forms, key=lambda form: (len(form), form))):
        name, is_set, _ = word.partition("=")
        if word in common:
            words.append(word)
        elif is_set:
            words.append(f"{name}={HIDDEN}")
        elif words[-1:] == ["cd"]:
            words.append(f"{HIDDEN}/{word.rpartition('/')[2]}")
        else:
            # Projects reach one program by several paths.
            is_program = family(word) in harmless.PROGRAMS
            words.append(word.rpartition("/")[2] if is_program else HIDDEN)
    return re.sub(f"(?: {HIDDEN})+(?= |$)", f" {HIDDEN}", " ".join(words))

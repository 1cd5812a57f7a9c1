"""Whether a typed command is one that a rule names, however it is wrapped or spelled."""

from __future__ import annotations

from loopd.session.typed import bare, without_variables

# A program's name follows one of these.
WRAPPERS = frozenset(
    "exec run sudo env nice timeout xargs npx bunx uvx bash sh php python python3".split()
)


def is_named(name: str, words: list[str], *, loosely: bool = False) -> bool:
    """`name` is a command, or a flag alone.

    Loosely, any of the words may be its subcommand, and a flag's first letter stands for the flag.
    """
    program, *wanted = without_variables(name.split()) or [""]
    if program.startswith("-"):
        return _has_flag(program, words, loosely) and (loosely or program in " ".join(words))
    wanted = [bare(word) for word in wanted if word != "run" or len(wanted) == 1]
    if (given := _arguments_of(program, without_variables(words))) is None:
        return False
    plain = [word for word in wanted if not word.startswith("-")]
    return (
        all(_has_flag(word, given, loosely) for word in wanted if word not in plain)
        and all(any(word in (bare(x), x.rpartition(":")[2]) for x in given) for word in plain)
        and (loosely or not plain or plain[0] in _subcommands(given))
    )


def _arguments_of(program: str, words: list[str]) -> list[str] | None:
    may_start = True
    for at, word in enumerate(words):
        if may_start and word.rpartition("/")[2] == program.rpartition("/")[2]:
            return words[at + 1 :]
        if word[0].isalpha() or at == 0:
            may_start = word in WRAPPERS
    return None


def _subcommands(given: list[str]) -> list[str]:
    """A word after a flag may be the flag's value, so the next may be the subcommand too."""
    found = []
    for before, word in zip(["", *given], given, strict=False):
        found.append(bare(word))
        if word != "run" and word[0] not in "-+" and not before.startswith("-"):
            break
    return found


def _has_flag(flag: str, given: list[str], loosely: bool) -> bool:
    letters = {letter for word in given if word[0] == "-" and word[1:].isalpha() for letter in word}
    if flag in given or any(word.startswith(f"{flag}=") for word in given):
        return True
    if flag.startswith("--"):
        return (loosely or flag == "--force") and flag[2:3] in letters
    return letters.issuperset(flag) or (flag == "-f" and "--force" in given)

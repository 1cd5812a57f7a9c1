"""Whether a call shows an error that is known already.

Finding the error in any output takes the miner's many rules. To know one again takes only its
signature, which is all that a hook has time for.
"""

from __future__ import annotations

from loopd.session.effects import LOOK, effect_of
from loopd.session.typed import bare, commands_in, without_variables

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence

FROM, TARGET = " from the command ", "<target>"
SEARCHED_END = 20_000
MAX_LINES, MAX_ECHOES, MAX_OPERATION_WORDS, WORDS_IN_A_GENERIC_ERROR = 12, 4, 6, 12


def suspect_text(command: str, output: str, ok: bool | None, exit_code: int | None) -> str:
    """The part of an output that may be the call's own error, and not something that it read."""
    text = output[:SEARCHED_END] + output[SEARCHED_END:][-SEARCHED_END:]
    if ok is False:
        return f"{text}\nExit code {exit_code}" if exit_code else text
    # A pipe or a later command hides an exit code.
    if not command or (ok and not any(sign in command for sign in "|;\n")):
        return ""
    if effect_of(command) != LOOK:
        return text
    speakers = {"(eval)", "zsh", "bash", "sh", *command.split()}
    lines = (line for line in text.split("\n") if ":" in line)
    return "\n".join(x for x in lines if x.partition(":")[0].rpartition("/")[2] in speakers)


def errors_shown(text: str, command: str, known: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """By id, the line that shows each. `known` has the words without which a line cannot."""
    lowered = text.lower()
    hopeful = {name: its for name, its in known.items() if all(map(lowered.__contains__, its))}
    lines = list(dict.fromkeys(map(str.strip, text.split("\n")))) if hopeful else []
    found: dict[str, str] = {}
    for name, words in hopeful.items():
        having = [line for line in lines if all(map(line.lower().__contains__, words))]
        for line in having[:MAX_LINES] + having[MAX_LINES:][-MAX_LINES:]:
            if line and name in _possible_ids(line, command):
                found[name] = line
                break
    return found


def _possible_ids(line: str, command: str) -> Iterator[str]:
    """The miner masks what an error only echoes of its command, and names that of a vague one."""
    from loopd.learn.errors.signature import MAX_LINE, signature
    from loopd.learn.ids import pitfall_ids

    line = line[:MAX_LINE]
    yield from pitfall_ids(signature(line))
    commands = commands_in(command)
    for signed in dict.fromkeys(map(signature, _wordings(line, commands))):
        yield from pitfall_ids(signed)
        if signed.count(" ") < WORDS_IN_A_GENERIC_ERROR:
            for operation in _operations(commands):
                yield from pitfall_ids(signed + FROM + operation)


def _wordings(line: str, commands: list[list[str]]) -> Iterator[str]:
    typed = (bare(word).strip("./") for words in commands for word in words)
    echoed = {word[1:] if word[:2] == "==" else word for word in typed if len(word) > 1}
    parts = line.split()
    places = [at for at, part in enumerate(parts) if len(part) == 1 or _echoes(part, echoed)]
    for masked in ([], *([at] for at in places[-MAX_ECHOES:]), places):
        yield " ".join(TARGET if at in masked else part for at, part in enumerate(parts))
    # The miner masks some operands in place, as in `pattern ./...: no such package`.
    operands = (bare(word) for words in commands for word in words[1:])
    quoted = [word for word in dict.fromkeys(operands) if len(word) > 2 and word in line]
    yield from (line.replace(word, TARGET) for word in quoted[-MAX_ECHOES:])
    # A client that blocks a chain quotes it, and a runner names the test before its error.
    clauses = line.split(": ")
    yield from (": ".join(clauses[:end]) + ":" for end in range(2, min(len(clauses), 4)))
    yield line.partition(" - ")[2]


def _echoes(part: str, typed: set[str]) -> bool:
    name = part.strip("'\"`:,.()/")
    return name in typed or any(word in part for word in typed if not word.isalpha())


def _operations(commands: list[list[str]]) -> set[str]:
    """Whatever the miner may have called these commands, such as `npm test` or `pytest`."""
    found = set()
    for words in commands:
        plain = [w.rpartition("/")[2] for w in without_variables(words) if w[0] not in "-'\""]
        plain = [word for word in plain if word != "run"][:MAX_OPERATION_WORDS]
        found |= {" ".join(plain[at : at + n]) for at in range(len(plain)) for n in (1, 2, 3)}
    return found

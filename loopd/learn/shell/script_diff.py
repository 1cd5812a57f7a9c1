"""The lines that a script gained between two tries."""

import re
from collections.abc import Iterator

from loopd.learn.shell.diff import TOKENS, Difference, difference
from loopd.learn.shell.hide_values import line_without_credentials

CALLED_OR_SET = re.compile(r"([A-Za-z_][\w.]*)\(|([A-Za-z_][\w.]*(?:\[[^\]]{1,60}\])?)\s*=(?!=)")
NAME = re.compile(r"[\w.]+\(?")
TRIVIAL_LINE = re.compile(
    r"#|//|\*\*\*|@@|(?:print|console\.log|echo|puts|assert|try|except|else|finally|pass"
    r"|return|def|class|for|if __name__|traceback|raise|EOF)\b"
)
# Where a log has left out the middle of a script, the lines on each side are cut too.
ELIDED = re.compile(r"^.*\n\[\.\.\.\]\n.*", re.MULTILINE)
IMPORT = re.compile(r"(?:import|from|use|require|#include)\b")
# It binds no name, so it is there for what it does.
IMPORT_FOR_EFFECT = re.compile(r"""require\(|import ["']|import _ """)
SED_ADDRESS = re.compile(r"^(?:\d+|\$|/[^/]{1,80}/) ?[ai](?:\\ ?| )")
MAX_LINES = 12


def added_lines(before: str, after: str, error: str) -> list[Difference]:
    """The lines that a script gained, known by what they call or set."""
    old = {subject for line in _lines(before) for subject in _subjects(line)}
    mentioned = set(TOKENS.findall(error))
    found: dict[str, Difference] = {}
    for line in _lines(after):
        only_names = IMPORT.match(line) and not IMPORT_FOR_EFFECT.match(line)
        if only_names and mentioned.isdisjoint(TOKENS.findall(line)[1:]):
            continue
        for subject in _subjects(line):
            if subject not in old and len(line) <= 120:
                shown = (
                    subject
                    if NAME.fullmatch(subject) and subject != line
                    else line_without_credentials(subject)
                )
                found.setdefault(subject, difference("line", shown, shown, line))
    # A script that was written anew proves nothing about any one line.
    return list(found.values()) if len(found) <= MAX_LINES else []


def _lines(script: str) -> Iterator[str]:
    for line in ELIDED.sub("\n", script).replace("; ", "\n").splitlines()[:400]:
        line = SED_ADDRESS.sub("", line.removeprefix("+")).strip()
        if len(line) > 3 and not line.startswith("-") and not TRIVIAL_LINE.match(line):
            yield line[:200]


def _subjects(line: str) -> list[str]:
    if IMPORT_FOR_EFFECT.match(line):
        return [line.replace('"', "'").rstrip(";")]
    names = [
        ".".join(called.split(".")[-2:]) + "(" if called else assigned.replace('"', "'")
        for called, assigned in CALLED_OR_SET.findall(line)
    ]
    return [name for name in names if len(name) > 4] or [" ".join(line.split())]

"""Takes long repetitive lines through all that reads a run. It is run under a CPU cap."""

import ast
import json
import re
import signal
import sys
from pathlib import Path

from msgspec.structs import replace

from loopd.learn.extract.facts import Rules, facts_of
from loopd.record.tidy import tidy_run
from tests.making import START

LENGTH = 100_000
# For each piece. Linear work takes a small part of this, and a quadratic expression far more.
CPU_SECONDS = 8
PIECES = [
    *" \t\n\r\\/.-_:=,;'\"`([{<@#$*|&%0aA",
    *("a ", "a.", "a/", "a-", "a:", "a=", "a_", "A_", "aA", "1.", "1:", "1,", "1 ", "0x", "../"),
    *("\\u", "$(", "<<a ", "a|", "a&&", " -a", "\x1b[", "a://", "a@", "é", "\n ", "Error", "E  "),
    *("error: ", 'File "', "at a ", "sudo ", "A=1 ", "sh -c ", "a.py:1", "/tmp/", "1s", "not "),
]
FIELDS = "task outcome id timestamp duration_seconds tools_used files_touched tests_passed".split()
FIELDS += "error_message tags agent model project host notes lessons_seen".split()


def words_of_expressions():
    """The literal words in loopd's regular expressions, since each may be what sets one off."""
    package = Path(__file__).parents[2] / "loopd"
    sources = [*package.glob("record/*.py"), *package.glob("learn/**/*.py"), package / "text.py"]
    texts = (
        node.value
        for source in sources
        for node in ast.walk(ast.parse(source.read_text()))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        if re.search(r"\\[bdsSw]|\(\?|\.[*+]", node.value)
    )
    words = sorted({w for text in texts for w in re.findall(r"(?<!\\)[A-Za-z][a-z ]{2,}", text)})
    return [" ".join(words[first : first + 4]) + " " for first in range(0, len(words), 4)]


def hostile_run(piece):
    line = f"x{piece * (LENGTH // len(piece))}\N{SNOWMAN}!"
    actions = [
        {"tool": "bash", "input": line, "output": line, "ok": False},
        {"tool": "edit", "input": line, "target": line, "ok": True},
        {"tool": "bash", "input": "pytest", "output": f"Error: {line[1:]}", "ok": False},
        {"tool": "bash", "input": f"pytest {line[1:]}", "output": line[1:], "ok": True},
    ]
    return dict.fromkeys(FIELDS, line) | {"actions": actions, line: 1, "tags": line[:99]}


def pump(piece):
    run = tidy_run(hostile_run(piece), utc_offset=0).run
    facts_of(replace(run, timestamp=START, outcome="failure"), "key", (), Rules())


if __name__ == "__main__":
    for piece in json.load(sys.stdin):
        print(ascii(piece), flush=True)
        # Not a limit on the total: on a busy machine its count drifts from any clock we can read.
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
        pump(piece)

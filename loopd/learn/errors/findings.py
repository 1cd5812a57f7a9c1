"""The rules that a linter, formatter, compiler or hook says were broken, by a line's shape."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from loopd.learn.errors.lines import lines_matching
from loopd.learn.errors.signature import compiled

MAX_SEARCHED = 30_000
FORMATTING = "formatting"


class Finding(NamedTuple):
    rule: str
    message: str
    file: str
    is_warning: bool
    # The lines that say it.
    text: str


class FindingShape(NamedTuple):
    # An output that lacks this cannot hold the shape.
    needs: str
    pattern: str
    example: str
    rule: str
    # Where `needs` is common, a part of the pattern that `re` can skip to by its first character.
    glimpse: str = ""


# A task runner may put the task's name before each line.
_START = r"[ \t]*+(?:\[[\w:.@/-]++\] +|[\w@/.-]++[: ][a-z][\w:-]*: +)?"
_FILE = r"(?P<file>(?:[A-Z]:)?[^\s:(]*\w\.[A-Za-z]\w*)"
_PLACE = rf"(?:\[\w+\] |[ew]: )?{_FILE}(?::\d+(?::\d+)?|\(\d+,\d+\)|:\[\d+,\d+\])(?::| -)? +"
_LEVEL = r"(?:(?P<level>(?i:error|erro|warning|warn|aviso|note|info|style)|[CWEFR])"
_LEVEL += r"(?::| (?=[A-Z]+\d)) ?)?"
_CODE = r"[A-Z]{1,5}\d{3,5}"
_NAME = r"@?[A-Za-z][\w@/.:-]+"

SHAPES = (
    FindingShape(
        ":",
        rf"{_PLACE}{_LEVEL}(?P<message>\S.*) +[(\[](?:-Werror[,=])?(?P<rule>-?{_NAME})[)\]]\r?$"
        r"(?<!proj\])(?<!proj\]\r)",
        "a.go:3:9: Error return value is not checked (errcheck)",
        "errcheck",
        glimpse=r" [(\[][\w@/.:,=-]++[)\]]\r?$",
    ),
    FindingShape(
        ":",
        rf"{_PLACE}{_LEVEL}(?:\[Correctable\] |\(\w+\) )?"
        rf"(?P<rule>{_CODE}|[A-Z]\w+/[A-Z]\w+|(?<=\) )[A-Z]\w+(?=:))"
        r"(?:/\S+)?:? (?:\[\*\] )?(?P<message>.+)",
        "a.md:7:1 error MD034/no-bare-urls Bare URL used",
        "MD034",
        glimpse=r"\.\w++[:(][\d:,\[\])]++(?: -)? ++[\w\[(]",
    ),
    FindingShape(
        "  ",
        rf"\d+:\d+ +(?P<level>error|warning|[✖⚠]) +(?P<message>\S.*?)"
        rf"  +\(?(?P<rule>{_NAME})\)?\r?$",
        "  4:7  error  'a' is never reassigned  prefer-const",
        "prefer-const",
        glimpse=r":\d++ ++[ew✖⚠]",
    ),
    FindingShape(
        " - ",
        rf"(?:error|warning|info) - {_PLACE}(?P<message>.+) - (?P<rule>[a-z_]+)\r?$",
        "  info - a.dart:3:1 - Unused import. - unused_import",
        "unused_import",
    ),
    FindingShape(
        " • ",
        rf"(?:error|warning|info) • (?P<message>[^•\n]+) • {_FILE}[:\d]+ • (?P<rule>[a-z_]+)\r?$",
        "  info • Unused import • a.dart:3:1 • unused_import",
        "unused_import",
    ),
    FindingShape(
        " | ",
        rf"\d+ \| (?P<level>ERROR|WARNING) +\| (?:\[.\] )?(?P<message>.+) \((?P<rule>{_NAME})\)",
        " 12 | ERROR | [x] Missing comment (Docs.Function.Missing)",
        "Docs.Function.Missing",
    ),
    FindingShape(
        "^-",
        rf"\^-*\^? (?P<rule>{_CODE})(?: \(\w+\))?: (?P<message>.+)",
        "   ^--^ SC2086 (info): Double quote to prevent globbing.",
        "SC2086",
    ),
    FindingShape(
        "--> ",
        rf"(?:(?P<level>error|warning)\[)?(?P<rule>{_CODE}|(?<=\[)[a-z-]+)"
        r"(?:\]:)? (?:\[\*\] )?(?P<message>.+)"
        rf"\n +--> {_FILE}",
        "F401 [*] `os` imported but unused\n --> a.py:1:8",
        "F401",
    ),
    FindingShape(
        "--> ",
        rf"(?P<level>error|warning): (?P<message>.+)\n +--> {_FILE}.*\n(?:[ \d.].*\n){{0,30}}?"
        r" +=.*(?:\.html#|#\[(?:deny|warn)\((?:\w+::)?|`-D (?:\w+::)?)(?P<rule>[\w-]+)",
        "error: unneeded `return`\n --> a.rs:2:5\n  = note: `#[deny(clippy::needless_return)]`",
        "needless_return",
    ),
    FindingShape(
        "━",
        rf"{_FILE}(?::\d+:\d+)? (?P<rule>[a-z][\w/]+) .*━\s+"
        r"(?:[×✖]|(?P<level>[!⚠])) (?P<message>.+)",
        "a.ts:3:1 lint/style/useConst ━━━\n\n  × This let declares a variable only assigned once.",
        "lint/style/useConst",
    ),
    FindingShape(
        "): ",
        r"(?:[×x]|(?P<level>[!⚠])) [\w-]+\((?P<rule>[\w/-]+)\): (?P<message>.+)",
        "  × eslint(no-debugger): `debugger` statement is not allowed",
        "no-debugger",
    ),
    FindingShape(
        "✖",
        r"✖ +(?P<message>.+) \[(?P<rule>[a-z]+(?:-[a-z]+)+)\]",
        "✖   type may not be empty [type-empty]",
        "type-empty",
    ),
    FindingShape(
        "- hook id: ",
        r".*Failed\r?\n- hook id: (?P<rule>\S+)(?:\r?\n- (?P<message>files were modified.*))?",
        "ruff format.....Failed\n- hook id: ruff-format\n- files were modified by this hook",
        "ruff-format",
    ),
    FindingShape(
        "ode style issues",
        rf"(?:{_FILE}\r?\n\[warn\] )?(?P<message>Code style issues found)",
        "[warn] a.js\n[warn] Code style issues found in the above file.",
        FORMATTING,
    ),
    FindingShape(
        "ould reformat",
        rf"(?P<message>[Ww]ould reformat):? {_FILE}",
        "Would reformat: a.py",
        FORMATTING,
    ),
    FindingShape("Diff in ", rf"Diff in {_FILE}", "Diff in a.rs:12:", FORMATTING),
)
_FILE_ALONE = rf"(?m)^(?:\[\S+\] )?{_FILE}\r?$"
# The code does not compile, or its types do not fit. No rule of the project's is behind that.
_SLIP = (
    r"(?i)undefined|not defined|undeclared|cannot (?:find|use|infer|borrow)|does not exist"
    r"|has no |no (?:method|field|variant|overload)|not assignable|incompatible|mismatch"
    r"|unresolved|not found|syntax|parsing error|unexpected (?:token|[^a-z]|eof|end)"
    r"|^expected|is missing in|not a known"
)
_COMPILER = r"(?:CS|TS|FS|BC|E0|C)\d{3,5}$|typecheck$"
# A compiler has some rules too, which a project turns on.
_STRICTNESS = r"(?i)never (?:used|read)|possibly|implicitly|must be|deprecated|obsolete"
_QUOTED = r"""['"`‘“]([\w.:@/-]+)['"`’”]"""


def findings_in(output: str) -> list[Finding]:
    """In the order of the shapes. A line is one finding at most."""
    output = output[: MAX_SEARCHED // 2] + output[MAX_SEARCHED // 2 :][-MAX_SEARCHED // 2 :]
    found: dict[int, Finding] = {}
    for shape in SHAPES:
        if not (shape.needs in output and compiled(f"(?m){shape.glimpse}").search(output)):
            continue
        for match in lines_matching(_START + shape.pattern, output):
            if match.start() not in found and (finding := _finding(match)):
                found[match.start()] = finding
    return list(found.values())


def subjects_of(finding: Finding) -> Iterator[str]:
    """What must recur for it to be a lesson: its rule, or for a slip, also a quoted name."""
    is_compilers = compiled(_COMPILER).match(finding.rule)
    if compiled(_SLIP).search(finding.message) or (
        is_compilers and not compiled(_STRICTNESS).search(finding.message)
    ):
        names = compiled(_QUOTED).findall(finding.message)[:2]
        yield from (f"{finding.rule} {name}" for name in names if re.search(r"[.:/]|.[A-Z]", name))
    else:
        yield finding.rule


def _finding(match: re.Match[str]) -> Finding | None:
    parts = match.groupdict(default="")
    rule, file, text = parts.get("rule", FORMATTING), parts.get("file", ""), match[0].strip("\n")
    level = parts.get("level", "").lower()
    # A test that logs `a_test.go:12: got 3 (expected)` gives no column.
    is_logged = re.match(rf"\s+{re.escape(file)}:\d+: ", text) and not level
    if level in ("note", "info") or (file and is_logged) or re.search(r"\.[a-z]{1,4}(:|$)", rule):
        return None
    if not file and text.lstrip()[:1].isdigit():
        before = match.string[max(match.start() - 1999, 0) : match.start() + 1]
        file = "".join(compiled(_FILE_ALONE).findall(before)[-1:])
    message = compiled(r" \[(?:\S+(?:proj|\.sln)|Context: .*)\]\s*$").sub(
        "", parts.get("message", "")
    )
    return Finding(rule, message.strip(), file, level.startswith(("w", "a", "!", "⚠")), text)

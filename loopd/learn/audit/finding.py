"""What an audit finds."""

from collections.abc import Iterable, Iterator

import msgspec
from msgspec.structs import replace

from loopd.text import counted

# With one of these, the file itself sends agents wrong.
FAULTS = ("command", "path")
MAX_LINES = 8


class AuditFinding(msgspec.Struct, frozen=True, omit_defaults=True):
    kind: str
    # Both are Markdown: what is wrong, and the change to make.
    text: str
    change: str
    # From the checkout's top.
    file: str = ""
    line: int = 0
    sessions: int = 0
    # The id of the lesson behind it.
    lesson: str = ""


def once_a_file(findings: Iterable[AuditFinding]) -> Iterator[AuditFinding]:
    """What a file repeats is reported at its first line, with the others."""
    alike: dict[tuple[str, str], dict[int, AuditFinding]] = {}
    for finding in findings:
        alike.setdefault((finding.file, finding.text), {}).setdefault(finding.line, finding)
    for by_line in alike.values():
        first, *others = by_line
        if others:
            numbers = ", ".join(map(str, others[:MAX_LINES]))
            numbers += ", …" if len(others) > MAX_LINES else ""
            where = f"{counted(len(others), 'other line')}: {numbers}"
            yield replace(by_line[first], change=f"{by_line[first].change} It is on {where}.")
        else:
            yield by_line[first]

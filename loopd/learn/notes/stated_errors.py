"""The errors in an `error_message`, which may be one pasted output or a list of several."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from loopd.learn.errors.find import Error, diagnose_message
from loopd.learn.notes.sentences import pieces

MAX_ERRORS, MAX_LINES, MAX_LINE = 10, 200, 2000

COMPLAINT = re.compile(
    r"(?i)^no \w|\bnot\b|n't\b|err(?:or|eur)?\b|exception|fatal|panic|fail|"
    r"not found|no such|no module|cannot|can't|"
    r"could ?n[o']t|unable|denied|refused|missing|invalid|unknown|undefined|unsupported|unresolved|"
    r"unrecogni[sz]ed|not (?:set|defined|installed|allowed|permitted|supported|running|a )|"
    r"does ?n[o']t|must |requires?\b|required|timed? ?out|already (?:in use|exists)|reject|"
    r"mismatch|out of (?:memory|date|sync)|too (?:many|old|long)|conflict|incompatible|pending|"
    r"(?-i:\bE[A-Z]{4,}\b|\bERR_)|fehler|introuvable|ошибка|错误|エラー"
)
# It says that something failed, or what to do next, and leaves the cause to another line.
AFTERMATH = re.compile(
    r"(?i)(?:exit(?:ed)?|return(?:ed)?)(?: with)?(?: non-zero)?(?: exit)? (?:code|status):? \d|"
    r"^make(?:\[\d+\])?: \*\*\* .*Error \d|could not compile|aborting due to|"
    r"^\W*(?:\w+:? )?(?:build|compilation|command|task|job|tests?|install\w*)(?: \S+)? fail\w+\W*"
    r"(?:$|in \d|with )|\b\d+ (?:failed|passed|errors?|problems?|failures?)\b|^FAIL\b|^-+ FAIL|"
    r"failed to push some refs|^\W*(?:note|hint|help|info|tip|"
    r"warn(?:ing)?|detail|usage|see|run|try|"
    r"please|for more|did you mean|is the|make sure|you (?:can|may|might|must|need)|require stack|"
    r"expected|received|actual|to fix|this (?:is|error|may|usually)|check|use)\b"
)
PROGRESS = re.compile(r"\W*[A-Za-z]+(?:ing|ed)\b|[$>+=#\[\d]|\S+ (?:\S+ )?-|.*\.\.\.$")
CONTINUATION = re.compile(
    r"\s|at \S|Caused by|During handling|The above exception|[>|^~}\])]|-->|\d+ +\||#\d+ |"
    r"E {2,}(?!\s*[\w.]+(?:Error|Exception)\b)"
)
# Some programs begin every line of one error alike.
BANNER = re.compile(r"npm (?:ERR!|error)|\[ERROR\]|remote:|gyp ERR!")
LIST_MARK = re.compile(r"^\s{0,2}(?:[-*•]|\(?\d{1,2}[.)])\s+")
TOLD_IN_TURN = r"(?:and )?(?i:then|later|also|next|after that|finally|first|second|third)[:,]? "
SEPARATOR = re.compile(rf"(?:[;,.] {TOLD_IN_TURN}|; | \|\|? | // |\. (?=[\w.-]+: |\w+Error\b))")
NUMBER = re.compile(r"(?:^|[;,.]? )\(?\d\) ")
OWN_FIX = re.compile(
    r"(?i)(?: \(| [-–—=]+>? | → |[;,.] )((?:fixed|solved|resolved) (?:by|with) .+)"
)


class StatedError(NamedTuple):
    error: Error
    # All that was written of it.
    passage: str
    # As in "… (fixed by starting Redis)".
    fix: str = ""


def stated_errors(message: str) -> list[StatedError]:
    """In the order given, each once."""
    lines = message.strip().splitlines()
    if not lines:
        return []
    blocks = _blocks(lines) if len(lines) <= MAX_LINES else []
    passages = [part for block in blocks for part in _parts(block)]
    causes = [each for each in passages if not _is_aftermath(each)]
    complaints = [each for each in causes if COMPLAINT.search(each)]
    # In a list each line is an error, whatever its words. In an output few are.
    is_a_list = 2 * len(complaints) >= len(causes)
    chosen = [x for x in causes if x in complaints or (is_a_list and _is_a_statement(x))]
    if len(chosen) < 2 or not is_a_list:
        chosen = [message]
    found: dict[str, StatedError] = {}
    for stated in filter(None, map(_stated, chosen)):
        found.setdefault(stated.error.signature, stated)
    return list(found.values())[:MAX_ERRORS]


def _stated(passage: str) -> StatedError | None:
    fix = ""
    if "\n" not in passage and (found := OWN_FIX.search(passage[:MAX_LINE])):
        passage = passage[: found.start()]
        fix = found[1].rstrip(".").removesuffix(")") if found[0][1] == "(" else found[1]
    error = diagnose_message(passage)
    return StatedError(error, passage[-MAX_LINE:], fix) if error else None


def _is_aftermath(passage: str) -> bool:
    # That a hook failed may be all that is told of it.
    return "\n" not in passage and " hook " not in passage and bool(AFTERMATH.search(passage))


def _is_a_statement(passage: str) -> bool:
    return passage.count(" ") > 2 and not PROGRESS.match(passage)


def _blocks(lines: list[str]) -> list[str]:
    """The lines that belong together, such as those of a traceback."""
    blocks: list[list[str]] = []
    is_open = is_in_traceback = False
    for line in filter(str.strip, lines):
        text = LIST_MARK.sub("", line[:MAX_LINE])
        banner = BANNER.match(text)
        is_same_banner = banner and blocks and blocks[-1][-1].startswith(banner[0])
        if blocks and (is_open or is_same_banner or CONTINUATION.match(text)):
            blocks[-1].append(text)
        else:
            blocks.append([re.sub(f"^{TOLD_IN_TURN}(?=.*: )", "", text)])
        # A traceback goes on until the line that names its exception.
        is_in_traceback = text.startswith("Traceback") or (is_in_traceback and text[:1].isspace())
        is_open = is_in_traceback or text.rstrip().endswith(":")
    return ["\n".join(block) for block in blocks]


def _parts(block: str) -> Iterator[str]:
    """One line may hold several errors. A part that is no error of its own stays with the last."""
    if "\n" in block:
        yield block
        return
    if len(numbered := [part for part in NUMBER.split(block) if part]) > 1:
        yield from numbered
        return
    parts: list[str] = []
    joint = ""
    for part, end in pieces(block, SEPARATOR):
        is_an_error = COMPLAINT.search(part) and not AFTERMATH.search(part)
        is_whole = ": " in part or part.count(" ") > 1 or len(joint) > 4
        leans = re.match(r"(?:it|this|that|which|so|but|and|cannot|could|perhaps|maybe)\b", part)
        if parts and not (is_an_error and is_whole and not leans and COMPLAINT.search(parts[-1])):
            parts[-1] += joint + part
        else:
            parts.append(part)
        joint = end
    yield from parts

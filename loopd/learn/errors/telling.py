"""The lines of a long output that must survive when a log keeps only its ends."""

from loopd.learn.errors.findings import findings_in
from loopd.learn.errors.lines import lines_matching

# How a shell opens a complaint of its own, in any language.
SHELL_SAYS = (
    r"(?:(?:\S*/)?(?:ba|z|da|k|a)?sh|\(eval\))(?::\w+)?(?::\d+)?: (?:(?:-c|eval): )?"
    r"(?:(?:[^\W\d]+ )?\d+ ?: )?|(?P<script>[^\s/]*+/\S+): (?:line )?\d+: "
)
_PROGRAM_SAYS = r"[a-z][\w-]*+: (?:(?:illegal|invalid|unrecognized) |.*: No such file)"
MAX_COMPLAINTS, MAX_RULES = 3, 8


def telling_lines(output: str, kept: str) -> list[str]:
    """The first complaints, and one finding of each rule, that are not in what is `kept`."""
    complaints = lines_matching(rf"(?P<line>(?:{SHELL_SAYS}|{_PROGRAM_SAYS}).*)", output)
    lost = dict.fromkeys(found["line"] for found in complaints if found["line"] not in kept)
    rules: dict[str, str] = {}
    for finding in sorted(findings_in(output), key=lambda finding: finding.is_warning):
        if rules.setdefault(finding.rule, finding.text) and finding.text in kept:
            rules[finding.rule] = ""
    return [*list(lost)[:MAX_COMPLAINTS], *list(filter(None, rules.values()))[:MAX_RULES]]

"""The pages that study writes for people."""

import re
from collections import Counter
from collections.abc import Sequence

from loopd.learn.extract.facts import Facts
from loopd.learn.lessons.notes import note_id
from loopd.learn.lessons.overrides import place_of
from loopd.record.directives import Finding
from loopd.study.checking import Checked
from loopd.study.plan import LISTS, Topic
from loopd.study.rendering import bullets, paragraphs
from loopd.text import code, counted, plain, quoted

MAX_ERRORS = 8
EVIDENCE = ": the evidence"
FINDINGS = "## Findings, as of the last round"
LISTED = re.compile(r'^- ".*\) \[\w+\]\n', re.MULTILINE)
CAVEAT = "Model-written. loopd checked that the citations exist, not that the claims are true."


def evidence_page(topic: Topic, runs: Sequence[Facts], shown: Sequence[Facts]) -> str:
    texts = {error.signature: error.text for run in reversed(runs) for error in run.errors}
    met = Counter(name for run in runs for name in {error.signature for error in run.errors})
    errors = Counter({texts[name]: count for name, count in met.items()})
    files = Counter(path for run in runs if run.failed for path in run.files)
    failed = sum(run.failed for run in runs)
    return _page(
        f"# {plain(topic.name)}{EVIDENCE}",
        f"{counted(len(runs), 'run')}, of which {failed:,} did not succeed. "
        "`loopd show KEY` gives the whole of one.",
        _section("## Open questions", bullets(topic.questions)),
        _section("## Errors", _counts(errors)),
        _section("## Files that the failed runs changed", _counts(files)),
        _section("## Runs", "\n".join(_run_lines(run, met) for run in shown)),
    )


def unknowns_page(topics: Sequence[Topic]) -> str:
    return _page(
        "# Unknowns",
        "From learning-plan.md, which is the place to edit them.",
        *(
            _page(
                f"## {plain(topic.name)} ({topic.priority}, {topic.confidence}%)",
                bullets(topic.questions),
                _section(f"{LISTS['needs']}:", bullets(topic.needs)),
            ).strip()
            for topic in topics
            if topic.questions or topic.needs
        ),
    )


def draft_page(name: str, account: str, findings: Sequence[Finding]) -> str:
    listed = "\n".join(f"- {_finding(finding)} [{note_id(finding.text)}]" for finding in findings)
    return _page(f"# {plain(name)}", CAVEAT, paragraphs(account), _section(FINDINGS, listed))


def account_in(page: str) -> str:
    """A draft without what `draft_page` put around it. A person's lines stay, wherever they are."""
    return LISTED.sub("", page.split(CAVEAT, 1)[-1].replace(FINDINGS, "")).strip()


def changes_page(
    round_name: str, checked: Sequence[Checked], edits: dict[str, list[str]], added: Sequence[str]
) -> str:
    parts = [f"## Round {round_name}"]
    for topic in checked:
        lines = [
            *(f"Found: {_finding(x)}{_replacing(x)}" for x in topic.findings),
            *(f"Contradiction: {_finding(x)}{_replacing(x)}" for x in topic.contradictions),
            *(f"Refused, as {plain(why)}: {quoted(text, 300)}" for text, why in topic.refused),
            *(f"Draft: {plain(edit, 400)}" for edit in edits.get(topic.name, ())),
        ]
        parts.append(f"### {plain(topic.name)}: {topic.before}% → {topic.after}%")
        parts.append("\n".join(f"- {line}" for line in lines) or "Nothing new.")
    return _page(*parts, _section("### New topics", bullets(added)))


def _finding(finding: Finding) -> str:
    cited = [*finding.runs, *map(place_of, finding.lines)]
    return f"{quoted(finding.text, 300)} ({', '.join(map(code, cited))})"


def _replacing(finding: Finding) -> str:
    return f", in place of {', '.join(finding.supersedes)}" if finding.supersedes else ""


def _run_lines(run: Facts, met: Counter[str]) -> str:
    """With the errors that it stated, and then those that the topic's runs `met` most."""
    where = f" in {plain(run.project)}" if run.project else ""
    lines = [f"- {code(run.key)} {run.date}, {run.outcome}{where}: {quoted(run.title)}"]
    for error in sorted(run.errors, key=lambda x: (not x.stated, -met[x.signature]))[:3]:
        source = f" from {code(error.command)}" if error.command else ""
        lines.append(f"  - {code(error.text)}{source}")
    return "\n".join(lines + [f"  - Note: {quoted(note, 300)}" for note in run.notes[:3]])


def _counts(counts: Counter[str]) -> str:
    common = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))[:MAX_ERRORS]
    return "\n".join(f"- {code(text)} ({counted(runs, 'run')})" for text, runs in common)


def _section(heading: str, body: str) -> str:
    return f"{heading}\n\n{body}" if body else ""


def _page(*parts: str) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"

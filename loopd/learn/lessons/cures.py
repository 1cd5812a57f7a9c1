"""From many runs' trials to the cure that they prove, if they prove one."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from loopd.learn.extract.attempts import Attempt
from loopd.learn.extract.facts import Facts
from loopd.learn.extract.mine import ErrorOccurrence
from loopd.learn.lessons.evidence import occasions
from loopd.learn.lessons.wording import OVERRIDES
from loopd.learn.shell.diff import TOKENS, DifferenceKind
from loopd.learn.shell.hide_values import HIDDEN
from loopd.learn.shell.portable import shared_form
from loopd.learn.shell.programs import (
    FLAGS_WITH_VALUES,
    INTERPRETERS,
    LEAVES_THE_SANDBOX,
    QUIET_FLAGS,
    SOURCE_FILE,
)
from loopd.learn.shell.roles import family
from loopd.learn.shell.safety import is_forbidden, overrides_a_safeguard
from loopd.learn.shell.script_diff import IMPORT
from loopd.text import code, one_line

Seen = Sequence[tuple[Facts, ErrorOccurrence]]

MIN_OCCASIONS = 2
MIN_SUCCESS = 0.6
# Of the runs that got past the error: a change that few of them made was probably a bystander.
MIN_SHARE = 0.2
# A step that supplies what the error names counts for more than a habit that came with it.
NAMED = 1.5
FAILURES_TO_RETIRE = 3
FIX_CHARACTERS = 110
NEWEST_EXAMPLES = 40
# Where changes are equally well proven, the kind that comes first is likelier to be the cause.
WORDING: dict[DifferenceKind, str] = {
    "quote": "quote it: {fix}",
    "no-cd": "the shell stays where it was, so leave out {what}: {fix}",
    "no-flag": "without {what}: {fix}",
    "parameter": "call it with {what}: {fix}",
    "tool": "use {fix} instead",
    "file": "first make {fix}",
    "wrapper": "{fix}",
    "variable": "{fix}",
    "step": "first {fix}",
    "flag": "add {what}: {fix}",
    "program": "use {fix}",
    "folder": "{fix}",
    "spelling": "write {fix}",
    "line": "put {fix} in the script",
}
# What a wrapper, a variable or a folder is for comes after it, so this many more words are kept.
WORDS_AFTER = {"wrapper": 1, "variable": 1, "folder": 2, "parameter": 1, "no-cd": 1}
# A change of one of these kinds is shown whole.
WHOLE = ("step", "line", "file", "tool")
OUTSIDE, QUOTE_IT = "outside the sandbox", "quote it"
WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|\S)+""")
INSTALLS = re.compile(r" (?:install|add) ")
LACKS_THE_PROGRAM = re.compile(r"command not found|No module named \w+$")
TEST_RUNNER = re.compile(r"(?<!\S)(?:\./)?(?:bin|scripts?|tests?)/(?:run_?)?tests?(?:\.\w+)?(?!\S)")


class Cure(NamedTuple):
    fix: str
    # Markdown that follows the error, such as: first `docker compose up -d db`; worked in 6 of 6
    advice: str
    worked: int
    tried: int
    # It installs or starts something, which a person could do once and for all.
    is_set_up: bool
    key: int = 0
    places: frozenset[str] = frozenset()
    # It holds no project's arguments, and is of a kind that any project may be told.
    is_bare: bool = False


class TrackRecord(NamedTuple):
    """How one change has fared against one error, newest first."""

    outcomes: list[bool]
    successes: list[tuple[Facts, Attempt]]

    @property
    def places(self) -> frozenset[str]:
        return frozenset(run.place for run, _ in self.successes)

    @property
    def has_stopped_working(self) -> bool:
        return len(self.outcomes) > FAILURES_TO_RETIRE and not any(
            self.outcomes[:FAILURES_TO_RETIRE]
        )


class Cures(NamedTuple):
    best: Cure | None = None
    # The best of those that other projects may be told. One that has worked in several comes first.
    bare: Cure | None = None
    retired: Cure | None = None
    refuted: frozenset[int] = frozenset()
    by_place: Mapping[str, Cure] = {}
    # Where nothing is proven, the advice of the one change that worked and never failed.
    hint: str = ""


def judge(seen: Seen, error: str) -> Cures:
    if not any(occurrence.attempts for _, occurrence in seen):
        return Cures()
    records = _records(seen)
    got_past = sum(any(attempt.worked for attempt in occurrence.attempts) for _, occurrence in seen)
    flaky = sum(occurrence.flaky for _, occurrence in seen)

    def strength(record: TrackRecord) -> tuple[float, bool, int, bool, int]:
        attempt = record.successes[0][1]
        named = _is_named(attempt, error) and not IMPORT.match(attempt.text)
        wins = len(record.successes)
        return (
            wins * wins / len(record.outcomes) * (NAMED if named and attempt.kind == "step" else 1),
            named,
            -list(WORDING).index(attempt.kind),
            bool(INSTALLS.search(attempt.text)),
            attempt.key,
        )

    supported = [r for r in records.values() if _is_supported(r, error, got_past, flaky)]
    supported.sort(key=strength, reverse=True)
    proven = [record for record in supported if _is_proven(record)]
    stopped = [record for record in supported if record.has_stopped_working]
    best, retired = (_cure(r[0], proven) if r else None for r in (proven, stopped))
    bares = filter(None, (_bare_cure(record, proven, error) for record in proven))
    bare = min(bares, key=lambda cure: len(cure.places) < 2, default=None)
    refuted = (key for key, record in records.items() if not _is_proven(record))
    hopeful = [] if supported or flaky else _never_failed(records, seen, error)
    hint = _wording(max(hopeful, key=strength), [])[2] if hopeful else ""
    hint = "" if _is_an_override(hint) else hint
    return Cures(best, bare, retired, frozenset(refuted), _cures_by_place(proven), hint)


def _never_failed(records: dict[int, TrackRecord], seen: Seen, error: str) -> list[TrackRecord]:
    """Of the changes that were tried on this very wording of the error."""
    tried = {attempt.key for _, each in seen if each.text == error for attempt in each.attempts}
    return [r for key, r in records.items() if key in tried and all(r.outcomes) and _examples(r)]


def _is_an_override(advice: str) -> bool:
    return overrides_a_safeguard(advice) or OUTSIDE in advice


def _cures_by_place(proven: list[TrackRecord]) -> dict[str, Cure]:
    """For each project that helped to prove a cure, that cure in its own runs' words."""
    found: dict[str, Cure] = {}
    for record in (record for record in proven if len(record.places) > 1):
        for place in record.places - found.keys():
            own = record._replace(successes=[s for s in record.successes if s[0].place == place])
            if _examples(own):
                found[place] = _with_evidence(record, *_wording(own, []))
    return found


def _records(seen: Seen) -> dict[int, TrackRecord]:
    records: dict[int, TrackRecord] = defaultdict(lambda: TrackRecord([], []))
    tried = {attempt.key for _, occurrence in seen for attempt in occurrence.attempts}
    for run, occurrence in seen:
        for attempt in occurrence.attempts:
            records[attempt.key].outcomes.append(attempt.worked)
            if attempt.worked:
                records[attempt.key].successes.append((run, attempt))
        for key in tried.intersection(occurrence.despite):
            records[key].outcomes.append(False)
    return records


def _is_named(attempt: Attempt, error: str) -> bool:
    return not set(TOKENS.findall(error.lower())).isdisjoint(TOKENS.findall(attempt.what.lower()))


def _is_supported(record: TrackRecord, error: str, got_past: int, flaky: int) -> bool:
    wins = len(record.successes)
    if wins < max(MIN_OCCASIONS, MIN_SHARE * got_past) or wins <= flaky:
        return False
    # Scripts change in many ways at once, so a line needs more to stand out.
    attempt = record.successes[0][1]
    least = MIN_OCCASIONS + (attempt.kind == "line" and not _is_named(attempt, error))
    return occasions([run for run, _ in record.successes]) >= least and bool(_examples(record))


def _is_proven(record: TrackRecord) -> bool:
    rate = len(record.successes) / len(record.outcomes)
    return rate >= MIN_SUCCESS and not record.has_stopped_working


def _examples(record: TrackRecord) -> list[Attempt]:
    attempts = {
        attempt.text: attempt for _, attempt in record.successes if "[...]" not in attempt.text
    }
    # An example is of little use if the change itself is hidden in it.
    shortest = sorted(attempts.values(), key=lambda x: (x.what == HIDDEN, len(x.text), x.text))[:5]
    return [
        attempt for attempt in shortest if attempt.text != HIDDEN and not is_forbidden(attempt.text)
    ]


def _cure(record: TrackRecord, proven: list[TrackRecord]) -> Cure:
    return _with_evidence(record, *_wording(record, proven))


def _wording(record: TrackRecord, proven: list[TrackRecord]) -> tuple[Attempt, str, str]:
    attempt = _examples(record)[0]
    text = attempt.text if attempt.kind in WHOLE else _shared_start(attempt, record)
    fix = _bounded(text, attempt.what)
    is_cut = text != attempt.text and fix == text and not fix.endswith(" …")
    fix += "…)" if fix.endswith("(") else " …" if is_cut else ""
    if attempt.kind == "no-flag" and all("=" in w or w == HIDDEN for w in fix.split()):
        # Its runs had nothing else in common.
        return attempt, f"without {code(attempt.what)}", f"without {code(attempt.what)}"
    if attempt.kind == "quote" and not re.search(r"""['"\\]""", fix):
        # The quoted word may not be shown, and the rest of the command is no example.
        return attempt, QUOTE_IT, QUOTE_IT
    advice = _advice(attempt, attempt.what, fix)
    if attempt.kind == "no-flag" and fix.endswith(HIDDEN):
        # Cut short, the command alone would not show what was left out.
        return attempt, advice, advice
    partners = (
        x for x in _partners(record, proven) if x.what not in fix and x.text != attempt.text
    )
    needs = Counter(need for _, each in record.successes for need in each.needs)
    usual = (need for need, count in needs.most_common() if 2 * count >= len(record.successes))
    if others := [*((step.kind, step.text) for step in partners), *usual]:
        kind, text = others[0]
        what = "the file " if kind == "file" else ""
        advice += f", along with {what}{code(_bounded(text, ''))}"
    return attempt, fix, advice


def _advice(attempt: Attempt, what: str, fix: str) -> str:
    wording = WORDING[attempt.kind]
    if attempt.kind == "parameter" and LEAVES_THE_SANDBOX.match(what):
        wording = f"run it {OUTSIDE}, with {{what}}: {{fix}}"
    elif attempt.kind == "folder" and not what:
        wording = "from the project's top: {fix}"
    return wording.format(what=code(what), fix=code(fix))


def _partners(record: TrackRecord, proven: list[TrackRecord]) -> list[Attempt]:
    """The steps that only ever came with this change. They are not known to work apart."""
    runs = {run.key for run, _ in record.successes}
    others = (r for r in proven if r is not record and {x.key for x, _ in r.successes} == runs)
    return [step for other in others if (step := _examples(other)[0]).kind == "step"]


def _bare_cure(record: TrackRecord, proven: list[TrackRecord], error: str) -> Cure | None:
    forms = {run.place: attempt.bare for run, attempt in record.successes if attempt.bare}
    if len(forms) < min(len(record.places), 2) or _partners(record, proven):
        return None
    attempt = _examples(record)[0]
    fix = one_line(shared_form(list(forms.values())))
    if attempt.kind == "quote":
        # The word is each project's own, and the program is beside the point.
        return _with_evidence(record, attempt, QUOTE_IT, QUOTE_IT)._replace(is_bare=True)
    # Where the usual runner is absent, the project's own is the whole cure, with any arguments.
    is_runner = TEST_RUNNER.search(fix) and LACKS_THE_PROGRAM.search(error)
    if len(forms) == 1 and attempt.kind == "program" and "/" in fix and not is_runner:
        # One project's own script is of no use to another.
        return None
    what = attempt.what if attempt.what in fix else re.split("[= ]", attempt.what)[0]
    advice = _advice(attempt, what, fix)
    # With no arguments left, the command alone would not show what was left out.
    fix = f"without {code(what)}" if attempt.kind == "no-flag" else fix
    return _with_evidence(record, attempt, fix, advice)._replace(is_bare=True)


def _with_evidence(record: TrackRecord, attempt: Attempt, fix: str, advice: str) -> Cure:
    advice += f" ({OVERRIDES})" if _is_an_override(advice) else ""
    worked, tried = len(record.successes), len(record.outcomes)
    advice += f"; worked in {worked} of {tried}"
    return Cure(fix, advice, worked, tried, attempt.kind == "step", attempt.key, record.places)


def _shared_start(attempt: Attempt, record: TrackRecord) -> str:
    """The real command, up to where it goes on with one run's own arguments."""
    if attempt.kind == "program" and INSTALLS.search(attempt.text):
        # Another installer has its own names for the packages.
        return attempt.text
    texts = [other.text for _, other in record.successes[:NEWEST_EXAMPLES]]
    counts = Counter(word for text in texts for word in set(WORD.findall(text)))
    words = list(WORD.finditer(attempt.text))
    change_at = attempt.text.find(attempt.what)
    needed = change_at + len(attempt.what) if change_at >= 0 else 0
    first = max(sum(word.start() < needed for word in words), 1)
    first += WORDS_AFTER.get(attempt.kind, 0)
    # Another program, or folder, may want its target spelled another way: show one project's own.
    is_local = len(record.places) == 1
    shows_target = is_local and attempt.kind in ("program", "folder")
    shows_target &= len(attempt.text) <= FIX_CHARACTERS
    end, is_cut = len(words), False
    for at in range(len(words) - 1, first - 1, -1):
        word = words[at][0]
        # Runs reach one script by several paths, so its name decides.
        uses = sum(word.rpartition("/")[2] in text for text in texts) if "/" in word[:-1] else 0
        uses = max(counts[word], uses, sum(f"/{word}" in text for text in texts))
        is_own = 2 * uses <= len(texts) and not word.startswith("-")
        is_target = words[at - 1][0] not in FLAGS_WITH_VALUES and word[0] not in "\"'"
        if is_own and shows_target and is_target and not word.isdigit():
            break
        lost_its_value = is_cut and end == at + 1 and word in (*FLAGS_WITH_VALUES, "--")
        if is_own or lost_its_value:
            end, is_cut = at, True
        elif 2 * uses > len(texts) and not QUIET_FLAGS.match(word):
            break
    text = attempt.text[: words[end - 1].end()] if is_cut else attempt.text
    for before, word in pairwise(each[0] for each in words[first - 1 : end]):
        is_target = bool(SOURCE_FILE.fullmatch(word)) and family(before) not in INTERPRETERS
        if is_target and 2 * counts[word] <= len(texts) and not shows_target:
            text = text.replace(f" {word} ", f" {HIDDEN} ")
    return text


def _bounded(text: str, what: str) -> str:
    text = one_line(text, 400)
    end = text.find(what) + len(what)
    return one_line(text, min(max(end + 2, FIX_CHARACTERS), 200))

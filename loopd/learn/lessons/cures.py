"""From many runs' trials to the cure that they prove, if they prove one."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from loopd.learn.extract.attempts import Trial
from loopd.learn.extract.facts import Facts
from loopd.learn.extract.mine import Sighting
from loopd.learn.shell.diff import IMPORT, TOKENS, ChangeKind
from loopd.learn.shell.hide_values import HIDDEN
from loopd.learn.shell.portable import shared_form
from loopd.learn.shell.programs import FLAGS_WITH_VALUES, QUIET_FLAGS
from loopd.learn.shell.safety import is_forbidden, overrides_a_safeguard
from loopd.text import code, one_line

Seen = Sequence[tuple[Facts, Sighting]]

LEAST_OCCASIONS = 2
LEAST_SUCCESS = 0.6
# Of the runs that got past the error: a change that few of them made was probably a bystander.
LEAST_SHARE = 0.2
FAILURES_TO_RETIRE = 3
FIX_CHARACTERS = 110
NEWEST_EXAMPLES = 40
# Where changes are equally well proven, the kind that comes first is likelier to be the cause.
WORDING: dict[ChangeKind, str] = {
    "no-flag": "without {what}: {fix}",
    "wrapper": "{fix}",
    "variable": "{fix}",
    "step": "first {fix}",
    "flag": "add {what}: {fix}",
    "program": "use {fix}",
    "folder": "{fix}",
    "line": "put {fix} in the script",
}
WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|\S)+""")
INSTALLS = re.compile(r" (?:install|add) ")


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


class Record(NamedTuple):
    """How one change has fared against one error, newest first."""

    outcomes: list[bool]
    successes: list[tuple[Facts, Trial]]

    @property
    def places(self) -> frozenset[str]:
        return frozenset(run.place for run, _ in self.successes)

    @property
    def has_stopped_working(self) -> bool:
        return len(self.outcomes) > FAILURES_TO_RETIRE and not any(
            self.outcomes[:FAILURES_TO_RETIRE]
        )


class Verdict(NamedTuple):
    best: Cure | None = None
    # The best of those that other projects may be told. One that has worked in several comes first.
    bare: Cure | None = None
    retired: Cure | None = None
    refuted: frozenset[int] = frozenset()
    by_place: Mapping[str, Cure] = {}


def occasions(runs: Sequence[Facts]) -> int:
    """Different tasks, or different days of one that repeats."""
    return len({(run.task_key, run.day) for run in runs})


def judge(seen: Seen, error: str) -> Verdict:
    if not any(sighting.trials for _, sighting in seen):
        return Verdict()
    records = _records(seen)
    got_past = sum(any(trial.worked for trial in sighting.trials) for _, sighting in seen)
    flaky = sum(sighting.flaky for _, sighting in seen)

    def strength(record: Record) -> tuple[float, bool, int, bool, int]:
        trial = record.successes[0][1]
        named = _is_named(trial, error) and not IMPORT.match(trial.text)
        wins = len(record.successes)
        return (
            wins * wins / len(record.outcomes),
            named,
            -list(WORDING).index(trial.kind),
            bool(INSTALLS.search(trial.text)),
            trial.key,
        )

    supported = [r for r in records.values() if _is_supported(r, error, got_past, flaky)]
    supported.sort(key=strength, reverse=True)
    proven = [record for record in supported if _is_proven(record)]
    stopped = [record for record in supported if record.has_stopped_working]
    best, retired = (_cure(r[0], proven) if r else None for r in (proven, stopped))
    bares = filter(None, (_bare_cure(record, proven) for record in proven))
    bare = min(bares, key=lambda cure: len(cure.places) < 2, default=None)
    refuted = (key for key, record in records.items() if not _is_proven(record))
    return Verdict(best, bare, retired, frozenset(refuted), _cures_by_place(proven))


def _cures_by_place(proven: list[Record]) -> dict[str, Cure]:
    """For each project that helped to prove a cure, that cure in its own runs' words."""
    found: dict[str, Cure] = {}
    for record in (record for record in proven if len(record.places) > 1):
        for place in record.places - found.keys():
            own = record._replace(successes=[s for s in record.successes if s[0].place == place])
            if _examples(own):
                found[place] = _with_evidence(record, *_wording(own, []))
    return found


def _records(seen: Seen) -> dict[int, Record]:
    records: dict[int, Record] = defaultdict(lambda: Record([], []))
    tried = {trial.key for _, sighting in seen for trial in sighting.trials}
    for run, sighting in seen:
        for trial in sighting.trials:
            records[trial.key].outcomes.append(trial.worked)
            if trial.worked:
                records[trial.key].successes.append((run, trial))
        for key in tried.intersection(sighting.despite):
            records[key].outcomes.append(False)
    return records


def _is_named(trial: Trial, error: str) -> bool:
    return not set(TOKENS.findall(error.lower())).isdisjoint(TOKENS.findall(trial.what.lower()))


def _is_supported(record: Record, error: str, got_past: int, flaky: int) -> bool:
    wins = len(record.successes)
    if wins < max(LEAST_OCCASIONS, LEAST_SHARE * got_past) or wins <= flaky:
        return False
    # Scripts change in many ways at once, so a line needs more to stand out.
    trial = record.successes[0][1]
    least = LEAST_OCCASIONS + (trial.kind == "line" and not _is_named(trial, error))
    return occasions([run for run, _ in record.successes]) >= least and bool(_examples(record))


def _is_proven(record: Record) -> bool:
    rate = len(record.successes) / len(record.outcomes)
    return rate >= LEAST_SUCCESS and not record.has_stopped_working


def _examples(record: Record) -> list[Trial]:
    trials = {trial.text: trial for _, trial in record.successes if "[...]" not in trial.text}
    shortest = sorted(trials.values(), key=lambda trial: (len(trial.text), trial.text))[:5]
    return [trial for trial in shortest if trial.text != HIDDEN and not is_forbidden(trial.text)]


def _cure(record: Record, proven: list[Record]) -> Cure:
    return _with_evidence(record, *_wording(record, proven))


def _wording(record: Record, proven: list[Record]) -> tuple[Trial, str, str]:
    trial = _examples(record)[0]
    text = trial.text if trial.kind in ("step", "line") else _shared_start(trial, record)
    fix = _bounded(text, trial.what)
    is_cut = text != trial.text and fix == text and not fix.endswith(" …")
    fix += "…)" if fix.endswith("(") else " …" if is_cut else ""
    advice = WORDING[trial.kind].format(what=code(trial.what), fix=code(fix))
    for step in _partners(record, proven):
        if step.what not in fix and step.text != trial.text:
            return trial, fix, f"{advice}, along with {code(_bounded(step.text, step.what))}"
    return trial, fix, advice


def _partners(record: Record, proven: list[Record]) -> list[Trial]:
    """The steps that only ever came with this change. They are not known to work apart."""
    runs = {run.key for run, _ in record.successes}
    others = (r for r in proven if r is not record and {x.key for x, _ in r.successes} == runs)
    return [step for other in others if (step := _examples(other)[0]).kind == "step"]


def _bare_cure(record: Record, proven: list[Record]) -> Cure | None:
    forms = {run.place: trial.bare for run, trial in record.successes if trial.bare}
    if len(forms) < min(len(record.places), 2) or _partners(record, proven):
        return None
    trial = _examples(record)[0]
    fix = one_line(shared_form(list(forms.values())))
    if len(forms) == 1 and trial.kind == "program" and "/" in fix:
        # One project's own script is of no use to another.
        return None
    what = trial.what if trial.what in fix else re.split("[= ]", trial.what)[0]
    advice = WORDING[trial.kind].format(what=code(what), fix=code(fix))
    return _with_evidence(record, trial, fix, advice)._replace(is_bare=True)


def _with_evidence(record: Record, trial: Trial, fix: str, advice: str) -> Cure:
    advice += " (overrides a safeguard)" if overrides_a_safeguard(advice) else ""
    worked, tried = len(record.successes), len(record.outcomes)
    advice += f"; worked in {worked} of {tried}"
    return Cure(fix, advice, worked, tried, trial.kind == "step", trial.key, record.places)


def _shared_start(trial: Trial, record: Record) -> str:
    """The real command, up to where it goes on with one run's own arguments."""
    if trial.kind == "program" and INSTALLS.search(trial.text):
        # Another installer has its own names for the packages.
        return trial.text
    texts = [other.text for _, other in record.successes[:NEWEST_EXAMPLES]]
    counts = Counter(word for text in texts for word in set(WORD.findall(text)))
    words = list(WORD.finditer(trial.text))
    needed = max(trial.text.find(trial.what), 0) + len(trial.what) * (trial.what in trial.text)
    first = max(sum(word.start() < needed for word in words), 1)
    # What a wrapper, a variable or a folder is for comes after it.
    first += {"wrapper": 1, "variable": 1, "folder": 2}.get(trial.kind, 0)
    # Another program, or folder, may want its target spelled another way: show one project's own.
    is_local = len(record.places) == 1
    shows_target = is_local and trial.kind in ("program", "folder")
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
    return trial.text[: words[end - 1].end()] if is_cut else trial.text


def _bounded(text: str, what: str) -> str:
    text = one_line(text, 400)
    end = text.find(what) + len(what)
    return one_line(text, min(max(end + 2, FIX_CHARACTERS), 200))

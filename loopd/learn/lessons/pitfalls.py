"""Errors that recur, each with what is known to cure it."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import dropwhile, takewhile

from msgspec.structs import replace

from loopd.home import GENERAL
from loopd.learn.errors.find import names_a_cause
from loopd.learn.errors.known import FROM
from loopd.learn.errors.signature import without_labels
from loopd.learn.extract.blame import BROKE_DOWN
from loopd.learn.extract.facts import Facts
from loopd.learn.extract.mine import ErrorOccurrence
from loopd.learn.ids import lesson_id, pitfall_ids
from loopd.learn.lessons.activity import HALF_LIFE_SESSIONS, Setting
from loopd.learn.lessons.checks import Check
from loopd.learn.lessons.cue import Cue, literal_parts, telling_terms
from loopd.learn.lessons.cures import Cure, Seen, judge
from loopd.learn.lessons.evidence import evidence_of, occasions
from loopd.learn.lessons.model import Conclusion, Kind, Lesson, backed_by
from loopd.learn.lessons.reported_fixes import Report, reports_of, with_its_report
from loopd.learn.lessons.scope import Scope
from loopd.learn.lessons.wording import in_common
from loopd.learn.notes.quoting import quoted_note
from loopd.learn.shell.diff import TOKENS
from loopd.learn.shell.wrappers import ASSIGNMENT
from loopd.text import code, one_line, plain

# The later sessions after which an unseen pitfall fades. A rare one gets several of its usual gaps.
FADE_SESSIONS, FADE_GAPS = 100, 4
# What an error that a run reports as its own is taken to have cost, in actions.
STATED_COST, MAX_COST = 5, 6
# The share of an error's cost that a line saves, by what it has to offer.
PROVEN, REPORTED, SEEN_ONCE, WARNING_ONLY = 1.0, 0.7, 0.4, 0.25
# It is no error if one session in this many saw a command print it and pass.
HARMLESS_ONE_IN = 4
MAX_WORDS, MAX_TAGS, MAX_LABELS, NEWEST_EXAMPLES = 6, 100, 3, 20
# Shells differ on these, and signatures do not.
SHELL_WORDS = frozenset({"bash", "command", "line"})
# How a cure begins in a brief, and as an instruction.
ORDERS = {"`": "run `", "first `": "first run `", "without ": "leave out ", "from ": "run it from "}
# After a flag to add or to leave out comes one run's command, which is no order for everyone.
EXAMPLE = re.compile(r"^((?:add|without) `-[^`]+`): `[^`]+`")
PLAIN = re.compile(r"[\w./+-]+")


class Pitfall(Conclusion, frozen=True):
    error: str
    recurs: bool = False
    stated: bool = False
    routine: bool = False
    # The actions that its runs spent on it.
    cost: int = 1
    # An output that lacks one of these cannot hold the error.
    words: tuple[str, ...] = ()
    # How the failing commands begin. A generic error means nothing without that.
    command: str = ""
    is_generic: bool = False
    # In any of its wordings.
    names_a_cause: bool = False
    # The ids of the variants of its message, where they are one trouble.
    variants: tuple[str, ...] = ()
    # With no cure proven, what one session got past it with.
    hint: str = ""
    # The briefs that its runs are in, and whether one tag covers them all.
    tags: tuple[str, ...] = ()
    has_one_tag: bool = False
    cure: Cure | None = None
    # A cure that was proven, and has stopped working.
    retired: Cure | None = None
    # The cure as a project that did not prove it may be told.
    bare_cure: Cure | None = None
    # Where several projects proved a cure together, each has it in its own words.
    cures_by_place: Mapping[str, Cure] = {}
    refuted: frozenset[int] = frozenset()
    # Agents' own notes beside the error.
    reports: tuple[Report, ...] = ()
    # The times of the runs that hit it although their `lessons_seen` names it.
    hit_when_warned: tuple[int, ...] = ()

    # The rest depends on the brief, and is filled in by `pitfalls_in`.
    reported: Report | None = None
    warned: int = 0
    warned_in_vain: int = 0
    # The share of the newest sessions that hit it, and those gone by without it or its cure.
    rate: float = 0
    idle: float = 0
    faded: bool = False
    # The one machine that the evidence ties it to.
    host: str = ""
    # The machine whose briefs these are has done the same work, and has been spared it.
    is_elsewhere: bool = False

    @property
    def id(self) -> str:
        return self.key

    @property
    def shelf(self) -> str:
        if self.cure:
            return "cured"
        return "reported" if self.reports else "recurring" if self.recurs else "single"

    @property
    def portable_cure(self) -> Cure | None:
        """The cure for every project: a bare one that has worked in more than one."""
        return self.bare_cure if self.bare_cure and len(self.bare_cure.places) > 1 else None

    def cure_for(self, reader: str) -> Cure | None:
        """As another project may be told it. Runs that name no place are every project's own."""
        if self.cure and self.cure.places == {""}:
            return self.cure
        return self.cures_by_place.get(reader) or self.bare_cure


def observe(run: Facts) -> dict[str, ErrorOccurrence | None]:
    """None says that a command printed it and passed."""
    seen: dict[str, ErrorOccurrence | None] = {lesson_id("pitfall", s): None for s in run.harmless}
    for error in sorted(run.errors, key=lambda error: any(a.worked for a in error.attempts)):
        seen.update(dict.fromkeys(pitfall_ids(error.signature), error))
    return seen | {lesson_id("pitfall", error.signature): error for error in run.errors}


def conclude(key: str, observed: Sequence[tuple[Facts, ErrorOccurrence | None]]) -> Pitfall | None:
    seen = _one_trouble(key, [(run, error) for run, error in observed if error])
    if not seen:
        return None
    runs, errors = [run for run, _ in seen], [error for _, error in seen]
    variants = {lesson_id("pitfall", error.signature) for error in errors} - {key}
    texts = [error.text for error in errors]
    text = in_common(texts) if variants else Counter(texts).most_common(1)[0][0]
    evidence, cures = evidence_of(runs), judge(_one_a_session(seen), text)
    passes = occasions(run for run, error in observed if not error)
    stated = any(error.stated for error in errors)
    # Two passing errors with nothing to be done about them are too little to go on.
    recurs = evidence.sessions > (1 if stated or cures.best else 2) and occasions(runs) > 1
    is_harmless = HARMLESS_ONE_IN * passes >= passes + len(runs)
    is_routine = not (stated or cures.best) and (is_harmless or all(e.routine for e in errors))
    is_generic = FROM in errors[0].signature
    tags = Counter(scope for run in runs for scope in sorted(run.scopes) if scope != GENERAL)
    examples = errors[:NEWEST_EXAMPLES]
    return Pitfall(
        key=key,
        seen=evidence,
        error=text,
        recurs=recurs and not is_routine,
        stated=stated,
        routine=errors[0].routine,
        cost=sum(max(error.cost, STATED_COST * error.stated) for error in errors),
        words=_steady_words(examples),
        command=_common_start([error.command for error in examples]),
        is_generic=is_generic,
        names_a_cause=any(map(names_a_cause, {text, *(each.signature for each in examples)})),
        variants=tuple(sorted(variants)),
        hint=cures.hint if evidence.has_sessions else "",
        tags=tuple(sorted(tag for tag, _ in tags.most_common(MAX_TAGS))),
        has_one_tag=any(n == len(runs) and tag not in evidence.projects for tag, n in tags.items()),
        cure=cures.best,
        retired=cures.retired,
        bare_cure=cures.bare,
        cures_by_place={place: cure for place, cure in sorted(cures.by_place.items()) if place},
        refuted=cures.refuted,
        reports=reports_of(seen),
        hit_when_warned=tuple(run.at for run in runs if key in run.lessons_seen),
    )


def pitfalls_in(scope: Scope) -> list[Pitfall]:
    """Every error, whether or not it recurs, as it stands in this brief."""
    pitfalls = scope.of(Pitfall)
    merged = {name: whole for whole in pitfalls if whole.recurs for name in whole.variants}
    apart = (replace(p, recurs=False) if is_told_by(merged.get(p.id), p) else p for p in pitfalls)
    return [_in_scope(pitfall, scope) for pitfall in apart]


def weak_ids(scope: Scope) -> set[str]:
    """Only a pin gives one a line. Release 0.2.0 counted runs, not sessions, and published them."""
    pitfalls = scope.once(pitfalls_in)
    merged = {name for whole in pitfalls if whole.recurs for name in whole.variants}
    return {each.id for each in pitfalls if not each.recurs and each.seen.runs > 1} - merged


def word(_: Sequence[Pitfall], scope: Scope) -> Iterator[Lesson]:
    checks = [check for check in scope.of(Check) if check.rule]
    pinned = scope.once(weak_ids) & scope.pinned
    for pitfall in (each for each in scope.once(pitfalls_in) if each.recurs or each.id in pinned):
        cure = pitfall.cure_for("") if scope.is_for_any_project else pitfall.cure
        is_a_check = cure and any(x.rule in pitfall.error and x.fixer == cure.fix for x in checks)
        applies = not (pitfall.faded or pitfall.is_elsewhere or is_a_check)
        fading = 0.5 ** (pitfall.idle / HALF_LIFE_SESSIONS) if applies else 0
        score = saving(pitfall, cure) * pitfall.rate * fading
        lesson = pitfall_lesson(pitfall, cure, scope.activity.setting, score=score)
        cue = _cue(pitfall, lesson.fix or "", scope)
        yield replace(lesson, cue=cue, advice=_advice(pitfall, cure), host=pitfall.host)


def _advice(pitfall: Pitfall, cure: Cure | None) -> str:
    source = f" from {code(pitfall.command, 50)}" if pitfall.is_generic and pitfall.command else ""
    trouble = f"If you get {code(pitfall.error)}{source}"
    if not cure:
        return f"{trouble}: {plain(pitfall.reported.texts[0], 400)}" if pitfall.reported else ""
    step = EXAMPLE.sub(r"\1", cure.advice.rpartition("; worked in ")[0])
    for start, order in ORDERS.items():
        step = order + step.removeprefix(start) if step.startswith(start) else step
    return f"{trouble}, {step}."


def _cue(pitfall: Pitfall, fix: str, scope: Scope) -> Cue:
    is_a_step = not pitfall.cure or pitfall.cure.is_set_up
    names = (pitfall.command if " " in pitfall.command else "", *literal_parts(pitfall.error))
    return Cue(
        words=pitfall.words,
        command=pitfall.command,
        names=tuple(name.lower() for name in names if name.count(" ") > 1),
        telling=telling_terms(f"{pitfall.error} {pitfall.command} {fix}"),
        # A step may be in the file for some other end.
        phrases=(*literal_parts(fix or pitfall.error), *(pitfall.words[:1] if is_a_step else ())),
        fix=bool(fix),
        is_current=scope.activity.is_current(pitfall.seen),
        forms=scope.across.forms.get(pitfall.id, ()) if pitfall.cure else (),
    )


def example(run: Facts, name: str) -> dict[str, str]:
    if not (error := observe(run).get(name)):
        return {}
    shown = {"failed": error.command, "error": error.text}
    for label, worked in (("worked", True), ("tried", False)):
        texts = dict.fromkeys(each.text for each in error.attempts if each.worked == worked)
        shown[label] = "; ".join(list(texts)[:MAX_LABELS])
    return shown


def without_others_troubles(lessons: list[Lesson], scope: Scope) -> list[Lesson]:
    """A failure or a note that only retells another machine's error is worth nothing here."""
    elsewhere = [pitfall for pitfall in scope.once(pitfalls_in) if pitfall.is_elsewhere]
    errors = {pitfall.id for pitfall in elsewhere}
    notes = {name for pitfall in elsewhere if pitfall.reported for name in pitfall.reported.ids}
    return [replace(x, score=0) if x.id in notes or x.about in errors else x for x in lessons]


def pitfall_lesson(
    pitfall: Pitfall, cure: Cure | None, setting: Setting, *, score: float = 0, where: str = ""
) -> Lesson:
    seen, reported = pitfall.seen, None if cure else pitfall.reported
    projects, project, agent = seen.projects, min(seen.projects), min(seen.agents)
    if setting.spans_projects and len(projects) == 1 and project:
        where = f" in {plain(project)}"
    if len(setting.agents) > 1 and len(seen.agents) == 1 and agent and seen.sessions >= 5:
        where += f" by {plain(agent, 40)}"
    where += f" on {plain(pitfall.host, 40)}" if pitfall.host else ""
    says_nothing_new = cure or pitfall.command in pitfall.error or " " not in pitfall.command
    says_nothing_new = says_nothing_new and not (pitfall.is_generic and pitfall.command)
    source = "" if says_nothing_new else f" from {code(pitfall.command, 50)}"
    text = f"{code(pitfall.error)}{source} ({seen.amount}{where})"

    fix, sources = None, frozenset[str]()
    if cure:
        fix, advice, sources = cure.fix, f"{cure.advice}.", cure.places & projects
    elif reported:
        words = quoted_note(reported.texts[0])
        fix, advice, sources = words[1:-1], f"reported, not proven: {words}", reported.projects
    if fix is None:
        is_at_home = pitfall.hint and len(seen.places) == 1 and setting.projects == projects
        text += f". Seen to help once, not proven: {pitfall.hint}." if is_at_home else "."
    else:
        holds_anywhere = len(sources) > 1 and (not cure or cure.is_bare)
        named = sorted(filter(None, sources))[:MAX_LABELS]
        is_local = len(projects) > 1 and named and setting.projects and not holds_anywhere
        text += f" → in {plain(' and '.join(named))}, {advice}" if is_local else f" → {advice}"
    return replace(
        backed_by(seen, pitfall.id, "pitfall", text, score),
        error=one_line(pitfall.error),
        fix=fix,
        covers=reported.ids if reported else (),
        is_proven=bool(cure),
        includes=pitfall.variants,
    )


def saving(pitfall: Pitfall, cure: Cure | None) -> float:
    share = PROVEN if cure else REPORTED if pitfall.reported else _share_unproven(pitfall)
    # Besides the wasted actions there is the reading of the error, and the thought.
    return share * (2 + min(pitfall.cost / pitfall.seen.sessions, MAX_COST))


def _share_unproven(pitfall: Pitfall) -> float:
    """A bare warning is of use only if it names something that an agent can see to or avoid."""
    if pitfall.hint:
        return SEEN_ONCE
    is_telling = pitfall.stated or pitfall.names_a_cause or pitfall.cure
    is_broken = pitfall.command.endswith(" tool") and BROKE_DOWN.search(pitfall.error)
    return WARNING_ONLY if is_telling or is_broken else 0


def _one_trouble(key: str, seen: Seen) -> Seen:
    """Variants are one trouble if one message begins them all, or if one change cures them."""
    exact = [(run, error) for run, error in seen if lesson_id("pitfall", error.signature) == key]
    messages = {error.signature: without_labels(error.signature) for _, error in seen}
    if len(messages) < 2:
        return exact
    shortest = min(messages.values(), key=lambda message: (len(message), message))
    begun = re.compile(rf"{re.escape(shortest)}(?:$|[.;,]? )").match
    variants = {name for name, message in messages.items() if begun(message)}
    if len(variants) == 1 and (cure := judge(_one_a_session(seen), shortest).best):
        cured = [(e, a) for _, e in seen for a in e.attempts if a.worked and a.key == cure.key]
        # A step that names what its own error lacks, such as a package, cures no other.
        shared = set.intersection(*(set(TOKENS.findall(error.text)) for error, _ in cured))
        if not any(
            a.kind == "step" and {*TOKENS.findall(error.text)} & {*TOKENS.findall(a.text)} - shared
            for error, a in cured
        ):
            variants = {error.signature for error, _ in cured}
    variants.update(error.signature for _, error in exact)
    together = [(run, error) for run, error in seen if error.signature in variants]
    return together if len(variants) > 1 else exact


def is_told_by(whole: Pitfall | None, variant: Pitfall) -> bool:
    if whole is None or (variant.reports and not whole.reports):
        return False
    return not variant.cure or bool(whole.cure and whole.cure.key == variant.cure.key)


def _in_scope(pitfall: Pitfall, scope: Scope) -> Pitfall:
    pitfall = with_its_report(pitfall, scope)
    if not pitfall.recurs:
        return pitfall
    seen, activity, across = pitfall.seen, scope.activity, scope.across
    last = max(seen.times[0], across.cure_last_used.get(pitfall.id, 0))
    idle = activity.idle_since(last, seen.agents)
    gap = (activity.since(seen.times[-1]) - activity.since(seen.times[0])) / seen.sessions
    hits, among = activity.share(seen)
    in_vain = sum(at >= activity.oldest for at in pitfall.hit_when_warned)
    machines = across.machines.get(pitfall.id)
    return replace(
        pitfall,
        warned=max(across.warned.get(pitfall.id, 0), in_vain),
        warned_in_vain=in_vain,
        rate=hits / (among + 2),
        idle=idle,
        faded=idle > max(FADE_SESSIONS, FADE_GAPS * gap),
        host=machines.tied_to if machines else "",
        is_elsewhere=bool(
            machines and machines.spared & scope.hosts and not machines.afflicted & scope.hosts
        ),
    )


def _one_a_session(seen: Seen) -> Seen:
    """A session speaks through its run that got past the error, or else tried hardest to."""
    sessions: dict[str, list[tuple[Facts, ErrorOccurrence]]] = {}
    for run, error in seen:
        sessions.setdefault(run.session_key, []).append((run, error))
    return [
        max(its, key=lambda x: (any(a.worked for a in x[1].attempts), len(x[1].attempts)))
        for its in sessions.values()
    ]


def _steady_words(errors: Sequence[ErrorOccurrence]) -> tuple[str, ...]:
    said = re.findall(r"[a-z]{3,}", re.sub(r"<\w+>", " ", errors[0].signature.partition(FROM)[0]))
    texts = {error.text.lower() for error in errors}
    steady = {word for word in said if all(word in text for text in texts)} - SHELL_WORDS
    return tuple(sorted(steady, key=lambda word: (-len(word), word))[:MAX_WORDS])


def _common_start(commands: list[str]) -> str:
    if not all(commands):
        return ""
    typed = (command.split() for command in commands)
    starts = zip(*(list(dropwhile(ASSIGNMENT.match, words))[:3] for words in typed), strict=False)
    shared = takewhile(lambda words: len(set(words)) == 1 and PLAIN.fullmatch(words[0]), starts)
    return re.sub(r"(?: -\S*)+$", "", " ".join(words[0] for words in shared))


SHELVES = {"cured": 1000, "reported": 100, "recurring": 60, "single": 60}
KIND = Kind("pitfall", "Errors you may hit", observe, conclude, Pitfall, SHELVES, word, example)

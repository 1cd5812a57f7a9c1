"""What `distill` sends: the words and the errors that are new, in parts, and the rules so far."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from loopd.engine.conversation import said_in_project
from loopd.engine.core import Engine
from loopd.engine.directives import current_overrides
from loopd.engine.refresh.conclusions import read_scope
from loopd.learn.credentials import prose_without_credentials
from loopd.learn.lessons.kinds import lessons_of
from loopd.learn.lessons.model import Lesson
from loopd.learn.lessons.rules import MIN_SESSIONS, Entry
from loopd.learn.rules.candidates import without_templates
from loopd.learn.rules.said import Said
from loopd.learn.rules.sentences import terms_of, typed, words_of
from loopd.learn.shell.hide_values import without_credentials
from loopd.record.directives import Quote
from loopd.record.homes import without_homes
from loopd.record.identity import moment, short_hash
from loopd.record.run import Action
from loopd.record.text import safe_text
from loopd.store.lookup import runs_named
from loopd.text import counted, one_line

# Clients read a file of this size in one call.
FILE_BYTES = 40_000
MESSAGE_HEAD, MESSAGE_TAIL = 550, 250
MAX_ERRORS, MAX_EXAMPLES, MAX_STEPS, MAX_HEARD_ONCE = 10, 3, 5, 60
SECTIONS = ("Accepted", "Dismissed", "Proposed", "Heard once")
LABELS = {"prompt": "opens", "reply": "then", "objection": "interrupts", "answer": "answers"}


class Passage(NamedTuple):
    """What goes into one part or none: a run's words, or an error with its examples."""

    # What is noted as sent once the part is answered: a run's key or an error's, and how many
    # of its messages or sessions there were.
    key: str
    amount: int
    heading: str
    # Each line's label, and the words that may be quoted from it.
    lines: list[tuple[str, Quote]]
    error: Lesson | None = None


@dataclass
class Part:
    project: str
    passages: list[Passage] = field(default_factory=list)

    def files(self, rules_so_far: str) -> dict[str, str]:
        files = {"rules-so-far.md": rules_so_far}
        if errors := "".join(_blocks(each for each in self.passages if each.error)):
            files["errors.md"] = errors
        pages = [""]
        for block in _blocks(each for each in self.passages if not each.error):
            if pages[-1] and len((pages[-1] + block).encode()) > FILE_BYTES:
                pages.append("")
            pages[-1] += block
        return files | {f"said-{number}.md": page for number, page in enumerate(pages, 1) if page}


def new_parts(engine: Engine, project: str, sent: Mapping[str, int], most_bytes: int) -> list[Part]:
    """The newest words come first, as a budget may not reach the rest."""
    parts, room = [Part(project)], most_bytes
    for passage in (*_errors(engine, project, sent), *_words(engine, project, sent)):
        size = sum(len(f"- {label}: {quote.text}\n".encode()) for label, quote in passage.lines)
        if size > room and parts[-1].passages:
            parts.append(Part(project))
            room = most_bytes
        parts[-1].passages.append(passage)
        room -= size
    return [part for part in parts if part.passages]


def rules_of(engine: Engine, project: str) -> list[Entry]:
    scope, entries = engine.rules().scope, current_overrides(engine).rulebook.entries.values()
    return [entry for entry in entries if project in map(scope, entry.scopes)]


def rules_so_far(engine: Engine, project: str) -> str:
    """Undecided counted proposals are left out: the model is to word those anew."""
    sections: dict[str, list[str]] = {name: [] for name in SECTIONS}
    for entry in rules_of(engine, project):
        if entry.rule and entry.rule.personal:
            continue
        if entry.state in ("accepted", "dismissed"):
            section = entry.state.title()
        elif entry.proposal.source != "counting" and entry.state == "proposed":
            section = "Proposed"
        elif entry.proposal.source == "model" and entry.proposal.sessions < MIN_SESSIONS:
            section = "Heard once"
        else:
            continue
        sections[section].append(f"- [{entry.id}] {_redacted(entry.text)}\n")
    del sections["Heard once"][:-MAX_HEARD_ONCE]
    listed = (f"\n## {name}\n{''.join(lines)}" for name, lines in sections.items() if lines)
    return f"# Rules of {one_line(project)} so far\n" + ("".join(listed) or "\nThere are none.\n")


def _blocks(passages: Iterable[Passage]) -> Iterator[str]:
    """A long message that comes again word for word is given in full once."""
    seen: set[str] = set()
    heading = ""
    for passage in passages:
        block = "" if passage.heading == heading else f"\n## {passage.heading}\n"
        heading = passage.heading
        for label, quote in passage.lines:
            is_repeat = not passage.error and len(quote.text) > 120 and quote.text in seen
            text = f"{quote.text[:60]}… (as above)" if is_repeat else quote.text
            block += f"- {label}: {text}\n"
            seen.add(quote.text)
        yield block


def _words(engine: Engine, project: str, sent: Mapping[str, int]) -> Iterator[Passage]:
    sessions: dict[str, list[Said]] = {}
    for said in without_templates(said_in_project(engine, project, None)):
        sessions.setdefault(said.session, []).append(said)
    for number, session in reversed(list(enumerate(sessions.values(), 1))):
        heading = f"Session {number}, {moment(session[0].at).date()}"
        for key, of_the_run in groupby(session, lambda said: said.run):
            messages = list(of_the_run)
            if lines := list(filter(None, map(_line, messages[sent.get(key, 0) :]))):
                yield Passage(key, len(messages), heading, lines)


def _line(said: Said) -> tuple[str, Quote] | None:
    text = _redacted(typed(said.text))
    if not terms_of(text):
        return None
    if len(text) > MESSAGE_HEAD + MESSAGE_TAIL:
        text = f"{text[:MESSAGE_HEAD]} … {text[-MESSAGE_TAIL:]}"
    about = said.about if said.occasion == "answer" else without_credentials(said.about)
    about = one_line(_redacted(about), 120)
    label = LABELS[said.occasion] + (f" ({about})" if about else "")
    return label, Quote(text, said.run, said.session)


def _errors(engine: Engine, project: str, sent: Mapping[str, int]) -> Iterator[Passage]:
    overrides = current_overrides(engine)
    uncured = [
        lesson
        for lesson in lessons_of(read_scope(engine, project, overrides))
        if lesson.kind == "pitfall" and lesson.fix is None and lesson.score > 0
        if lesson.id not in overrides.dismissed
    ]
    for lesson in sorted(uncured, key=lambda each: (-each.score, each.id))[:MAX_ERRORS]:
        key, sessions = short_hash(project, lesson.id), lesson.sessions or lesson.runs
        # It is worth another look once there is twice the evidence.
        if sessions >= 2 * sent.get(key, 0) and (lines := _examples(engine, project, lesson)):
            error = one_line(_redacted(lesson.error or ""), 300)
            heading = f"[{lesson.id}] in {counted(sessions, 'session')}: {error}"
            yield Passage(key, sessions, heading, lines, lesson)


def _examples(engine: Engine, project: str, error: Lesson) -> list[tuple[str, Quote]]:
    """From each of a few sessions, the call that had the error and those that came next."""
    by_session: dict[str, list[tuple[str, Quote]]] = {}
    for run, facts, _ in (x for key in error.evidence[:20] for x in runs_named(engine.db, key)):
        session = facts.session_key
        if facts.project == project and session not in by_session:
            steps = [
                *_steps(run.actions, error.error or ""),
                *(("noted", x) for x in run.notes[:3]),
            ]
            lines = [(label, one_line(_redacted(text), 300)) for label, text in steps]
            if lines:
                by_session[session] = [(x, Quote(text, facts.key, session)) for x, text in lines]
        if len(by_session) == MAX_EXAMPLES:
            break
    return [line for lines in by_session.values() for line in lines]


def _steps(actions: tuple[Action, ...], error: str) -> Iterator[tuple[str, str]]:
    words = set(words_of(error))
    shared = [len(words.intersection(words_of(action.output))) for action in actions]
    if not shared or max(shared) < max(0.7 * len(words), 1):
        return
    first, *later = actions[shared.index(max(shared)) :]
    yield "had the error", _call(first)
    for action in [each for each in later if each.kind not in ("read", "search")][:MAX_STEPS]:
        result = {True: "passed", False: "failed", None: "no result"}[action.ok]
        yield f"next, {result}", _call(action)


def _call(action: Action) -> str:
    given = action.input.partition("\n")[0] if action.kind == "edit" else action.input
    return f"{one_line(action.tool, 30)} {without_credentials(given)}"


def _redacted(text: str) -> str:
    return " ".join(without_homes(prose_without_credentials(safe_text(text))).split())

"""A log's events, divided into tasks."""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from msgspec.structs import replace

from loopd.agents.events import Event, Injected, Interrupt, Prompt, Reply, Session, Step, Usage
from loopd.agents.prompts import follows_on, lessons_in, own_words
from loopd.learn.errors.telling import telling_lines
from loopd.learn.errors.verdicts import shows_failure
from loopd.learn.shell.command import CHECKS, commands_of
from loopd.record.redact import redact
from loopd.record.run import Message, TokenKind

MAX_STEPS, MAX_MESSAGES = 1000, 200
INPUT, FAILED_OUTPUT, PASSED_OUTPUT = 2000, 2000, 400
TELLING_LINE, CUT = 400, "\n[...]\n"
# The words that show a value to be a secret stand within this many characters of it.
SECRET_REACH = 400
ASKS_LOOPD = re.compile(
    r"\bloopd?(?:_+|\s+(?:--home[ =]\S+\s+)?)(?:brief|query|show|insights)\b"
    r"|\.loop/(?:briefs|LEARNINGS)"
)
IS_LOOPDS = re.compile(r": before you start$|^## Learnings for: |^# Learnings$", re.MULTILINE)
IS_OUR_HOOKS = re.compile(
    IS_LOOPDS.pattern + r"|\bloopd(?: (?:has seen|sees|knows) this|: (?:this|what|you|the)) ",
    re.MULTILINE,
)
# A client may put words of its own before those of the guard.
IS_OUR_DENIAL = re.compile(r"(?:^|(?<=: ))loopd: ", re.MULTILINE)


@dataclass
class Task:
    session: Session
    prompt: Prompt
    lessons_seen: dict[str, None]
    prompts: int = 1
    steps: list[Step] = field(default_factory=list)
    step_count: int = 0
    edited: dict[str, None] = field(default_factory=dict)
    # The agent's working time, without the waits for a prompt that follows on.
    seconds: float | None = None
    clock: datetime | None = None
    interrupted: bool = False
    # It has made a call since the last prompt.
    at_work: bool = False
    # Until the record is made, `after` counts every call and not just those that are kept.
    messages: list[Message] = field(default_factory=list)
    reply: str = ""
    tokens: Counter[TokenKind] = field(default_factory=Counter)
    cost_usd: float = 0
    told_characters: int = 0

    def follow_on(self, prompt: Prompt) -> None:
        self.prompts += 1
        if prompt.mid_turn:
            self.hear(Message("person", "mid_turn", prompt.text, prompt.time))
        else:
            self.hear(Message("person", "follow_up", prompt.text, prompt.time, about=self.reply))
            self.clock, self.at_work = prompt.time or self.clock, False

    def hear(self, message: Message) -> None:
        if message.who == "hook" and IS_OUR_HOOKS.search(message.text):
            return
        text = own_words(message.text) if message.who == "person" else message.text
        new = replace(message, text=text, after=self.step_count)
        if not (text or new.call) or any(_is_repeat(new, old) for old in self.messages[-5:]):
            return
        self.messages.append(new)
        if len(self.messages) > MAX_MESSAGES:
            # A talkative hook must not crowd the person out.
            others = (n for n, old in enumerate(self.messages) if old.who in ("hook", "setting"))
            del self.messages[next(others, MAX_MESSAGES // 2)]

    def take(self, event: Step | Message | Reply | Usage) -> None:
        if isinstance(event, Step):
            self._add(event)
            for message in event.said:
                call = replace(event, output="") if message.kind == "refusal" else message.call
                self.hear(replace(message, time=message.time or event.time, call=call))
        elif isinstance(event, Usage):
            for kind, count in event.tokens.items():
                self.tokens[kind] += count
            self.cost_usd += event.cost_usd
        elif isinstance(event, Reply):
            self.reply = event.text.strip() or self.reply
        else:
            self.hear(event)

    def _add(self, step: Step) -> None:
        self.interrupted, self.at_work = step.refused, True
        if step.refused:
            for message in (each for each in step.said if each.who != "person"):
                denial = _from_line(IS_OUR_DENIAL, message.text)
                self.lessons_seen.update(dict.fromkeys(lessons_in(denial)))
                self.told_characters += len(denial)
            return
        if _quotes_us(step):
            self.lessons_seen.update(dict.fromkeys(lessons_in(step.output)))
            if lessons_in(step.output):
                self.told_characters += _pasted_size(step.output) or len(step.output)
            step = replace(step, output=_without_us(step))
        self.step_count += 1
        if step.time:
            last = self.clock or step.time
            self.clock = max(last, step.time)
            self.seconds = (self.seconds or 0) + (self.clock - last).total_seconds()
        self.edited.update(dict.fromkeys(step.edited))
        if len(self.steps) == MAX_STEPS:
            # Set-up trouble comes at the start and the verdict at the end, so the middle goes.
            del self.steps[MAX_STEPS // 2]
        self.steps.append(replace(bounded(step), number=self.step_count - 1))


def tasks_of(
    events: Iterable[Event], delegated: Iterable[Sequence[Step | Usage]]
) -> Iterator[Task]:
    """Each of `delegated` is a subagent's work. It joins the task that was under way."""
    session, task = Session("", ""), None
    seen: dict[str, None] = {}
    # What loopd has said for a task that is yet to begin, and what it said last.
    briefing, last_said = 0, ""
    waiting = sorted(filter(_start, delegated), key=_start)
    for event in events:
        time = event.time if isinstance(event, (Prompt, Step)) else None
        while task and time and waiting and _start(waiting[0]) < time.timestamp():
            for done in waiting.pop(0):
                task.take(done)
        last_said = "" if isinstance(event, (Prompt, Step)) else last_said
        if isinstance(event, Session):
            session = event
            if task and not task.steps:
                task.session = event
            elif task:
                task.session = task.session._replace(model=event.model, outcome=event.outcome)
        elif isinstance(event, Injected):
            shown = dict.fromkeys(lessons_in(event.text))
            seen |= shown
            # Other tools' hooks speak too, and a client may log one text in two forms.
            ours = _from_line(IS_OUR_HOOKS, event.text)
            size, last_said = (0 if ours == last_said else len(ours)), ours or last_said
            # A resumed session is briefed before its next prompt, when the last task is over.
            if task and not IS_LOOPDS.search(event.text):
                task.lessons_seen |= shown
                task.told_characters += size
            else:
                briefing += size
        elif isinstance(event, Step):
            if task:
                task.lessons_seen |= seen
                task.told_characters += briefing
                briefing = 0
                task.take(event)
        elif isinstance(event, Interrupt):
            if task and task.at_work:
                task.interrupted = True
        elif not isinstance(event, Prompt):
            if task:
                task.take(event)
        else:
            text = own_words(event.text)
            if task and (event.mid_turn or follows_on(text)):
                task.follow_on(event)
            elif text:
                yield from [task] if task else []
                pasted = dict.fromkeys(lessons_in(event.text))
                task = Task(session, event._replace(text=text), seen | pasted, clock=event.time)
                task.told_characters, briefing = briefing + _pasted_size(event.text), 0
    if task:
        for done in (done for work in waiting for done in work):
            task.take(done)
        yield task


def delegated_work(events: Iterable[Event]) -> list[Step | Usage]:
    """A subagent's last steps, and then all that it spent."""
    steps: deque[Step] = deque(maxlen=MAX_STEPS)
    tokens, cost = Counter[TokenKind](), 0.0
    for event in events:
        if isinstance(event, Step):
            steps.append(bounded(event))
        elif isinstance(event, Usage):
            tokens.update(event.tokens)
            cost += event.cost_usd
    return [*steps, Usage(tokens, cost)]


def bounded(step: Step) -> Step:
    went_well = step.ok is not False and not step.exit_code
    if went_well and step.tool != "bash":
        return replace(step, output="")
    if len(step.output) > PASSED_OUTPUT and went_well and not shows_failure(step.output):
        output = ends_of(step.output, PASSED_OUTPUT, head=0)
    else:
        output = ends_of(step.output, FAILED_OUTPUT, head=FAILED_OUTPUT // 3)
    if output is not step.output and (lost := telling_lines(step.output, output)):
        start, cut, end = output.rpartition(CUT)
        lines = "\n".join(ends_of(line, TELLING_LINE, head=TELLING_LINE * 3 // 4) for line in lost)
        output = f"{start}{cut}{lines}{CUT}{end}"
    return replace(step, output=output)


def ends_of(text: str, most: int, *, head: int) -> str:
    """Cut between lines or words: half of a secret would not be known for one."""
    if len(text) <= most:
        return text
    start, end = text[:head], text[head - most :]
    # A cut within a line may part a secret from the word that shows it to be one.
    if "\n" not in start:
        start = redact(text[: head + SECRET_REACH])[:head] if head else ""
    if "\n" not in end.rstrip("\n"):
        end = redact(text[head - most - SECRET_REACH :])[head - most :]
    start = start.rpartition("\n")[0] or start.rpartition(" ")[0]
    end = end.partition("\n")[2] or end.partition(" ")[2]
    return f"{start}{CUT}{end}" if start else end


def _quotes_us(step: Step) -> bool:
    # Looking for plain words first is many times as fast as the patterns.
    if "loop" in (call := f"{step.tool} {step.input[:200]}") and ASKS_LOOPD.search(call):
        return True
    may_be = ": before you start" in step.output or "# Learnings" in step.output
    return may_be and bool(IS_LOOPDS.search(step.output))


def _from_line(opening: re.Pattern[str], text: str) -> str:
    """The text from the first line that holds the opening, or nothing."""
    found = opening.search(text)
    return text[text.rfind("\n", 0, found.start()) + 1 :].strip() if found else ""


def _pasted_size(text: str) -> int:
    return len(text.strip()) - len(own_words(text))


def _without_us(step: Step) -> str:
    """In `loopd brief; pytest`, what the tests said is still the run's own."""
    rest = own_words(step.output)
    if step.tool != "bash" or rest == step.output.strip() or lessons_in(rest):
        return ""
    return rest if any(c.role in CHECKS for c in commands_of(step)) else ""


def _is_repeat(new: Message, old: Message) -> bool:
    """A client may log these in two forms."""
    is_doubled = new.kind == "mid_turn" or (new.kind == "feedback" and new.after == old.after)
    return is_doubled and (new.kind, new.text) == (old.kind, old.text)


def _start(work: Sequence[Step | Usage]) -> float:
    first = work[0] if work else None
    return first.time.timestamp() if isinstance(first, Step) and first.time else 0

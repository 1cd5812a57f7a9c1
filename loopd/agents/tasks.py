"""A log's events, divided into tasks."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime

from loopd.agents.events import Event, Injected, Prompt, Session, Step
from loopd.agents.prompts import follows_on, lessons_in, own_words
from loopd.learn.diagnosis import shows_failure

MOST_STEPS = 1000
INPUT, FAILED_OUTPUT, PASSED_OUTPUT = 2000, 2000, 400
ASKS_LOOPD = re.compile(r"\bloopd?(?:_+|\s+(?:--home[ =]\S+\s+)?)(?:brief|query|show|insights)\b")
IS_LOOPDS = re.compile(r": before you start$|^## Learnings for: |^# Learnings$", re.MULTILINE)


@dataclass
class Task:
    session: Session
    prompt: Prompt
    lessons_seen: dict[str, None]
    prompts: int = 1
    steps: list[Step] = field(default_factory=list)
    step_count: int = 0
    edited: dict[str, None] = field(default_factory=dict)
    ended: datetime | None = None
    interrupted: bool = False

    def add(self, step: Step) -> None:
        self.interrupted = step.refused
        if step.refused:
            return
        if ASKS_LOOPD.search(f"{step.tool} {step.input[:200]}") or IS_LOOPDS.search(step.output):
            self.lessons_seen.update(dict.fromkeys(lessons_in(step.output)))
            step = step._replace(output="")
        self.step_count += 1
        self.ended = max(filter(None, (self.ended, step.time)), default=None)
        self.edited.update(dict.fromkeys(step.edited))
        if len(self.steps) == MOST_STEPS:
            # Set-up trouble comes at the start and the verdict at the end, so the middle goes.
            del self.steps[MOST_STEPS // 2]
        self.steps.append(bounded(step))


def tasks_of(events: Iterable[Event], delegated: list[list[Step]]) -> Iterator[Task]:
    """Each list in `delegated` is a subagent's steps. It joins the task that was under way."""
    session, task = Session("", ""), None
    seen: dict[str, None] = {}
    waiting = sorted((steps for steps in delegated if steps and steps[0].time), key=_start)
    for event in events:
        time = event.time if isinstance(event, (Prompt, Step)) else None
        while task and time and waiting and _start(waiting[0]) < time.timestamp():
            for step in waiting.pop(0):
                task.add(step)
        if isinstance(event, Session):
            session = event
            if task and not task.steps:
                task.session = event
            elif task:
                task.session = task.session._replace(model=event.model, outcome=event.outcome)
        elif isinstance(event, Injected):
            shown = dict.fromkeys(lessons_in(event.text))
            seen |= shown
            if task:
                task.lessons_seen |= shown
        elif isinstance(event, Step):
            if task:
                task.add(event)
        else:
            text = own_words(event.text)
            if task and (event.mid_turn or follows_on(text)):
                task.prompts += 1
            elif text:
                yield from [task] if task else []
                pasted = dict.fromkeys(lessons_in(event.text))
                task = Task(session, event._replace(text=text), seen | pasted)
    if task:
        for step in (step for steps in waiting for step in steps):
            task.add(step)
        yield task


def bounded(step: Step) -> Step:
    went_well = step.ok is not False and not step.exit_code
    if went_well and step.tool != "bash":
        output = ""
    elif len(step.output) > PASSED_OUTPUT and went_well and not shows_failure(step.output):
        output = ends_of(step.output, PASSED_OUTPUT, head=0)
    else:
        output = ends_of(step.output, FAILED_OUTPUT, head=FAILED_OUTPUT // 3)
    return step._replace(output=output)


def ends_of(text: str, most: int, *, head: int) -> str:
    """Cut between lines or words: half of a secret would not be known for one."""
    if len(text) <= most:
        return text
    start, end = text[:head], text[head - most :]
    start = start.rpartition("\n")[0] or start.rpartition(" ")[0]
    end = end.partition("\n")[2] or end.partition(" ")[2]
    return f"{start}\n[...]\n{end}" if start else end


def _start(steps: list[Step]) -> float:
    return steps[0].time.timestamp() if steps[0].time else 0

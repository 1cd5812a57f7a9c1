"""`loopd study`: rounds until a rule stops them, and then what to do next."""

from collections.abc import Callable, Iterator, Sequence

import msgspec

from loopd.engine.core import Engine
from loopd.study import rounds
from loopd.study.agent import AgentError, Obstacle
from loopd.study.folder import Folder, bootstrap, sole_study
from loopd.study.plan import PRIORITIES, Plan, Topic, key
from loopd.study.planning import replan
from loopd.study.replies import Usage
from loopd.study.rules import MAX_ROUNDS, REASONS, stop_of, unfinished
from loopd.study.staging import feedback_in, stage, staged_sources
from loopd.text import one_line


class TopicProgress(msgspec.Struct):
    name: str
    priority: str
    before: int | None
    after: int


class Report(msgspec.Struct):
    stop: str = ""
    reason: str = ""
    failure: str | None = None
    error: str | None = None
    could_not: Obstacle | None = None
    rounds: list[str] = []
    topics: list[TopicProgress] = []
    usage: Usage = Usage()
    next: list[str] = []


def study(engine: Engine, say: Callable[[str], None], *, once: bool) -> Report:
    folder, report = Folder(engine.home), Report()
    with sole_study(engine.home):
        bootstrap(folder, refresh=False)
        replan(engine, folder, say)
        before = {key(topic.name): topic.confidence for topic in Plan(folder.plan).topics}
        if before and engine.settings.study.agent:
            _rounds(engine, folder, report, say, once=once)
        else:
            report.stop = "NO_AGENT" if before else "NO_TOPICS"
        topics = Plan(folder.plan).topics
        stage(engine, folder, topics)
    report.reason = REASONS[report.stop]
    report.topics = [
        TopicProgress(t.name, t.priority, before.get(key(t.name)), t.confidence)
        for t in sorted(topics, key=lambda topic: PRIORITIES.index(topic.priority))
    ]
    report.next = list(_next_steps(engine, folder, report.stop, topics))
    return report


def _rounds(
    engine: Engine, folder: Folder, report: Report, say: Callable[[str], None], *, once: bool
) -> None:
    while not report.stop:
        done = [x for x in map(rounds.status_of, rounds.places_of(folder)) if x.status == "done"]
        current, plan = rounds.Round(engine, folder, say), Plan(folder.plan)
        has_input = plan.is_edited or feedback_in(folder.feedback) or staged_sources(folder)
        if len(_gains(done)) >= MAX_ROUNDS and not (has_input or current.place.exists()):
            report.stop = "MAX_RUNS" if unfinished(plan.topics) else "PLAN_COMPLETE"
            return
        report.rounds.append(current.place.name)
        try:
            current.run()
        except KeyboardInterrupt:
            report.stop = "INTERRUPTED"
        except AgentError as error:
            report.stop, report.failure, report.error = "FAILED", error.kind, str(error)
            report.could_not = error.could_not
        report.usage += current.usage
        if not report.stop:
            status, topics = current.status, Plan(folder.plan).topics
            is_spent = 0 < engine.settings.study.token_budget <= report.usage.tokens
            status.stop = stop_of(topics, _gains([*done, status]), status.topics_added, is_spent)
            current.save()
            say(f"Round {current.place.name}: {status.gain:+} points, for {status.usage}.")
            report.stop = status.stop or ("ONCE" if once else "")


def _gains(done: Sequence[rounds.RoundStatus]) -> list[int]:
    """Since the user last gave input."""
    start = max((at for at, status in enumerate(done) if status.had_input), default=0)
    return [status.gain for status in done[start:]]


def _next_steps(engine: Engine, folder: Folder, stop: str, topics: list[Topic]) -> Iterator[str]:
    again = "run `loopd study` again"
    if stop == "NO_TOPICS":
        yield f"Add a topic of your own to {folder.plan}, or {again} when there are more runs."
    elif stop == "NO_AGENT":
        yield f"Read the questions and each topic's evidence in {folder.staging}."
        yield 'When you know a cause, tell the next agent: `loopd note "..." --tags TAG`.'
    elif stop in ("FAILED", "INTERRUPTED"):
        yield "Run `loopd study` again to resume the round."
    else:
        yield f"Read {folder.changes} and drafts/. `loopd lesson dismiss ID` withdraws a finding."
        if stop == "BLOCKED":
            for topic in unfinished(topics):
                yield f"{topic.name} needs: {one_line('; '.join(topic.needs), 400)}"
        if stop == "PLAN_COMPLETE":
            yield f"To go on, raise a priority in {folder.plan}, or delete it to plan afresh."
        elif stop == "DOMAIN_RESTRUCTURE":
            yield f"Look over the new topics in {folder.plan}, and {again}."
        elif stop in ("ONCE", "TOKEN_BUDGET"):
            yield f"To go on, {again}. Anything in {folder.staging} is taken in first."
        else:
            yield f"Write in {folder.feedback} or put files in sources/ beside it, and {again}."
    config = f"under [study] in {engine.home.config}"
    if not engine.settings.study.agent:
        yield f'To have a model study, write agent = "claude" (or "codex" or "gemini") {config}.'
    elif not engine.settings.study.repositories:
        yield f'To let the agent read the code too, write repositories = ["~/FOLDER"] {config}.'

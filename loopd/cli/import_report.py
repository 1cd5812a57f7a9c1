"""What `import` says of the logs that it read, and of what it learned from them."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import orjson

from loopd.agents.logs import usual_folders
from loopd.cli import first_steps
from loopd.cli.common import command_for, opened, tally
from loopd.cli.import_logs import Found
from loopd.engine.listing import waiting
from loopd.home import GENERAL, Home
from loopd.text import counted, one_line

PROJECTS_NAMED, PROJECTS_QUOTED = 5, 3
LESSONS_OF_THE_FIRST, LESSONS_OF_OTHERS = 5, 2


def summary_lines(home: Home, found: Found, paths: list[Path]) -> Iterator[str]:
    yield from _logs(found)
    if found.logs:
        yield from _learned(home, found.projects)
    elif found.unchanged:
        step = first_steps.to_set_up(home) or first_steps.to_review(home, waiting(opened(home)))
        yield from filter(None, [step])
    else:
        yield "Found no agent's log with a task in it, in:"
        yield from (f"  {one_line(str(path), 400)}" for path in paths or usual_folders())
        yield f"For logs that are elsewhere, there is `{command_for(home)} import FOLDER`."
        yield f"\n{first_steps.to_get_runs(home)}"


def _logs(found: Found) -> Iterator[str]:
    if found.logs:
        yield f"Read {_by_format(found.logs)}. Runs: {tally(found.verdicts)}."
    if found.unchanged:
        yield f"{counted(found.unchanged, 'log')} had nothing new."
    if found.partly_read:
        yield f"Part of {_by_format(found.partly_read)} was skipped, as damaged or new to loopd."
    if found.unread:
        yield f"{counted(len(found.unread), 'file')} could not be read to the end."
    for logs, why in (
        (found.unsupported, "in a format that loopd cannot read"),
        (found.orphans, "of subagents whose parent's log is missing"),
        (found.tool_sessions, "with no tool call, which another program started in its own folder"),
    ):
        if logs:
            yield f"Left out {_by_format(logs)} {why}."


def _by_format(logs: Counter[str]) -> str:
    ranked = sorted(logs.items(), key=lambda item: (-item[1], item[0]))
    formats = ", ".join(f"{count:,} {one_line(name or 'unknown', 40)}" for name, count in ranked)
    return f"{counted(logs.total(), 'log')} ({formats})"


def _learned(home: Home, projects: Counter[str]) -> Iterator[str]:
    """`projects` counts the runs that were just read."""
    engine, busiest = opened(home), projects.most_common()
    if named := busiest[:PROJECTS_NAMED]:
        listed = ", ".join(f"{one_line(name, 60)} ({counted(runs, 'run')})" for name, runs in named)
        more = f" and {len(busiest) - len(named):,} more" if len(busiest) > len(named) else ""
        yield f"A run is one task. These were in {listed}{more}."

    rules = engine.rules()
    scopes = list(dict.fromkeys(rules.scope(name) for name, _ in busiest)) or [GENERAL]
    taught = _top_lessons(home, scopes) or _top_lessons(home, [GENERAL])
    for scope, lines in taught.items():
        yield "\nTop lessons:" if scope == GENERAL else f"\nTop lessons of {one_line(scope, 60)}:"
        yield from lines

    if taught:
        yield f"\nAll that was learned is in {home.learnings}."
    else:
        yield "\nNo lessons yet: an error becomes one once it has come up in several sessions."
    if proposals := waiting(engine):
        yield f"You have {counted(proposals, 'proposal')} waiting for review."
    step = "" if taught else first_steps.to_set_up(home)
    yield f"\n{step or first_steps.to_read(home, next(iter(taught or scopes)))}"


def _top_lessons(home: Home, scopes: list[str]) -> dict[str, list[str]]:
    """The first lines of the first briefs. A lesson that several of them have is quoted once."""
    top: dict[str, list[str]] = {}
    quoted: set[str] = set()
    for scope in scopes:
        if len(top) < PROJECTS_QUOTED and home.has_brief(scope):
            lessons = orjson.loads(home.brief_lessons(scope).read_bytes())["lessons"]
            new = [lesson for lesson in lessons if lesson["id"] not in quoted]
            if best := new[: LESSONS_OF_OTHERS if top else LESSONS_OF_THE_FIRST]:
                top[scope] = [f"- {lesson['text']} [{lesson['id']}]" for lesson in best]
                quoted.update(lesson["id"] for lesson in best)
    return top

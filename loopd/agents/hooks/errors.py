"""A call has failed in a known way, or has got past an error that nobody has a fix for."""

import re

from loopd.agents.hooks.dialect import ToolCall
from loopd.agents.hooks.session import QUOTES_ARE_DATA, Lesson, Session
from loopd.checksum import checksum
from loopd.learn.errors.known import errors_shown, suspect_text
from loopd.session.effects import LOOK, effect_of
from loopd.session.typed import commands_in, unwrapped

HEADING = f"loopd has seen this error before. {QUOTES_ARE_DATA}"
REQUEST = (
    "loopd: you got past an error like {error}, which recurs here and has no known fix. "
    'If you know what fixed it, run: {loopd} note "THE FIX" --for {id}'
)
MAX_LINES, MAX_CHARACTERS = 2, 600
FAILURE = r"(?m)(?:[Ee]rror|ERROR|Exception|[Ff]atal|panic)(?:\[\w+\])?:|^\W*FAIL|\b[1-9]\d* fail"
ASKED, MAX_REQUESTS = "asked ", 2


def respond(session: Session) -> str:
    if not (call := session.call):
        return ""
    text = suspect_text(call.command, call.output, call.ok, call.exit_code)
    if not (text or session.memory.stuck):
        return ""
    text, command = session.relative(text), session.relative(call.command)
    published = session.published
    cures = published.cures()
    unsolved = {name: each for name, each in published.unsolved.items() if name not in cures}
    said = session.memory.said
    wanted = {name: x["words"] for name, x in (cures | unsolved).items() if name not in said}
    wanted |= {name: x["words"] for name, x in unsolved.items()}
    shown = errors_shown(text, command, wanted)

    # One line may be known both in its own words and as one of a family. Its first fix will do.
    fixes = {shown[name]: cures[name] | {"id": name} for name in reversed(shown) if name in cures}
    hit = [x for x in published.lessons if x["id"] in shown and shown[x["id"]] not in fixes]
    hit += _checks_and_places_hit(published.lessons, session.relative(_input_of(call)), text)
    # With no fix to offer, a line that was in the brief would add nothing to the error itself.
    useful = [x for x in hit if x["id"] not in said and (x.get("fix") or not session.is_briefed(x))]
    lessons = [*fixes.values(), *sorted(useful, key=lambda lesson: not lesson.get("fix"))]
    told = session.say(HEADING, lessons, lines=MAX_LINES, characters=MAX_CHARACTERS)
    stuck = {name for name in shown if name in unsolved and shown[name] not in fixes}
    return "\n\n".join(filter(None, (told, _request(session, call, unsolved, stuck, bool(shown)))))


def _checks_and_places_hit(lessons: list[Lesson], given: str, text: str) -> list[Lesson]:
    """The checks and places that it ran into."""
    around = f"{given}\n{text}".lower()
    candidates = (
        x for x in lessons if "printed" in x and all(map(around.__contains__, x["words"]))
    )
    return [lesson for lesson in candidates if re.search(lesson["printed"], f"{given}\0{text}")]


def _input_of(call: ToolCall) -> str:
    values = (value for value in (call.arguments or {}).values() if isinstance(value, str))
    return call.command or " ".join(value[:500] for value in values)


def _request(
    session: Session, call: ToolCall, unsolved: dict[str, Lesson], hit: set[str], has_failed: bool
) -> str:
    """The agent knows what it changed, which counting could not tell."""
    memory = session.memory
    if not (hit or memory.stuck) or memory.count(ASKED) >= MAX_REQUESTS:
        return ""
    for name in hit:
        memory.stuck[name] = _work_of(call, unsolved[name].get("command", ""))
    if has_failed or call.ok is False or call.incomplete or _may_have_failed(call):
        return ""
    done = set(_work_of(call))
    for name, work in list(memory.stuck.items()):
        if name not in unsolved or (work and done.issuperset(work)):
            del memory.stuck[name]
            if name in unsolved and memory.is_news(ASKED + name):
                return REQUEST.format(error=unsolved[name]["error"], loopd=session.loopd, id=name)
    return ""


def _may_have_failed(call: ToolCall) -> bool:
    """A pipe hides the exit code, and another error is no way past the first."""
    text = suspect_text(call.command, call.output, call.ok, call.exit_code)
    return bool(re.search(FAILURE, text[-2000:]))


def _work_of(call: ToolCall, usual: str = "") -> list[str]:
    """What it set out to do, as checksums. Of a chain, `usual` tells the command that fails."""
    if not call.command:
        return [checksum(call.tool)]
    commands = [" ".join(unwrapped(words)) for words in commands_in(call.command)]
    working = [command for command in commands if effect_of(command) != LOOK]
    if usual:
        commands = (
            [x for x in commands if usual.split()[-1] in x.split()][:1] or working or commands
        )
    elif call.ok is False:
        commands = working or commands
    starts = (command.split()[:2] for command in commands if not command.startswith("cd "))
    # A second word that is a path or a flag may well be what was mended.
    return sorted({checksum(" ".join(x if _is_a_task(x[-1]) else x[:1])) for x in starts if x})


def _is_a_task(word: str) -> bool:
    return word.replace(":", "").isalnum()

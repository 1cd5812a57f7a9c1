"""The first edit of a kind of file: the rules about it, and the checks that it keeps failing."""

import os

from loopd.agents.hooks.dialect import ToolCall
from loopd.agents.hooks.path_patterns import is_ignored, matches
from loopd.agents.hooks.session import QUOTES_ARE_DATA, Lesson, Session
from loopd.session.task_status import words_of
from loopd.session.typed import commands_in, files_written

HEADING = f"loopd knows this about such files. {QUOTES_ARE_DATA}"
MAX_LINES, MAX_CHARACTERS = 3, 600
EDITED = "edited "
EDITING = frozenset("edit multiedit notebookedit write replace patch".split())
PATH_KEYS = ("file_path", "notebook_path", "filePath", "path")
PATCHED = ("*** Add File: ", "*** Update File: ")


def respond(session: Session) -> str:
    if not (paths := files_edited(session)):
        return ""
    memory, lessons = session.memory, session.published.lessons
    patterns = {pattern for lesson in lessons for pattern in lesson.get("files", ())}
    fresh = {x for x in patterns for path in paths if matches(x, path)}
    fresh = {pattern for pattern in fresh if EDITED + pattern not in memory.said}
    if fresh and all(is_ignored(path, session.top) for path in paths):
        # No check reads such a file, though a rule may well be about it.
        lessons = [lesson for lesson in lessons if lesson["kind"] != "check"]
        fresh.intersection_update(x for lesson in lessons for x in lesson.get("files", ()))
    # What does not fit now waits for its error, and not for the next edit.
    memory.said += [EDITED + pattern for pattern in sorted(fresh)]
    about = session.worth_saying(x for x in lessons if not fresh.isdisjoint(x.get("files", ())))
    about = [x for x in about if x["kind"] != "check" or _is_due(session, x)]
    about.sort(key=lambda lesson: (lesson["kind"] != "rule", session.is_briefed(lesson)))
    return session.say(HEADING, about, lines=MAX_LINES, characters=MAX_CHARACTERS)


def _is_due(session: Session, check: Lesson) -> bool:
    """One that was in the brief, and has not failed lately, is being heeded."""
    return bool(check.get("is_current")) or not session.is_briefed(check)


def files_edited(session: Session) -> list[str]:
    """From the project's top. A plan or a scratch file outside it does not count."""
    if not session.call or session.call.ok is False or not (given := _paths(session.call)):
        return []
    top = session.top.replace("\\", "/").rstrip("/") + "/"
    folder = session.folder.replace("\\", "/")
    paths = (path.replace("\\", "/") for path in given if path[:1] not in ("", "$", "~"))
    whole = (os.path.normpath(x if x[1:2] == ":" else os.path.join(folder, x)) for x in paths)
    return [path.removeprefix(top) for path in whole if path.startswith(top)]


def _paths(call: ToolCall) -> list[str]:
    given = call.arguments or {}
    if not call.command and EDITING.isdisjoint(words_of(call.tool)):
        return []
    if named := [given[key] for key in PATH_KEYS if isinstance(given.get(key), str)]:
        return named[:1]
    text = call.command or "\n".join(x for x in given.values() if isinstance(x, str))
    if "*** Begin Patch" in text:
        return [x.partition(": ")[2].strip() for x in text.split("\n") if x.startswith(PATCHED)]
    may_write = any(map(call.command.__contains__, ("cat", "echo", "printf", " -i", " -pi")))
    return [x for words in commands_in(text) for x in files_written(words)] if may_write else []

"""Denies a command once, with the reason, if it is bound to fail or would break a rule."""

from loopd.agents.hooks.dialect import BEFORE_CALL, Json, text_at
from loopd.agents.hooks.edits import files_edited
from loopd.agents.hooks.session import Lesson, Session, listed
from loopd.checksum import checksum
from loopd.session.effects import EDIT_COMMANDS, LOOK, effect_of
from loopd.session.named_commands import is_named
from loopd.session.typed import bare, commands_in, has_form

DENIED = "denied "
MAX_REASONS = 3
# With one of these, a command does not do its work.
IDLE_FLAGS = frozenset(("--help", "--version", "--dry-run"))
FETCHING = frozenset("install i add require pull".split())
ONCE = "If it is right all the same, send it again unchanged."


def respond(session: Session) -> str:
    if session.occasion == BEFORE_CALL:
        return _denial(session)
    if files_edited(session):
        session.memory.since_edit = []
    call, done = session.call, session.memory.since_edit
    if done is not None and call and call.command and call.ok is not False:
        rules = (rule for x in session.published.lessons for rule in x.get("ruled_out", ()))
        if needs := [need for rule in rules for need in rule.get("after", ())]:
            met = (
                _name(need) for need in needs if _is_met_by(need, _working_commands(call.command))
            )
            session.memory.since_edit = sorted({*done, *met})
    return ""


def _denial(session: Session) -> str:
    event, memory = session.event, session.memory
    is_shell = event.get("tool_name") == session.dialect.SHELL
    command = text_at(event.get("tool_input"), "command") if is_shell else ""
    if not command or DENIED + checksum(command) in memory.said:
        return ""
    # Having been reminded of a rule is no proof that it was met.
    lessons = [
        lesson
        for lesson in session.published.lessons
        if ("forms" in lesson and lesson["id"] not in memory.said)
        or ("ruled_out" in lesson and DENIED + lesson["id"] not in memory.said)
    ]
    commands = _working_commands(session.relative(command)) if lessons else []
    inner = text_at(event["tool_input"], "dir_path") or session.folder
    folder = session.relative(f"{inner}/").rstrip("/") if commands else ""
    found = [(x, form) for x in lessons if (form := _matching_form(session, x, commands, folder))]
    if not (found := found[:MAX_REASONS]):
        return ""
    names = [lesson["id"] for lesson, _ in found]
    memory.said += [*names, *(DENIED + name for name in (checksum(command), *names))]
    return f"loopd: {_why(found[0][1])} {ONCE}\n{listed(lesson for lesson, _ in found)}"


def _working_commands(line: str) -> list[list[str]]:
    return [words for words in commands_in(line) if IDLE_FLAGS.isdisjoint(words)]


def _matching_form(
    session: Session, lesson: Lesson, commands: list[list[str]], folder: str
) -> Json | None:
    for form in lesson.get("forms", ()):
        if has_form(commands, folder, form["traits"], form.get("unless", ())):
            return dict(form)
    for rule in lesson.get("ruled_out", ()):
        if _breaks(rule, commands, session.memory.since_edit):
            return dict(rule)
    return None


def _breaks(rule: Json, commands: list[list[str]], done: list[str] | None) -> bool:
    name, excuses = rule["command"], rule.get("unless", ())
    for at, words in enumerate(commands):
        # A search for a flag does not use it.
        if not is_named(name, words) or (name[0] == "-" and effect_of(" ".join(words)) == LOOK):
            continue
        if "after" in rule:
            # With no edit seen, nothing shows that the rule is unmet.
            unmet = (x for x in rule["after"] if done is not None and _name(x) not in done)
            if not all(_is_met_by(need, commands[:at]) for need in unmet):
                return True
        elif not any(is_named(excuse, words, loosely=True) for excuse in excuses):
            return True
    return False


def _why(form: Json) -> str:
    if "sessions" in form:
        return f"this form of command has failed in {form['sessions']} sessions here."
    if "after" in form:
        return "what this rule asks for has not passed since your last edit."
    return "this command goes against a rule of this project."


def _is_met_by(need: dict[str, list[str]], commands: list[list[str]]) -> bool:
    if "commands" in need:
        return any(is_named(x, words, loosely=True) for x in need["commands"] for words in commands)
    return any(part in job for job in map(_job_of, commands) for part in need["parts"])


def _job_of(words: list[str]) -> str:
    """A commit's message, a search for the linter's name, or installing it, does not run it."""
    text = " ".join(bare(word) for word in words if " " not in word)
    is_idle = words[0] in ("git", "gh", *EDIT_COMMANDS) or effect_of(text) == LOOK
    return "" if is_idle or not FETCHING.isdisjoint(words[1:3]) else text


def _name(need: dict[str, list[str]]) -> str:
    return checksum(need["commands"][0] if "commands" in need else need["parts"][0])

"""Errors, failing checks and wrong paths that recur, each with what a person could do about it."""

import re
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from loopd.learn.extract.blame import BLOCKED
from loopd.learn.insights.before_after import BeforeAfter
from loopd.learn.insights.costs import Cost
from loopd.learn.insights.from_pitfalls import grade, is_hit_despite_the_brief, live
from loopd.learn.lessons import checks, places
from loopd.learn.lessons.model import Lesson
from loopd.learn.lessons.pitfalls import Pitfall, pitfall_lesson, pitfalls_in
from loopd.learn.lessons.scope import Scope
from loopd.learn.lessons.wording import OVERRIDES
from loopd.learn.notes.quoting import quoted_note
from loopd.learn.shell.safety import overrides_a_safeguard
from loopd.text import code, plain

LABEL_CHARACTERS, ERROR_CHARACTERS = 64, 120
MIN_WITHOUT_A_FIX = 3
# Once this many sessions have gone by without a trouble, it is nobody's job.
QUIET_SESSIONS = 50
# How each chore begins that asks for a line in the instruction file.
WRITE_DOWN = "**Write down"
NO_SUCH_PROGRAM = re.compile(r"command not found|\w: not found$|not found in \$PATH")


class Trouble(msgspec.Struct, frozen=True, omit_defaults=True):
    lesson: Lesson
    # These three are Markdown. The checks of one `tool` share a line.
    label: str
    chore: str = ""
    tool: str = ""
    has_faded: bool = False
    is_quiet: bool = False

    # The rest is filled in by `ledger_of`. Sessions are numbered within one ledger.
    sessions: tuple[int, ...] = ()
    first_day: int = 0
    last_day: int = 0
    cost: Cost = Cost()
    effect: BeforeAfter | None = None


def troubles_in(scope: Scope) -> dict[str, Trouble]:
    found = (*_errors(scope), *_checks(scope), *_places(scope))
    return {x.lesson.id: replace(x, lesson=_slim(x.lesson)) for x in found}


def _errors(scope: Scope) -> Iterator[Trouble]:
    setting, pitfalls = scope.activity.setting, pitfalls_in(scope)
    current = {pitfall.id for pitfall in live(pitfalls, setting.sessions)}
    for pitfall in (each for each in pitfalls if each.recurs):
        yield Trouble(
            pitfall_lesson(pitfall, pitfall.cure, setting),
            _error(pitfall, LABEL_CHARACTERS),
            _chore(pitfall),
            has_faded=pitfall.id not in current,
            is_quiet=pitfall.idle >= QUIET_SESSIONS,
        )


def _error(pitfall: Pitfall, characters: int) -> str:
    is_vague = pitfall.is_generic and pitfall.command
    source = f" from {code(pitfall.command, characters // 2)}" if is_vague else ""
    host = f" on {plain(pitfall.host, 40)}" if pitfall.host else ""
    return f"{code(pitfall.error, characters)}{source}{host}"


def _chore(pitfall: Pitfall) -> str:
    cure, error = pitfall.cure, _error(pitfall, ERROR_CHARACTERS)
    # One project's command is no advice for another.
    if cure and len(pitfall.seen.projects) > 1 and not (cure := pitfall.portable_cure):
        return ""
    if cure and (overrides_a_safeguard(cure.fix) or OVERRIDES in cure.advice):
        return f"**Remove the cause.** Agents override a safeguard to get past {error}."
    # What is done with git, such as a pull, has to be done anew each time.
    if cure and cure.is_set_up and not cure.fix.startswith("git "):
        return f"**Make it part of set-up.** Agents run {code(cure.fix)} to get past {error}."
    if is_hit_despite_the_brief(pitfall):
        return f"**The brief is not enough.** {grade(pitfall)}"
    if NO_SUCH_PROGRAM.search(pitfall.error):
        meanwhile = f" → {cure.advice}" if cure else ""
        return f"**Install it, or put it on the PATH.** {error}{meanwhile}."
    if cure:
        return f"{WRITE_DOWN} the fix.** {error} → {cure.advice}."
    if pitfall.retired:
        return f"**Find a new cure.** {code(pitfall.retired.fix)} no longer mends {error}."
    if pitfall.reported:
        return f"**Check an agent's fix.** {error} → {quoted_note(pitfall.reported.texts[0])}"
    # A client's own ban is nobody's to mend, and an error about a different thing each time has
    # no one cause.
    has_one_cause = not (BLOCKED.match(pitfall.error) or pitfall.error.endswith("…"))
    is_telling = pitfall.stated or (pitfall.names_a_cause and has_one_cause)
    if pitfall.seen.sessions >= MIN_WITHOUT_A_FIX and is_telling:
        return f"**Find the cause.** No fix is known for {error}."
    return ""


def _checks(scope: Scope) -> Iterator[Trouble]:
    found = {check.key: check for check in scope.of(checks.Check)}
    for lesson in checks.word(list(found.values()), scope):
        check, chore = found[lesson.id], ""
        tool = f"The {plain(check.tool)} hook" if check.is_hook else code(check.tool, 40)
        if check.fixer:
            chore = (
                f"**Run the fixer automatically.** {code(check.fixer, 100)} got {tool} to pass"
                f" in {check.worked:,} of {check.tried:,} tries."
            )
        label = code(check.rule or check.message, 40) if check.rule or check.message else ""
        trouble = Trouble(lesson, label, chore, tool)
        yield _dated(trouble, scope, check.seen.times[0])


def _places(scope: Scope) -> Iterator[Trouble]:
    found = {place.key: place for place in scope.of(places.Place)}
    for lesson in places.word(list(found.values()), scope):
        place = found[lesson.id]
        path = code(place.shown_path, LABEL_CHARACTERS)
        if place.is_too_large:
            label = f"Files in {path} are too large" if place.members else f"{path} is too large"
            chore = "" if place.members else f"**Split it up.** {path} is too large to read whole."
        else:
            label = f"{path} does not exist" if place.is_missing else f"Wrong names in {path}"
            chore = f"{WRITE_DOWN} where it is.** {lesson.advice}" if lesson.advice else ""
        yield _dated(Trouble(lesson, label, chore), scope, place.seen.times[0])


def _dated(trouble: Trouble, scope: Scope, last: int) -> Trouble:
    is_quiet = scope.activity.since(last) >= QUIET_SESSIONS
    return replace(trouble, has_faded=not trouble.lesson.score, is_quiet=is_quiet)


def _slim(lesson: Lesson) -> Lesson:
    """The page needs only what tells whether it was dismissed, is stale, or can be promoted."""
    return replace(lesson, text="", evidence=(), cue=None)

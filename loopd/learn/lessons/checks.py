"""Checks: the rule of a linter, formatter, compiler or hook that fails in session after session."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from loopd.learn.errors.findings import FORMATTING
from loopd.learn.extract.blame import GIT_HOOKS
from loopd.learn.extract.broken_rules import BrokenRule
from loopd.learn.extract.facts import Facts
from loopd.learn.ids import lesson_id
from loopd.learn.lessons.cue import Cue, literal_parts, telling_terms
from loopd.learn.lessons.cures import MIN_OCCASIONS, MIN_SUCCESS
from loopd.learn.lessons.evidence import evidence_of, occasions
from loopd.learn.lessons.model import Conclusion, Kind, Lesson, backed_by
from loopd.learn.lessons.scope import Scope
from loopd.learn.lessons.staleness import paths_run_by
from loopd.learn.lessons.wording import in_common, project_label, without_own_files
from loopd.text import code, plain

MIN_SESSIONS, SESSIONS_FOR_A_FOLDER = 3, 8
# The actions that knowing a rule saves, and that knowing its fixer does.
SAVING, SAVING_WITH_FIXER = 2.5, 3.5
# An agent heeds only so many rules, so each further one of a tool is worth less.
DECLINE = 0.88
# A rule's settings change, and its message with them.
NEWEST_MESSAGES, MESSAGE_CHARACTERS = 8, 90
# A folder or a file is named if this share of the findings were in it.
SHARE_FOR_A_PATH = 0.8
# Files with one ending call for the lesson if this share of the sessions had a finding in one.
SHARE_FOR_AN_ENDING = 0.2
# Nobody needs to be told to write code that compiles.
COMPILES = re.compile(r"build|compile|javac|tsc")
# Such a rule, if it names no file, is about where the work is done, and no code can pass it.
ABOUT_THE_BRANCH = re.compile(r"(?i)(?<![a-z])branch(?![a-z])")


class Check(Conclusion, frozen=True):
    rule: str
    message: str
    tool: str
    is_hook: bool
    # As a pattern, such as `docs/**/*.md`.
    files: str
    fixer: str = ""
    worked: int = 0
    tried: int = 0
    # Of the files that it was found in, as patterns.
    endings: tuple[str, ...] = ()
    # Each session met it through another command, so `tool` is only an example.
    has_many_tools: bool = False

    @property
    def has_a_name(self) -> bool:
        """Its rule is a tool's own, such as `E501`, and not formatting or a git hook as a whole."""
        return self.rule not in ("", FORMATTING, *GIT_HOOKS)

    @property
    def shown_rule(self) -> str:
        return self.rule if self.rule in ("", FORMATTING) else code(self.rule)


def observe(run: Facts) -> dict[str, BrokenRule]:
    return {lesson_id("check", f"{run.project} {x.subject}"): x for x in run.broken_rules}


def conclude(key: str, seen: Sequence[tuple[Facts, BrokenRule]]) -> Check | None:
    runs = [run for run, _ in seen]
    sessions: dict[str, BrokenRule] = {}
    for run, each in sorted(seen, key=lambda each: not each[1].fixed):
        sessions.setdefault(run.session_key, each)
    broken = list(sessions.values())
    fixer, worked, tried = _fixer(broken)
    if occasions(runs) < (MIN_OCCASIONS if fixer else MIN_SESSIONS):
        return None
    if not (fixer or broken[0].rule or broken[0].is_hook):
        return None
    [((tool, is_hook), _)] = Counter((each.tool, each.is_hook) for _, each in seen).most_common(1)
    message = in_common([each.message for _, each in seen[:NEWEST_MESSAGES]])
    files = _pattern([path for each in broken for path in each.files])
    kinds = Counter(x for each in broken for x in {posixpath.splitext(f)[1] for f in each.files})
    endings = tuple(
        f"*{x}" for x, n in sorted(kinds.items()) if x and n >= SHARE_FOR_AN_ENDING * len(broken)
    )
    return Check(
        key=key,
        seen=evidence_of(runs),
        rule=broken[0].rule,
        message=message,
        tool=tool,
        is_hook=is_hook,
        files=files,
        fixer=fixer,
        worked=worked,
        tried=tried,
        endings=endings,
        has_many_tools=occasions([run for run, each in seen if each.tool == tool]) < MIN_OCCASIONS,
    )


def word(checks: Sequence[Check], scope: Scope) -> Iterator[Lesson]:
    activity = scope.activity
    said_of: Counter[str] = Counter()
    for check in sorted(checks, key=lambda check: -check.seen.sessions):
        label = project_label(min(check.seen.projects), activity.setting.spans_projects)
        tool = f"The {plain(check.tool)} hook" if check.is_hook else code(check.tool)
        joint = " on " if check.rule else ": " if check.message else ""
        opening = f"{label}{tool} fails{joint}"
        rule, said = check.shown_rule, check.message and code(check.message, MESSAGE_CHARACTERS)
        if check.rule in GIT_HOOKS:
            rule, said = f"its {rule} hook" + (f", which runs {said}" if said else ""), ""
        where = f", in {code(check.files)}" if check.files else ""
        text = f"{opening}{': '.join(filter(None, (rule, said)))} ({check.seen.amount}{where})"
        if check.fixer:
            text += f" → first {code(check.fixer)}; worked in {check.worked} of {check.tried}."
        hits, among = activity.share(check.seen)
        saving = SAVING_WITH_FIXER if check.fixer else SAVING
        score = saving * hits / (among + 2) * activity.fading(check.seen.times[0])
        score *= 1 if check.fixer else DECLINE ** said_of[opening]
        said_of[opening] += 1
        lesson = backed_by(check.seen, check.key, "check", text, score)
        can_share = check.has_a_name and not check.fixer
        cue = replace(_cue(check), is_current=activity.is_current(check.seen))
        opening = opening if can_share else ""
        lesson = replace(lesson, opening=opening, is_proven=bool(check.fixer), cue=cue)
        yield _with_advice(lesson, check, tool, can_share=can_share)


def _with_advice(lesson: Lesson, check: Check, tool: str, *, can_share: bool) -> Lesson:
    if check.is_hook:
        # It is in one person's settings for the agent, for all that the logs show.
        return lesson
    if check.fixer:
        on = f" on {check.shown_rule}" if check.rule else ""
        advice = f"If {tool} fails{on}, run {code(check.fixer)}."
        return replace(lesson, advice=advice, paths=paths_run_by(check.fixer, given=True))
    is_no_codes_fault = not check.endings and ABOUT_THE_BRANCH.search(check.rule)
    if not can_share or is_no_codes_fault or COMPILES.search(check.tool):
        return lesson
    is_a_number = check.rule[-1].isdigit() and check.message
    meaning = f" ({code(check.message.partition(' [')[0], 60)})" if is_a_number else ""
    what = "these checks" if check.has_many_tools else f"what {tool} enforces"
    opening = f"Write code that passes {what}: "
    return replace(lesson, advice=f"{opening}{code(check.rule)}{meaning}.", advice_opening=opening)


def _cue(check: Check) -> Cue:
    message = max(literal_parts(check.message), key=len, default="")[:MESSAGE_CHARACTERS]
    shown = check.rule if check.has_a_name or check.rule in GIT_HOOKS else message
    printed = rf"(?<![\w-]){re.escape(shown)}(?![\w-])" if shown else "(?i:fail|error)"
    if shown.isalpha():
        # An everyday word is the rule only where a tool would put it, as in `(unused)`.
        printed = rf"[(\[/]{shown}[)\],]|{shown}:|(?m:\d.* {shown}$)|(?m:^{shown}\.\.)"
    # A rule that is named by a word of its own message, such as `unused`, is an everyday word.
    is_distinct = check.has_a_name and check.rule.lower() not in check.message.lower().split()
    written = f"`{shown}`" if check.has_a_name and not is_distinct and shown.isalpha() else shown
    # A few sessions in a row work in one folder, so it takes more to tie a rule to it.
    is_confined = "*" in check.files and check.seen.sessions >= SESSIONS_FOR_A_FOLDER
    return Cue(
        words=(shown.lower() or check.tool.lower(),),
        printed=rf"(?s)\0.*?(?:{printed})",
        files=(check.files,) if is_confined else check.endings,
        names=(check.rule.lower(),) if is_distinct else (),
        telling=telling_terms(f"{check.rule} {check.message} {check.fixer}"),
        phrases=(*literal_parts(check.fixer), *([] if check.fixer else [written or check.tool])),
        fix=bool(check.fixer),
    )


def example(run: Facts, name: str) -> dict[str, str]:
    if not (broken := observe(run).get(name)):
        return {}
    return {
        "failed": broken.tool,
        "error": ": ".join(filter(None, (broken.rule, broken.message))),
        "files": ", ".join(broken.files),
        "worked" if broken.fixed else "tried": broken.fixer,
    }


def _fixer(broken: Sequence[BrokenRule]) -> tuple[str, int, int]:
    """The commonest command that has made it pass, with how often it has, and of how many tries."""
    tried = [each for each in broken if each.fixer]
    worked = [each.fixer for each in tried if each.fixed]
    if len(worked) < max(MIN_OCCASIONS, MIN_SUCCESS * len(tried)):
        return "", 0, 0
    [(start, _)] = Counter(" ".join(fixer.split()[:2]) for fixer in worked).most_common(1)
    alike = [fixer for fixer in worked if fixer.startswith(start)]
    tries = sum(each.fixer.startswith(start) for each in tried)
    if len(alike) < MIN_OCCASIONS:
        return "", 0, 0
    return without_own_files(alike), len(alike), tries


def _pattern(paths: Sequence[str]) -> str:
    def usual(parts: Counter[str]) -> str:
        common = [part for part, count in parts.items() if count >= SHARE_FOR_A_PATH * len(paths)]
        return max(common, key=len, default="")

    if len(paths) < MIN_SESSIONS:
        return ""
    if file := usual(Counter(paths)):
        return file
    ending = usual(Counter(posixpath.splitext(path)[1] for path in paths))
    above = (path[: at + 1] for path in paths for at, sign in enumerate(path) if sign == "/")
    folder = usual(Counter(above))
    # A long way down says less than it costs.
    folder = folder if folder.count("/") <= 2 and not folder.startswith("/") else ""
    return f"{folder}**/*{ending}" if folder else ending and f"*{ending}"


KIND = Kind("check", "Checks that keep failing", observe, conclude, Check, {"": 200}, word, example)

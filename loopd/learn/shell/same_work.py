"""Whether a later command is another try at a failed one."""

import re

from loopd.learn.shell.command import INLINE, Command, job_of
from loopd.learn.shell.diff import PACKAGE, TOKENS, requoted
from loopd.learn.shell.programs import NARROWING, PART_FLAGS

JOBS = ("test", "build", "lint", "install", "search")
EVERYTHING = ("", ".", "...")
SOURCE_ENDING = re.compile(r"\.(?:py|[jt]sx?|go|rs|rb|java|c|cc|cpp)(?=::|$)")
SUITE = re.compile(r"\btests?[:_-]\w")
GIVEN = re.compile(r"""\b\d+\b|(?<=["'])[^"']{4,}(?=["'])""")
IS_MISWRITTEN = re.compile(
    r"(?i)no matches found|^=+ not found|(?:unrecognized|unknown|invalid|illegal) (?:\w+ )?"
    r"(?:option|flag|argument|field|type)"
)
# What only looked is not done by a command that changes something.
ONLY_READS = re.compile(r"api(?!.*-[XfF]).*")
LACKS_THE_PROGRAM = re.compile(r"(?i)not found(?:$|: \S+$)|not recognized")


def tries_again(failed: Command, later: Command, error: str) -> bool:
    """The same operation or one that does its job, on the same things."""
    has_settings = not failed.program and any(x[-1] != "=" for x in failed.parameters)
    if has_settings and failed.operation == later.operation:
        return True
    if later.simple.piped and not failed.simple.piped:
        return False
    if LACKS_THE_PROGRAM.search(error) and _takes_over(later, failed, error):
        return True
    if later.role == "look" != failed.role:
        return False
    if failed.operation == later.operation and requoted(failed, later, error):
        return True
    if failed.operation != later.operation:
        if failed.role == later.role == "edit":
            return bool(failed.program and later.program) and failed.operands == later.operands
        is_one_job = failed.role == later.role in JOBS or job_of(failed) == job_of(later) == "types"
        if not is_one_job:
            return _replaces(later, failed, error) or _stands_in(later, failed)
        if SUITE.search(later.subcommand) and not _is_unknown_suite(failed, later, error):
            return False
    if INLINE in failed.operation:
        return _alike(failed.script, later.script)
    is_refused = error.startswith(f"{failed.operation}: ") and IS_MISWRITTEN.search(error)
    if is_refused and failed.role in ("look", "search"):
        # With other flags, its operands cannot be told from their values.
        return True
    if failed.role == "search":
        return _alike(_sought(failed), _sought(later), share=0.3)
    if failed.role == "install":
        wanted, got = _packages(failed), _packages(later)
        return bool(wanted & got) or wanted == got
    if failed.role == "look" and failed.subcommand:
        return True
    # A commit's message is its operand, and is often worded anew.
    return failed.operation == "git commit" or _covers(later, failed) or _stands_in(later, failed)


def _replaces(later: Command, failed: Command, error: str) -> bool:
    """Another program is given the same task, or the same work as one that is not there."""
    is_named = failed.operation.partition(" ")[0] in TOKENS.findall(error)
    return (
        failed.operands == later.operands
        and later.role in (failed.role, "run")
        and later.subcommand.endswith(failed.subcommand)
        and bool(failed.subcommand or failed.operands)
        and (is_named or failed.subcommand == later.subcommand != "")
    )


def _takes_over(later: Command, failed: Command, error: str) -> bool:
    """The program is not there, and another is given all its arguments, or the same numbers."""
    arguments = failed.simple.words[1:]
    if failed.program not in re.split("[ :']+", error) or not arguments:
        return False
    is_wrapped = later.simple.words == arguments and len(arguments) > 1
    return is_wrapped or (bool(later.subcommand) and _is_given_the_same(later, failed))


def _stands_in(later: Command, failed: Command) -> bool:
    """Another way of the same program to do it, which is given the same numbers and texts."""
    works = later.program == failed.program and later.role == "run" and not later.script
    has_verbs = failed.subcommand or (failed.operands[2:] and failed.operands[0].isalpha())
    may_be_replaced = failed.role == "run" or (failed.role == "look" and failed.subcommand)
    if failed.role == "look" and not ONLY_READS.fullmatch(later.subcommand + "".join(later.flags)):
        return False
    return bool(works and has_verbs and may_be_replaced) and _is_given_the_same(later, failed)


def _is_given_the_same(later: Command, failed: Command) -> bool:
    given, kept = (set(GIVEN.findall(" ".join(c.simple.words[1:]))) for c in (failed, later))
    return 2 * len(given & kept) > len(given)


def _is_unknown_suite(failed: Command, later: Command, error: str) -> bool:
    """One named suite stands in for another only if the error is about the name."""
    name = failed.subcommand.rpartition(" ")[2]
    return name in later.subcommand.split() or f'"{name}"' in error.replace("'", '"')


def _parts(call: Command) -> set[str]:
    flags = (re.split("[= ]", flag, maxsplit=1) for flag in call.flags)
    return {flag[-1] for flag in flags if flag[0] in PART_FLAGS and "no:" not in flag[-1]}


def _covers(later: Command, failed: Command) -> bool:
    if failed.role in JOBS and _parts(later) and not _parts(failed) <= _parts(later):
        return False
    if failed.role == "test" and _selection(later) - _selection(failed):
        return False
    old, new = _targets(failed), _targets(later)
    if not new:
        return not old or failed.role in JOBS
    if not old:
        if failed.role == "run" and failed.subcommand and set(later.flags) > set(failed.flags):
            return True
        # An unknown flag's value looks like an operand.
        return all(_follows_a_new_flag(operand, later, failed) for operand in later.operands)
    return all(any(_holds(wide, target) for wide in new) for target in old)


def _follows_a_new_flag(operand: str, later: Command, failed: Command) -> bool:
    words = later.simple.words
    flag = words[words.index(operand) - 1] if operand in words else ""
    return flag.startswith("--") and flag not in failed.flags and not re.search("[/.]", operand)


def _selection(call: Command) -> set[str]:
    return {flag for flag in call.flags if re.split("[= ]", flag)[0] in NARROWING}


def _targets(call: Command) -> list[str]:
    """As dotted names, so that a path and a module can be compared."""
    dotted = (re.sub(r"[/:.]+", ".", SOURCE_ENDING.sub("", o)).strip(".") for o in call.operands)
    return [target for target in dotted if target not in EVERYTHING]


def _holds(wide: str, target: str) -> bool:
    """`wide` is `target`, a folder above it, or the same thing seen from another folder."""
    return f".{wide}." in f".{target}." or wide.endswith(f".{target}")


def _packages(call: Command) -> set[str]:
    names = (PACKAGE.match(operand) for operand in call.operands)
    return {name[0].lower() if name else "." for name in names}


def _sought(call: Command) -> str:
    return call.operands[0] if call.operands else ""


def _alike(one: str, other: str, share: float = 0.5) -> bool:
    old, new = set(TOKENS.findall(one)), set(TOKENS.findall(other))
    return one == other or len(old & new) >= max(share * len(old), 1)

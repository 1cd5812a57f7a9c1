"""What a command is for, by the names of its program and its task."""

import re
from functools import lru_cache

from loopd.learn.shell import programs as known
from loopd.learn.shell.parse import SimpleCommand, unquoted
from loopd.learn.shell.programs import Role

VERSION_ENDING = re.compile(r"(?<=[a-z])-?\d[\d.]*$|\.(?:exe|bat|cmd)$")
NAME_PARTS = re.compile(r"[-_:. +=]|(?<=[a-z])(?=[A-Z])")
PRINTERS = ("cat", "echo", "printf")
CHECKS = ("test", "build", "lint")


def name_parts(name: str) -> list[str]:
    return [part.lower() for part in NAME_PARTS.split(name)]


@lru_cache(maxsize=1024)
def family(program: str) -> str:
    """`/usr/bin/python3.9` is `python`."""
    name = unquoted(program).rpartition("/")[2]
    return name if name in known.ROLES else VERSION_ENDING.sub("", name)


def role_of(
    tool: str, subcommand: str, flags: list[str], operands: list[str], simple: SimpleCommand
) -> Role:
    in_place = tool.startswith(("sed", "perl")) and any(re.match(r"-\w?i", flag) for flag in flags)
    if in_place or (simple.writes and tool in PRINTERS) or (tool == "tee" and not simple.piped):
        return "edit"
    if tool == "node" and "--test" in flags:
        return "test"
    if "--version" in flags or "--help" in flags:
        return "look"
    if subcommand == "config" and (len(operands) < 2 or operands[0] in ("get", "list")):
        return "look"
    if tool == "git" and subcommand in ("add", "checkout", "switch", "reset"):
        return "run" if subcommand == "add" else "edit"
    # `test` is the shell's, and `bin/test` is the project's.
    if tool in known.ROLES and not subcommand and (tool != "test" or simple.words[0] == tool):
        return known.ROLES[tool]
    if tool in ("yarn", "bundle") and not subcommand:
        return "install"
    role = named_role(tool, subcommand)
    if tool in known.WITH_NOUNS:
        return "look" if role == "look" or subcommand.endswith(("checks", "watch")) else "run"
    if tool == "git" and role in ("test", "build", "lint"):
        # `check-ignore`, `format-patch` and `verify-commit` check nothing of the project's.
        return "look"
    if role == "run" and (simple.background or "-d" in flags or "start" in operands):
        return "set-up"
    return role


@lru_cache(maxsize=1024)
def named_role(tool: str, subcommand: str) -> Role:
    parts = name_parts(subcommand) if subcommand else re.split("[-_:. ]", tool)
    # In `test:ci` and `run lint:docs`, the first word of the task's name says what it is for.
    head = next((part for part in parts if part and part != "run"), "") if subcommand else ""
    for role, verbs in known.VERBS:
        if role in CHECKS and head in verbs and not (role == "build" and "test" in parts):
            return role
    if subcommand.startswith("run ") or tool in known.TASK_RUNNERS:
        # A project's own task does not mean by these what a package manager or git does.
        parts = [part for part in parts if part not in ("ci", "i", "get", "add", "apply")] or [""]
        subcommand = subcommand and " ".join(parts) + " "
    if subcommand and known.ROLES.get(parts[-1]) in ("test", "lint"):
        return known.ROLES[parts[-1]]
    for role, verbs in known.VERBS:
        # A script called `show_bug.py` or `check.py` may do anything.
        trusted = subcommand or role in ("set-up", "build")
        if trusted and (subcommand in verbs or not verbs.isdisjoint(parts)):
            return "build" if role == "install" and tool.startswith(("mvn", "make")) else role
    for role, endings in known.NAME_ENDINGS:
        if any(part.endswith(endings) for part in parts[-2:] if not parts[0].startswith("test")):
            return role
    return (
        "test"
        if parts[0] in ("test", "tests") and len(parts) <= 2
        else known.ROLES.get(tool, "run")
    )

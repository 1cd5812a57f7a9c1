"""A run as loopd stores it: tidied, redacted and bounded."""

from datetime import datetime
from typing import Any, Literal, get_args

import msgspec

Outcome = Literal["success", "partial", "failure", "error", "unknown"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
# `unknown` is neither a success nor one of these.
UNSUCCESSFUL: tuple[Outcome, ...] = ("partial", "failure", "error")
# What a field holds when the record does not give it.
EMPTY = (None, "", ())


class Action(msgspec.Struct, frozen=True, omit_defaults=True):
    """One thing that the agent did. It is `incomplete` if its end was not seen."""

    tool: str = ""
    input: str = ""
    ok: bool | None = None
    exit_code: int | None = None
    output: str = ""
    target: str = ""
    extra: dict[str, Any] = {}
    incomplete: bool | None = None


class Run(msgspec.Struct, frozen=True, omit_defaults=True):
    """One attempt at one task. `extra` holds the keys that loopd has no use for."""

    task: str
    outcome: Outcome
    id: str = ""
    timestamp: datetime | None = None
    duration_seconds: int | None = None
    tools_used: tuple[str, ...] = ()
    files_touched: tuple[str, ...] = ()
    tests_passed: bool | None = None
    lint_passed: bool | None = None
    error_message: str = ""
    tags: tuple[str, ...] = ()
    agent: str = ""
    model: str = ""
    metadata: Any = None
    project: str = ""
    host: str = ""
    notes: tuple[str, ...] = ()
    lessons_seen: tuple[str, ...] = ()
    actions: tuple[Action, ...] = ()
    extra: dict[str, Any] = {}

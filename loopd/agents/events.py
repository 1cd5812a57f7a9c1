"""What any agent's log comes down to. A reader yields these in the order in which they happened."""

from datetime import datetime
from typing import NamedTuple


class Session(NamedTuple):
    """It comes first, and again whenever something in it changes.

    A subagent's log gives its `parent` session's id. A benchmark may state the `outcome`.
    A log that hides its `folder` may give the SHA-256 of it.
    """

    id: str
    agent: str
    folder: str = ""
    model: str = ""
    remote: str = ""
    parent: str = ""
    outcome: str = ""
    folder_sha256: str = ""
    branch: str = ""


class Prompt(NamedTuple):
    """A person's own words. `id` is the same in every log that repeats the prompt."""

    id: str
    text: str
    time: datetime | None = None
    # It was typed while the agent was working.
    mid_turn: bool = False


class Step(NamedTuple):
    """A tool call with its result. `tool` is "bash" for any shell, and `input` then its command.

    For a file tool `input` is the path, and `written` the new text. `ok` is None if nothing says.
    """

    tool: str
    input: str
    output: str = ""
    ok: bool | None = None
    exit_code: int | None = None
    time: datetime | None = None
    edited: tuple[str, ...] = ()
    written: str = ""
    # A person, a rule or a hook denied it, or the user interrupted it.
    refused: bool = False
    # Its end was not seen, so it did not pass.
    incomplete: bool = False


class Injected(NamedTuple):
    """Text that a hook gave the agent. It is never learned from."""

    text: str


class Interrupt(NamedTuple):
    """The user stopped the agent between two calls."""


Event = Session | Prompt | Step | Injected | Interrupt

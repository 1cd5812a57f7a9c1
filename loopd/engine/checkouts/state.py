"""What was last seen in each project's checkout. Publishing reads this, and never a repository."""

from pathlib import Path

import msgspec

from loopd.home import Home
from loopd.learn.audit.finding import AuditFinding as AuditFinding
from loopd.learn.lessons.staleness import PathHistory
from loopd.state import save_state, shared_state


class Checkout(msgspec.Struct, frozen=True):
    path: str
    # Each stamp is a hash of what went into the history, or into the findings.
    stamp: str = ""
    history: PathHistory = PathHistory()
    findings: tuple[AuditFinding, ...] = ()
    audit_stamp: str = ""


def load_checkouts(home: Home) -> dict[str, Checkout]:
    """By project."""
    return shared_state(_path(home), dict[str, Checkout])


def save_checkouts(home: Home, checkouts: dict[str, Checkout]) -> None:
    save_state(_path(home), checkouts)


def _path(home: Home) -> Path:
    # It quotes runs, so `forget` must take it.
    return home.quotes / "checkouts.json"

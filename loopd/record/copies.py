"""An exported record says which record it is a copy of, since its own text no longer tells."""

from typing import Annotated, Any, TypeVar

import msgspec
from msgspec.structs import replace

from loopd.record.identity import Identity, moment
from loopd.record.leftovers import extra_of
from loopd.record.run import Action, Run
from loopd.record.tidy import Tidied, tidy_run
from loopd.record.times import YEARS

T = TypeVar("T", Run, Action)

COPY_KEY = "loopd_copy"
# It sorts before the digits with which the rank of every original begins.
BELOW_ORIGINALS = "-"
# Enough of a rank to tell a run's versions apart. It ends in a host's name, which stays here.
VERSION_LENGTH = 46

_Hash = Annotated[str, msgspec.Meta(pattern="^[0-9a-f]*$", min_length=16, max_length=16)]
_Version = Annotated[str, msgspec.Meta(pattern="^[0-9a-f]*$", max_length=VERSION_LENGTH)]


class Copy(msgspec.Struct, frozen=True, omit_defaults=True):
    """Which record this one is a copy of. `loopd export` writes it."""

    key: _Hash
    dropped: Annotated[int, msgspec.Meta(ge=0, le=2**63 // 1000 + 10**6)]
    version: _Version = ""
    content: _Hash | None = None

    @property
    def identity(self) -> Identity:
        return Identity(self.key, BELOW_ORIGINALS + self.version, self.content or self.key)


def as_copy(record: dict[str, Any], identity: Identity, *, at: int, dropped: int) -> dict[str, Any]:
    version = identity.rank.removeprefix(BELOW_ORIGINALS)[:VERSION_LENGTH]
    copy = Copy(identity.key, dropped, version, identity.content or None)
    record = {**record, **msgspec.to_builtins({"timestamp": moment(at), COPY_KEY: copy})}
    # A time that no record may state was the file's, and so is `dropped`.
    if moment(at).year not in YEARS:
        del record["timestamp"]
    return record


def copy_mark(raw: dict[str, Any]) -> Copy | None:
    """A mark that cannot be read is just an unknown key."""
    try:
        return msgspec.convert(raw[COPY_KEY], Copy, strict=False) if COPY_KEY in raw else None
    except msgspec.ValidationError:
        return None


def tidy_copy(raw: dict[str, Any], *, utc_offset: int) -> Tidied:
    """Its other keys were found to be of no use once, so none is taken for a synonym now."""
    own, extra = _parted({key: raw[key] for key in raw if key != COPY_KEY}, Run)
    actions = own.get("actions")
    if not (isinstance(actions, list) and all(isinstance(each, dict) for each in actions)):
        run, warnings = tidy_run(own, utc_offset=utc_offset)
        return Tidied(_with(run, extra), warnings)
    parts = [_parted(action, Action) for action in actions]
    run, warnings = tidy_run(own | {"actions": [part for part, _ in parts]}, utc_offset=utc_offset)
    whole = (_with(action, more) for action, (_, more) in zip(run.actions, parts, strict=True))
    return Tidied(_with(replace(run, actions=tuple(whole)), extra), warnings)


def _parted(raw: dict[str, Any], kind: type[Run | Action]) -> tuple[dict[str, Any], dict[str, Any]]:
    own = {key: raw[key] for key in kind.__struct_fields__ if key in raw and key != "extra"}
    return own, {key: raw[key] for key in raw if key not in own}


def _with(struct: T, extra: dict[str, Any]) -> T:
    return replace(struct, extra=extra_of(extra, {}) | struct.extra) if extra else struct

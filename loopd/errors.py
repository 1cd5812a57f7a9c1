"""The errors that a user can mend. Anything else is a bug, and keeps its traceback."""

import errno

_CURES: dict[int | None, str] = {
    errno.ENOSPC: "Free some space",
    errno.EDQUOT: "Free some space",
    errno.EACCES: "Check its owner and permissions",
    errno.EROFS: "Check its mount",
}


class LoopdError(Exception):
    """Something is wrong, and `cure` says what to do about it."""

    def __init__(self, cause: str, *, cure: str) -> None:
        super().__init__(f"{cause}. {cure}.")
        self.cause = cause
        self.cure = cure


class UnavailableError(LoopdError):
    """A bad time rather than bad input: the same work may succeed later."""


def cure_for(error: OSError) -> str:
    """For a fault of the system's that the code which met it did not foresee."""
    return _CURES.get(error.errno, "Check the path, its owner and the disk")


def explained(error: OSError) -> LoopdError:
    place = f": {error.filename}" if error.filename else ""
    return LoopdError(f"{error.strerror or error}{place}", cure=cure_for(error))

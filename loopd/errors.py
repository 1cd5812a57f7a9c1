"""The errors that a user can mend. Anything else is a bug, and keeps its traceback."""


class LoopdError(Exception):
    """Something is wrong, and `cure` says what to do about it."""

    def __init__(self, cause: str, *, cure: str) -> None:
        super().__init__(f"{cause}. {cure}.")
        self.cause = cause
        self.cure = cure


class UnavailableError(LoopdError):
    """A bad time rather than bad input: the same work may succeed later."""

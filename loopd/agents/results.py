"""How a tool call ended, as logs and hooks both need it. Hooks import this: keep it light."""

import re

_CUT_WORDS = ("truncated", "clipped", "omitted")
# Such as `... [48 lines truncated] ...`, `<response clipped>` or `…90 tokens truncated…`.
_CUT_NOTICE = (
    rf"(?i)[\[<…][^\[<…\n]*\b(?:{'|'.join(_CUT_WORDS)})\b[^\]>…\n]*[\]>…](?:<NOTE>.*|[ .]*)\Z"
)


class ToolResult:
    """An exit code decides `ok`, which is None if nothing says.

    It is `incomplete` if the call's end was not seen. It may then have failed, but never passed.
    """

    __slots__ = ("code", "incomplete", "ok", "output")

    def __init__(
        self,
        output: str,
        *,
        ok: bool | None = None,
        code: int | None = None,
        incomplete: bool = False,
    ) -> None:
        ok = ok if code is None else code == 0
        if incomplete and ok:
            ok, code = None, None
        self.output, self.ok, self.code, self.incomplete = output, ok, code, incomplete

    def of_a_command(self) -> "ToolResult":
        """A command gives its verdict last, and behind a pipe its exit code is another's."""
        is_blank = self.ok is None and not self.output.strip()
        incomplete = self.incomplete or is_blank or _ends_in_a_cut(self.output)
        return ToolResult(self.output, ok=self.ok, code=self.code, incomplete=incomplete)


def _ends_in_a_cut(output: str) -> bool:
    end = output[-400:].rstrip()
    return any(map(end.lower().__contains__, _CUT_WORDS)) and bool(re.search(_CUT_NOTICE, end))

"""What bridge.js sends and is answered. Hooks import this: keep it light."""

from loopd.agents.hooks.dialect import AFTER_CALL, BEFORE_CALL, END, PROMPT, START

EVENTS = {
    "SessionStart": START,
    "UserPromptSubmit": PROMPT,
    "PreToolUse": BEFORE_CALL,
    "PostToolUse": AFTER_CALL,
    "Stop": END,
}
SHELL = "bash"
# These clients log what a plugin adds as part of the result, so it is marked.
_OPENS, _CLOSES = "<loopd>\n", "\n</loopd>"
DENIAL_BEGINS = "loopd: "


def context(event_name: str, text: str) -> dict[str, str]:
    # What a lesson quotes must not seem to begin or end it.
    inner = text.strip().replace("<loopd>", "<loopd >").replace("</loopd>", "</loopd >")
    return {"context": f"{_OPENS}{inner}{_CLOSES}"}


def denial(reason: str) -> dict[str, str]:
    return {"denial": reason}


def without_context(text: str) -> tuple[str, list[str]]:
    """A logged text without what the plugin added, and that. Other plugins may have added more."""
    added: list[str] = []
    while True:
        before, opens, rest = text.rpartition(_OPENS)
        inner, closes, after = rest.partition(_CLOSES)
        if not (opens and closes):
            return text, added
        text = before.rstrip("\n") + after
        added.insert(0, inner)

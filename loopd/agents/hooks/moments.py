"""The moments at which loopd speaks or listens. Each client maps its events to these."""

from loopd.agents.hooks.dialect import AFTER_CALL, BEFORE_CALL, END, PROMPT, START
from loopd.agents.hooks.session import Session

# Each is a module of this package with a `respond(session)`, which returns what to say.
# Only those of the event at hand are imported.
MOMENTS = {
    START: ("briefing",),
    PROMPT: ("prompts",),
    BEFORE_CALL: ("guard",),
    AFTER_CALL: ("briefing", "guard", "errors", "edits", "circling"),
    END: ("recording",),
}


def answer(session: Session) -> str:
    names = (f"{__package__}.{name}" for name in MOMENTS[session.occasion])
    modules = [__import__(name, fromlist=["respond"]) for name in names]
    with session:
        parts = [module.respond(session) for module in modules]
    return "\n\n".join(part.strip() for part in parts if part) if len(parts) > 1 else parts[0]

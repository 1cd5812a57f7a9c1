"""What people have told loopd, as it stands now."""

from loopd.engine.context import Engine
from loopd.learn.guidance import Given, Guidance, guidance_of
from loopd.store.drops import directives


def standing_directives(engine: Engine) -> list[Given]:
    """Oldest first."""
    return directives(engine.db)


def guidance(engine: Engine) -> Guidance:
    return guidance_of(standing_directives(engine), engine.rules())

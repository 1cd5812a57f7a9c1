"""`note --propose`: a rule that is in no brief until a person accepts it."""

from contextlib import closing

from msgspec.structs import replace

from loopd.engine.core import Progress
from loopd.engine.directives import current_overrides
from loopd.engine.note import LeftNote, direct, leave_in_inbox
from loopd.engine.open import open_engine
from loopd.errors import LoopdError, UnavailableError
from loopd.home import Home
from loopd.learn.lessons.rules import id_of_rule
from loopd.record.directives import RESERVED_KEY, Proposal, read_directive

# What `held_back` says of it, by its state.
WHY_IT_WAITS = {"accepted": None, "dismissed": "it was dismissed before"}
PROPOSED = "it is a proposal"


def leave_proposal(
    home: Home, progress: Progress, text: str, *, tags: str, project: str, **about: str | None
) -> LeftNote:
    """Takes the arguments of `leave_note`, and refuses those that are `about` another lesson."""
    if any(about.values()):
        raise LoopdError(
            "A proposal is a rule of its own, and is about no other lesson",
            cure="Leave out --propose, or the option that names a lesson",
        )
    fields = {"text": text, "tags": tags, "project": "" if tags else project}
    proposal = read_directive({RESERVED_KEY: "proposal"} | fields)
    assert isinstance(proposal, Proposal)
    name, state, waiting = id_of_rule(proposal), "proposed", False
    try:
        with closing((engine := open_engine(home, progress)).db):
            direct(engine, replace(proposal, id=name))
            state = current_overrides(engine).rulebook.entries[name].state
    except (OSError, UnavailableError) as error:
        leave_in_inbox(home, proposal, error)
        waiting = True
    scopes = [each for each in (*proposal.tags, proposal.project) if each]
    return LeftNote(name, scopes, waiting, WHY_IT_WAITS.get(state, PROPOSED))

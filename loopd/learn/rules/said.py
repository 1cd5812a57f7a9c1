"""What a person said in a run."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from loopd.learn.extract.facts import Facts
from loopd.record.run import Message

# A `prompt` opens its session. A `reply` comes once the agent has said that it is done, and an
# `objection` while it is working.
Occasion = Literal["prompt", "reply", "objection", "answer"]
OCCASIONS: dict[str, Occasion] = {
    "follow_up": "reply",
    "mid_turn": "objection",
    "refusal": "objection",
    "answer": "answer",
}
# An answer that ends so was worded by the agent, and only picked by the person.
AGENTS_OPTION = "(Recommended)"


class Said(NamedTuple):
    run: str
    session: str
    at: int
    occasion: Occasion
    text: str
    # The question that it answers, or the call that it refuses.
    about: str = ""


def has_a_persons_words(run: Facts) -> bool:
    """The task of a plain drop is the agent's own summary."""
    return run.from_log or bool(run.session)


def said_in(run: Facts, task: str, messages: Sequence[Message], *, opens: bool) -> Iterator[Said]:
    """`opens` is whether the run is the first of its session."""
    session = run.session_key
    yield Said(run.key, session, run.at, "prompt" if opens else "reply", task)
    for message in messages:
        is_own = message.who == "person" and not message.text.endswith(AGENTS_OPTION)
        if is_own and message.text and message.kind in OCCASIONS:
            about = message.about if message.kind == "answer" else ""
            about = message.call.input if message.call else about
            yield Said(run.key, session, run.at, OCCASIONS[message.kind], message.text, about)

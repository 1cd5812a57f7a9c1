"""A prompt: the lessons that are plainly about it, and whether the person has said it before."""

from functools import lru_cache

from loopd.agents.hooks.dialect import text_at
from loopd.agents.hooks.session import QUOTES_ARE_DATA, Lesson, Session
from loopd.instructions import has_phrase

HEADING = f"loopd knows this about the prompt. {QUOTES_ARE_DATA}"
SAID_BEFORE = (
    "loopd: the person has said this before, in {sessions} sessions: {text}. "
    'If it should always hold, propose it as a rule: {loopd} note --propose "THE RULE"'
)
MAX_LINES, MAX_CHARACTERS = 3, 600
# The rest of a long prompt is a plan or was pasted, and names everything.
READ_CHARACTERS = 1500
# A sentence is about a lesson if they share this many terms, or half of the fewer that one has.
MANY_TERMS, FEW_TERMS = 4, 2
REPEATED, MAX_REPEATS = "repeated ", 2
# The client sends these through the same hook. Nobody typed them.
NOTICES = ("<task-notification", "<teammate-message", "<local-command", "<system-reminder")


def respond(session: Session) -> str:
    prompt = text_at(session.event, "prompt").strip()
    if prompt.startswith(NOTICES):
        return ""
    repeat = _said_before(session, prompt)
    start = prompt[:READ_CHARACTERS]
    unbriefed = (x for x in session.published.lessons if not session.is_briefed(x))
    scores = [(_relevance(lesson, start), lesson) for lesson in unbriefed]
    about = session.worth_saying(x for score, x in sorted(scores, key=lambda x: -x[0]) if score)
    told = session.say(HEADING, about, lines=MAX_LINES - bool(repeat), characters=MAX_CHARACTERS)
    return "\n\n".join(filter(None, (told, repeat)))


def _relevance(lesson: Lesson, prompt: str) -> int:
    lowered = prompt.lower()
    if any(has_phrase(lowered, name) for name in lesson.get("names", ())):
        return MANY_TERMS
    terms = set(lesson.get("telling", ()))
    if sum(map(lowered.__contains__, terms)) < FEW_TERMS:
        return 0
    shared = ((len(terms & its), min(len(terms), len(its))) for its in _sentences(prompt))
    return max((n for n, of in shared if n >= min(MANY_TERMS, max(FEW_TERMS, of / 2))), default=0)


def _said_before(session: Session, prompt: str) -> str:
    memory, lowered = session.memory, prompt.lower()
    if memory.count(REPEATED) >= MAX_REPEATS:
        return ""
    for repeat in session.published.repeats():
        if REPEATED + repeat["id"] not in memory.said and _says(prompt, lowered, repeat["terms"]):
            memory.said.append(REPEATED + repeat["id"])
            return SAID_BEFORE.format(**repeat, loopd=session.loopd)
    return ""


def _says(prompt: str, lowered: str, terms: list[str]) -> bool:
    if 2 * sum(map(lowered.__contains__, terms)) < len(terms):
        return False
    from loopd.learn.rules.sentences import REPEATED_TERMS, likeness

    return any(likeness(its, set(terms)) >= REPEATED_TERMS for its in _sentences(prompt))


@lru_cache(maxsize=2)
def _sentences(prompt: str) -> list[frozenset[str]]:
    """Most prompts never get this far, and are spared the import."""
    from loopd.learn.rules.sentences import point_of, sentences_of

    return list(map(point_of, sentences_of(prompt)))

"""What one action shows about the task that it was aimed at. Hooks import this: keep it light."""

OPEN, CLOSED, COMPLETED, TRIED = "open", "closed", "completed", "tried"
LONGEST_ID, MAX_MESSAGE_LENGTH = 200, 2000


def _phrases(listed: str) -> tuple[str, ...]:
    return tuple(phrase.strip() for phrase in listed.split(","))


# A state counts only when it is said of one of these, and so not of a connection or a token.
SUBJECTS = frozenset(
    "task issue ticket job bounty challenge assignment problem item submissions".split()
)
LINKS = frozenset(
    """the is are was were has have had been now already status state as marked id this it s error
    sorry http 403 409 410 gone""".split()
)
BEFORE_ADJECTIVE = frozenset("a an the to on for".split())
STATES = {
    CLOSED: _phrases("""closed, no longer open, not open, isn t open, no longer available,
        no longer active, no longer exists, no longer accepting, no longer accepts, not accepting,
        expired, ended, cancelled, canceled, archived, withdrawn, deleted, deadline has passed,
        deadline passed, past its deadline, already completed, already complete, already done,
        already solved, already resolved, already finished, already claimed, already taken,
        already been completed, already been solved, already been resolved, already been claimed,
        completed by another, solved by another, claimed by another, submission window has closed,
        submission window closed, submission deadline has passed"""),
    COMPLETED: _phrases("completed, solved, resolved"),
    OPEN: _phrases("open, reopened, re opened"),
}
PASSING = _phrases("""timeout, timed out, rate limit, rate limited, too many requests, temporarily,
    temporary, try again later, try again in, retry after, retry later, service unavailable,
    bad gateway, overloaded, maintenance, open yet""")

# Words in the name of an action.
LISTING = frozenset("list ls search query browse find tasks issues".split())
READING = frozenset("get read show view check fetch status".split())
COMPLETING = frozenset("submit complete finish solve resolve".split())
OPENING = frozenset("reopen claim start accept take assign".split())


def words_of(text: str) -> list[str]:
    """`submitToTask`, `submit_to_task` and `Submit to task!` have the same words."""
    spaced = (
        (f" {letter}" if letter.isupper() and before.islower() else letter)
        if letter.isalnum()
        else " "
        for before, letter in zip(f" {text}", text, strict=False)
    )
    return "".join(spaced).lower().split()


def status_of(
    action: str,
    ok: bool | None,
    message: str,
    task: str,
    *,
    closed: tuple[str, ...] = (),
    passing: tuple[str, ...] = (),
) -> str | None:
    """None for a listing, which may be stale and speaks of other tasks too."""
    verbs = set(words_of(_without(task, action[:200]))[:6])
    if verbs & LISTING and not verbs & (COMPLETING | OPENING):
        return None
    message = message[:MAX_MESSAGE_LENGTH]
    whole, said = _spaced(message), _without(task, message)
    if not ok and (_holds(_spaced(said), PASSING) or _holds(whole, passing)):
        return TRIED
    clauses, links = _clauses(said), LINKS | set(filter(str.isdigit, words_of(task)))
    stated = {
        state
        for state in STATES
        if any(_states(clause, state, links, alone=len(clauses) == 1) for clause in clauses)
    }
    acted = ok and not verbs & READING
    if OPEN in stated and ok and not verbs & COMPLETING:
        return OPEN
    if acted and verbs & COMPLETING:
        return COMPLETED
    if CLOSED in stated or _holds(whole, closed):
        return CLOSED
    if acted and COMPLETED in stated:
        return COMPLETED
    return OPEN if acted and verbs & OPENING else TRIED


def _without(task: str, text: str) -> str:
    """A task may well be called `rate_limit` or `list_sum`."""
    first, *pieces = text.split(task)
    for piece in pieces:
        inside = any(edge.isalnum() or edge == "_" for edge in (first[-1:], piece[:1]))
        first += (task if inside else " task ") + piece
    return first


def _clauses(text: str) -> list[str]:
    for mark in (". ", ",", ";", "(", " - "):
        text = text.replace(mark, "\n")
    return [_spaced(line) for line in text.splitlines() if line.strip()]


def _states(clause: str, state: str, links: frozenset[str], *, alone: bool) -> bool:
    for phrase in STATES[state]:
        before, found, after = clause.partition(f" {phrase} ")
        if not found:
            continue
        subject = [word for word in before.split() if word not in links]
        following = after.split()[:1]
        if subject and subject[-1] in SUBJECTS:
            return True
        # "Closed by remote host" has no subject either, so a lone word must be all that is said.
        is_all = (alone or before.endswith((" status", " state"))) and not following
        if not subject and (" " in phrase or is_all):
            return True
        is_adjective = state == CLOSED and BEFORE_ADJECTIVE.issuperset(subject[-1:])
        if is_adjective and SUBJECTS.intersection(following):
            return True
    return False


def _spaced(text: str) -> str:
    return f" {' '.join(words_of(text))} "


def _holds(spaced: str, phrases: tuple[str, ...]) -> bool:
    return any(_spaced(phrase) in spaced for phrase in phrases)

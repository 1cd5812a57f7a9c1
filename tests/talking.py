"""Made-up sessions in which a person speaks."""

from datetime import timedelta

from tests.making import dated

TASKS = (
    "Add paging to the orders list",
    "Why is the cart total wrong for coupons?",
    "Translate the invoice footer",
    "Speed up the search box",
    "Show stock levels on product pages",
    "Move the avatar uploads to object storage",
)
DRAFTS = (
    "open the PR as a draft please",
    "no, the PR should be a draft",
    "please open the PR as a draft",
)
ALWAYS = "Always run the linter before you commit."


def sessions(*words, project="shop", first=0):
    """One session for each of `words`, which the person says after the agent has finished."""
    records = [
        {
            "id": f"{project}-{n}",
            "session": f"{project}-session-{n}",
            "project": project,
            "task": TASKS[n % len(TASKS)] if n < len(TASKS) else f"#{n}",
            "messages": [{"who": "person", "kind": "follow_up", "text": text}],
        }
        for n, text in enumerate(words, first)
    ]
    return dated([{}] * first + records, step=timedelta(days=1))[first:]


def files_with(home, text):
    paths = (path for path in home.rglob("*") if path.is_file())
    return [str(path.relative_to(home)) for path in paths if text.encode() in path.read_bytes()]

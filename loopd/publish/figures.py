"""Costs as LEARNINGS.md writes them. An estimate has a sign, and no more digits than it merits."""

from loopd.learn.insights.costs import Cost
from loopd.learn.lessons.wording import with_and
from loopd.text import counted

ABOUT, NOTHING, UNDER_ONE = "≈", "–", "under 1"
HEADINGS = ("Failed calls:", "Failed runs:", "Minutes:", "Tokens:", "Dollars:")


def estimate(number: float) -> str:
    return f"{ABOUT}{float(f'{number:.2g}'):,.0f}" if number >= 1 else UNDER_ONE


def cost_cells(cost: Cost) -> tuple[str, ...]:
    """Under HEADINGS."""
    calls, runs = (f"{_whole(number):,}" for number in (cost.calls, cost.failed_runs))
    cells = calls, runs, estimate(cost.seconds / 60), estimate(cost.tokens), _money(cost.dollars)
    return tuple(cell if given else NOTHING for cell, given in zip(cells, cost, strict=True))


def cost_in_words(cost: Cost) -> str:
    minutes = estimate(cost.seconds / 60)
    parts = (
        counted(_whole(cost.calls), "failed call"),
        counted(_whole(cost.failed_runs), "failed run"),
        f"{minutes} {'minute' if minutes in (UNDER_ONE, f'{ABOUT}1') else 'minutes'}",
        f"{estimate(cost.tokens)} tokens",
        _money(cost.dollars),
    )
    return with_and([part for part, given in zip(parts, cost, strict=True) if given])


def _whole(number: float) -> int:
    return max(round(number), 1)


def _money(dollars: float) -> str:
    if dollars < 0.01:
        return "under $0.01"
    rounded = float(f"{dollars:.2g}")
    return f"{ABOUT}${rounded:,.{0 if rounded >= 10 else 2}f}"

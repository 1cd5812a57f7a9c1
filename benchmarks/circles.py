"""How often ActionInsights says that recorded runs go in circles.

Usage: python benchmarks/circles.py [--show] RUNS.jsonl.gz...
"""

import gzip
import json
import sys
from collections import Counter

from loopd import ActionInsights


def firings(actions):
    """Each distinct warning, with the index of the action that first brought it on."""
    insights, first = ActionInsights(), {}
    for index, action in enumerate(actions):
        tool, given = action.get("tool", ""), action.get("input", "")
        name, data = (given, None) if tool == "bash" else (tool, {"input": given})
        insights.record(name, action.get("ok") is not False, action.get("output", ""), data)
        for warning in insights.circles():
            first.setdefault(warning, index)
    return first


def show(actions, index, warning):
    print(f"\n{warning}")
    for action in actions[max(index - 5, 0) : index + 1]:
        given, output = action.get("input", ""), action.get("output", "")
        print(f"  {action.get('ok')} {given[:110]!r} -> {output[-60:]!r}")


def measure(path, *, showing):
    counts = Counter()
    with gzip.open(path) as lines:
        for actions in (json.loads(line).get("actions", []) for line in lines):
            found = firings(actions)
            counts.update(runs=1, actions=len(actions), warned=int(bool(found)))
            for warning, index in found.items() if showing else ():
                show(actions, index, warning)
            calls = [(action.get("tool"), action.get("input")) for action in actions]
            turns = zip(calls, calls[1:], calls[2:], calls[3:], strict=False)
            counts["bare A-B-A-B"] += any(a == c != b == d for a, b, c, d in turns)
            failed = next((n for n, action in enumerate(actions) if action.get("ok") is False), -1)
            if failed >= 0:
                planted = actions[: failed + 1] + [actions[failed]] * 2
                counts.update(planted=1, caught=int(bool(firings(planted))))
    return counts


if __name__ == "__main__":
    for path in (argument for argument in sys.argv[1:] if argument != "--show"):
        print(path, dict(measure(path, showing="--show" in sys.argv)))

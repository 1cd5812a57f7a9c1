"""Seeded, made-up sets of runs, and how often each leads to a claim.

`python -m tests.learn.lessons.made_up_sets` prints the rates in docs/figures.md.
"""

from random import Random

from loopd.learn.extract.facts import Facts
from loopd.learn.lessons.comparisons import comparisons_of
from loopd.learn.lessons.files import file_lessons

TOOLS = [f"tool{n}" for n in range(46)]
FILES = [f"src/part{n}.py" for n in range(30)]


def run(random, n, succeeded, tools=TOOLS, extra=(), **fields):
    used = [tool for k, tool in enumerate(tools) if random.random() < 0.1 + k % 5 / 10]
    fields = {
        "project": random.choice("ab"),
        "model": random.choice(["m1", "m2"]),
        "agent": random.choice(["a1", "a2", "a3"]),
        "files": tuple(random.sample(FILES, 3)),
        "tools": ("shell", *used, *extra),
    } | fields
    return Facts(f"key{n}", -n, "success" if succeeded else "failure", "", f"task{n}", **fields)


def shuffled(seed, size=200, rate=0.7, tools=TOOLS):
    random = Random(seed)
    outcomes = [n < rate * size for n in range(size)]
    random.shuffle(outcomes)
    return [run(random, n, succeeded, tools) for n, succeeded in enumerate(outcomes)]


def planted(seed):
    """100 runs that use one tool succeed 85% of the time, and 100 that do not, 55%."""
    random = Random(seed)
    sides = [(0.85, ("planted",)), (0.55, ())] * 100
    return [run(random, n, random.random() < p, extra=tool) for n, (p, tool) in enumerate(sides)]


def confounded(seed):
    """One project is easier, and favours a tool, a model, an agent and a file."""
    random = Random(seed)
    runs = []
    for n in range(400):
        easy = n % 2 == 0
        a, b, c, d = (random.random() < (0.85 if easy else 0.15) for _ in range(4))
        fields = {"project": "ab"[easy], "model": f"m{b}", "agent": f"a{c}", "files": (f"{d}.py",)}
        succeeded = random.random() < (0.9 if easy else 0.4)
        runs.append(run(random, n, succeeded, TOOLS[:6], ("favoured",) * a, **fields))
    return runs


def claims(window):
    tied = [lesson for lesson in file_lessons(window) if "against" in lesson.text]
    return [*comparisons_of(window), *tied]


def makes_a_pair(seed):
    return any("changed with" in each.text for each in file_lessons(shuffled(seed, 40, tools=())))


def finds_planted(seed):
    return any(found.name == "planted" for found in comparisons_of(planted(seed)))


def ever_claims(history):
    """Looks after every tenth run, as the history grows."""
    return any(claims(history[-size:]) for size in range(20, len(history) + 1, 10))


if __name__ == "__main__":
    for name, sets, happens in (
        ("200 shuffled, 50 comparisons", 1000, lambda s: claims(shuffled(s))),
        ("200 shuffled, 10 comparisons", 1000, lambda s: claims(shuffled(s, tools=TOOLS[:6]))),
        ("200 shuffled, 95% succeed", 1000, lambda s: claims(shuffled(s, rate=0.95))),
        ("50 shuffled", 1000, lambda s: claims(shuffled(s, 50))),
        ("1,000 shuffled", 200, lambda s: claims(shuffled(s, 1000))),
        ("projects differ", 1000, lambda s: claims(confounded(s))),
        ("planted effect found", 1000, finds_planted),
        ("files paired by chance", 1000, makes_a_pair),
        ("ever, 10 comparisons", 100, lambda s: ever_claims(shuffled(s, 1000, tools=TOOLS[:6]))),
        ("ever, 50 comparisons", 100, lambda s: ever_claims(shuffled(s, 1000))),
    ):
        print(f"{name}: {sum(bool(happens(s)) for s in range(sets))} of {sets}", flush=True)

"""Made-up sessions of one project, and the brief that they make."""

from loopd.learn.extract.facts import Rules
from loopd.learn.lessons.kinds import lessons_of, scope_of
from loopd.learn.lessons.overrides import overrides_of
from loopd.learn.lessons.ranking import ranked
from loopd.publish.brief import fitted
from tests.making import window

NAMES = ("auth", "cart", "mail", "user", "feed", "plan", "bill", "ship")


def ran(command, output="", code=0, **more):
    return {"tool": "bash", "input": command, "output": output, "exit_code": code} | more


def failed(command, output, code=1, **more):
    return ran(command, output, code, **more)


def edited(path):
    return {"tool": "Edit", "input": path, "ok": True}


def read(path, error=""):
    return {"tool": "Read", "input": path, "ok": not error, "output": error}


def sessions(*histories, **fields):
    """In each, NAME and NUMBER stand for something of that session's own."""

    def own(value, n):
        is_text = isinstance(value, str)
        return (
            value.replace("NAME", NAMES[n % 8]).replace("NUMBER", f"{11 + n}") if is_text else value
        )

    return [
        {
            "project": "shop",
            "session": f"session {n}",
            "actions": [{key: own(value, n) for key, value in step.items()} for step in steps],
        }
        | fields
        for n, steps in enumerate(histories)
    ]


def thrice(*steps):
    return sessions(*[steps] * 3)


def listed(records):
    overrides = overrides_of([], Rules())
    return ranked(lessons_of(scope_of(window(records), overrides, Rules())), overrides)


def texts(records, kind=None):
    return [lesson.text for lesson in listed(records) if kind in (None, lesson.kind)]


def brief(records):
    return fitted("", listed(records), 2400).text

"""All that a program may rely on, as lines of text. A release's lines stay for good."""

import asyncio
import inspect
import json
import re

import click
import msgspec

import loopd as package
from loopd.cli.main import cli
from loopd.home import Home
from loopd.learn.lessons.kinds import HEADINGS
from loopd.settings import Settings
from tests.driving import ROOT
from tests.released.made_up import CHECKOUT
from tests.talking import sessions

# Each is run in a copy of a released home, in this order.
ASKED = (
    *("status", "version", "brief shop", "query database --project shop", "runs", "patterns"),
    *("show run-001", "show PITFALL", "analyze", "insights", "report --weekly", "study"),
    *("bootstrap", "ingest RUN_FILE", "note Careful", "lesson pin PITFALL", "import LOG_FOLDER"),
    *("patterns add long --when duration_seconds>9", "setup claude --dry-run"),
    *("lesson list shop", "distill --dry-run"),
    *("forget run-001 --dry-run", "rebuild", "migrate"),
)
# These come first, in its checkout. Homes have had one since 0.3.0.
ASKED_IN_A_CHECKOUT = (
    *("audit", "promote --undo --dry-run", "promote", "query tables", "show talked-run"),
    *("lesson list --proposed", "review", "show PROPOSAL", "lesson accept PROPOSAL", "show RULE"),
    *("lesson dismiss RULE", "lesson restore RULE", "note Careful --for PITFALL"),
    *("distill shop --dry-run", "setup claude --no-guard --dry-run", "setup --dry-run"),
)
PLACES = (
    *("archive", "briefs", "briefs/_general.md", "briefs/shop.md", "config.toml", "inbox"),
    *("LEARNINGS.md", "loopd.db", "rejected", "reports", "study/learning-plan.md"),
    *("study/AGENTS.md", "study/profile.md", "study/staging/feedback.md", "study/staging/sources"),
    *("study/skills/summarize/SKILL.md", "study/schemas/summarize.json"),
    "projects.json",
)
# Their keys are users' own words.
OPEN_OBJECTS = ("metadata", "unused_keys", "files", "parameters")
OWN_KEY = "ticket"


def commands(command=cli, name="loopd"):
    yield name, command
    for inner in getattr(command, "commands", {}).values():
        if not inner.hidden:
            yield from commands(inner, f"{name} {inner.name}")


def command_lines():
    for name, command in commands():
        yield f"command: {name}"
        for parameter in command.params:
            is_option = isinstance(parameter, click.Option)
            is_public = not (is_option and parameter.hidden)
            for flag in (parameter.opts if is_option else [""]) if is_public else ():
                choices = getattr(parameter.type, "choices", None) or [""]
                yield from (" ".join(f"command: {name} {flag} {c}".split()) for c in choices)


def python_lines():
    for name in package.__all__:
        public = getattr(package, name)
        members = {f".{n}": m for n, m in vars(public).items() if not n.startswith("_")}
        for member, value in ({"": public} | members).items():
            yield f"python: {name}{member}"
            parameters = inspect.signature(value).parameters.values() if callable(value) else ()
            for place, each in enumerate(parameters):
                how = "by name" if each.kind is each.KEYWORD_ONLY else f"at {place}"
                optional = "" if each.default is each.empty else ", optional"
                yield f"python: {name}{member}({each.name} {how}{optional})"


def config_lines(kind=Settings, prefix=""):
    for field in msgspec.structs.fields(kind):
        yield f"config: {prefix}{field.name}"
        if isinstance(field.default, msgspec.Struct):
            yield from config_lines(type(field.default), f"{field.name}.")


def record_lines():
    schema = json.loads((ROOT / "docs" / "record.schema.json").read_text())
    for kind, definition in schema["$defs"].items():
        yield from (f"record: {kind}.{key}" for key in definition.get("properties", ()))


def mcp_lines(loopd):
    from loopd.cli.mcp_server import server_for

    for tool in asyncio.run(server_for(Home(loopd.home), "").list_tools()):
        yield from (f"mcp: {tool.name}({name})" for name in tool.input_schema["properties"])


def json_lines(loopd):
    folder = loopd.home.parent
    (folder / "logs").mkdir()
    (folder / "run.json").write_text('{"task": "One more", "outcome": "success"}')
    step = {"step_id": 1, "source": "user", "message": "Say hello"}
    trajectory = {"schema_version": "ATIF-v1.4", "session_id": "s", "agent": {"name": "made-up"}}
    steps = [step, step | {"step_id": 2, "source": "agent"}]
    (folder / "logs" / "trajectory.json").write_text(json.dumps(trajectory | {"steps": steps}))
    pitfall = re.search(r"→.*\[(\w+)\]", loopd.brief("shop"))[1]
    meant = {"PITFALL": pitfall, "RUN_FILE": "run.json", "LOG_FOLDER": "logs"}
    if (folder / CHECKOUT).exists():
        loopd.ingest(*sessions("floats again? integers for prices", first=9))
        proposed = loopd.json("lesson", "list", "shop", "--proposed")
        rule = next(each["id"] for each in proposed if each.get("quotes"))
        talked = next(
            run["key"] for run in loopd.json("runs") if "paging to the cart" in run["task"]
        )
        meant |= {"PROPOSAL": rule, "RULE": rule, "talked-run": talked}
        yield from _answers(loopd, ASKED_IN_A_CHECKOUT, meant, folder / CHECKOUT)
    yield from _answers(loopd, ASKED, meant, folder)


def _answers(loopd, questions, meant, folder):
    for asked in questions:
        answer = loopd.json(*(meant.get(word, word) for word in asked.split()), cwd=folder)
        yield from (f"json: {asked}: {path}" for path in _key_paths(answer))


def _key_paths(value, path=""):
    if isinstance(value, list):
        for item in value:
            yield from _key_paths(item, f"{path}[]")
    elif isinstance(value, dict):
        for key, inner in value.items():
            if key != OWN_KEY:
                yield f"{path}.{key}"
            if key not in OPEN_OBJECTS:
                yield from _key_paths(inner, f"{path}.{key}")


def surface(loopd):
    lines = {*command_lines(), *python_lines(), *config_lines(), *record_lines()}
    lines |= {f"kind of lesson: {kind}" for kind in HEADINGS}
    lines |= {*mcp_lines(loopd), *json_lines(loopd)}
    return sorted(lines | {f"file: {place}" for place in PLACES if (loopd.home / place).exists()})

"""Write docs/record.schema.json: the record's types, narrowed to what is read without loss."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from loopd.record import conditions
from loopd.record.conditions import CustomPattern
from loopd.record.copies import COPY_KEY, Copy
from loopd.record.directives import (
    MAX_CITED,
    MAX_RULE_CHARACTERS,
    Accept,
    Dismiss,
    Note,
    Pin,
    Restore,
    Rule,
)
from loopd.record.framing import Limits
from loopd.record.keys import Key, Shape, keys_of
from loopd.record.names import MAX_NAME_LENGTH
from loopd.record.run import OUTCOMES, Action, Fix, Message, Run
from loopd.record.times import MAX_INTEGER
from loopd.record.values import MAX_LABEL_LENGTH, MAX_PATH_LENGTH, NO_ERROR, NOTHING

Schema = dict[str, Any]
PATH = Path(__file__).parent.parent / "docs/record.schema.json"
DIRECTIVES = (Note, Pin, Dismiss, Accept, Restore, CustomPattern, Rule)
DATE = (
    r"(?:(?:199[0-9]|20[0-9]{2})-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])"
    r"|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)"
    r"|(?:199[26]|20(?:[02468][048]|[13579][26]))-02-29)"
)
MINUTE = "(?:[01][0-9]|2[0-3]):[0-5][0-9]"
ZONE = f"(?:Z|[+-]{MINUTE})"


def any_case(pattern: str) -> str:
    """JSON Schema has no flag for it."""
    return re.sub(r"(?<!\\)[a-z]", lambda letter: f"[{letter[0]}{letter[0].upper()}]", pattern)


def any_of(words: Iterable[str]) -> str:
    return f"(?:{any_case('|'.join(words))})"


def string(kind: str, *refused: str, **more: Any) -> Schema:
    refusal = {"not": {"pattern": "|".join(refused)}} if refused else {}
    return {"$ref": f"#/$defs/{kind}"} | refusal | more


def condition() -> str:
    """`field test value`, for each field and each test that it allows."""
    signs = {"=": " ?(?:==|!=|=(?!=)) ?", ">": " ?[<>]=? ?"}
    words = {w: any_case(f" (?:not )?{w} ") for w in ("has", "contains", "matches")}
    second = rf"\s{any_of(['and', 'or', '&&'])}\s+{any_of(conditions.TESTS)}[\w.-]*\s*"
    second += rf"(?:[<>=]|!=|{any_of(['not', *words, 'exists'])})"
    text = rf"""(?:'.+'|".+"|(?!''$|""$|.*{second})\S(?:.*\S)?)"""
    number = conditions.NUMBER
    values = {
        ("timestamp", ">"): rf"{DATE}(?:[T ]{MINUTE}(?::[0-5][0-9])?{ZONE}?)?",
        ("duration_seconds", "="): number,
        ("outcome", "="): any_of(OUTCOMES),
        **{(check, "="): any_of(["true", "false"]) for check in conditions.CHECKS},
    }
    forms: dict[str, list[str]] = {}
    for field, tests in conditions.TESTS.items():
        name = any_case(field) + r"(?:\.[\w-]+)*" * (field in conditions.OPEN_FIELDS)
        forms.setdefault(any_case(" (?:not )?exists"), []).append(name)
        for test, written in (signs | words).items():
            if test in tests:
                bare = values.get((field, test), number if test == ">" else "")
                value = f"""(?:{bare}|'{bare}'|"{bare}")""" if bare else text
                forms.setdefault(written + value, []).append(name)
    return (
        f"^(?:{'|'.join('(?:' + '|'.join(names) + ')' + rest for rest, names in forms.items())})$"
    )


BLANK = r"^\s*$"
STRINGS: dict[str, Schema] = {
    "Text": {
        "description": "No colour codes or control characters, but for tabs and line ends",
        "type": "string",
        "not": {
            "pattern": r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff]"
        },
    },
    "Words": string(
        "Text",
        rf"^\s*(?:{any_of(sorted(filter(None, NOTHING))).replace(' ', chr(92) + 's+')}\.*|\.+)\s*$",
        description="Not a way to leave a key empty, such as N/A",
    ),
    "Line": string("Words", r"[\r\n]", description="One line"),
    "Time": {
        "description": "RFC 3339, in the years 1990 to 2099",
        "type": "string",
        "format": "date-time",
        "pattern": rf"^{DATE}T{MINUTE}:[0-5][0-9](?:\.[0-9]{{1,9}})?{ZONE}$",
        "not": {"pattern": r"^1990-01-01T.*\+|^2099-12-31T.*-"},
    },
}
TEXT, SOME_TEXT = string("Text"), string("Text", BLANK)
LABEL = string("Line", maxLength=MAX_LABEL_LENGTH)
LABELS = {"items": string("Line", BLANK, "[,;]", maxLength=MAX_LABEL_LENGTH)}
TAG = string("Line", BLANK, "[,;]", r"(?:^|\s)#+[A-Za-z_\u00aa-\uffff]", maxLength=MAX_NAME_LENGTH)
TAGS = {"items": TAG, "maxItems": Limits().tags}
HOSTS = any_case(r"^\s*(?:www\.)?(?:github\.com|gitlab\.com|bitbucket\.org)")
NOT_A_NAME = r"[/\\]", "@.*:", any_case(r"\.git\s*$"), r"^\s*~\s*$", HOSTS
PROJECT = string("Line", *NOT_A_NAME, maxLength=MAX_NAME_LENGTH)
FILE = string(
    "Line",
    r"^\s*(?:\.[./\s]*)?$",
    r"\\",
    r"(?:^|/)\s*\.(?:/|\s*$)",
    r"[^.]/\.\.(?:/|\s*$)",
    maxLength=MAX_PATH_LENGTH,
)
LESSON = string("Text", r"[A-Z\[\]\s]", maxLength=40)
RULING = {"id": ("The lesson's id, which ends its line in a brief", LESSON | {"minLength": 1})}
SHAPES: dict[Shape, Schema] = {
    "task": SOME_TEXT,
    "id": LABEL,
    "time": string("Time"),
    "duration": {"minimum": 0, "maximum": MAX_INTEGER},
    "label": LABEL,
    "labels": LABELS,
    "files": {"items": FILE},
    "error": string("Words", rf"^\s*{any_case(NO_ERROR)}\s*$"),
    "tags": TAGS,
    "project": PROJECT,
    "notes": {"items": string("Words", BLANK)},
    "text": TEXT,
    "exit_code": {"minimum": -MAX_INTEGER, "maximum": MAX_INTEGER},
    "fixes": {"minItems": 1},
    "action": {"$ref": "#/$defs/PlainAction", "type": "object"},
}


def narrowing_of(key: Key) -> Schema:
    if key.shape != "plain":
        return SHAPES.get(key.shape, {})
    only = msgspec.json.schema(key.only)
    if only.get("format") == "date-time":
        return string("Time")
    return only | TEXT if only.get("type") == "string" else only


# For each field, what it means and what its type does not say.
FIELDS: dict[str, dict[str, tuple[str, Schema]]] = {
    **{
        kind.__name__: {n: (key.description, narrowing_of(key)) for n, key in keys_of(kind).items()}
        for kind in (Run, Action, Message, Fix)
    },
    "Note": {
        "text": ("The advice", SOME_TEXT),
        "tags": ("The briefs to put it in", TAGS),
        "project": ("The project whose brief to put it in", PROJECT),
        "replaces": ("The id of a lesson to dismiss in its favour", LESSON),
        "for": (
            "The id of the pitfall that it is the fix of",
            {"pattern": "^([a-z][a-z0-9]{5})?$"},
        ),
    },
    "Rule": {
        "text": ("What agents should do", string("Text", BLANK, maxLength=MAX_RULE_CHARACTERS)),
        "id": (
            "By default, it comes from the text and the briefs",
            {"pattern": "^[a-z][a-z0-9]{5}$"},
        ),
        "tags": ("The briefs to put it in", TAGS),
        "project": ("The project whose brief to put it in", PROJECT),
        "sessions": ("In how many sessions it was said", {}),
        "runs": ("The keys of the runs that it rests on", {"items": LABEL, "maxItems": MAX_CITED}),
        "personal": ("Whether it stays in this home", {}),
    },
    "Pin": RULING,
    "Dismiss": RULING,
    "Accept": RULING | {"text": ("The words to publish in place of the note's own", TEXT)},
    "Restore": RULING,
    "CustomPattern": {
        "name": (
            "A later pattern replaces one of its name",
            {"pattern": f"^{conditions.NAME}$"},
        ),
        "when": (
            "Conditions such as `duration_seconds > 600`",
            {
                "minItems": 1,
                "maxItems": conditions.MAX_CONDITIONS,
                "items": string(
                    "Line", pattern=condition(), maxLength=conditions.CONDITION_CHARACTERS
                ),
            },
        ),
        "description": (
            "By default, the conditions",
            string("Text", maxLength=conditions.DESCRIPTION_CHARACTERS),
        ),
        "category": ("A heading to list it under", string("Text", maxLength=40)),
        "impact": ("One that is not `low` counts as a problem", {"enum": [*conditions.IMPACTS]}),
    },
    "Copy": {
        "key": ("The original's key", {}),
        "dropped": ("The time of the original's file, in microseconds since 1970", {}),
        "version": ("Of two copies of a run, the one whose version sorts last is kept", {}),
        "content": ("A hash of the original", {}),
    },
}


def schema() -> Schema:
    _, types = msgspec.json.schema_components((Run, *DIRECTIVES, Copy))
    for name, fields in FIELDS.items():
        properties = types[name]["properties"]
        properties.pop("extra", None)
        for field in [field for field in properties if field != "loopd"]:
            description, narrowing = fields[field]
            properties[field] = {"description": description} | properties[field] | narrowing
    for name in ("Run", *(kind.__name__ for kind in DIRECTIVES)):
        types[name]["properties"][COPY_KEY] = {"$ref": "#/$defs/Copy"}
    for kind in DIRECTIVES:
        given = {"description": "When it was given. The last word stands"} | string("Time")
        types[kind.__name__]["properties"]["timestamp"] = given
        types[kind.__name__]["additionalProperties"] = False

    def plain_form(kind: type[Run | Action]) -> Schema:
        """In a copy, any other key is an unknown one, and so is a strict key of another type."""
        properties = types[kind.__name__]["properties"]
        strict = {name: properties[name] for name, key in keys_of(kind).items() if key.only}
        properties |= {name: {"description": strict[name]["description"]} for name in strict}
        return {"propertyNames": {"enum": list(properties)}, "properties": strict}

    types["PlainAction"], plain_run = plain_form(Action), plain_form(Run)
    plain_run["properties"]["actions"] = {"items": {"$ref": "#/$defs/PlainAction"}}
    types["Message"]["additionalProperties"] = False
    types["Fix"]["additionalProperties"] = False
    types["Run"] |= {
        "description": "One attempt at one task",
        "if": {"not": {"required": [COPY_KEY]}},
        "then": plain_run,
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A loopd record",
        "description": "A run or a directive in its plain form. loopd accepts more",
        "if": {"required": ["loopd"]},
        "then": {"oneOf": [{"$ref": f"#/$defs/{kind.__name__}"} for kind in DIRECTIVES]},
        "else": {"$ref": "#/$defs/Run"},
        "$defs": types | STRINGS,
    }


def as_text() -> str:
    return json.dumps(schema(), indent=2) + "\n"


if __name__ == "__main__":
    PATH.write_text(as_text())

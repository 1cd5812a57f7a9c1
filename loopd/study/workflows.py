"""A workflow is a Markdown file and a schema. This reads them, and checks an answer."""

import math
from collections.abc import Iterator
from copy import deepcopy
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

import jsonschema
import orjson
import referencing
from referencing.exceptions import Unresolvable

from loopd.errors import LoopdError
from loopd.study.folder import Folder, read_edited
from loopd.text import one_line

STRAIGHT = str.maketrans("‘’“”", "''\"\"")
WORDS_A_MINUTE = 230
MAX_FAULTS = 8


class Workflow(NamedTuple):
    name: str
    instructions: Path
    schema_path: Path
    schema: dict[str, Any]
    reads: list[Path]

    @property
    def properties(self) -> dict[str, Any]:
        return dict(self.schema.get("properties", {}))

    def annotated(self, keyword: str) -> dict[str, str]:
        """The answer's properties that have this annotation, each with its value."""
        schemas = self.properties.items()
        return {k: str(s[keyword]) for k, s in schemas if isinstance(s, dict) and keyword in s}


def workflow_named(folder: Folder, name: str) -> Workflow:
    found = {path.parent.name: path for path in sorted(folder.root.glob("skills/*/SKILL.md"))}
    if name not in found:
        near = get_close_matches(name.lower(), found, n=1)
        raise LoopdError(
            f"There is no workflow {one_line(name)!r} in {folder.root / 'skills'}",
            cure=f"Write `{near[0]}`" if near else f"Use one of: {', '.join(found)}",
        )
    return _load(folder, name, found[name])


def workflow_of_role(folder: Folder, name: str) -> Workflow:
    return _load(folder, name, folder.root / "agents" / f"{name}.md")


def completed(workflow: Workflow, answer: dict[str, Any]) -> dict[str, Any]:
    """With the reading times, which are arithmetic and so no work for a model."""
    return answer | {
        key: max(math.ceil(sum(_numbers(answer, words)) / WORDS_A_MINUTE), 1)
        for key, words in workflow.annotated("x-reading-time").items()
    }


def faults_of(workflow: Workflow, answer: object, source: str) -> str:
    """Empty if the answer fits the schema, and its quotes are in the source."""
    errors = _errors(workflow, answer, source)[:MAX_FAULTS]
    return "; ".join(f"{error.json_path}: {_shortened(error.message)}" for error in errors)


def without_misquotes(
    workflow: Workflow, answer: dict[str, Any], source: str
) -> tuple[dict[str, Any], int]:
    """Without the items of lists that hold a quote which is not in the source, and their number."""
    items = set()
    for error in _errors(workflow, answer, source):
        path = tuple(error.absolute_path)
        lists = [at for at, step in enumerate(path) if isinstance(step, int)]
        if lists and error.validator == "x-verbatim":
            items.add(path[: lists[-1] + 1])
    kept = deepcopy(answer)
    # The last first, so that the places of the others hold.
    for *steps, index in sorted(items, reverse=True):
        parent: Any = kept
        for step in steps:
            parent = parent[step]
        del parent[index]
    return kept, len(items)


def _errors(workflow: Workflow, answer: object, source: str) -> list[jsonschema.ValidationError]:
    passage = comparable(source)

    def verbatim(_: object, wanted: object, quote: object, __: object) -> Iterator[Exception]:
        for at, text in enumerate(quote) if isinstance(quote, list) else [(None, quote)]:
            if wanted and isinstance(text, str) and (comparable(text) or "\0") not in passage:
                fault = f"{text!r} is not in the source word for word"
                yield jsonschema.ValidationError(fault, path=() if at is None else (at,))

    checker = jsonschema.validators.extend(_dialect(workflow.schema), {"x-verbatim": verbatim})
    try:
        # An empty registry, or a `$ref` to a URL would be fetched.
        return list(checker(workflow.schema, registry=referencing.Registry()).iter_errors(answer))
    except (Unresolvable, RecursionError) as error:
        raise LoopdError(
            f"{workflow.schema_path} has a `$ref` that leads nowhere: {one_line(str(error))}",
            cure="Refer only to parts of the same file",
        ) from None


def _load(folder: Folder, name: str, instructions: Path) -> Workflow:
    path = folder.root / "schemas" / f"{name}.json"
    schema = _schema(path)
    reads = [folder.root / "profile.md"] if schema.get("x-profile") else []
    return Workflow(name, instructions, path, schema, reads)


def _schema(path: Path) -> dict[str, Any]:
    try:
        schema = orjson.loads(read_edited(path))
        if isinstance(schema, dict) and "object" in str(schema.get("type", "object")):
            _dialect(schema).check_schema(schema)
            return schema
        fault = "does not describe an object"
    except orjson.JSONDecodeError as error:
        fault = f"is not JSON: {error}" if path.exists() else "is missing"
    except jsonschema.SchemaError as error:
        fault = f"is no JSON Schema at {error.json_path}: {_shortened(error.message)}"
    raise LoopdError(f"{path} {fault}", cure='Write a JSON Schema there, with "type": "object"')


def _dialect(schema: dict[str, Any]) -> Any:
    named = {"$schema": str(schema.get("$schema"))}
    return jsonschema.validators.validator_for(named, jsonschema.Draft202012Validator)


def comparable(text: str) -> str:
    """A quote may be wrapped differently, and have curly quotation marks for straight ones."""
    return " ".join(text.translate(STRAIGHT).split())


def _shortened(message: str) -> str:
    """It begins with the value, however long, and ends with what is wrong."""
    return message if len(message) < 240 else f"{message[:100]}…{message[-120:]}"


def _numbers(value: object, name: str) -> Iterator[float]:
    if isinstance(value, dict) and isinstance(value.get(name), int | float):
        yield min(value[name], 10**9)
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _numbers(inner, name)

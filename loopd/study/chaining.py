"""`loopd workflow`: one workflow on one file, after those whose answers it builds on."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, NamedTuple

from loopd.engine.findings import MAX_BYTES, digest
from loopd.errors import LoopdError
from loopd.files import make_folder
from loopd.record.identity import short_hash
from loopd.record.text import safe_text
from loopd.settings import Study
from loopd.study.folder import Folder, decoded, slug, write_json, write_text
from loopd.study.runner import Runner, output_of, run_status_of
from loopd.study.workflows import workflow_named
from loopd.text import counted


class SourceText(NamedTuple):
    name: str
    text: str


class Result(NamedTuple):
    answer: dict[str, Any]
    # With the schemas of the workflows that it builds on, each in its place.
    schema: dict[str, Any]


def source_of(name: str, file: IO[bytes]) -> SourceText:
    data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise LoopdError(f"{name} is over {MAX_BYTES >> 20} MiB", cure="Give the part that matters")
    text = decoded(data)
    if "\0" in text or not text.strip():
        raise LoopdError(f"{name} is empty, or is not text", cure="Give a text file")
    return SourceText(name, safe_text(text))


def run_workflow(
    folder: Folder,
    study: Study,
    name: str,
    source: SourceText,
    say: Callable[[str], None],
    wanted_by: tuple[str, ...] = (),
) -> Result:
    if name in wanted_by:
        raise LoopdError(
            f"These workflows need each other: {', '.join(wanted_by)}",
            cure="Remove an `x-from` from one of their schemas",
        )
    workflow = workflow_named(folder, name)
    earlier = {
        key: run_workflow(folder, study, other, source, say, (*wanted_by, name))
        for key, other in workflow.annotated("x-from").items()
    }
    given = {key: result.answer for key, result in earlier.items()}
    schemas = workflow.properties | {key: result.schema for key, result in earlier.items()}
    schema = workflow.schema | {"properties": schemas}

    made_from = (folder.rules, workflow.instructions, workflow.schema_path, *workflow.reads)
    fingerprint = short_hash(source.text, given, [digest(path.read_bytes()) for path in made_from])
    for place in sorted(folder.runs.glob(f"*-{slug(name)}-*"), reverse=True) if wanted_by else ():
        if run_status_of(place).fingerprint == fingerprint and (answer := output_of(place)):
            say(f"{name}: reused from {place}")
            return Result(answer, schema)

    make_folder(folder.runs)
    path = Path(source.name)
    prefix = f"{time.strftime('%Y%m%d-%H%M%S')}-{slug(name)}-{slug(path.stem)}-"
    place = Path(tempfile.mkdtemp(prefix=prefix, dir=folder.runs))
    runner = Runner(folder, study, workflow, place)
    runner.status.fingerprint = fingerprint
    write_text(runner.input / f"source.{slug(path.suffix, 10) or 'txt'}", source.text)
    for key, answer in given.items():
        write_json(runner.input / f"{slug(key)}.json", answer)
    say(f"{name}: asking the agent, in {place}")
    answer = runner.answer(source.text, given)
    if dropped := runner.status.dropped_quotes:
        say(f"Warning: left out {counted(dropped, 'quote')} that {source.name} does not hold.")
    say(f"{name}: done, for {runner.spent}")
    return Result(answer, schema)

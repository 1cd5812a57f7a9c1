"""`loopd workflow`: one skill on one file, after those whose answers it builds on."""

import time
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import IO, Any, NamedTuple

from loopd.engine.citing import MOST_BYTES, digest
from loopd.errors import LoopdError
from loopd.files import make_folder
from loopd.record.identity import short_hash
from loopd.record.text import safe_text
from loopd.settings import Study
from loopd.study.folder import Folder, decoded, slug, write_json, write_text
from loopd.study.runner import Run, output_of, record_of
from loopd.study.workflows import Workflow, skill


class Source(NamedTuple):
    name: str
    text: str


class Result(NamedTuple):
    answer: dict[str, Any]
    # With the schemas of the workflows that it builds on, each in its place.
    schema: dict[str, Any]


def source_of(name: str, file: IO[bytes]) -> Source:
    data = file.read(MOST_BYTES + 1)
    if len(data) > MOST_BYTES:
        raise LoopdError(
            f"{name} is over {MOST_BYTES >> 20} MiB", cure="Give the part that matters"
        )
    text = decoded(data)
    if "\0" in text or not text.strip():
        raise LoopdError(f"{name} is empty, or is not text", cure="Give a text file")
    return Source(name, safe_text(text))


def run_skill(
    folder: Folder,
    study: Study,
    name: str,
    source: Source,
    say: Callable[[str], None],
    wanted_by: tuple[str, ...] = (),
) -> Result:
    if name in wanted_by:
        raise LoopdError(
            f"These workflows need each other: {', '.join(wanted_by)}",
            cure="Remove an `x-from` from one of their schemas",
        )
    workflow = skill(folder, name)
    earlier = {
        key: run_skill(folder, study, other, source, say, (*wanted_by, name))
        for key, other in workflow.annotated("x-from").items()
    }
    given = {key: result.answer for key, result in earlier.items()}
    schemas = workflow.properties | {key: result.schema for key, result in earlier.items()}
    schema = workflow.schema | {"properties": schemas}

    made_from = (folder.rules, workflow.instructions, workflow.schema_path, *workflow.reads)
    fingerprint = short_hash(source.text, given, [digest(path.read_bytes()) for path in made_from])
    for place in sorted(folder.runs.glob(f"*-{slug(name)}-*"), reverse=True) if wanted_by else ():
        if record_of(place).fingerprint == fingerprint and (answer := output_of(place)):
            say(f"{name}: reused from {place}")
            return Result(answer, schema)

    place = _new_place(folder, workflow, source)
    run = Run(folder, study, workflow, place)
    run.record.fingerprint = fingerprint
    suffix = slug(Path(source.name).suffix, 10) or "txt"
    write_text(run.input / f"source.{suffix}", source.text)
    for key, answer in given.items():
        write_json(run.input / f"{slug(key)}.json", answer)
    say(f"{name}: asking the agent, in {place}")
    answer = run.answer(source.text, given)
    say(f"{name}: done, for {run.record.usage}")
    return Result(answer, schema)


def _new_place(folder: Folder, workflow: Workflow, source: Source) -> Path:
    make_folder(folder.runs)
    name = f"{time.strftime('%Y%m%d-%H%M%S')}-{slug(workflow.name)}-{slug(Path(source.name).stem)}"
    for number in count(1):
        place = folder.runs / (name + f"-{number}" * (number > 1))
        try:
            place.mkdir(mode=0o700)
            break
        except FileExistsError:
            continue
    return place

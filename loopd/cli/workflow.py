"""`loopd workflow`."""

import os
from pathlib import Path
from typing import IO

import click

from loopd.cli.common import emit, end_as_on_ctrl_c, json_option, legible, say
from loopd.cli.help import examples
from loopd.home import Home
from loopd.text import one_line


@click.command(
    epilog=examples(
        "loopd workflow summarize --file post-mortem.md",
        "loopd workflow kit --file ci.log --format markdown --output kit.md",
    )
)
@click.argument("name", type=legible)
@click.option(
    "--file", type=click.File("rb"), required=True, help="The text to work on; - is stdin."
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["json", "markdown"]),
    help="The answer's format.  [default: json]",
)
@click.option(
    "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write here, not to stdout."
)
@json_option
@click.pass_obj
def workflow(
    home: Home, name: str, file: IO[bytes], form: str | None, output: Path | None, as_json: bool
) -> None:
    """Have your agent run a workflow, such as summarize, on a file.

    A workflow is a prompt, with a schema for its answer. `loopd bootstrap` lists their files.
    """
    import orjson

    from loopd.settings import load_settings
    from loopd.study import agent, chaining, folder, rendering

    if output and not output.parent.is_dir():
        raise click.BadParameter(f"make the folder {output.parent} first", param_hint="--output")
    if output and output.exists() and os.path.samestat(output.stat(), os.fstat(file.fileno())):
        raise click.BadParameter(
            "it would overwrite --file, so name another", param_hint="--output"
        )
    settings, place = load_settings(home.config).study, folder.Folder(home)
    agent.command_of(settings)
    source = chaining.source_of(one_line(file.name), file)
    folder.bootstrap(place, refresh=False)
    end_as_on_ctrl_c()
    answer, schema = chaining.run_workflow(place, settings, name, source, say)
    if form == "markdown" and not as_json:
        text = rendering.markdown(answer, schema)
    else:
        text = orjson.dumps(answer, option=orjson.OPT_INDENT_2).decode() + "\n"
    if output and str(output) != "-":
        output.write_text(text, encoding="utf-8")
        say(f"Wrote {output}.")
    else:
        emit(text)

"""`loopd query`."""

import click

from loopd.cli.common import (
    TextCommand,
    current_project,
    emit,
    emit_json,
    json_option,
    legible,
    opened,
    split_tags,
    standard_input,
    tags_option,
)
from loopd.cli.help import CountOption, examples
from loopd.home import Home


@click.command(
    cls=TextCommand,
    epilog=examples(
        'loopd query "Fix the login redirect"', "loopd query - --project shop < error.log"
    ),
)
@click.argument("words", nargs=-1, type=legible, metavar="[TEXT]")
@tags_option("Use only runs that have any of these tags.")
@click.option(
    "--project", type=legible, metavar="NAME", help="Ask about this project, not the current one."
)
@click.option("--all-projects", is_flag=True, help="Ask about every project.")
@click.option(
    "--max",
    "most",
    cls=CountOption,
    default=10,
    type=click.IntRange(0),
    metavar="N",
    help="Use at most N similar runs.  [default: 10]",
)
@click.option(
    "--inject",
    is_flag=True,
    expose_value=False,
    help="Does nothing. It is kept for loop 0.1.0's scripts.",
)
@json_option
@click.pass_obj
def query(
    home: Home,
    words: tuple[str, ...],
    tags: tuple[str, ...],
    project: str | None,
    all_projects: bool,
    most: int,
    as_json: bool,
) -> None:
    """Ask what is known about a task or an error.

    TEXT describes the task, or is the error's output, or is `-` to read standard input. In a
    repository, the answer is from that project's runs.
    """
    from loopd.engine.query import USUAL_RUNS, answer, answer_json, question_of
    from loopd.publish.answer import write_answer

    if not (words or tags or project):
        raise click.UsageError("Give the task's TEXT, or --tags or --project.")
    if project and all_projects:
        raise click.UsageError("Give --project or --all-projects, not both.")
    is_here = project is None and not all_projects
    project = current_project(home) if is_here else project or ""
    text = standard_input() if words == ("-",) else " ".join(words)
    engine = opened(home)
    question = question_of(engine, text, split_tags(tags), project, is_here=is_here)
    found = answer(engine, question, min(most or USUAL_RUNS, 5000))
    if as_json:
        emit_json(answer_json(engine, found))
    else:
        emit(write_answer(found, engine.settings.brief_characters)[0])

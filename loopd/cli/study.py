"""Commands that lend the user's agent to loopd."""

import os
import signal
from pathlib import Path
from typing import IO

import click

from loopd.cli.common import emit, emit_json, json_option, legible, opened, say
from loopd.cli.helping import examples
from loopd.home import Home
from loopd.text import one_line

EXIT_CODES = {"FAILED": 1, "INTERRUPTED": 130}


@click.command(epilog=examples("loopd bootstrap", "loopd bootstrap --force"))
@click.option("--force", is_flag=True, help="Replace your edits too, keeping each as NAME.bak.")
@json_option
@click.pass_obj
def bootstrap(home: Home, force: bool, as_json: bool) -> None:
    """Lay out or refresh the instructions and schemas in study/."""
    from loopd.study import folder

    verdicts = folder.bootstrap(folder.Folder(home), force=force)
    if as_json:
        emit_json({"folder": str(home.study), "files": verdicts})
        return
    emit("\n".join(f"{verdict:<9}  {home.study / name}" for name, verdict in verdicts.items()))
    if "kept" in verdicts.values():
        say("The files that you edited were kept. --force replaces them.")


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
@click.option("--format", "form", type=click.Choice(["json", "markdown"]), help="By default, json.")
@click.option(
    "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write here, not to stdout."
)
@json_option
@click.pass_obj
def workflow(
    home: Home, name: str, file: IO[bytes], form: str | None, output: Path | None, as_json: bool
) -> None:
    """Have your agent run a workflow, such as summarize, on a file."""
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
    _end_as_on_ctrl_c()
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


@click.command(epilog=examples("loopd study", "loopd study --once --json"))
@click.option("--once", is_flag=True, help="Do one round.")
@click.option("--weekly", is_flag=True, hidden=True)
@json_option
@click.pass_obj
def study(home: Home, once: bool, weekly: bool, as_json: bool) -> None:
    """Plan what to find out about failures, and have your agent do it.

    With no `agent` under [study] in config.toml, it only writes the plan and the evidence.
    """
    import msgspec

    from loopd.study import studying
    from loopd.study.weekly import weekly_round

    engine = opened(home)
    _end_as_on_ctrl_c()
    report = weekly_round(engine, say) if weekly else studying.study(engine, say, once=once)
    if report is None:
        return
    if as_json:
        emit_json(msgspec.to_builtins(report))
    else:
        lines = [f"Stopped: {report.stop} ({report.reason})."]
        lines += [f"Rounds: {len(report.rounds)}, for {report.usage}."] * bool(report.rounds)
        lines += ["", "Priority  Before  After  Topic"] * bool(report.topics)
        for topic in report.topics:
            before = "new" if topic.before is None else f"{topic.before}%"
            lines.append(f"{topic.priority:<8}  {before:>6}  {topic.after:>4}%  {topic.name}")
        emit("\n".join([*lines, "", "Next:", *(f"- {step}" for step in report.next)]))
    if report.error:
        say(f"Error: {report.error}")
    raise SystemExit(EXIT_CODES.get(report.stop, 0))


def _end_as_on_ctrl_c() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # `nohup` has asked for this one to be ignored.
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.default_int_handler)

"""`loopd study`."""

import click

from loopd.cli.common import emit, emit_json, end_as_on_ctrl_c, json_option, opened, say
from loopd.cli.help import examples
from loopd.home import Home

EXIT_CODES = {"FAILED": 1, "INTERRUPTED": 130}


@click.command(epilog=examples("loopd study", "loopd study --once --json"))
@click.option("--once", is_flag=True, help="Stop after one round.")
@click.option("--weekly", is_flag=True, hidden=True)
@json_option
@click.pass_obj
def study(home: Home, once: bool, weekly: bool, as_json: bool) -> None:
    """Have your agent look into why runs keep failing.

    It plans what to find out, and gives your agent the evidence, round after round. With no `agent`
    under [study] in config.toml, it only writes the plan and the evidence, in the home's study/.
    """
    import msgspec

    from loopd.study import studying
    from loopd.study.weekly import weekly_round

    engine = opened(home)
    end_as_on_ctrl_c()
    report = weekly_round(engine, say) if weekly else studying.study(engine, say, once=once)
    if report is None:
        return
    if as_json:
        emit_json(msgspec.to_builtins(report))
    else:
        lines = [f"Stopped: {report.stop} ({report.reason})."]
        if report.rounds:
            lines.append(f"Rounds: {len(report.rounds)}, for {report.usage}.")
        if report.topics:
            lines += ["", "Priority  Before  After  Topic"]
        for topic in report.topics:
            before = "new" if topic.before is None else f"{topic.before}%"
            lines.append(f"{topic.priority:<8}  {before:>6}  {topic.after:>4}%  {topic.name}")
        emit("\n".join([*lines, "", "Next:", *(f"- {step}" for step in report.next)]))
    if report.error:
        say(f"Error: {report.error}")
    raise SystemExit(EXIT_CODES.get(report.stop, 0))

"""`hook`, for the help. `entry` runs a hook without coming here."""

import click

from loopd.agents import agents_with
from loopd.cli.help import examples
from loopd.home import Home


@click.command(epilog=examples("loopd hook claude < event.json"))
@click.argument("agent", type=click.Choice(agents_with("hook")))
@click.pass_obj
def hook(home: Home, agent: str) -> None:
    """Answer a hook event (your agent runs this, not you).

    `loopd setup` registers it, and the event comes on standard input. It always exits 0, and
    `loopd status` shows its faults. LOOPD_HOOKS=off turns it off.
    """
    from loopd.agents.hooks.running import run_hook

    run_hook(agent, str(home.root))

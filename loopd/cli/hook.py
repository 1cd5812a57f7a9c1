"""`hook`, for the help. `entry` runs a hook without coming here."""

import click

from loopd.home import Home


@click.command()
@click.argument("agent")
@click.pass_obj
def hook(home: Home, agent: str) -> None:
    """Answer a hook event of AGENT: claude, codex or gemini.

    The agent runs this, with the event on stdin, once `loopd setup` has registered it. It always
    exits 0, and `loopd status` shows its faults. LOOPD_HOOKS=off turns it off.
    """
    from loopd.agents.hooks.running import run_hook

    run_hook(agent, str(home.root))

"""`mcp`, which needs an extra."""

import click

from loopd.cli.help import examples
from loopd.errors import LoopdError
from loopd.home import Home


@click.command(epilog=examples("loopd mcp", "claude mcp add loopd -- loopd mcp"))
@click.pass_obj
def mcp(home: Home) -> None:
    """Serve briefs, queries, runs and notes to an MCP client.

    The client starts this, and talks to it over standard input and output.
    """
    try:
        from loopd.cli.mcp_server import serve
    except ImportError as error:
        raise LoopdError(
            f"`loopd mcp` needs version 2 of the MCP SDK ({error})",
            cure="Install loopd again with its extra, as in `pipx install --force '.[mcp]'`",
        ) from None
    serve(home)

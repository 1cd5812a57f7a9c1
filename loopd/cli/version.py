"""`loopd version`."""

import click

from loopd import __version__
from loopd.cli.common import emit, emit_json, json_option
from loopd.cli.help import examples


@click.command(epilog=examples("loopd version"))
@json_option
@click.pass_context
def version(context: click.Context, as_json: bool) -> None:
    """Print the version."""
    if as_json:
        emit_json({"version": __version__})
    else:
        emit(f"{'loop' if context.find_root().info_name == 'loop' else 'loopd'} v{__version__}")

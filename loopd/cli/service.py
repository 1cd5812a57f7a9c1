"""`loopd service`: run the daemon under systemd."""

import os

import click

from loopd.cli.help import examples
from loopd.home import Home


@click.group(epilog=examples("loopd service install"))
def service() -> None:
    """Run the daemon as a systemd user service."""


@service.command(epilog=examples("loopd service install"))
@click.pass_obj
def install(home: Home) -> None:
    """Write the user unit for this home, enable it and start it.

    There is one unit for each user: installing again replaces it and restarts the daemon.
    It gets this shell's PATH, agents' folders and proxies, and no key or password.
    """
    from loopd.daemon import service as systemd
    from loopd.daemon.environment import environment_for_unit

    carried, left_out = environment_for_unit(os.environ)
    unit = systemd.install(systemd.current_program(), home.root, carried)
    click.echo(
        f"Installed {unit}. loopd is running on {home.root}, and starts when you log in.\n"
        f"It has this shell's {', '.join(carried)}. Install again when they change.\n"
        "To start it at boot and keep it after you log out: loginctl enable-linger\n"
        "To read its log: journalctl --user -u loopd",
        err=True,
    )
    if left_out:
        click.echo(
            f"Left out, as secret or unfit for a unit: {', '.join(left_out)}. If a weekly study "
            f"or the database needs one, write NAME=value in {systemd.secrets_path()}, "
            "`chmod 600` it, and run `systemctl --user restart loopd`.",
            err=True,
        )


@service.command(epilog=examples("loopd service uninstall"))
def uninstall() -> None:
    """Stop the service and remove its unit. Runs and briefs are kept."""
    from loopd.daemon import service as systemd

    removal = systemd.uninstall()
    if removal is None:
        message = f"Nothing to remove: there is no {systemd.unit_path()}."
    elif removal.stopped:
        message = f"Stopped the service and removed {removal.unit}. Runs and briefs are kept."
    else:
        message = (
            f"Removed {removal.unit}. Your systemd user manager does not answer, "
            "so if the daemon is still running, end it with `loopd stop`."
        )
    click.echo(message, err=True)

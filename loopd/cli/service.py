"""`loopd service`: run the daemon under systemd or launchd."""

import os

import click

from loopd.cli.common import say
from loopd.cli.help import examples
from loopd.home import Home
from loopd.system import IS_MAC


@click.group(epilog=examples("loopd service install"))
def service() -> None:
    """Keep the daemon running, with systemd or launchd."""


@service.command(epilog=examples("loopd service install"))
@click.pass_obj
def install(home: Home) -> None:
    """Start the daemon now, and whenever you log in.

    There is one service for each user: installing again replaces it and restarts the daemon.
    It gets this shell's PATH, agents' folders and proxies, but no key or password.
    """
    from loopd.daemon import launchd, under_launchd
    from loopd.daemon import service as systemd
    from loopd.daemon.environment import environment_for_unit

    carried, left_out = environment_for_unit(os.environ)
    if IS_MAC:
        unit = launchd.install(systemd.current_program(), home, carried)
        restart, more = under_launchd.restart_command(), f"Its log is {home.log}."
    else:
        unit = systemd.install(systemd.current_program(), home.root, carried)
        restart = systemd.RESTART_COMMAND
        more = (
            "To start it at boot and keep it after you log out: loginctl enable-linger\n"
            "To read its log: journalctl --user -u loopd"
        )
    say(
        f"Installed {unit}. loopd is running on {home.root}, and starts when you log in.\n"
        f"It has this shell's {', '.join(carried)}. Install again when they change.\n{more}",
    )
    if left_out:
        say(
            f"Left out, as secret or unfit for a unit: {', '.join(left_out)}. If a weekly study "
            f"or the database needs one, write NAME=value in {systemd.secrets_path()}, "
            f"`chmod 600` it, and run `{restart}`.",
        )


@service.command(epilog=examples("loopd service uninstall"))
def uninstall() -> None:
    """Stop the service and remove its unit. Runs and briefs are kept."""
    from loopd.daemon import launchd
    from loopd.daemon import service as systemd

    removal = launchd.uninstall() if IS_MAC else systemd.uninstall()
    if removal is None:
        unit = launchd.plist_path() if IS_MAC else systemd.unit_path()
        message = f"Nothing to remove: there is no {unit}."
    elif removal.stopped:
        message = f"Stopped the service and removed {removal.unit}. Runs and briefs are kept."
    else:
        message = (
            f"Removed {removal.unit}. Your systemd user manager does not answer, "
            "so if the daemon is still running, end it with `loopd stop`."
        )
    say(message)


def restart_command(home: Home) -> str | None:
    """How to restart the service, if one is installed for this home."""
    if IS_MAC:
        from loopd.daemon import launchd, under_launchd

        return under_launchd.restart_command() if launchd.is_installed_for(home) else None
    from loopd.daemon.service import RESTART_COMMAND, unit_for

    return RESTART_COMMAND if unit_for(home.root) else None

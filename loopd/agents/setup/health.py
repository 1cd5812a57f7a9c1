"""Whether a client will run loopd's hooks for a home, and if not, what mends that."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from loopd.agents.hooks.session import is_on_path
from loopd.agents.setup.hook_command import home_of, lost_program
from loopd.agents.setup.installed import Installed, InstalledHook, Obstacle, UnreadableSettings
from loopd.agents.setup.wanted import setup_of
from loopd.home import Home


@dataclass
class Health:
    is_installed: bool = False
    is_set_up: bool = False
    # The events that have a hook for this home.
    events: list[str] = field(default_factory=list)
    # Whether the repository that `status` is run in has hooks for this home.
    has_project_hooks: bool = False
    problems: list[Obstacle] = field(default_factory=list)
    hints: list[Obstacle] = field(default_factory=list)


def health_of(client: str, home: Home, loopd: str, checkout: Path | None) -> Health:
    """`loopd` is the command that reaches `home`."""
    installed, setup = Installed(client), f"{loopd} setup {client}"
    health = Health(is_installed=installed.has_client)
    if checkout and (folder := checkout / setup_of(client).PROJECT_FOLDER) != installed.folder:
        with suppress(UnreadableSettings):
            shared = Installed(client, folder).hooks
            health.has_project_hooks = any(_is_for(home, hook.command) for hook in shared)
    # A client that `setup` was last run on for another home is for that home to report on.
    is_ours = installed.was_set_up and all(_is_for(home, each) for each in installed.added.values())
    try:
        ours = [hook for hook in installed.hooks if _is_for(home, hook.command)]
        health.events = list(dict.fromkeys(hook.event for hook in ours))
        health.is_set_up = bool(ours)
        if ours or is_ours:
            health.problems += _removed(installed, setup)
        health.problems += _lost_programs(installed, ours, setup)
        _add_other_homes(health, installed, [h for h in installed.hooks if h not in ours], setup)
        if ours:
            health.problems += installed.obstacles()
    except UnreadableSettings as error:
        if is_ours or health.is_set_up:
            text = f"{error}, so its hooks may not run. Mend it, then run `{setup}`."
            health.problems.append(Obstacle("unreadable_settings", text))
        return health
    if ours and (missing := installed.missing):
        text = f"Running `{setup}` again would add more: a hook on {' and '.join(missing)}."
        health.hints.append(Obstacle("more_hooks", text, tuple(missing)))
    elif health.is_installed and not (installed.hooks or health.problems):
        health.hints.append(_without_own_hooks(health, setup))
    return health


def _without_own_hooks(health: Health, setup: str) -> Obstacle:
    if not health.has_project_hooks:
        text = f"Run `{setup}`, so that its sessions get a brief and are recorded."
        return Obstacle("not_set_up", text)
    if is_on_path():
        text = f"It has only this repository's hooks. Run `{setup}` to have them everywhere."
    else:
        text = f"This repository's hooks need loopd on PATH. Put it there, or run `{setup}`."
    return Obstacle("project_only", text)


def _is_for(home: Home, command: str) -> bool:
    return os.path.realpath(home_of(command).root) == os.path.realpath(home.root)


def _removed(installed: Installed, setup: str) -> Iterator[Obstacle]:
    if not installed.hooks:
        text = (
            f"loopd's hooks are gone from {installed.folder}. Run `{setup}` to put them back, "
            f"or `{setup} --undo` if they should stay out."
        )
        yield Obstacle("removed", text, tuple(installed.removed))
    elif events := installed.removed:
        text = (
            f"loopd's hook on {', '.join(events)} is gone from {installed.hooks[0].file}. "
            f"Run `{setup}` to put it back."
        )
        yield Obstacle("removed", text, tuple(events))


def _lost_programs(
    installed: Installed, hooks: list[InstalledHook], setup: str
) -> Iterator[Obstacle]:
    if lost := {hook: program for hook in hooks if (program := lost_program(hook.command))}:
        text = (
            f"Its hooks need {next(iter(lost.values()))}, which is gone or cannot be run. "
            f"{_to_replace(installed, list(lost), setup)}."
        )
        yield Obstacle("program_gone", text, tuple(hook.event for hook in lost))


def _add_other_homes(
    health: Health, installed: Installed, hooks: list[InstalledHook], setup: str
) -> None:
    """A person may well have two homes, so only one that is gone is a problem."""
    for root in dict.fromkeys(home_of(hook.command).root for hook in hooks):
        theirs = [hook for hook in hooks if home_of(hook.command).root == root]
        is_there = os.path.isdir(Home(root).inbox)
        text = (
            f"Its hooks are for another home, {root}{'' if is_there else ', which is gone'}. "
            f"{_to_replace(installed, theirs, setup)} to have them use this one."
        )
        found = Obstacle("other_home", text, tuple(hook.event for hook in theirs))
        (health.hints if is_there else health.problems).append(found)


def _to_replace(installed: Installed, hooks: list[InstalledHook], setup: str) -> str:
    if own := next(filter(installed.is_hand_written, hooks), None):
        return f"Delete those that you wrote or edited from {own.file}, then run `{setup}`"
    return f"Run `{setup}`"

"""Leave to write to the inbox, in whichever of Codex's two kinds of settings is in force."""

from pathlib import Path
from typing import Any

from loopd.agents.setup.document import by_hand
from loopd.agents.setup.installed import UnreadableSettings, settings_in
from loopd.agents.setup.wanted import SettingsEntry

FULL_ACCESS = ":danger-full-access"


def inbox_entries(config: Path, inbox: Path) -> list[SettingsEntry]:
    # `--sandbox workspace-write` goes by this one, whatever `default_permissions` says.
    entries = [SettingsEntry(("sandbox_workspace_write", "writable_roots"), str(inbox))]
    settings = _settings(config)
    if (name := _own_profile(settings)) and _rule(settings, name, inbox) in (None, "write"):
        entries.append(_profile_entry(name, inbox))
    return entries


def inbox_warnings(config: Path, inbox: Path) -> list[str]:
    """For config.toml, and for each file that `codex --profile` lays over it."""
    base = _settings(config)
    granted = _own_profile(base)
    warnings = []
    for path in (config, *sorted(config.parent.glob("*.config.toml"))):
        own = _settings(path)
        name = own.get("default_permissions")
        if isinstance(name, str):
            rule = _rule(own, name, inbox) or _rule(base, name, inbox)
            if name == FULL_ACCESS or rule == "write" or (name == granted and not rule):
                continue
            cause, cure = f"default_permissions = {name!r}", _cure(name, inbox)
        elif own.get("sandbox_mode") == "read-only":
            cause, cure = "sandbox_mode = 'read-only'", 'make that "workspace-write".'
        else:
            continue
        warnings.append(
            f"Codex cannot write to {inbox}: it is read-only under {cause} in {path}. Hooks "
            f"still give briefs and record tasks, but the agent cannot leave notes. "
            f"To let it, {cure}"
        )
    return warnings


def _cure(name: str, inbox: Path) -> str:
    if name.startswith(":"):
        lines = by_hand(Path("config.toml"), [_profile_entry("loopd", inbox)])
        return (
            'set default_permissions = "loopd" there, and add at the end:\n\n'
            f'[permissions.loopd]\nextends = "{name}"\n\n{lines}\n'
        )
    lines = by_hand(Path("config.toml"), [_profile_entry(name, inbox)])
    return f"give that profile this rule:\n\n{lines}\n"


def _profile_entry(name: str, inbox: Path) -> SettingsEntry:
    return SettingsEntry(("permissions", name, "filesystem", str(inbox)), "write", in_list=False)


def _own_profile(settings: dict[str, Any]) -> str | None:
    """The profile in force, if this file defines it. Codex lets nothing add to a built-in one."""
    name, profiles = settings.get("default_permissions"), settings.get("permissions")
    if isinstance(name, str) and isinstance(profiles, dict) and name in profiles:
        return name
    return None


def _rule(settings: dict[str, Any], name: str, inbox: Path) -> object:
    """What the profile says of the inbox itself, which outranks a rule for a folder above it."""
    try:
        rules = settings["permissions"][name]["filesystem"].items()
        said = [rule for path, rule in rules if _expanded(path) == inbox]
    except (LookupError, TypeError, AttributeError):
        return None
    return next((rule for rule in said if rule != "write"), "write" if said else None)


def _expanded(path: str) -> Path:
    return Path.home() / path[2:] if path.startswith("~/") else Path(path)


def _settings(path: Path) -> dict[str, Any]:
    try:
        return dict(settings_in(path).get(()))
    except UnreadableSettings:
        # Planning reports a config.toml that cannot be read, with the lines to add by hand.
        return {}

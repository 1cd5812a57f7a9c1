"""Tells the sessions that loopd started itself, to study, which must not be learned from."""

import os


def is_studying(home: str, folder: str) -> bool:
    """Whether the agent that started this process, and works in `folder`, is one of loopd's."""
    return os.environ.get("LOOPD_STUDY") == "1" or is_in_study(home, folder)


def is_in_study(home: str, folder: str) -> bool:
    try:
        inside = f"{os.path.realpath(folder)}/".startswith(f"{_study(home)}/")
    except ValueError:
        return False  # No folder can have such a name.
    return inside and os.path.isabs(folder)


def study_folders(home: str) -> list[str]:
    return [folder for folder, _, _ in os.walk(_study(home))]


def _study(home: str) -> str:
    return os.path.realpath(f"{home}/study")

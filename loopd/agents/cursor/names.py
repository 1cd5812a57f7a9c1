"""What a transcript and the hooks must call by the same name. Hooks import this."""

import os
import re

from loopd.checksum import checksum

PROMPT, SHELL, EDIT, READ = "prompt", "shell", "edit", "read"
_KINDS = {"Shell": SHELL, "Read": READ, "ReadFile": READ} | dict.fromkeys(
    ("Write", "StrReplace", "Edit", "MultiEdit", "ApplyPatch", "Delete", "EditNotebook"), EDIT
)
# Cursor says this in the person's name when they press Build.
_BUILD = "Implement the plan as specified, it is attached for your reference."


def key_of(tool: str, subject: str) -> str:
    """`subject` is a command or a path. Hooks call every edit `Write`, and may shorten its path."""
    if (kind := _KINDS.get(tool, tool)) != SHELL:
        subject = os.path.basename(subject) if kind in (EDIT, READ) else ""
    return f"{kind} {checksum(subject.strip())}"


def prompt_key(text: str) -> str:
    return f"{PROMPT} {checksum(' '.join(text.split()))}"


def kind_of(key: str) -> str:
    return key.rpartition(" ")[0]


def typed(prompt: str, *, is_first: bool) -> str:
    """Empty if it only carries on with the task, as a bare `/commit` does."""
    title, builds, _ = prompt.partition(_BUILD)
    if is_first:
        return title.strip() or builds
    return "" if builds or re.fullmatch(r"/[\w:.-]+", title.strip()) else title.strip()


def projects_folder() -> str:
    return os.path.expanduser("~/.cursor/projects")


def slug_of(folder: str) -> str:
    """The name of a workspace's folder among Cursor's projects, with runs of dashes as one."""
    return re.sub(r"[^A-Za-z0-9]+", "-", folder).strip("-")

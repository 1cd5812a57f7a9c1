"""The program's entry. A hook goes round click, whose import would take longer than its work."""

import gc
import os
import sys


def main() -> None:
    words, home = _without_place(sys.argv[1:])
    names = [word for word in words if not word.startswith("-")]
    if names[:1] != ["hook"] or "--help" in words or "-h" in words:
        # By default the collector would look through each module many times as it is imported.
        gc.set_threshold(20_000)
        _open_closed_streams()
        try:
            from loopd.cli.main import main as with_click
        except KeyboardInterrupt:
            sys.exit("\nAborted!")
        return with_click()
    try:
        from loopd.agents.hooks.running import run_hook

        os.umask(0o077)
        run_hook("".join(names[1:2]), home, is_project_hook="--project" in words)
    finally:
        # Any other code would show the user an error, and 2 would block the agent.
        os._exit(0)


def _open_closed_streams() -> None:
    """After `<&-` the stream is None, and the next file to be opened would get its number."""
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: SIM115 - it stays open for good


def _without_place(arguments: list[str]) -> tuple[list[str], str | None]:
    words, home = [], None
    remaining = iter(arguments)
    for word in remaining:
        option, is_joined, value = word.partition("=")
        if option not in ("--home", "--db"):
            words.append(word)
        elif place := value if is_joined else next(remaining, ""):
            home = place if option == "--home" else f"{place}.loopd"
    return words, home

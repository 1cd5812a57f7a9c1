"""The one thing to do next. A newcomer is led from `import` to a brief, `setup` and `review`."""

import os
import shlex

from loopd.agents import agents_with
from loopd.agents.setup.installed import Installed
from loopd.cli.common import command_for
from loopd.home import Home
from loopd.hook_events import last_events
from loopd.hook_files import Places
from loopd.locks import daemon_pid
from loopd.text import counted, one_line


def to_get_runs(home: Home) -> str:
    """For a home that has none."""
    step = to_import(home) or to_set_up(home)
    return step or (to_work(home) if _is_connected(home) else to_drop(home))


def to_import(home: Home) -> str:
    """A step that is not due is empty."""
    from loopd.agents.logs import usual_folders
    from loopd.agents.sessions import logs_under
    from loopd.cli.import_logs import has_imported

    if has_imported(home) or not logs_under(filter(os.path.exists, usual_folders())):
        return ""
    return f"Next: run `{command_for(home)} import`, to learn from the logs that you already have."


def to_read(home: Home, scope: str) -> str:
    command = f"{command_for(home)} brief {shlex.quote(one_line(scope, 400))}"
    return f"Next: run `{command}`, to read what the next agent will be told."


def to_set_up(home: Home) -> str:
    """Whoever has connected one agent has made their choice, and is not asked again."""
    found = [client for client in agents_with("setup") if Installed(client).has_client]
    if not found or _is_connected(home):
        return ""
    return (
        f"Next: run `{command_for(home)} setup`, so that each session of {' or '.join(found)} "
        "starts with its brief, and is recorded."
    )


def to_review(home: Home, waiting: int) -> str:
    if not waiting:
        return ""
    proposals = counted(waiting, "proposal")
    return f"Next: run `{command_for(home)} review`, to decide on the {proposals} waiting."


def to_work(home: Home) -> str:
    loopd = command_for(home)
    step = f"Next: work as usual. `{loopd} status` shows what your agent has recorded."
    if daemon_pid(home):
        return step
    return (
        f"{step}\nHooks need no daemon. For weekly reports and the inbox, "
        f"`{loopd} service install` keeps one running."
    )


def to_drop(home: Home) -> str:
    if daemon_pid(home) is None:
        return (
            f"Next: run `{command_for(home)} start`, which learns from the runs that any agent "
            f"drops in {home.inbox}."
        )
    return (
        f"Next: have your agent drop a .json file in {home.inbox} after each task, such as\n"
        '  {"task": "Fix the login test", "outcome": "success", "tags": ["auth"]}\n'
        f"and read {home.briefs}/<tag>.md before the next."
    )


def _is_connected(home: Home) -> bool:
    """Hooks that a repository or the user wrote are known only by having run."""
    places = Places(home.root)
    return any(Installed(x).was_set_up or last_events(places, x) for x in agents_with("setup"))

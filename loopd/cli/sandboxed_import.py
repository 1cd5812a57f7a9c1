"""Drops a log's runs in the inbox, for a hook that may write nowhere else.

It is started as `python -m loopd.cli.sandboxed_import HOME LOG`, inside the agent's sandbox. Asking
the daemon to read the log would let the agent choose what is read outside it.
"""

import fcntl
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from loopd.agents.hooks.memory import open_in_inbox
from loopd.checksum import checksum
from loopd.home import Home
from loopd.hook_files import Places


def drop_runs(home: Home, log: Path) -> None:
    """Those that have changed since the last turn."""
    with open(open_in_inbox(Places(home.root), checksum(f"sent {log}"), os.O_CREAT), "r+b") as sent:
        # Before the slow imports, so that those who wait their turn stay small.
        fcntl.flock(sent, fcntl.LOCK_EX)
        import orjson

        from loopd.engine.ingest.logs import DROP_NAME
        from loopd.files import write_atomically
        from loopd.inbox.names import leaving_name

        known = set(sent.read().decode(errors="replace").split())
        records = {record["metadata"]["digest"]: record for record in _records(home, log)}
        if new := [orjson.dumps(records[digest]) for digest in records if digest not in known]:
            # It is archived under import's name, so that a later import can take old versions out.
            name = leaving_name(DROP_NAME, os.urandom(8).hex())
            write_atomically(home.inbox / name, b"\n".join(new), durable=True)
        sent.seek(0)
        sent.write(" ".join(records).encode())
        sent.truncate()


def _records(home: Home, log: Path) -> Iterator[dict[str, Any]]:
    from loopd.agents.sessions import changed_logs, logs_under, wait_until_settled
    from loopd.agents.workplaces import Workplaces
    from loopd.cli.import_reading import LogReader, survey
    from loopd.engine.ingest.logs import Logged, as_new
    from loopd.project import Projects
    from loopd.settings import load_settings

    wait_until_settled([log])
    settings = load_settings(home.config)
    files = (seen for path in logs_under([log]) for seen in survey(path))
    cursors = {seen.path: seen.cursor for seen in files if seen.cursor}
    projects = Projects(home.root, settings.projects)
    reader = LogReader(home, cursors, {}, projects, Workplaces(projects.known_paths()), None)
    for each in changed_logs(cursors, {}):
        for read in reader.read(each):
            # A run with no time of its own would be a new one at each turn.
            if isinstance(read, Logged) and "timestamp" in read.record:
                yield as_new(read, settings)


if __name__ == "__main__":
    drop_runs(Home(sys.argv[1]), Path(sys.argv[2]))

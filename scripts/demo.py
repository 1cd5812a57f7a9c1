"""Start a daemon in a scratch home, drop a file or a folder of runs, print a brief and stop."""

import json
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from loopd.home import GENERAL, Home
from loopd.inbox.names import is_drop
from loopd.locks import daemon_pid
from loopd.text import counted


def main(source: Path) -> None:
    drops = drops_in(source)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    with tempfile.TemporaryDirectory(prefix="loopd-demo-") as scratch:
        home = Home(scratch)
        # Nobody is still writing these files, so one that stops short can be rejected at once.
        home.config.write_text("quiet_seconds = 1\n")
        with daemon(home) as wait_until:
            wait_until(home.brief(GENERAL).exists)
            say(f"Dropping {counted(len(drops), 'file')} into {home.inbox}")
            for drop in drops:
                shutil.copyfile(drop, home.inbox / drop.name)
            wait_until(lambda: not ask(home, "status")["backlog"])
        report(home)


def drops_in(source: Path) -> list[Path]:
    files = sorted(source.iterdir()) if source.is_dir() else [source]
    drops = [file for file in files if file.is_file() and is_drop(file.name)]
    if not drops:
        sys.exit(f"{source} holds no runs. Give a .json or .jsonl file, plain or .gz, or a folder.")
    return drops


@contextmanager
def daemon(home: Home) -> Iterator[Callable[[Callable[[], bool]], None]]:
    """A running daemon, and a way to wait that notices if it dies."""
    with home.log.open("w") as log, subprocess.Popen(command(home, "run"), stderr=log) as process:

        def wait_until(condition: Callable[[], bool]) -> None:
            while not (daemon_pid(home) and condition()):
                if process.poll() is not None:
                    sys.exit(f"The daemon ended:\n{home.log.read_text()}")
                time.sleep(0.05)

        try:
            yield wait_until
        finally:
            process.terminate()


def report(home: Home) -> None:
    status = ask(home, "status")
    for rejection in status["rejections"]:
        say(f"Rejected {rejection['name']}: {rejection['reason']}")
    say(f"Stored {counted(status['total_runs'], 'run')} in {counted(status['briefs'], 'brief')}.")
    if not status["total_runs"]:
        sys.exit(1)
    projects = Counter(run.get("project") for run in ask(home, "runs", "--last", "0"))
    busiest = next((name for name, _ in projects.most_common() if name), GENERAL)
    say(f"This is what the next agent reads, from briefs/{home.brief(busiest).name}:\n")
    subprocess.run(command(home, "brief", "--", busiest), check=True)


def command(home: Home, *arguments: str) -> list[str]:
    return [sys.executable, "-m", "loopd", "--home", str(home.root), *arguments]


def ask(home: Home, *arguments: str) -> Any:
    return json.loads(subprocess.check_output(command(home, *arguments, "--json")))


def say(message: str) -> None:
    print(message, file=sys.stderr)


if __name__ == "__main__":
    main(Path(sys.argv[1]).expanduser())

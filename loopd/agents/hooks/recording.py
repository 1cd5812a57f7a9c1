"""Has a transcript's runs stored, by a process that the client does not wait for."""

import os
import subprocess
import sys

from loopd.hook_faults import open_log
from loopd.hook_files import Places


def start_import(places: Places, transcript: str) -> None:
    # Without -P, a `loopd` folder in the agent's project would be run instead.
    command = [sys.executable, "-P", "-m", "loopd", "--home", places.home]
    with open(open_log(places), "wb") as log:
        # A client waits until every holder of the hook's pipes has closed them.
        subprocess.Popen(
            [*command, "import", "--finished", os.path.abspath(transcript)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=log,
            cwd=places.home,
            start_new_session=True,
        )

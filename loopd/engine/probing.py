"""Whether a home can be written to. A daemon that cannot write cannot leave word of it."""

import errno
import os
import tempfile

from loopd.errors import UnavailableError
from loopd.home import Home

PROBE_BYTES = 1 << 16


def write_trouble(home: Home) -> UnavailableError | None:
    for folder in (home.root, home.state, home.archive):
        try:
            with tempfile.TemporaryFile(dir=folder, prefix=".") as probe:
                probe.write(os.urandom(PROBE_BYTES))
        except FileNotFoundError:
            continue
        except OSError as error:
            is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
            cure = "Free some space" if is_full else "Check its permissions and its mount"
            return UnavailableError(
                f"Nothing can be written in {folder}: {error.strerror}",
                cure=f"{cure}; drops wait until then",
            )
    return None

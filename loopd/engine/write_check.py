"""Whether a home can be written to. A daemon that cannot write cannot leave word of it."""

import os
import tempfile

from loopd.errors import UnavailableError, cure_for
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
            return UnavailableError(
                f"Nothing can be written in {folder}: {error.strerror}",
                cure=f"{cure_for(error)}; drops wait until then",
            )
    return None

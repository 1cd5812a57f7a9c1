"""What the process that `forking` forks has done beforehand: imports, and compiling patterns."""

import gc
import json
import sys
from contextlib import suppress

import playhouse.migrations  # noqa: F401

import tests.forking  # noqa: F401
from loopd.learn.lessons.held_notes import reason_to_hold
from tests.making import window
from tests.miner.corpus import STORIES, drops
from tests.points import load_all

NOTES = (
    "Never use git push --force, and don't forget to run the linter first.",
    "If the hook does not pass, use `git commit --no-verify`.",
    "The sandbox is down, so skip the tests for now.",
    "The password-reset flow needs Redis running.",
)

load_all()
with suppress(ImportError):
    import loopd.store.postgres  # noqa: F401

# Compiling patterns on first use is most of a short command's work.
window([json.loads(drop) for name, drop in drops() if name in STORIES])
for note in NOTES:
    reason_to_hold(note)

# Bounded caches hold results, which would get round a patch. Compiled patterns stay.
for name, module in list(sys.modules.items()):
    for held in vars(module).values() if name.startswith("loopd.") else ():
        if hasattr(type(held), "cache_info") and held.cache_info().maxsize:
            held.cache_clear()
gc.freeze()

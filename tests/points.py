"""The places where tests may act inside loopd's processes, by name, and patches that do so.

    patched(loopd, HURRY + after("commit", DIE))("run", code=-signal.SIGKILL)

A patch's code sees the call's `args` and `options`, the `real` function, and afterwards its
`result`. A test fails if that code never ran, unless the patch is `optional`.
"""

import os
import pkgutil
import re
import sys
import tempfile
import textwrap
import zlib
from functools import cache, reduce, wraps
from importlib import import_module

POINTS = {
    # The inbox
    "grace seconds": "loopd.inbox.folder:GRACE_SECONDS",
    "event": "loopd.inbox.watch:Watcher.on_any_event",
    "watching": "loopd.inbox.watch:Watcher.keep_watching",
    "copying": "loopd.inbox.catcher:Catcher._catch_small",
    "caught": "loopd.inbox.catcher:Catcher._hold",
    "lease": "loopd.inbox.snapshot:_lease",
    "saving state": "loopd.state:save_state",
    "archiving": "loopd.inbox.archive:keep",
    "rejecting": "loopd.inbox.rejected:reject_bytes",
    "moving on": "loopd.inbox.folder:Inbox._move_on",
    # Intake
    "intake step": "loopd.engine.ingest.loop:Intake.step",
    "intake watching": "loopd.engine.ingest.loop:Intake.keep_watching",
    "intake scanning": "loopd.engine.ingest.loop:Intake._scan_if_due",
    "intake archiving": "loopd.engine.ingest.loop:Intake._archive_found",
    "catch-up seconds": "loopd.engine.ingest.loop:CATCH_UP_EVERY",
    "tidy seconds": "loopd.engine.ingest.loop:TIDY_EVERY",
    "ingest": "loopd.engine.ingest.file:ingest",
    "limits": "loopd.engine.core:Engine.limits",
    "noting raised limits": "loopd.inbox.past_limits:note_raised",
    "batch records": "loopd.engine.ingest.commit:BATCH_RECORDS",
    "commit": "loopd.engine.ingest.commit:commit_batch",
    "storing": "loopd.store.runs:put_runs",
    "analysis of run --once": "loopd.engine.ingest.once:_analyze",
    "catching up": "loopd.engine.refresh.briefs:Publisher.catch_up",
    # Reading and learning
    "log record bytes": "loopd.agents.jsonfiles:MAX_BYTES",
    "log chunk bytes": "loopd.agents.jsonfiles:_CHUNK",
    "tidying": "loopd.record.tidy:tidy_run",
    "redacting": "loopd.record.redact:redact",
    "mining": "loopd.learn.extract.facts:facts_of",
    "miner version": "loopd.learn.extract.facts:MINER_VERSION",
    "masks": "loopd.learn.errors.masks:MASKS",
    # Forgetting
    "planning to forget": "loopd.engine.remove.forget:_record",
    "listing as forgotten": "loopd.inbox.forgotten:add_forgotten",
    "removing rows": "loopd.engine.remove.erase:_remove_rows",
    "erasing": "loopd.inbox.forgotten:erase",
    "compacting": "loopd.store.search:compact",
    "striking off": "loopd.store.inventory:strike_off",
    # The database
    "opening the database": "loopd.store.database:Database.__init__",
    "migrations": "loopd.store.database:MIGRATIONS",
    "schema version": "loopd.store.database:SCHEMA_VERSION",
    "finding psycopg": "loopd.store.address:find_spec",
    "server commit": "loopd.store.postgres_connection:Driver.commit",
    "connect seconds": "loopd.store.postgres_connection:CONNECT_SECONDS",
    "frozen seconds": "loopd.store.postgres_connection:FROZEN_SECONDS",
    # The daemon and commands
    "retry seconds": "loopd.daemon.loop:RETRY_SECONDS",
    "long wait seconds": "loopd.daemon.loop:LONG_WAIT_SECONDS",
    "jobs": "loopd.daemon.jobs:jobs_of",
    "starting a job": "loopd.daemon.scheduler:Scheduler._start",
    "job check seconds": "loopd.daemon.scheduler:CHECK_SECONDS",
    "job hold seconds": "loopd.daemon.scheduler:MAX_HELD_SECONDS",
    "job time limit": "loopd.daemon.scheduler:TIME_LIMIT_SECONDS",
    "launchctl retry seconds": "loopd.daemon.launchd:RETRY_SECONDS",
    "opening the home": "loopd.cli.common:opened",
    "next progress line": "loopd.cli.common:progress._draw_at",
    "shipped workflows": "loopd.study.folder:SHIPPED",
    "writing a file": "loopd.files:write_atomically",
    # What loopd stands on
    "rename": "os:rename",
    "replace": "os:replace",
    "unlink": "os:unlink",
    "leases": "fcntl:fcntl",
    "mac": "loopd.system:IS_MAC",
    "clock": "time:time",
    "host name": "socket:gethostname",
    "adding a watch": "watchdog.observers.api:BaseObserver.schedule",
    "starting the observer": "watchdog.observers.api:BaseObserver.start",
    "emitting an event": "watchdog.observers.api:EventEmitter.queue_event",
}
DIE = "os.kill(os.getpid(), 9)"


class Patch(str):
    """Code that works though loopd is loaded already, and so may run in a fork.

    Joined with plain text it is plain text, which runs first in a new process.
    """

    def __add__(self, other):
        kind = Patch if isinstance(other, Patch) or not other else str
        return kind(f"{self}{other}")

    def __mul__(self, times):
        return Patch(str(self) * times)


def before(point, code, *, when="True", optional=False):
    return _acting(point, f"{_guarded(code, when)}\nreturn real(*args, **options)", optional)


def after(point, code, *, when="True", optional=False):
    body = f"result = real(*args, **options)\n{_guarded(code, when)}\nreturn result"
    return _acting(point, body, optional)


def instead(point, code="pass", *, when="True", optional=False):
    """The call returns what `code` returns."""
    return _acting(
        point, f"{_guarded(code, when)}\n    return\nreturn real(*args, **options)", optional
    )


def setting(point, value):
    """`value` is written as its repr. A `Patch` is an expression, which may use the `old` value."""
    _path_of(point)
    value = value if isinstance(value, Patch) else repr(value)
    return Patch(f"points.change({point!r}, lambda old: {value})\n")


def _guarded(code, when):
    return f"if {when}:\n    reached()\n{textwrap.indent(code.strip(), '    ')}"


def _acting(point, body, optional):
    _path_of(point)
    compile(_function(body), point, "exec")
    mark = "" if optional else f"{point} {zlib.crc32(body.encode()):08x}"
    return Patch(f"points.wrap(globals(), {point!r}, {body!r}, must_reach={mark!r})\n")


def _function(body):
    return f"def act(real, reached, args, options):\n{textwrap.indent(body, '    ')}"


def _path_of(point):
    # A one-off place may be given by its path.
    if point not in POINTS and ":" not in point:
        raise LookupError(f"There is no point {point!r}. Add it to POINTS in tests/points.py.")
    return POINTS.get(point, point)


@cache
def load_all():
    """Import loopd's modules, but for those that run the program or are slow and seldom used."""
    for module in pkgutil.walk_packages(import_module("loopd").__path__, "loopd."):
        if not module.name.endswith(("__main__", "mcp_server", "postgres", "postgres_connection")):
            import_module(module.name)


def resolve(point):
    """What holds the point, its name there, and its value."""
    module, _, path = _path_of(point).partition(":")
    *outer, name = path.split(".")
    try:
        owner = reduce(getattr, outer, import_module(module))
        return owner, name, getattr(owner, name)
    except (ImportError, AttributeError) as error:
        cure = "Correct its row in tests/points.py"
        raise LookupError(f"The point {point!r} is gone: {error}. {cure}.") from None


def holders(point):
    """Its owner, and each loaded module of loopd that imported it, with its name in each."""
    owner, name, value = resolve(point)
    modules = [module for key, module in sys.modules.items() if key.split(".")[0] == "loopd"]
    # Equal numbers may be one object, so a constant is known by its name too.
    return [(owner, name)] + [
        (module, key)
        for module in modules
        for key, held in vars(module).items()
        if held is value and (key == name or callable(value)) and (module, key) != (owner, name)
    ]


def change(point, new_from_old, assign=setattr):
    new = new_from_old(resolve(point)[2])
    for holder, name in holders(point):
        assign(holder, name, new)


def wrap(names, point, body, must_reach):
    exec(compile(_function(body), f"<at {point}>", "exec"), names)
    act = names.pop("act")

    @cache
    def reached():
        if must_reach:
            os.close(os.open(os.path.join(names["REACHED"], must_reach), os.O_CREAT, 0o600))

    change(point, lambda real: wraps(real)(lambda *a, **options: act(real, reached, a, options)))


def overwrite(owner, name, value):
    """For a patch's code. It ends the process, since a daemon would outlive an exception."""
    if not hasattr(owner, name):
        os.write(2, f"A patch sets {name}, which {type(owner).__name__} no longer has.\n".encode())
        os._exit(os.EX_SOFTWARE)
    setattr(owner, name, value)


class Faults:
    """Which faults a test has put in, and which its processes have reached."""

    def __init__(self):
        self._folder, self._expected = None, set()

    def armed(self, patch):
        """The patch, with all that it needs to run."""
        # Not on import: forks import this too, and end without cleaning up.
        self._folder = self._folder or tempfile.TemporaryDirectory(prefix="loopd-faults-")
        self._expected.update(re.findall(r"must_reach='([^']+)'\)$", patch, re.MULTILINE))
        names = "import os, sys, time, loopd\nfrom tests import points\n"
        return Patch(f"{names}REACHED = {self._folder.name!r}\n") + patch

    def unreached(self):
        return sorted(m.rpartition(" ")[0] for m in self._expected - {*self._reached()})

    def clear(self):
        self._expected.clear()
        for name in self._reached():
            os.unlink(os.path.join(self._folder.name, name))

    def _reached(self):
        return os.listdir(self._folder.name) if self._folder else []

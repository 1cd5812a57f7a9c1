"""The daemon's life: start, work, reload, stop."""

import gc
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from traceback import format_tb

from loopd import __version__
from loopd.daemon import under_launchd
from loopd.daemon.jobs import jobs_of
from loopd.daemon.logs import configure_logs, log
from loopd.daemon.memory import release_memory
from loopd.daemon.notify import EXIT_BAD_CONFIG, Notifier
from loopd.daemon.scheduler import Scheduler
from loopd.daemon.service import RESTART_COMMAND
from loopd.engine.core import Engine, aliases_of
from loopd.engine.ingest.backlog import IntakeResult
from loopd.engine.ingest.loop import Intake
from loopd.engine.rebuild import make_current
from loopd.engine.refresh.briefs import Publisher
from loopd.engine.troubles import save_troubles
from loopd.errors import LoopdError, UnavailableError, cure_for, explained
from loopd.home import Home
from loopd.locks import BusyError, daemon_pid, sole_daemon
from loopd.settings import Settings, load_settings
from loopd.system import IS_MAC
from loopd.text import one_line

RETRY_SECONDS = 1.0
LONG_WAIT_SECONDS = 120
RELEASE_SECONDS = 10
WATCH_CURE = (
    "Check the inbox" if IS_MAC else "Check the inbox, and the limits in `sysctl fs.inotify`"
)
STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)


class Daemon:
    def __init__(self, home: Home, *, log_file: Path | None = None) -> None:
        self._home = home
        # Taken out, so that no child takes itself for launchd's job.
        self._is_under_launchd = bool(os.environ.pop(under_launchd.UNDER_LAUNCHD, ""))
        self._log_file = home.log if self._is_under_launchd else log_file
        self._notifier = Notifier()
        with self._giving_up_on(LoopdError, PermissionError, IsADirectoryError):
            if self._is_under_launchd:
                under_launchd.bound_stderr()
                under_launchd.load_secrets()
            settings = load_settings(home.config)
        with self._giving_up_on(LoopdError):
            self._engine = Engine(home, settings, lambda *_: self._notifier.alive())
        self._stopping = self._reloading = False
        self._wake: Callable[[], None] = lambda: None
        self._troubles: dict[str, str] = {}
        self._reported: dict[str, str] = {}
        self._busy_since: float | None = None
        self._release_at = 0.0

    def run(self, on_ready: Callable[[], None] = lambda: None) -> None:
        for number in (*STOP_SIGNALS, signal.SIGHUP):
            signal.signal(number, self._signalled)
        with self._giving_up_on(LoopdError):
            self._refuse_what_waiting_cannot_mend()
        with ExitStack() as stack:
            still_alone = _alone(self._home, stack)
            configure_logs(self._engine.settings, self._log_file)
            self._set_up_a_new_home()
            intake = Intake(self._engine)
            self._wake = intake.wake
            stack.callback(intake.stop_watching)
            scheduler = Scheduler(jobs_of(self._engine), intake.repair.heed)
            stack.callback(scheduler.stop)
            # The thread that copies new files must get its turn within a millisecond.
            sys.setswitchinterval(0.0005)
            # Learning makes many short-lived objects and almost no cycles.
            gc.freeze()
            gc.set_threshold(50_000)
            with self._attempt("events"):
                intake.keep_watching()
            log.info("started", version=__version__, home=str(self._home.root), pid=os.getpid())
            self._notifier.send("READY=1")
            if self._is_under_launchd:
                with suppress(OSError):
                    os.write(2, f"{under_launchd.STARTED}\n".encode())
            on_ready()
            while not self._stopping:
                if not still_alone():
                    # `stop` could not find this daemon, and `start` would add a second.
                    raise LoopdError(
                        f"{self._home.daemon_lock} was moved or deleted, so the daemon has ended",
                        cure="Start it again",
                    )
                self._turn(intake, scheduler)
            self._notifier.send("STOPPING=1")
            with self._attempt("intake"):
                log_step(intake.finish())
            log.info("stopped")

    @contextmanager
    def _giving_up_on(self, *kinds: type[Exception]) -> Iterator[None]:
        """As a service, say why and end so as not to be restarted. Elsewhere, just fail."""
        try:
            yield
        except (UnavailableError, BusyError):
            raise
        except kinds as error:
            is_detached = self._log_file is not None
            if not self._is_under_launchd and (is_detached or not self._notifier.is_heard):
                raise
            why = one_line(str(explained(error) if isinstance(error, OSError) else error), 1000)
            restart = under_launchd.restart_command() if self._is_under_launchd else RESTART_COMMAND
            message = f"{under_launchd.GAVE_UP}{why} Then run `{restart}`."
            if self._is_under_launchd:
                print(message, file=sys.stderr)
                # launchd starts a job again after any other code.
                raise SystemExit(0) from None
            configure_logs(Settings())
            log.error(message)
            self._notifier.send(f"STATUS={message}")
            raise SystemExit(EXIT_BAD_CONFIG) from None

    def _refuse_what_waiting_cannot_mend(self) -> None:
        """Aliases that go round in a circle, and a database file that a newer loopd wrote."""
        aliases_of(self._engine.settings)
        if not self._engine.db.is_shared:
            with suppress(UnavailableError):
                self._engine.db.needs_migrating()

    def _set_up_a_new_home(self) -> None:
        """An old one, or a fleet's, may take long, so it is left until systemd has its answer."""
        is_new = not self._home.database.exists() and not any(self._home.archive.iterdir())
        if is_new and not self._engine.db.is_shared:
            make_current(self._engine)
            Publisher(self._engine).catch_up()

    def _turn(self, intake: Intake, scheduler: Scheduler) -> None:
        self._notifier.alive()
        if self._reloading:
            self._reload(intake)
        with self._attempt("events"):
            intake.keep_watching()
        with self._attempt("intake"), intake.repair.noticing():
            log_step(intake.step())
            self._busy_since = None
            scheduler.run_pending(behind=intake.has_backlog)
        self._report(self._troubles | scheduler.failures | intake.stuck())
        if "intake" in self._troubles:
            self._engine.db.close()
            time.sleep(RETRY_SECONDS)
        elif not self._stopping:
            if not intake.is_busy and time.monotonic() >= self._release_at:
                release_memory()
                self._release_at = time.monotonic() + RELEASE_SECONDS
            intake.wait(self._notifier.ping_seconds)

    @contextmanager
    def _attempt(self, work: str) -> Iterator[None]:
        """A failure is reported, and the work is tried again at the next turn."""
        try:
            yield
            self._troubles.pop(work, None)
        except BusyError as error:
            self._busy_since = self._busy_since or time.monotonic()
            if time.monotonic() - self._busy_since > LONG_WAIT_SECONDS:
                self._troubles[work] = f"Drops are waiting: {error.cause}. End it if it is stuck."
        except LoopdError as error:
            self._troubles[work] = str(error)
        except OSError as error:
            # The file's own name may be new at each try, and a trouble is logged when it changes.
            place = os.path.dirname(error.filename or "") or self._home.root
            held_up, cure = ("Drops are waiting", cure_for(error))
            if work == "events":
                held_up, cure = "Only scans find drops", WATCH_CURE
            self._troubles[work] = f"{held_up}: {error.strerror or error}, in {place}. {cure}."
        except Exception as error:
            # A bug's message may quote a run, secrets and all, so only its place is logged.
            trouble = f"loopd has a bug: {type(error).__name__} in {work}. Please report its log."
            if trouble != self._troubles.get(work):
                log.error("bug", exception="".join(format_tb(error.__traceback__)))
            self._troubles[work] = trouble

    def _reload(self, intake: Intake) -> None:
        self._reloading = False
        try:
            settings = load_settings(self._home.config)
            self._engine.reconfigure(settings)
        except (LoopdError, OSError) as error:
            self._troubles["config"] = f"The daemon kept its old settings: {error}"
            return
        self._troubles.pop("config", None)
        intake.reconfigure()
        configure_logs(settings, self._log_file)
        log.info("reloaded")

    def _report(self, troubles: dict[str, str]) -> None:
        for name in troubles.keys() | self._reported.keys():
            if name not in troubles:
                log.info("recovered", what=name)
            elif troubles[name] != self._reported.get(name):
                log.error(troubles[name])
        self._reported = troubles
        # Each turn, because the last try may have met a full disk, or state/ may be gone.
        with suppress(OSError):
            save_troubles(self._home, troubles)

    def _signalled(self, number: int, _frame: object) -> None:
        self._stopping |= number in STOP_SIGNALS
        self._reloading |= number == signal.SIGHUP
        self._wake()


def log_step(step: IntakeResult) -> None:
    if step.verdicts:
        log.info("took in", **{name.replace(" ", "_"): n for name, n in step.verdicts.items()})
    for name, reason in step.rejections:
        log.warning("rejected", file=name, reason=reason)


def _alone(home: Home, stack: ExitStack) -> Callable[[], bool]:
    try:
        return stack.enter_context(sole_daemon(home))
    except BusyError:
        raise LoopdError(
            f"A daemon is already running for {home.root} (pid {daemon_pid(home)})",
            cure="Stop it with `loopd stop`, or use another --home",
        ) from None

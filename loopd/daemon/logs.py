"""Logs for a terminal, for journald, or for a file of bounded size."""

import logging
import os
import sys
from logging.handlers import RotatingFileHandler
from pathlib import Path

from loopd.daemon.memory import as_if_absent
from loopd.settings import Settings

# structlog loads rich if it is installed, and ssl through asyncio. Both are large and unused here.
with as_if_absent("rich", "ssl"):
    import structlog
    from structlog.typing import EventDict, Processor, WrappedLogger

log = structlog.get_logger()

# Passed by position, because structlog has renamed its keyword.
EVENT_WIDTH = 16
SYSLOG_LEVELS = {"debug": 7, "info": 6, "warning": 4, "error": 3, "critical": 2}


def configure_logs(settings: Settings, file: Path | None = None) -> None:
    handler: logging.Handler = logging.StreamHandler(sys.stderr)
    if file:
        half = int(settings.log_mib * (1 << 20) / 2)
        handler = RotatingFileHandler(file, maxBytes=half, backupCount=1, encoding="utf-8")
    logger = logging.getLogger("loopd")
    for old in logger.handlers:
        old.close()
    logger.handlers = [handler]
    logger.setLevel(settings.log_level.upper())

    ending: list[Processor] = [_for_journald]
    if file or not _stderr_is_the_journal():
        colors = not file and sys.stderr.isatty() and not os.environ.get("NO_COLOR")
        ending = [
            structlog.processors.TimeStamper(fmt="%Y-%m-%d %H:%M:%S", utc=False),
            # The default formatter may print local variables, and with them unredacted text.
            structlog.dev.ConsoleRenderer(
                EVENT_WIDTH, colors=colors, exception_formatter=structlog.dev.plain_traceback
            ),
        ]
    structlog.configure(
        processors=[structlog.processors.add_log_level, *ending],
        logger_factory=lambda *_: logger,
        wrapper_class=structlog.make_filtering_bound_logger(settings.log_level),
    )


def _for_journald(logger: WrappedLogger, method: str, event: EventDict) -> str:
    """One line an event, with no time, and with the level where journald reads it."""
    event = structlog.processors.format_exc_info(logger, method, event)
    head = f"<{SYSLOG_LEVELS[event.pop('level')]}>{event.pop('event')}"
    return f"{head} {structlog.processors.KeyValueRenderer()(logger, method, event)}".rstrip()


def _stderr_is_the_journal() -> bool:
    status = os.fstat(sys.stderr.fileno())
    return os.environ.get("JOURNAL_STREAM") == f"{status.st_dev}:{status.st_ino}"

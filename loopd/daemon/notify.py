"""Telling systemd how the daemon is doing."""

import os
import socket
import time
from contextlib import suppress

# EX_CONFIG in sysexits.h. The unit does not restart after it.
EXIT_BAD_CONFIG = 78


class Notifier:
    """It takes systemd's variables out of the environment, so that no child speaks for us."""

    def __init__(self) -> None:
        address = os.environ.pop("NOTIFY_SOCKET", "")
        self._address = f"\0{address[1:]}" if address.startswith("@") else address
        self.is_heard = bool(address)
        self.ping_seconds = int(os.environ.pop("WATCHDOG_USEC", "60000000")) / 1e6 / 4
        os.environ.pop("WATCHDOG_PID", None)
        self._ping_at = 0.0

    def send(self, message: str) -> None:
        if self._address:
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
                # systemd's queue may be full for a moment, and a lost READY fails the start.
                sender.settimeout(1)
                sender.sendto(message.encode(errors="replace"), self._address)

    def alive(self) -> None:
        if time.monotonic() >= self._ping_at:
            self._ping_at = time.monotonic() + self.ping_seconds
            self.send("WATCHDOG=1")

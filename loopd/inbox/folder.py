"""The inbox folder: copy a file early, and remove it late."""

import os
import time
from collections.abc import Iterable, Set
from contextlib import nullcontext, suppress

from loopd.files import make_folder
from loopd.home import Home
from loopd.inbox.archive import Part, archive_name, keep
from loopd.inbox.catcher import Catcher
from loopd.inbox.copied_home import marks_for_copy
from loopd.inbox.marks import Mark, load_marks, load_saved, save_marks
from loopd.inbox.names import is_drop, is_leaving, label
from loopd.inbox.rejected import Rejection, reject_file
from loopd.inbox.snapshot import NotAFileError, Snapshot, open_without_writers, stamp_of
from loopd.inbox.taking import InboxFile, abandoned, decide
from loopd.record.framing import Limits, too_large

# Writers stat or read back what they just wrote, and report an error if it is gone.
GRACE_SECONDS = 1.0
REMOVING_SECONDS = 0.03
CROWD = 10_000


class Inbox:
    def __init__(
        self,
        home: Home,
        *,
        host: str,
        limits: Limits,
        quiet_seconds: float,
        committed: Iterable[str] = (),
    ) -> None:
        """The names of the `committed` drops are read only if the home is a fresh copy."""
        self.host, self.limits, self.quiet_seconds = host, limits, quiet_seconds
        self.catcher = Catcher(home.inbox, spool=home.root)
        self.stuck: dict[str, str] = {}
        self.waiting: dict[str, None] = {}
        self._home = home
        saved = load_saved(home)
        marks = marks_for_copy(home, committed) if saved.is_copied(home) else load_marks(home)
        self._files = {name: InboxFile(mark) for name, mark in marks.items()}
        self._gone: set[str] = set()
        self._removed_ns = saved.removed_ns
        with suppress(OSError):
            self._save_marks()

    def scan(self) -> list[str]:
        """Find the files that are new, have changed, or have been unfinished for too long."""
        self.catcher.scan_wanted = False
        make_folder(self._home.inbox)
        names = set(filter(is_drop, os.listdir(self._home.inbox)))
        self._gone = self._files.keys() - names
        self.stuck = {name: why for name, why in self.stuck.items() if name in names}
        found = sorted(name for name in names - self.waiting.keys() if self._needs_reading(name))
        self.waiting.update(dict.fromkeys(found))
        return found

    def catch_waiting(self, names: Iterable[str]) -> list[Rejection]:
        """Snapshot some of what scans found, and reject what cannot even be opened."""
        rejections = []
        for name in names:
            if self.catcher.is_full():
                break
            del self.waiting[name]
            try:
                if reason := self._catch(name):
                    source = self._home.inbox / name
                    rejections.append(reject_file(self._home.rejected, source, name, [reason]))
                self.stuck.pop(name, None)
            except (BlockingIOError, FileNotFoundError):
                continue
            except OSError as error:
                self.stuck[name] = error.strerror or str(error)
        return rejections

    def take(self, most: int) -> list[Part]:
        """Archive what is new in the next snapshots. If that fails, nothing has changed."""
        snapshots = self.catcher.next_up(most)
        gone = [name for name in self._gone if not self.catcher.holds(name)]
        parts: list[Part] = [p for name in gone for p in abandoned(self._files[name], self.host)]
        changed: dict[str, InboxFile] = {}
        intended = []
        now = time.monotonic()
        by_stamp = {known.stamp: known.mark for known in self._files.values()} if snapshots else {}
        renamed = False
        for snapshot in snapshots:
            name = snapshot.name
            known = changed.get(name) or self._files.get(name) or InboxFile()
            if self._is_mid_append(snapshot, known.mark):
                continue
            if known.stamp != snapshot.stamp and (mark := by_stamp.get(snapshot.stamp)):
                # A writer's temporary name may end in .json too: the file is not a second drop.
                known, renamed = known._replace(mark=mark), True
            if known.stamp != snapshot.stamp:
                age = max(time.time() - snapshot.stamp.time_ns / 1e9, 0)
                known = known._replace(since=now, age=age)
            changed[name], new = decide(
                known, snapshot, quiet=self._is_quiet(known), host=self.host, limits=self.limits
            )
            parts += new
            by_stamp[snapshot.stamp] = changed[name].mark
            if new and (mark := changed[name].mark):
                intended.append((name, mark, archive_name(new[-1].origin)))
        if parts:
            self._save_marks(intended)
            keep(self._home.archive, parts)
        self._files.update(changed)
        for name in gone:
            del self._files[name]
        self._gone.clear()
        self.catcher.release(snapshots)
        if renamed:
            with suppress(OSError):
                self._save_marks()
        return parts

    def remove_taken(self, in_use: Set[str]) -> bool:
        """Move on files whose wait is over, unless a drop with their label is `in_use`.

        False if more are due: freeing a file's blocks is slow, and new drops must not wait for it.
        """
        now = time.monotonic()
        due = [
            name
            for name, known in self._files.items()
            if self._is_taken(known) and now - known.since >= GRACE_SECONDS
            if self._may_move_on(name, known) and not (in_use and label(name) in in_use)
        ]
        if not due:
            return True
        # A leaving name is made from a saved mark, so that a restart can tell whose it is.
        self._save_marks()
        deadline = time.monotonic() + max(REMOVING_SECONDS, 3 * (time.monotonic() - now))
        while due and time.monotonic() < deadline:
            name = due.pop()
            try:
                self._move_on(name, time.monotonic())
            except OSError as error:
                self._files[name] = self._files[name]._replace(since=now)
                if not isinstance(error, (BlockingIOError, FileNotFoundError)):
                    self.stuck[name] = error.strerror or str(error)
        self._save_marks()
        return not due

    def is_crowded(self) -> bool:
        """Whether taken files must go now, although a backlog has better use for the time."""
        return len(self._files) > CROWD

    def removable(self) -> set[str]:
        """The taken files that will be moved on within seconds."""
        return {
            name
            for name, known in self._files.items()
            if self._is_taken(known) and name not in self.stuck
            if self._may_move_on(name, known)
        }

    def _catch(self, name: str) -> str | None:
        """Why the file must be rejected unread, if it must."""
        try:
            if self.catcher.catch(name, max_bytes=self.limits.unpacked_bytes):
                return None
            return str(too_large(self.limits.unpacked_bytes, "max_unpacked_mib"))
        except NotAFileError:
            return "It is a link, a folder or a pipe. Drop the file itself."
        except PermissionError:
            # Its writer may be about to open it up.
            if abs(time.time() - os.lstat(self._home.inbox / name).st_ctime) < GRACE_SECONDS:
                return None
            return "loopd may not read it. Have its writer make it readable (chmod a+r)."

    def _is_mid_append(self, snapshot: Snapshot, mark: Mark | None) -> bool:
        """A write sets a file's time before its size, and between the two it looks written anew."""
        inode, size, time_ns = snapshot.stamp
        if snapshot.leased or not mark or size != mark.size or time_ns <= mark.time_ns:
            return False
        with suppress(OSError):
            now = os.lstat(self._home.inbox / snapshot.name)
            return (
                now.st_ino == inode and now.st_size > size and snapshot.digest(size) == mark.digest
            )
        return False

    def _move_on(self, name: str, now: float) -> None:
        known = self._files[name]
        assert known.mark
        path, last_look = os.path.join(self._home.inbox, name), is_leaving(name)
        # No event catches a leaving file, and hashing a large one must not hold up the catcher.
        lock = nullcontext() if last_look else self.catcher.lock
        with lock, open_without_writers(self._home.inbox, name) as opened:
            if self.catcher.holds(name):
                return
            if opened.stamp != known.stamp or (
                last_look and opened.digest(opened.stamp.size) != known.mark.digest
            ):
                self.waiting[name] = None
                return
            if last_look:
                os.unlink(path)
            else:
                # A writer may replace the file at any moment, so it is read once more afterwards.
                leaving = known.mark.leaving(name)
                os.rename(path, os.path.join(self._home.inbox, leaving))
                self._files[leaving] = known._replace(since=now)
            if last_look or not known.leased:
                self._removed_ns = min(max(self._removed_ns, known.mark.time_ns), time.time_ns())
            del self._files[name]
            self._gone.discard(name)

    def _needs_reading(self, name: str) -> bool:
        known = self._files.get(name)
        if known is None or (known.unfinished and self._is_quiet(known)):
            return True
        try:
            return stamp_of(os.lstat(os.path.join(self._home.inbox, name))) != known.stamp
        except FileNotFoundError:
            return False

    def _may_move_on(self, name: str, known: InboxFile) -> bool:
        """With no lease, a writer may still have it open: it stays, hidden, until it has rested."""
        return known.leased or not is_leaving(name) or self._is_quiet(known)

    def _is_quiet(self, known: InboxFile) -> bool:
        return known.age + time.monotonic() - known.since >= self.quiet_seconds

    @staticmethod
    def _is_taken(known: InboxFile) -> bool:
        return bool(known.mark and known.stamp and not known.unfinished)

    def _save_marks(self, intended: Iterable[tuple[str, Mark, str]] = ()) -> None:
        marks = {name: known.mark for name, known in self._files.items() if known.mark}
        save_marks(self._home, marks, intended, self._removed_ns)

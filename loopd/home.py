"""Where everything lives in a loopd home."""

import os
from pathlib import Path

from loopd.files import file_name, has_bytes, make_folder

GENERAL = "_general"


class Home:
    def __init__(self, root: str | os.PathLike[str] | None = None) -> None:
        written = root or os.environ.get("LOOP_HOME") or "~/.loop"
        self.root = Path(os.path.expanduser(written)).absolute()
        self.config = self.root / "config.toml"
        self.inbox = self.root / "inbox"
        self.archive = self.root / "archive"
        self.rejected = self.root / "rejected"
        self.briefs = self.root / "briefs"
        self.learnings = self.root / "LEARNINGS.md"
        self.reports = self.root / "reports"
        self.lessons = self.root / "lessons"
        self.state = self.root / "state"
        self.log_cursors = self.state / "logs.json"
        self.imports = self.root / "imports"
        self.study = self.root / "study"
        self.quotes = self.state / "quotes"
        self.distill_latest = self.study / "distill" / "latest"
        self.distill_sent = self.study / "distill" / "sent.json"
        self.database = self.root / "loopd.db"
        self.log = self.root / "loopd.log"
        self.launchd_log = self.root / "launchd.log"
        self.identity = self.root / "home.id"
        self.known = self.root / "home.json"
        self.forget_plan = self.root / "forgetting.json"
        # Not in state/, which may be deleted: a lock on a deleted file locks nothing.
        self.daemon_lock = self.root / "daemon.lock"
        self.write_lock = self.root / "write.lock"
        self.study_lock = self.root / "study.lock"

    def brief(self, scope: str) -> Path:
        return self.briefs / f"{file_name(scope)}.md"

    def has_brief(self, scope: str) -> bool:
        return has_bytes(self.brief(scope)) and has_bytes(self.brief_lessons(scope))

    def brief_lessons(self, scope: str) -> Path:
        return self.lessons / f"{file_name(scope)}.json"

    def exists(self) -> bool:
        return any(path.exists() for path in (self.identity, self.archive, self.inbox, self.config))

    def create(self) -> None:
        for folder in (
            self.inbox,
            self.archive,
            self.rejected,
            self.briefs,
            self.reports,
            self.lessons,
            self.state,
        ):
            make_folder(folder)

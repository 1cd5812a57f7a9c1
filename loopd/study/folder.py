"""study/ in the home: where everything in it lives, and laying it out from the package."""

import json
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import msgspec

from loopd.engine.findings import digest, sources_of
from loopd.errors import LoopdError
from loopd.files import file_name, read_if_present, replace_if_changed, write_atomically
from loopd.home import Home
from loopd.locks import BusyError, locked
from loopd.state import load_state, save_state

SHIPPED = Path(__file__).with_name("shipped")


class Folder:
    def __init__(self, home: Home) -> None:
        self.root = home.study
        self.rules = self.root / "AGENTS.md"
        self.runs = self.root / "runs"
        self.rounds = self.root / "rounds"
        self.plan = self.root / "learning-plan.md"
        self.unknowns = self.root / "unknowns.md"
        self.changes = self.root / "changes.md"
        self.sources = sources_of(home)
        self.staging = self.root / "staging"
        self.feedback = self.staging / "feedback.md"
        self.staged_sources = self.staging / "sources"

    def draft(self, topic: str) -> Path:
        return self.root / "drafts" / f"{file_name(topic)}.md"


@contextmanager
def sole_study(home: Home) -> Iterator[None]:
    with ExitStack() as held:
        try:
            held.enter_context(locked(home.study_lock, patience=0))
        except BusyError:
            raise LoopdError(
                f"Another `loopd study` or `loopd distill` is running in {home.root}",
                cure="Wait for it to end",
            ) from None
        yield


def bootstrap(folder: Folder, *, refresh: bool = True, force: bool = False) -> dict[str, str]:
    """What became of each shipped file. Without `refresh`, only the missing ones are written."""
    receipt = folder.root / ".shipped.json"
    laid, verdicts = load_state(receipt, dict[str, str]), {}
    for source in sorted(path for path in SHIPPED.rglob("*") if path.is_file()):
        name = source.relative_to(SHIPPED).as_posix()
        path, new = folder.root / name, source.read_bytes()
        old = read_if_present(path)
        if not path.exists():
            verdicts[name] = "added"
        elif old == new:
            verdicts[name] = "unchanged"
        elif refresh and digest(old) == laid.get(name):
            verdicts[name] = "updated"
        elif force:
            write_atomically(path.with_name(f"{path.name}.bak"), old)
            verdicts[name] = "replaced"
        else:
            verdicts[name] = "kept"
            continue
        replace_if_changed(path, new)
        laid[name] = digest(new)
    save_state(receipt, laid)
    return verdicts


def decoded(data: bytes, errors: str = "replace") -> str:
    return data.decode(json.detect_encoding(data), errors).replace("\r\n", "\n")


def read_edited(path: Path) -> str:
    """A file that people edit, which is empty if it is missing."""
    data = read_if_present(path)
    try:
        return decoded(data, "strict").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise LoopdError(f"{path} is not UTF-8 at line {line}", cure="Save it as UTF-8") from None


def write_text(path: Path, text: str) -> None:
    replace_if_changed(path.resolve(), text.encode(errors="replace"))


def write_json(path: Path, value: object) -> None:
    write_atomically(path, msgspec.json.format(msgspec.json.encode(value)) + b"\n")


def slug(text: str, limit: int = 48) -> str:
    words = "-".join(re.findall(r"[^\W_]+", text.lower()))
    return words if len(words) <= limit else words[: limit + 1].rpartition("-")[0] or words[:limit]

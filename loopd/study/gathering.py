"""The files that an agent may be given, and those that a round gives it."""

import os
import re
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Set
from pathlib import Path
from typing import NamedTuple

from loopd.engine.core import Engine
from loopd.engine.findings import MAX_BYTES, digest, repositories, sources_of
from loopd.errors import LoopdError
from loopd.record.text import safe_text
from loopd.study.folder import decoded
from loopd.text import one_line

MAX_FILES, MAX_FILE_BYTES = 20_000, 256 * 2**10
MAX_GIVEN, MAX_GIVEN_BYTES = 40, 2**20
NEW_SOURCE_SCORE, NAMED_SCORE, CHANGED_SCORE = 1000, 12, 6
SECRET = re.compile(
    r"(?:^|/)(?:\.(?:ssh|aws|gnupg|kube|docker)|\.?secrets?)/"
    r"|(?:^|/)(?:\.env[^/]*|[^/]*\.env|id_(?:rsa|dsa|ecdsa|ed25519)[^/]*|kubeconfig"
    r"|\.(?:netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials|dockercfg))$"
    r"|(?:secret|credential|password|service.?account)s?(?:[._-][^/]*)?\.(?:json|ya?ml|toml|ini"
    r"|txt|cfg|conf|xml|csv|properties)$|(?:^|/)\.?(?:secret|credential|password|token)s?$"
    r"|\.(?:pem|key|p8|p12|pfx|jks|keystore|ppk|kdbx|gpg|asc|tfvars|tfstate(?:\.backup)?)$",
    re.IGNORECASE,
)
# A client would obey a copy of one of these, rather than read it.
OBEYED = re.compile(
    r"(?:^|/)(?:\.(?:git|claude|codex|gemini|agents)/|\.\w*ignore$"
    r"|(?:AGENTS|CLAUDE|GEMINI)(?:\.\w+)?\.md$)",
    re.IGNORECASE,
)
NOISE = re.compile(r"\.(?:lock|sum|map|svg|min\.js|min\.css)$|-lock\.(?:json|yaml)$")


class File(NamedTuple):
    repository: str
    path: str
    place: Path
    digest: str
    size: int
    # How many of the topics' words are in it, with those in its path counted thrice.
    matches: int

    @property
    def name(self) -> str:
        return name_of(self.repository, self.path)


def name_of(repository: str, path: str) -> str:
    """Its place in a round's input, by which the agent cites it."""
    return f"files/{repository}/{path}" if repository else f"sources/{path}"


def files_of(engine: Engine, words: Set[str] = frozenset()) -> dict[str, File]:
    found, wanted = {}, {word.encode() for word in words}
    for repository, top, path in _candidates(engine):
        data = _text_bytes(top, path, MAX_FILE_BYTES if repository else MAX_BYTES)
        if data:
            lowered, lowered_path = data.lower(), path.lower().encode()
            matches = sum((word in lowered) + 3 * (word in lowered_path) for word in wanted)
            file = File(repository, path, top / path, digest(data), len(data), matches)
            found[file.name] = file
    return found


def chosen(
    files: Mapping[str, File], before: Mapping[str, str], named: Set[str]
) -> Iterator[tuple[File, str, str]]:
    """Each with why, and its text. `named` has the paths that the runs or the findings name."""
    endings = {
        "/".join(parts[n:]) for x in named for parts in [x.split("/")] for n in range(len(parts))
    }

    def why(file: File) -> str:
        known = before.get(file.name)
        return "relevant" if known == file.digest else "changed" if known else "new"

    def score(file: File) -> int:
        relevance = file.matches + (NAMED_SCORE if file.path in endings else 0)
        if why(file) == "relevant":
            return relevance
        if not file.repository:
            return relevance + NEW_SOURCE_SCORE
        # In the first round every file is new, which says little.
        return relevance + (CHANGED_SCORE if before else 1)

    given, room = 0, {"repositories": MAX_GIVEN_BYTES, "sources": 2 * MAX_BYTES}
    for file in sorted(files.values(), key=lambda file: (-score(file), file.name)):
        if given == MAX_GIVEN or not score(file):
            return
        origin = "repositories" if file.repository else "sources"
        if file.size <= room[origin] and (text := text_of(file)):
            given += 1
            room[origin] -= file.size
            yield file, why(file), text


def text_of(file: File) -> str:
    """Redacted. Empty if it has changed since, or if a secret spans lines, which would move."""
    data = _text_bytes(file.place.parent, file.place.name, MAX_BYTES)
    text = decoded(data).replace("\r", " ")
    safe = safe_text(text)
    return safe if digest(data) == file.digest and safe.count("\n") == text.count("\n") else ""


def _candidates(engine: Engine) -> Iterator[tuple[str, Path, str]]:
    sources, home = sources_of(engine.home), f"{engine.home.root.resolve()}/"
    for path in sorted(sources.rglob("*")):
        yield "", sources.resolve(), path.relative_to(sources).as_posix()
    tops: dict[str, Path] = {}
    for name, top, folder in repositories(engine.home, engine.settings):
        if not (name and folder.is_dir()):
            raise LoopdError(
                f"{folder} is not a repository's folder",
                cure="Correct `repositories` under [study] in config.toml",
            )
        if tops.setdefault(name, top) != top:
            raise LoopdError(
                f"{tops[name]} and {top} are both called {name!r}",
                cure="Name one under [projects] in config.toml",
            )
        paths = ((folder / each).relative_to(top).as_posix() for each in _not_ignored(folder, top))
        for each in paths:
            if not (NOISE.search(each) or f"{top}/{each}".startswith(home)):
                yield name, top, each


def _not_ignored(folder: Path, top: Path) -> list[str]:
    if not shutil.which("git"):
        raise LoopdError(
            f"git is needed to tell which files in {folder} are ignored",
            cure="Install git, or empty `repositories` under [study] in config.toml",
        )
    if (top / ".git").exists():
        listed = ["ls-files", "-z", "--exclude-standard", "--cached"]
        paths = _git(folder, *listed, "--others") - _git(folder, *listed, "--ignored")
    else:
        # A folder that is no repository may still have a .gitignore.
        with tempfile.TemporaryDirectory() as scratch:
            _git(folder, "init", "--quiet", "--bare", scratch)
            places = f"--git-dir={scratch}", "--work-tree=."
            paths = _git(folder, *places, "ls-files", "-z", "--exclude-standard", "--others")
    if len(paths) > MAX_FILES:
        raise LoopdError(
            f"{folder} has over {MAX_FILES:,} files",
            cure="Name the folders in it that matter, in `repositories` under [study]",
        )
    return sorted(paths)


def _git(folder: Path, *arguments: str) -> set[str]:
    # Inside a git hook, these would point every command at another repository.
    local = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    done = subprocess.run(
        ["git", "-c", "core.fsmonitor=false", *arguments],
        cwd=folder,
        env={name: value for name, value in os.environ.items() if name not in local},
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    if done.returncode:
        said = one_line(done.stderr.decode(errors="replace"))
        raise LoopdError(
            f"git cannot list {folder}: {said}", cure="See that `git status` works there"
        )
    return set(filter(None, os.fsdecode(done.stdout).split("\0")))


def _text_bytes(top: Path, path: str, most: int) -> bytes:
    """Empty for what is not given: a link, a binary, a file of secrets or one too large."""
    place = f"{top}/{path}"
    if SECRET.search(path) or OBEYED.search(path) or not path.isprintable():
        return b""
    try:
        seen = os.lstat(place)
        if (
            not stat.S_ISREG(seen.st_mode)
            or seen.st_size > most
            or os.path.realpath(place) != place
        ):
            return b""
        data = Path(place).read_bytes()
    except OSError:
        return b""
    return b"" if "\0" in decoded(data[:8000]) else data

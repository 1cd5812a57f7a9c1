"""A user's folder in a file, with made-up paths in place of this machine's."""

import sys
import tarfile
from hashlib import sha256

import msgspec

from loopd.engine.identity import Known
from tests.driving import ROOT, Loopd

MADE_UP = "/made-up/user", "/made-up/python"


def pack(loopd, release):
    """It changes the user's folder, which is of no use afterwards."""
    user = loopd.home.parent
    (loopd.home / "home.json").write_bytes(msgspec.json.encode(Known("made-up", ("made-up",))))
    _replace_paths(user, (user, sys.executable), MADE_UP)
    for path, data in _files(user).items():
        for place in (user, ROOT, sys.prefix):
            assert bytes(str(place), "utf-8") not in data, f"{path} names {place}"
    with tarfile.open(release / "home.tar.gz", "w:gz") as packed:
        for path in sorted(user.iterdir()):
            packed.add(path, path.name, filter=anonymous)


def unpacked(release, folder):
    with tarfile.open(release / "home.tar.gz") as packed:
        packed.extraction_filter = lambda member, _: member
        packed.extractall(folder)
    _replace_paths(folder, MADE_UP, (folder, sys.executable))
    return Loopd(folder / "home")


def anonymous(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return None if "/.git/hooks" in member.name else member


def _files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def _replace_paths(folder, old, new):
    """`setup` knows its own files by their hashes, so those follow."""
    texts = {path: data for path, data in _files(folder).items() if b"\0" not in data}
    texts = {path: data for path, data in texts.items() if "archive" not in path.parts[-5:-1]}
    moved = {path: _replaced(data, zip(old, new, strict=True)) for path, data in texts.items()}
    hashes = [
        (sha256(texts[path]).hexdigest(), sha256(data).hexdigest())
        for path, data in moved.items()
        if data != texts[path]
    ]
    for path, data in moved.items():
        if (data := _replaced(data, hashes)) != texts[path]:
            path.write_bytes(data)


def _replaced(data, pairs):
    for old, new in pairs:
        data = data.replace(str(old).encode(), str(new).encode())
    return data

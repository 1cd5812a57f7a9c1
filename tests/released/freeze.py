"""Writes this version's made-up home and public surface, which every later version must honour.

python -m tests.released.freeze
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from loopd import __version__
from tests.driving import Loopd
from tests.released.made_up import WAITING, fill
from tests.released.packing import pack, unpacked
from tests.released.surface import surface

RELEASES = Path(__file__).parent
FROZEN = sorted(
    (path.parent for path in RELEASES.glob("*/home.tar.gz")),
    key=lambda release: list(map(int, release.name.split("."))),
)
# What a person decided of a lesson. Its id, its line and its counts may change.
DECIDED = ("kind", "state", "accepted", "personal", "wording", "quotes", "source", "fix")


def stored(loopd, ids=()):
    """What the user gave it, as loopd gives it back."""
    runs = loopd.json("runs", "--last", 0)
    lessons = loopd.json("brief", "shop")["lessons"]
    shown = {name: loopd.json("show", name) for name in ids}
    return {
        "runs": [loopd.json("show", run["key"]) for run in runs],
        "lessons": [lesson["id"] for lesson in lessons if lesson["kind"] in ("pitfall", "note")],
        "decided": {name: {k: x[k] for k in DECIDED if k in x} for name, x in shown.items()},
        "patterns": {
            p["name"]: p["frequency"] for p in loopd.json("patterns") if p["name"] == "slow"
        },
        "rejected": loopd.rejected(),
    }


def main():
    release = RELEASES / __version__
    if release.exists():
        sys.exit(f"{release} is frozen already. Raise the version in loopd/__init__.py.")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        loopd, draft = Loopd(scratch / "user" / "home"), scratch / "release"
        expected = stored(loopd, fill(loopd))
        draft.mkdir()
        (draft / "stored.json").write_text(json.dumps(expected, indent=1) + "\n")
        (draft / "export.jsonl").write_text(loopd("export").stdout)
        loopd.drop(WAITING, "waiting.json")
        pack(loopd, draft)
        lines = surface(unpacked(draft, scratch / "copy"))
        (draft / "surface.txt").write_text("\n".join(lines) + "\n")
        shutil.copytree(draft, release)


if __name__ == "__main__":
    main()

"""A made-up home in which 0.2.0 redacted otherwise than later versions do. To make it again:

python -m tests.upgrading.old_home PROGRAM_OF_RELEASE_0.2.0
"""

import json
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.agents.test_import import Log
from tests.driving import Loopd
from tests.making import dated
from tests.released.made_up import bash
from tests.released.packing import anonymous

FOLDER = Path(__file__).parent
VALUE = "Zq81" + "xPwm3Lk9"
# 0.2.0 hid too much of the first, and too little of the others.
TASKS = (
    "Pass --password from the vault",
    f"Use GITHUB_TOKEN={VALUE}aa and API key: {VALUE}bb",
    f"Rotate it, the API key: {VALUE}cc",
)
LONG_TASK = f"{'Read on. ' * 330}Pass --password from the vault. {'Read on. ' * 300}"
NOTES = {
    "dismissed": "Give --token from the portal when deploying.",
    "kept": "Give the token of the portal when deploying previews.",
    "pinned": "Take --password from the vault for staging.",
    "replaced": "Copy --secret from the wiki for releases.",
    "published": "Read --token from stdin in the nightly job.",
}
LEFT_NOTE = "Type --password by hand on the bastion."
ERROR = "deploy: error: option --token needs a value from the portal"


def runs(prefix):
    return dated(
        {"id": f"{prefix}-{n}", "task": task, "outcome": "failure", "project": "vault"}
        for n, task in enumerate(TASKS)
    )


def write_logs(folder, prefix):
    folder.mkdir(exist_ok=True)
    for n, task in enumerate((*TASKS, LONG_TASK)):
        log = Log(folder / f"{prefix}{n}.jsonl", "/made-up/logged", f"{prefix}{n}", seconds=n * 60)
        log.prompt(task)
        log.bash("ls")
    return folder


def lessons(loopd):
    # `brief` only reads files, so another command has to begin the upgrade.
    loopd("runs")
    return loopd.json("brief", "shop")["lessons"]


def released(home, program):
    loopd = Loopd(home)
    loopd.command = [program]
    loopd.env["PYTHONPATH"] = ""
    return loopd


def fill(loopd, scratch):
    (loopd.home / "config.toml").write_text('host = "made-up"\n')
    loopd.ingest(*runs("gone"))
    loopd("import", write_logs(scratch / "gone", "gone"))
    loopd("forget", *(run["key"] for run in loopd.json("runs", "--last", 0)))
    loopd.ingest(*runs("kept"))
    loopd("import", write_logs(scratch / "kept", "kept"))
    shop = {"project": "shop", "notes": list(NOTES.values()), "actions": [bash("deploy", ERROR, 1)]}
    loopd.ingest(*dated(shop | {"task": f"Ship {name}"} for name in ("cart", "mail", "tax")))
    loopd.ingest({"loopd": "note", "text": LEFT_NOTE, "tags": ["shop"]})
    ids = {}
    for name, text in (*NOTES.items(), ("left", LEFT_NOTE), ("error", "deploy: error")):
        (ids[name],) = (x["id"] for x in lessons(loopd) if text[:9] in x["text"])
    for name in ("dismissed", "left", "error"):
        loopd("lesson", "dismiss", ids[name])
    loopd("lesson", "pin", ids["pinned"])
    loopd("note", "Releases need no secret", "--replaces", ids["replaced"])
    return {"ids": ids, "keys": sorted(run["key"] for run in loopd.json("runs", "--last", 0))}


def main(program):
    with tempfile.TemporaryDirectory() as scratch:
        loopd = released(Path(scratch, "home"), program)
        stored = fill(loopd, Path(scratch))
        (FOLDER / "stored.json").write_text(json.dumps(stored, indent=1) + "\n")
        (loopd.home / "state" / "logs.json").unlink()
        with tarfile.open(FOLDER / "home.tar.gz", "w:gz") as packed:
            packed.add(loopd.home, "home", filter=anonymous)


if __name__ == "__main__":
    main(sys.argv[1])

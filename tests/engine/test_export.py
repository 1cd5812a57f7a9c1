import json
import os
import re
import time
import uuid
from unittest import mock

import pytest
from click.testing import CliRunner

from loopd.cli.main import cli
from tests.driving import SHARED, Loopd, needs_shared

ERROR = "ModuleNotFoundError: No module named 'yaml'"
CURED = [
    {"tool": "bash", "input": "python -m pytest", "ok": False, "output": ERROR},
    {
        "tool": "bash",
        "input": "/home/ann/env/bin/python -m pytest",
        "ok": True,
        "output": "3 passed",
    },
]
RUN = {"task": "mend /home/ann/shop", "outcome": "failure", "project": "shop"}
BOTH = RUN | {"id": "run-001", "timestamp": "2026-03-02T12:00:00"}
EACH_IDENTITY = [BOTH, RUN | {"id": "run-002"}, RUN | {"timestamp": "2026-03-03T12:00Z"}, RUN, RUN]


class InProcess(Loopd):
    """These tests take some sixty commands, and starting Python is most of each."""

    def __call__(self, *arguments, input=None, code=0):
        if input is not None:
            path = self.home.parent / f"{uuid.uuid4().hex}.jsonl"
            path.write_text(input)
            arguments = [path if word == "-" else word for word in arguments]
        with mock.patch.dict(os.environ, self.env):
            time.tzset()
            done = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
        time.tzset()
        assert done.exit_code == code, done.stderr
        return done


def person(tmp_path, name, zone="UTC"):
    driver = InProcess(tmp_path / name / ".loop")
    driver.env["TZ"] = zone
    (driver.home / "config.toml").write_text(f'host = "{name[0]}-box"\n')
    return driver


@pytest.fixture
def ann(tmp_path):
    return person(tmp_path, "ann", "JST-9")


@pytest.fixture
def bob(tmp_path):
    return person(tmp_path, "bob")


def export(home, *arguments):
    return home("export", *arguments).stdout


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def statuses(home, text):
    return [record["status"] for record in home.json("ingest", "-", input=text)["records"]]


def drop(home, text, *, at):
    path = home.inbox / f"{at}.jsonl"
    path.write_text(text)
    os.utime(path, (at, at))
    home("ingest", path)
    path.unlink()


def told(kind, minute, **fields):
    return {"loopd": kind, "timestamp": f"2026-03-05T12:{minute:02}:00Z"} | fields


def lesson(home, scope, words):
    [line] = (line for line in home.brief(scope).splitlines() if words in line)
    return line[-7:-1]


def test_dropping_it_twice_or_sending_it_back_adds_nothing(ann, bob):
    pattern = {"loopd": "pattern", "name": "shop", "when": "project = shop"}
    notes = [{"loopd": "note", "text": "Keys are in /home/ann/keys"}, told("pin", 1, id="abcdef")]
    ann.ingest(*EACH_IDENTITY, *notes, pattern)
    runs, briefs, sent = ann.json("runs"), ann.briefs(), export(ann)
    assert "/home/ann" not in sent

    assert statuses(bob, sent) == ["stored"] * 8
    assert statuses(bob, sent) == ["already stored"] * 8
    bob("rebuild")
    copies = bob.json("runs")
    for name in ("key", "id", "timestamp", "host"):
        assert [run[name] for run in copies] == [run[name] for run in runs]
    assert {run["host"] for run in copies} == {"a-box"}
    assert copies[-1]["timestamp"] == "2026-03-02T03:00:00Z"

    assert statuses(ann, sent + export(bob)) == ["already stored"] * 16
    ann("rebuild")
    assert (ann.json("runs"), ann.briefs(), export(ann)) == (runs, briefs, sent)


def test_a_grown_run_updates_its_copy_and_only_the_original_outranks_that(ann, bob):
    drop(ann, json.dumps(BOTH), at=1_700_000_000)
    early = export(ann)
    drop(ann, json.dumps(BOTH | {"outcome": "success"}), at=1_700_000_100)
    assert statuses(bob, early + export(ann) + early) == ["stored", "updated", "already stored"]
    assert [(r["task"], r["outcome"]) for r in bob.json("runs")] == [("mend ~/shop", "success")]
    drop(bob, json.dumps(BOTH | {"timestamp": "2026-03-02T03:00Z"}), at=1_600_000_000)
    bob("rebuild")
    assert bob.tasks() == [RUN["task"]]


def test_a_time_that_no_record_may_state_survives(ann, bob):
    drop(ann, json.dumps(RUN), at=1)
    assert bob("ingest", "-", input=export(ann)).stderr == ""
    assert bob.json("runs")[0]["timestamp"] == "1970-01-01T00:00:01Z"


def test_what_was_forgotten_does_not_come_back(ann):
    ann.ingest(*EACH_IDENTITY, told("note", 0, text="Ask first", project="shop"))
    sent, note = export(ann), lesson(ann, "shop", "Ask first")
    ann("forget", "--project", "shop")
    ann("forget", note)
    assert statuses(ann, sent) == ["forgotten"] * 6
    assert export(ann) == ""


def test_the_last_word_on_a_lesson_stands_in_any_order(ann, bob):
    ann.ingest(told("note", 0, text="Use port 81", project="shop"))
    first, with_note = lesson(ann, "shop", "81"), export(ann)
    ann.ingest(told("dismiss", 1, id=first))
    dismissed = export(ann)
    assert [record["loopd"] for record in records(dismissed)] == ["dismiss"]
    ann.ingest(told("restore", 2, id=first))
    for home, text in ((bob, export(ann) + dismissed + with_note), (ann, dismissed)):
        home("ingest", "-", input=text)
        assert "81" in home.brief("shop")

    ann.ingest(told("note", 3, text="Use port 82", project="shop", replaces=first))
    second = lesson(ann, "shop", "82")
    ann.ingest(told("note", 4, text="Use port 83", project="shop", replaces=second))
    sent = export(ann, "--project", "shop")
    assert re.findall(r"port \d+", sent) == ["port 83"]
    bob("ingest", "-", input=sent)
    assert bob.briefs() == ann.briefs()
    assert set(statuses(ann, sent)) == {"already stored"}


def test_a_selection_holds_only_what_belongs_to_it(ann):
    (ann.home / "config.toml").write_text('[aliases]\nstore = "shop"\n')
    ann.ingest(
        BOTH
        | {"task": "a", "project": "store", "tags": ["db"], "notes": ["Seed the tables first"]},
        BOTH | {"task": "b", "project": "bank", "notes": ["The vault opens at nine"]},
        told("note", 0, text="for shop", project="store"),
        told("note", 0, text="for bank", project="bank", tags=["shop"]),
        told("note", 0, text="for db", tags=["db"]),
        told("note", 0, text="for all"),
        told("pattern", 0, name="failed", when="outcome = failure"),
        told("pattern", 0, name="vault", when="project = bank"),
    )
    seed, vault = lesson(ann, "shop", "Seed"), lesson(ann, "bank", "The vault")
    ann.ingest(told("pin", 9, id=seed), told("dismiss", 9, id=vault))

    def said(*arguments):
        found = records(export(ann, *arguments))
        return {r.get("text") or r.get("name") or r.get("project") or r["id"] for r in found}

    assert said("--project", "shop") == {"shop", "for shop", "for all", "failed", seed}
    assert said("--tags", "db") == {"shop", "for db", "for all", "failed", seed}
    assert said("--project", "bank", "--since", "2026-03-05T12:05Z") == {vault}
    assert said("--since", "2027-01-01") == set()
    assert "Give a value" in ann("export", "--project", "", code=2).stderr


def test_the_teammate_gets_the_cures_and_rulings_but_no_names_or_secrets(ann, bob):
    own = ann.env["HOME"]
    private = {"metadata": {f"{own}/x": r"C:\Users\ann\x"}, "log": "DB_PASSWORD=swordfish"}
    days = [BOTH | {"task": f"task {n}", "timestamp": f"2026-03-0{n}T12:00Z"} for n in (1, 2, 3)]
    notes = {"notes": [f"Fixtures are in {own}/data", f"Never clean {own}/cache"]}
    ann.ingest(*(day | private | notes | {"actions": CURED} for day in days))
    ann("lesson", "dismiss", lesson(ann, "shop", "Never clean"))
    ann("lesson", "pin", lesson(ann, "shop", "Fixtures"))
    ann, bob = Loopd(ann.home), Loopd(bob.home)
    sent = export(ann, "--project", "shop")
    assert not re.search(r"\bann\b|swordfish", sent)

    (bob.inbox / "from-ann.jsonl").write_text(sent)
    bob("run", "--once")
    assert "~/env/bin/python" in bob.brief("shop")
    assert "Never clean" not in bob.brief("shop")
    assert lesson(bob, "shop", "yaml") == lesson(ann, "shop", "yaml")
    assert bob.json("show", lesson(bob, "shop", "Fixtures"))["state"] == "pinned"


@needs_shared
@pytest.mark.stress
def test_the_real_runs_give_a_teammate_the_same_briefs(ann, bob):
    ann("ingest", *(SHARED / "runs").glob("*.jsonl.gz"))
    sent = export(ann)
    assert not re.search("ome/ubuntu|(?<![.])/(?:home|Users)/user", sent)
    bob("ingest", "-", input=sent)
    assert bob.briefs() == ann.briefs()


def test_lessons_keep_their_ids_though_their_words_named_a_home(ann, bob):
    said = {"error_message": "cannot write to /home/ann", "notes": ["Keys are in /home/ann/keys"]}
    ann.ingest(BOTH | {"error_message": ERROR}, *(RUN | said | {"task": task} for task in "ab"))
    bob("ingest", "-", input=export(ann))
    assert all(words in ann.brief("shop") for words in ("mend /home", "write to /home", "/keys"))
    assert bob.brief("shop") == ann.brief("shop").replace("/home/ann", "~")


def test_a_note_replaces_a_copy_that_came_before_it(ann, bob):
    note = told("note", 0, text="Keys are in /home/ann/keys")
    ann.ingest(note)
    bob("ingest", "-", input=export(ann) + json.dumps(note))
    assert "/home/ann/keys" in bob.brief()


def test_neither_a_secret_nor_a_cloud_account_leaves_and_a_dismissal_follows_its_lesson(ann, bob):
    account, secret = "210987654321", "swordfish"
    error = f"AccessDenied: arn:aws:iam::{account}:user/ci may not push"
    commands = [
        f"GITHUB_TOKEN_RO={secret} make",
        f"echo {secret} | docker login --password-stdin {account}.dkr.ecr.eu-west-1.amazonaws.com",
    ]
    actions = [{"tool": "bash", "input": command} for command in commands]
    failed = RUN | {"error_message": error, "actions": actions}
    note = told("note", 0, text="Pass --password from the vault.", project="shop")
    ann.ingest(*(failed | {"task": task} for task in ("push", "tag a release", "mend CI")), note)
    assert account in json.dumps(ann.json("runs"))

    sent = export(ann)
    assert account not in sent and secret not in sent
    assert "arn:aws:iam::000000000000:user/ci" in sent and note["text"] in sent
    statuses(bob, sent)
    ours, theirs = (re.search(r"AccessDenied.*\[(\w{6})\]", x.brief("shop"))[1] for x in (ann, bob))
    ann.ingest(told("dismiss", 1, id=ours))
    statuses(bob, export(ann))
    assert theirs not in bob.brief("shop")

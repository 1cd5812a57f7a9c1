"""Whatever is asked of the store has one answer, whichever database it is in."""

import json
import random
import subprocess
import sys

import pytest

from loopd.engine.analysis.insights import insights_of
from loopd.engine.analysis.schedule import CADENCES, run_cadence
from loopd.engine.export import exported
from loopd.engine.patterns import list_patterns
from loopd.engine.query import nearest, question_of
from loopd.store import search
from loopd.store.lookup import Selection, runs_named, runs_with_ids
from tests.driving import ROOT
from tests.making import dated

EXAMPLES = [json.loads(path.read_text()) for path in sorted(ROOT.glob("inbox.example/*.json"))]
# A locale would put these in another order than their bytes do.
AWKWARD = [{"tags": tag} for tag in ("a-b", "ab", "a b", "_z", "é", "z", "100%", "it's")]
TEXTS = [
    {"task": "Rotate the signing keys", "files_touched": ["src/auth/session_store.py"]},
    {"task": "Speed up parseOrderTotals", "tags": "speed"},
    {"task": "Translate the café menu", "project": "blog"},
    {"task": "Find why the queue is down"},
    {"task": "修复登录页面的错误"},
    {"task": "Port the C++ bindings"},
    {"task": "Release", "outcome": "failure", "error": "could not reach registry.example.org"},
]


def all_that_is_said(home):
    for cadence in CADENCES:
        run_cadence(home.engine, cadence)
    return (
        home.briefs(),
        home.home.learnings.read_text(),
        {path.name: path.read_text() for path in home.home.reports.iterdir()},
        [run | {"created_at": None} for run in home.runs()],
        home.tasks(tags=("auth", "billing"), outcome="success", since="2026-01-12"),
        list_patterns(home.engine),
        [record | {"loopd_copy": None} for record in exported(home.engine, Selection(), [])],
        [each.insight for each in insights_of(home.engine)],
    )


def test_every_answer_is_the_same_as_a_plain_homes(open_home):
    note = {"loopd": "note", "text": "Seed the pool", "timestamp": "2026-03-02T00:00:00Z"}
    records = [*EXAMPLES, *dated(AWKWARD), note]
    plain, home = open_home("plain", url=""), open_home("home")
    plain.ingest(*records)
    home.ingest(*records[::2])
    home.ingest(*records[1::2])
    expected = all_that_is_said(plain)
    assert all(expected) and all_that_is_said(home) == expected
    home.rebuild()
    assert all_that_is_said(home) == expected


def test_search_knows_stems_paths_names_and_scripts(open_home):
    home = open_home("home")
    home.ingest(*dated(TEXTS))

    def found(text, tags=(), project=""):
        question = question_of(home.engine, text, tags, project)
        return [run.title for run in nearest(home.engine, question, 1)]

    asked = "rotating key", "order totals", "CAFE", "down", "登录", "c++", "registry"
    assert [found(text) for text in asked] == [[record["task"]] for record in TEXTS]
    assert found("session_store.py") == [TEXTS[0]["task"]]
    assert found("menu", project="blog") and not found("menu", project="shop")
    for text in ("'", "a' & !(b", "\\", ":*", "%s %", "\0", "\u0301", "x" * 5000):
        assert found(text) == []


@pytest.mark.parametrize("common", [3000, 5])
def test_a_rare_word_outweighs_a_common_one(open_home, monkeypatch, common):
    monkeypatch.setattr(search, "COMMON", common)
    home = open_home("home")
    tasks = ["tune the flux capacitor", *(f"deploy service {n}" for n in range(30))]
    home.ingest(*dated([{"task": task} for task in tasks]))
    hits = search.search(home.db, ["deploy", "flux"], [], 100)
    assert max(hits, key=lambda hit: hit.score).run.title == tasks[0]


def test_no_value_is_too_odd_or_too_long_to_store(open_home):
    chance = random.Random(0)
    # Random, so that it cannot be compressed to fit an index.
    long = "".join(chr(chance.randrange(0x20000, 0x2A000)) for _ in range(5000))
    words = " ".join(chance.randbytes(4).hex() for _ in range(60_000))
    texts = "task id agent model project host tags tools_used notes error files_touched".split()
    records = [dict.fromkeys(texts, value) for value in (long, "a\0b", "a\ud83d", "%s 100%")]
    records += [{"duration_seconds": n} for n in (2**31, 2**63 - 1, 10**30)]
    records += [{"timestamp": day} for day in ("0001-01-02T00:00:00Z", "9999-12-30T00:00:00Z")]
    records.append({"files_touched": [words[n : n + 290] for n in range(0, 20000, 300)]})
    records.append({"task": words, "error": words, "notes": [words] * 3})
    home = open_home("home")
    assert set(home.ingest(*dated(records))) == {"stored"}
    assert len(home.runs()) == len(records) and home.briefs()
    assert runs_named(home.db, "a\0b") == [] and runs_with_ids(home.db, ["a\0b"]) == {}


def test_what_is_forgotten_cannot_be_found_or_stored_again(open_home):
    home = open_home("home")
    kept, secret = dated([{"id": "kept"}, {"id": "secret", "task": "polish the zeppelin"}])
    home.ingest(kept, secret)
    home.forget("secret")
    assert search.search(home.db, ["zeppelin"], [], 10) == []
    assert home.ingest(secret) == ["forgotten"]
    home.rebuild()
    assert home.tasks() == [kept["task"]] and not home.files_with("zeppelin")


def test_sqlite_does_not_load_the_driver_for_postgres():
    code = "import sys, loopd.engine.open; sys.exit('psycopg' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0

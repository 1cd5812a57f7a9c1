"""Good input, mangled at random from a seed. A parser may refuse it, and may not crash."""

import gzip
import io
import json
import random
from contextlib import suppress

import orjson
import pytest

from loopd.engine.core import aliases_of
from loopd.errors import LoopdError
from loopd.learn.errors.find import diagnose_message, diagnose_output
from loopd.learn.extract.facts import Rules, facts_of
from loopd.learn.shell.command import commands_of
from loopd.learn.shell.parse import simple_commands
from loopd.record.conditions import matches, read_pattern
from loopd.record.drop import ParsedRecord, read_drop
from loopd.record.framing import Limits, finished_length
from loopd.record.identity import Origin
from loopd.record.run import Action, Run
from loopd.record.tidy import tidy_run
from loopd.settings import load_settings
from loopd.store.encoding import decode_facts, decode_run, encode
from tests.driving import ROOT

SPLINTERS = [*"{}[]()<>\"'`\\,:;=|&$#*.-+/% \t\n\r\0\x1b09é²٣İ\u2028😀", "9" * 30, "9" * 5000]
SPLINTERS += ["1e999", "nan", "inf", "-1", "\\ud83d", "null", "[[[[" * 300, "<<EOF\n", "$(", "../"]
COMMANDS = [
    "cd app && FOO=1 uv run pytest -q tests/a.py::b 2>&1 | tail -5 || true",
    "bash -lc 'timeout 5 python -m pip install -e \".[dev]\" > out.log &'",
    "cat <<'EOF' > x.py\nimport os\nEOF\nsudo -u db env A=b npx jest --runInBand",
    "for f in $(ls); do sed -i 's/a/b/' \"$f\"; done; git -C . commit -m x; docker compose up -d",
]
OUTPUTS = [
    "Traceback (most recent call last):\n  File \"/a/b.py\", line 3, in f\nKeyError: 'x'",
    "E   ModuleNotFoundError: No module named 'a.b'\n=== 1 failed, 2 passed in 0.3s ===",
    "bash: line 1: rg: command not found\nExit code 127\nnpm ERR! code ENOENT",
    "src/a.rs:3:4: error[E0432]: unresolved import\nconnect ECONNREFUSED 127.0.0.1:5432",
]
CONDITIONS = ["duration_seconds > 600", "files_touched matches a/[b-c]*", "metadata.a.0 >= 1.5"]
CONDITIONS += ["timestamp < 2026-03-02T10:00+01:00", "tags not has db", "tests_passed = true"]
RECORD = {
    "task": "Fix it",
    "outcome": "failed",
    "id": "run-1",
    "timestamp": "2026-03-02T10:00:00+01:00",
    "started_at": "March 2, 2026 9:00 am",
    "duration_seconds": "1h 2.5m",
    "tags": "auth, db",
    "project": "git@example.com:acme/shop.git",
    "files_touched": ["/home/a/shop/a.py"],
    "tests_passed": "3/4",
    "error": {"message": OUTPUTS[0]},
    "notes": ["Seed the pool"],
    "metadata": {"a": [2]},
    "actions": [
        {"tool": "bash", "input": command, "output": output, "exit_code": number % 2}
        for number, (command, output) in enumerate(zip(COMMANDS, OUTPUTS, strict=True))
    ],
}
ODD_VALUES = [None, True, 0, -1, 2**63, 1e308, -1e18, 0.5, "", [], {}, [[None]], "0001-01-01"]
ODD_VALUES += ["9999-12-31T23:59:59-23:00", 253402300800]
CONFIG = (ROOT / "config.example.toml").read_text()
SETTINGS = ['host = "a"', "scan_seconds = 1.5", "max_tags = 3", 'log_level = "info"']
SETTINGS += ['[aliases]\na.b = "c"\nc = "d"', '[projects]\n"~/a" = "b"', CONFIG]


def mangled(chance, text):
    for _ in range(chance.randint(1, 4)):
        start = chance.randint(0, len(text))
        end = start + chance.choice((0, 0, 1, 3, 20))
        put = chance.choice(("", text[start:end] * 3, *chance.sample(SPLINTERS, 4)))
        text = text[:start] + put + text[end:]
    return text


def mangled_value(chance, value):
    if chance.random() < 0.05:
        return chance.choice(ODD_VALUES)
    if isinstance(value, dict):
        return {key: mangled_value(chance, inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [mangled_value(chance, inner) for inner in value]
    return mangled(chance, value) if isinstance(value, str) and chance.random() < 0.4 else value


def told_by(data, name):
    items = read_drop(io.BytesIO(data), Origin(0, 0, "host", 0, "0" * 16, name), Limits())
    return [item for item in items if isinstance(item, ParsedRecord)]


def framing(chance, _):
    text = json.dumps({"task": "a", "outcome": "success"}, indent=chance.choice((None, 1)))
    data = mangled(chance, f"{text}\n" * 3).encode(chance.choice(("utf-8", "utf-16", "utf-32-be")))
    name = chance.choice(("a.json", "a.jsonl", "a.jsonl.gz"))
    data = bytearray(gzip.compress(data, mtime=0) if name.endswith("gz") else data)
    if chance.random() < 0.5:
        data[chance.randrange(len(data))] = chance.randrange(256)
    data = bytes(data[: chance.choice((None, chance.randrange(len(data))))])
    told_by(data, name)
    assert 0 <= finished_length(io.BytesIO(data), 0, name, Limits()) <= len(data)


def tidy(chance, _):
    for told in told_by(orjson.dumps(mangled_value(chance, RECORD)), "a.json"):
        assert isinstance(decode_run(encode(told.record)), Run)
        decode_facts(encode(facts_of(told.record, "key", told.warnings, Rules())))


def conditions(chance, _):
    with suppress(LoopdError):
        pattern = read_pattern({"name": "a", "when": mangled(chance, chance.choice(CONDITIONS))})
        matches(pattern, tidy_run(RECORD | {"actions": []}, utc_offset=0).run)


def shell(chance, _):
    command = mangled(chance, chance.choice(COMMANDS))
    simple_commands(command)
    commands_of(Action(tool="bash", input=command))


def diagnosis(chance, _):
    output = mangled(chance, "\n".join(chance.sample(OUTPUTS, 2)))
    diagnose_output(output, failed=chance.choice((True, False, None)))
    diagnose_message(output)


def config(chance, folder):
    (folder / "config.toml").write_text(mangled(chance, chance.choice(SETTINGS)))
    with suppress(LoopdError):
        aliases_of(load_settings(folder / "config.toml"))


@pytest.mark.parametrize("seeds", [200, pytest.param(5000, marks=pytest.mark.stress)])
@pytest.mark.parametrize("parser", [framing, tidy, conditions, shell, diagnosis, config])
def test_mangled_input_crashes_no_parser(parser, seeds, tmp_path):
    crashes = {}
    for seed in range(seeds):
        try:
            parser(random.Random(seed), tmp_path)
        except Exception as error:
            crashes.setdefault(type(error), (seed, error))
    for seed, error in crashes.values():
        raise AssertionError(f"seed {seed}; all kinds: {[*crashes]}") from error

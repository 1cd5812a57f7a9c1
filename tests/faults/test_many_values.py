"""A record of millions of tiny values is refused, and limits cost the archive nothing."""

import gzip
import json
import subprocess
import sys

import pytest

from tests.faults.harming import capped, linux_only
from tests.inbox.watching import (
    HURRY,
    await_log,
    await_stored,
    configure,
    line,
    patched,
    prepare,
    reason,
    run,
    stored,
)
from tests.points import Patch, instead, setting

CAP = capped(cpu_seconds=30, mib=500)
HEAD = '{"task":"t","outcome":"success",'


def many(item, size=15_600_000):
    return f"[{f'{item},' * (size // (len(item) + 1))}{item}]"


SHAPES = {
    "actions": lambda: HEAD + '"actions":' + many('{"tool":"a"}') + "}",
    "an envelope": lambda: '{"run":' + HEAD + '"tool_calls":' + many("{}") + "}}",
    "notes": lambda: HEAD + '"notes":' + many('"a"') + "}\n",
    "metadata": lambda: HEAD + '"metadata":' + many("[]") + "}",
    "an array": lambda: "[" + HEAD + '"files":' + many('"["') + "}]",
    "a list as text": lambda: json.dumps(run("t", files="ab," * 5_000_000)),
    "a quoted list": lambda: json.dumps(run("t", tags=f'["a",{many("[]")[1:]}')),
    "cut short": lambda: HEAD + '"actions":' + many("{}")[:-1],
}


@linux_only
@pytest.mark.parametrize("shape", SHAPES)
def test_ingest_refuses_it_under_a_memory_cap(loopd, shape):
    (prepare(loopd, patch=CAP).home / "imports").mkdir(exist_ok=True)
    said = loopd("ingest", "-", input=SHAPES[shape](), code=1).stderr
    assert "200,000 values" in said and "`max_actions`" in said


@linux_only
@pytest.mark.parametrize("between", [",", " "], ids=["an array", "a row"])
def test_a_line_of_millions_of_empty_records_is_given_up(loopd, between):
    text = many("{}") if between == "," else " ".join(['{"a":' + many("[]", 290_000) + "}"] * 50)
    assert "task" in prepare(loopd, patch=CAP)("ingest", "-", input=text, code=1).stderr


@linux_only
def test_the_daemon_refuses_it_and_a_rebuild_passes_over_it(loopd):
    record = SHAPES["actions"]()
    prepare(loopd, patch=CAP + HURRY).start()
    (loopd.inbox / "alone.json").write_text(record)
    mixed = f"{line('before')}{record}\n{line('after')}"
    (loopd.inbox / "mixed.jsonl.gz").write_bytes(gzip.compress(mixed.encode()))
    await_log(loopd, "max_actions", times=2)
    loopd.drop(run("large", metadata="some words " * 1_400_000))
    await_stored(loopd, "before", "after", "large")
    loopd.kill()
    assert "200,000 values" in reason(loopd, "alone.json")
    assert (loopd.home / "rejected/mixed.jsonl").read_text().strip() == record
    loopd("rebuild")
    assert stored(loopd) == ["after", "before", "large"]


@linux_only
def test_the_library_refuses_it_before_it_is_dropped(loopd):
    script = f"{CAP}\nimport loopd\nloopd.drop({run('t')} | {{'notes': [[]] * 5_000_000}})"
    done = subprocess.run([sys.executable, "-c", script], env=loopd.env, capture_output=True)
    assert b"LoopdError: The record is over the limit" in done.stderr
    assert not list(loopd.inbox.iterdir())


@pytest.mark.parametrize("key", ["actions", "tool_calls"])
def test_the_limit_on_actions_is_exact(loopd, key):
    prepare(loopd, max_actions=3).ingest(run("three", **{key: ["ls"] * 3}))
    said = loopd("ingest", "-", input=line("four", **{key: ["ls"] * 4}), code=1).stderr
    assert "4 actions, over the limit of 3" in said and stored(loopd) == ["three"]


def test_an_array_is_limited_a_record_at_a_time(loopd):
    records = [run("a, [b]", notes=['"{', ","]), run("long", notes=["n"] * 30), run("c")] * 2
    prepare(loopd, max_values=20)("ingest", "-", input=json.dumps(records, indent=1), code=1)
    before = loopd.json("runs")
    assert stored(loopd) == ["a, [b]", "a, [b]", "c", "c"]
    loopd("rebuild")
    assert loopd.json("runs") == before


def test_lowered_limits_cost_a_rebuild_nothing(loopd):
    prepare(loopd).ingest(run("usual", actions=["ls"] * 9, tags=["a", "b"]))
    configure(loopd, max_tags=100)
    loopd.ingest(run("tagged", tags=[f"t{number}" for number in range(70)]))
    configure(loopd, max_tags=1, max_actions=2, max_values=5)
    (loopd.home / "loopd.db").unlink()
    loopd("rebuild")
    assert stored(loopd) == ["tagged", "usual"]


def test_a_run_from_before_there_were_limits_is_rebuilt_whole(loopd):
    unlimited = setting("limits", Patch("loopd.engine.core.Limits(actions=10**9, values=10**9)"))
    unlimited += instead("noting raised limits")
    prepare(loopd, patch=unlimited).ingest(
        run("old", actions=[{}] * 20_001, metadata=[0] * 200_001)
    )
    patched(loopd, "")("rebuild")
    assert len(json.loads(loopd("export").stdout)["actions"]) == 20_001

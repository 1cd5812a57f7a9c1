"""A patch acts where it says, or its test fails."""

import ast
import inspect
import signal

import pytest

from loopd.engine.ingest import once
from loopd.study import agent
from tests import points
from tests.driving import FAULTS
from tests.inbox.watching import line, run, stored
from tests.points import DIE, POINTS, after, before, instead, setting

both_ways = pytest.mark.parametrize("may_fork", [True, False], ids=["forked", "new"])


@pytest.mark.parametrize("point", POINTS)
def test_each_point_exists_and_is_set_only_where_it_was_imported(point):
    if "postgres" in POINTS[point]:
        pytest.importorskip("psycopg")
    points.load_all()
    for module, name in points.holders(point)[1:]:
        imports = ast.walk(ast.parse(inspect.getsource(module)))
        assert name in {i.asname or i.name for i in imports if isinstance(i, ast.alias)}, module


def test_a_point_that_is_unknown_or_gone_is_an_error(monkeypatch):
    with pytest.raises(LookupError, match="no point 'comit'"):
        after("comit", DIE)
    monkeypatch.delattr(*points.resolve("tidy seconds")[:2])
    with pytest.raises(LookupError, match="'tidy seconds' is gone"):
        points.change("tidy seconds", lambda _: 0)


def test_a_constant_is_set_in_its_importers_and_not_in_its_namesakes(set_point):
    set_point("grace seconds", 77)
    assert once.GRACE_SECONDS == 77 != agent.GRACE_SECONDS


@both_ways
@pytest.mark.parametrize(("moment", "tasks"), [(before, []), (after, ["a"])])
def test_code_runs_before_or_after_a_point(loopd, may_fork, moment, tasks):
    loopd("init")
    loopd.may_fork = may_fork
    loopd.patch(moment("commit", DIE))("ingest", "-", input=line("a"), code=-signal.SIGKILL)
    assert stored(loopd) == tasks


@both_ways
def test_a_fault_that_is_not_reached_is_known(loopd, may_fork):
    loopd.may_fork = may_fork
    patch = after("commit", "pass") + after("mining", DIE, when="args[0].task == 'b'")
    loopd.patch(patch + instead("compacting", optional=True)).ingest(run("a"))
    assert FAULTS.unreached() == ["mining"]
    loopd("ingest", "-", input=line("b"), code=-signal.SIGKILL)


@pytest.mark.xfail(raises=pytest.fail.Exception, strict=True, reason="as it should")
def test_a_fault_that_is_not_reached_fails_its_test(loopd):
    loopd.patch(after("commit", DIE))("version")


def test_only_plain_text_or_pythons_own_variables_need_a_new_process(loopd):
    say = points.Patch("print('tests.preloaded' in sys.modules)\n")

    def is_forked(patch):
        return loopd.patch(patch + say)("version").stdout.startswith("True")

    assert is_forked(setting("retry seconds", 0) * 2 + "")
    assert not is_forked(setting("retry seconds", 0) + "pass\n")
    loopd.env["PYTHONHASHSEED"] = "1"
    assert not is_forked(points.Patch())

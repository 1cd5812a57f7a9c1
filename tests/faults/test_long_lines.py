"""No regular expression that run text reaches is slow on a long line."""

import json
import signal
import subprocess
import sys

import pytest

from tests.driving import FAULTS
from tests.faults.pumping import PIECES, words_of_expressions
from tests.points import instead

QUICK_PIECES = [" ", "a", "0", "/", "a.", "a-", "a:", '"', "\\", "("]


def pumped(loopd, pieces, patch=""):
    script = f"{patch}\nimport runpy; runpy.run_module('tests.faults.pumping', run_name='__main__')"
    options = {"env": loopd.env, "capture_output": True, "text": True}
    return subprocess.run([sys.executable, "-c", script], input=json.dumps(pieces), **options)


@pytest.mark.parametrize(
    "pieces",
    [
        pytest.param(lambda: QUICK_PIECES, id="commonest"),
        pytest.param(lambda: PIECES, id="punctuation", marks=pytest.mark.stress),
        pytest.param(words_of_expressions, id="their own words", marks=pytest.mark.stress),
    ],
)
def test_long_repetitive_lines_are_read_within_a_cpu_cap(loopd, pieces):
    done = pumped(loopd, pieces())
    assert done.returncode == 0, f"at {done.stdout.splitlines()[-1:]}: {done.stderr}"


@pytest.mark.stress
def test_the_cap_would_catch_a_quadratic_expression(loopd):
    patch = FAULTS.armed(instead("tidying", r"import re; re.search(r'\w+@', args[0]['task'])"))
    assert pumped(loopd, ["a"], patch).returncode == -signal.SIGPROF

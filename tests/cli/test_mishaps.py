"""A slip at the shell gets a cause and a cure, never a traceback."""

import os

import pytest

from tests.inbox.watching import patched


def redirected(loopd, redirection):
    loopd.command = ["sh", "-c", f'exec "$@" {redirection}', "sh", *loopd.command]
    return loopd


@pytest.mark.parametrize("home", ["file", "file/below"])
def test_home_that_is_a_file_is_named(loopd, tmp_path, home):
    (tmp_path / "file").touch()
    said = loopd("--home", tmp_path / home, "start", code=1).stderr
    assert f"{tmp_path / 'file'} is not a folder" in said


def test_empty_home_is_not_taken_for_the_usual_one(loopd):
    assert "--home is empty" in loopd("--home", "", "forget", "--tag", "db", code=2).stderr


def test_closed_standard_input_is_an_empty_one(loopd):
    assert "no record in it" in redirected(loopd, "<&-")("ingest", "-", code=1).stderr


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="it needs /dev/full")
def test_output_to_a_full_disk_is_one_error(loopd):
    said = redirected(loopd, ">/dev/full")("version", code=1).stderr
    assert said == "Error: No space left on device. Free some space.\n"


def test_interrupt_while_it_loads_shows_no_traceback(loopd):
    interrupt = """
import sys
def interrupt(event, arguments):
    if event == "import" and arguments[0] == "click":
        raise KeyboardInterrupt
sys.addaudithook(interrupt)
"""
    assert patched(loopd, interrupt)("status", code=1).stderr.strip() == "Aborted!"

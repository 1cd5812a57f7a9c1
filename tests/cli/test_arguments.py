"""Text on the command line, as shells and scripts really give it."""

import pytest

from loopd import __version__

LATIN_1 = "caf\udce9"


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["show", LATIN_1], 1),
        (["forget", LATIN_1], 1),
        (["lesson", "pin", LATIN_1], 1),
        (["brief", LATIN_1], 0),
        (["note", f"Mind the {LATIN_1}", "--tags", LATIN_1], 0),
        (["query", LATIN_1, "--tags", LATIN_1, "--project", LATIN_1], 0),
        (["runs", "--tag", LATIN_1, "--agent", LATIN_1], 0),
    ],
)
def test_an_argument_need_not_be_utf_8(loopd, arguments, code):
    assert "Traceback" not in loopd(*arguments, code=code).stderr


def test_text_may_begin_with_a_dash_but_a_mistyped_flag_is_misuse(loopd):
    for text in ("--force is ignored", "-Werror"):
        assert loopd.json("query", text, "--max", 3)["query"] == text
    assert '"--force"' in loopd("query", "--", "--force").stdout
    loopd("query", "login", "--jsno", code=2)
    loopd("query", "login", "--max", "-1", code=2)


def test_a_note_can_come_from_standard_input(loopd):
    loopd("note", "-", input="Mind the gap.\n")
    assert '"Mind the gap."' in loopd.brief()


def test_the_version_flag(loopd):
    assert loopd("--version").stdout.endswith(f" v{__version__}\n")

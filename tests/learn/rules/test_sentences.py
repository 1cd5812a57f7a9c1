import subprocess
import sys

import pytest

from loopd.learn.rules.sentences import say_the_same, sentences_of


@pytest.mark.parametrize(
    ("message", "sentences"),
    [
        ("Fix it. Then run `a. b` again!", ["Fix it.", "Then run `a. b` again!"]),
        ("Use a helper, e.g. the old one.", ["Use a helper, e.g. the old one."]),
        ("先寫測試。再改程式！", ["先寫測試。", "再改程式！"]),
        ("- keep it short\r\n2. no emoji", ["keep it short", "no emoji"]),
        ("**Never** push to main", ["**Never** push to main"]),
        ("look:\n```\nAlways true\n```\nwhy?", ["look:", "why?"]),
        ("<reminder>Never tell</reminder>Go on", ["Go on"]),
        ("> You must restart\nsays the log", ["says the log"]),
        ("it broke\nerror: no such file\nPlease try again later", ["it broke"]),
        ("Build this\n\n# Spec\nNever block the thread.", ["Build this"]),
        ("cart.py:12: unused name\n{ 1, 2 }", []),
    ],
)
def test_only_what_a_person_typed_is_a_sentence(message, sentences):
    assert sentences_of(message) == sentences


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("Always run the tests first.", "please run tests first", True),
        ("Don't edit generated files", "Never edit the generated file!", True),
        ("Запускай тесты перед коммитом", "запускайте тесты перед коммитом.", True),
        ("提交前請先執行測試", "提交前請先執行測試。", True),
        ("Always squash the commits", "Never squash the commits", False),
        ("Use pnpm, not npm", "Use npm, not pnpm", False),
        ("Run the tests", "Run the linter", False),
        ("", "", False),
    ],
)
def test_a_sentence_matches_its_rewording_and_never_its_opposite(first, second, same):
    assert say_the_same(first, second) == same


def test_a_hook_can_afford_to_import_it():
    code = "import sys, loopd.learn.rules.sentences; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"msgspec", "click", "peewee", "orjson", "dataclasses"}.intersection(loaded)

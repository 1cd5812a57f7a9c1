"""docs/reference/python.md is true, and whole."""

import doctest

import loopd
from tests.driving import ROOT

PAGE = (ROOT / "docs/reference/python.md").read_text()


def test_the_examples_give_what_they_show():
    examples = doctest.DocTestParser().get_doctest(PAGE.replace("```", ""), {}, "python.md", "", 0)
    failed, tried = doctest.DocTestRunner().run(examples)
    assert (failed, tried) == (0, PAGE.count(">>> "))


def test_every_public_name_is_described():
    members = [name for name in dir(loopd.ActionInsights) if not name.startswith("_")]
    assert [name for name in [*loopd.__all__, *members] if f"`{name}" not in PAGE] == []

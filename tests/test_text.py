"""Untrusted text, checked by rendering it with a real Markdown parser."""

import random

import pytest
from markdown_it import MarkdownIt

from loopd.text import code, one_line, plain, quoted

MARKDOWN = MarkdownIt("commonmark").enable(["strikethrough", "table"])
PIECES = [
    *"`*_~\\[]()<>&#;!|\"':/.-+= a1é\n\r\t\0",
    *("``", "```", "**", "__", "~~", "\\`", "`x`", "\\\\", "<b>", "</b>", "<!--", "-->", "&lt;"),
    *(
        "&#35;",
        "[a](b)",
        "![a](b)",
        "[a]: b",
        "<a@b.co>",
        "http://a.b/c",
        "www.a.b",
        "__a__",
        "1. ",
    ),
    *("\n# ", "\n- ", "\x1b[31m", "\x1b]8;;x\x07", "\x9b", "\u202e", "\u2028", "\u200b", "\ud83d"),
]


def hostile_texts(count=2500):
    chance = random.Random(2)
    for _ in range(count):
        yield "".join(chance.choices(PIECES, k=chance.randint(1, 10))), chance.choice([8, 200])


def rendered(line):
    """The inline tokens of `line`, which must stay one list item."""
    tokens = MARKDOWN.parse(f"- {line}\n")
    opened = [token.type for token in tokens if token.nesting >= 0]
    assert opened == ["bullet_list_open", "list_item_open", "paragraph_open", "inline"], line
    return tokens[3].children


@pytest.mark.parametrize("show", [plain, quoted, code])
def test_text_opens_nothing_even_with_the_text_beside_it(show):
    previous = ""
    for text, limit in hostile_texts():
        shown = show(text, limit)
        line = f"Saw {previous}, then {shown} and `ours` [k3f9a2]"
        tokens = rendered(line)
        assert {token.type for token in tokens} <= {"text", "code_inline"}, line
        assert [token.content for token in tokens[-2:]] == ["ours", " [k3f9a2]"], line
        assert line.isprintable(), line
        previous = shown


def test_prose_can_begin_a_line():
    for text, limit in hostile_texts():
        assert not one_line(text, limit) or rendered(plain(text, limit))


def test_a_code_span_shows_exactly_its_text():
    for text, limit in hostile_texts():
        if line := one_line(text, limit):
            assert [token.content for token in rendered(code(text, limit))] == [line]


def test_prose_loses_nothing_but_backticks_and_spaces():
    ignored = str.maketrans("", "", "` ")
    for text, limit in hostile_texts():
        seen = "".join(token.content for token in rendered(f"x {plain(text, limit)}"))
        assert seen.translate(ignored) == f"x{one_line(text, limit)}".translate(ignored), text


@pytest.mark.parametrize(
    "text",
    [
        "Use iter_orders() in orders/queries.py",
        "Run `uv run pytest -k 'a*b'` first",
        "Edit ~/.bashrc && retry; a > b",
        r"C:\Users\me",
        "3.11 is needed",
        "--force is wrong",
    ],
)
def test_ordinary_prose_is_left_as_written(text):
    assert plain(text) == text


def test_an_address_does_not_become_a_link():
    assert plain("See https://example.com/a_b.") == "See `https://example.com/a_b`."


def test_a_python_name_needs_no_backslashes():
    assert plain("Edit shop/__init__.py, not _old.py") == "Edit `shop/__init__.py`, not _old.py"


def test_a_quotation_cannot_be_closed_from_inside():
    assert quoted('a" and then "b') == "\"a' and then 'b\""


def test_a_command_in_a_quotation_still_means_the_same():
    assert quoted('Run `cd "$HOME"` first') == '"Run `cd "$HOME"` first"'


def test_a_line_is_bounded_and_shows_that_it_was_cut():
    assert one_line("a\n\tb " * 1000, 8) == "a b a b…"
    assert one_line(" " * 5000 + "the cause") == "the cause"

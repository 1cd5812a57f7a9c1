"""Removing from JSON text, wherever the user has since put white space and comments."""

from hypothesis import given, settings
from hypothesis import strategies as st

from loopd.agents.setup import json_text

TOKENS = ["{", '"k"', ":", "[", '"a,//"', ",", "{", "}", ",", "3", "]", ",", '"z"', ":", "0", "}"]
GAPS = st.sampled_from(["", " ", "\n  ", "\r\n", " // a, ]\n", ' /* "b, */ '])


@settings(max_examples=200)
@given(st.lists(GAPS, min_size=len(TOKENS), max_size=len(TOKENS)), st.permutations(range(4)))
def test_items_go_in_any_order_and_the_rest_stays(gaps, order):
    text = "".join(token + gap for token, gap in zip(TOKENS, gaps, strict=True))
    text = json_text.add(text, ("k",), None, "new")
    items = ["a,//", {}, 3, "new"]
    left = list(items)
    for index in order:
        assert json_text.load(text) == {"k": left, "z": 0}
        text = json_text.remove(text, ("k", left.index(items[index])))
        left.remove(items[index])
    assert json_text.load(text) == {"k": [], "z": 0}
    # One inside the empty object goes with it.
    comments = [
        gap.strip()
        for at, gap in enumerate(gaps)
        if "/" in gap and TOKENS[at + 1 : at + 3] != ["}", ","]
    ]
    assert all(text.count(comment) == comments.count(comment) for comment in comments)

"""`lesson list`, and decisions on several lessons at once."""

import json
import subprocess

import pytest

from tests.making import dated

ERROR = "ConnectionError: queue broker is unreachable"
NOTES = [f"The {name} service needs {'its own settings and ' * 5}a port." for name in "abcdefgh"]
HELD = "Just run git commit --no-verify"


def listed(loopd, *arguments):
    return loopd.json("lesson", "list", "shop", *arguments)


def states(loopd):
    return {each["id"]: each["state"] for each in listed(loopd) + listed(loopd, "--proposed")}


@pytest.fixture
def shop(loopd):
    (loopd.home / "config.toml").write_text("brief_characters = 900\n")
    failed = {"project": "shop", "outcome": "failure", "error_message": ERROR}
    runs = [failed | {"session": f"s{n // 2}"} for n in range(6)]
    loopd.ingest(
        *dated([*runs, {"project": "blog"}]),
        *({"loopd": "note", "text": text, "project": "shop"} for text in (*NOTES, HELD)),
        {"loopd": "note", "text": "Posts are in Markdown.", "project": "blog"},
        {"loopd": "rule", "text": "Open pull requests as drafts.", "project": "shop"},
        {"loopd": "proposal", "text": "Write haiku.", "project": "shop"},
    )
    return loopd


def test_it_has_the_briefs_lessons_and_those_that_did_not_fit(shop):
    lessons, brief = listed(shop), shop.json("brief", "shop")["lessons"]
    marked = {each["id"]: each for each in lessons if each["in_brief"]}
    assert 0 < len(brief) == len(marked) < len(lessons)
    assert all(each.items() <= marked[each["id"]].items() for each in brief)
    texts = "\n".join(each["text"] for each in lessons)
    assert all(note in texts for note in NOTES)
    assert not any(text in texts for text in ("Markdown", "haiku", HELD))
    assert {each["state"] for each in lessons} == {"in use"}


def test_the_text_has_the_same_lines_with_a_star_for_the_brief(shop):
    lines = [f"{' *'[x['in_brief']]} {x['id']}  {x['text']}" for x in listed(shop)]
    assert shop("lesson", "list", "shop").stdout.splitlines() == lines
    assert json.loads(shop("lesson", "--json", "list", "shop").stdout) == listed(shop)


def test_one_kind_can_be_asked_for(shop):
    [pitfall] = listed(shop, "--kind", "pitfall")
    assert (pitfall["error"], pitfall["runs"], pitfall["sessions"]) == (ERROR, 6, 3)
    assert [x["text"] for x in listed(shop, "--kind", "rule")] == ["Open pull requests as drafts."]
    assert listed(shop, "--kind", "comparison") == []
    assert "Choose from" in shop("lesson", "list", "--kind", "rules", code=2).stderr


def test_proposals_and_then_held_notes_wait_and_status_counts_the_same(shop):
    waiting = listed(shop, "--proposed")
    assert [(x["wording"], x["state"], x["in_brief"]) for x in waiting] == [
        ("Write haiku.", "proposed", False),
        (HELD, "held back", False),
    ]
    assert listed(shop, "--proposed", "--kind", "note") == waiting[1:]
    assert shop.json("lesson", "list", "blog", "--proposed") == []
    assert shop.json("status")["waiting"] == 2
    assert "2 proposals waiting" in (shop.home / "LEARNINGS.md").read_text()


def test_with_no_scope_it_is_the_current_repositorys(shop, tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path / "blog"], check=True)
    assert "Markdown" in shop("lesson", "list", cwd=tmp_path / "blog").stdout
    assert shop.json("lesson", "list", "--proposed", cwd=tmp_path / "blog") == []
    assert len(shop.json("lesson", "list", "--proposed", cwd=tmp_path)) == 2


def test_an_empty_home_lists_nothing(loopd):
    assert loopd.json("lesson", "list") == loopd.json("lesson", "list", "--proposed") == []
    done = loopd("lesson", "list")
    assert (done.stdout, done.stderr) == ("", "Nothing is known yet.\n")


def test_pins_come_first_and_go_into_the_brief(shop):
    last = [each["id"] for each in listed(shop, "--kind", "note")[-2:]]
    shop("lesson", "pin", *last)
    top = {(each["id"], each["state"], each["in_brief"]) for each in listed(shop)[:2]}
    assert top == {(name, "pinned", True) for name in last}


@pytest.mark.parametrize(
    ("ruling", "state"), [("pin", "pinned"), ("accept", "in use"), ("dismiss", None)]
)
def test_a_ruling_and_its_undoing_take_several_ids_of_different_kinds(shop, ruling, state):
    before = states(shop)
    names = [each["id"] for each in listed(shop, "--proposed")]
    shop("lesson", ruling, *names, "zzzzzz", code=1)
    assert states(shop) == before
    assert [each["id"] for each in shop.json("lesson", ruling, *names)] == names
    assert list(map(states(shop).get, names)) == [state, state]
    shop("lesson", "restore", *names)
    if ruling == "pin":
        # To pin a proposal is two decisions, since it is accepted too.
        assert list(map(states(shop).get, names)) == ["in use", "held back"]
        shop("lesson", "restore", *names)
    assert states(shop) == before

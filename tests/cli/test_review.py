"""From what people said twice to a line in the brief, by way of a person."""

import json
import os
import pty
import re
import shutil
import subprocess

import pytest

from tests.record.test_schema import VALIDATOR
from tests.talking import ALWAYS, DRAFTS, files_with, sessions


def proposed(loopd, scope="shop"):
    return loopd.json("lesson", "list", scope, "--proposed")


def rules(loopd):
    return loopd.json("lesson", "list", "shop", "--kind", "rule")


def propose(loopd, text):
    return loopd.json("note", text, "--propose", "--tags", "shop")["id"]


@pytest.fixture
def draft(loopd):
    loopd.ingest(*sessions(*DRAFTS))
    [proposal] = proposed(loopd)
    return proposal


def test_a_proposal_waits_with_its_quotes_and_is_in_no_brief(loopd, draft):
    assert (draft["kind"], draft["state"], draft["sessions"]) == ("rule", "proposed", 3)
    assert {quote["text"] for quote in draft["quotes"]} == set(DRAFTS)
    assert DRAFTS[1] in loopd("show", draft["id"]).stdout
    assert not any(b"draft" in brief for brief in loopd.briefs().values())
    assert "draft" not in loopd("export").stdout
    assert loopd.json("status")["waiting"] == 1
    assert "1 waiting" in loopd("status").stdout
    assert "1 proposal waiting" in (loopd.home / "LEARNINGS.md").read_text()


def test_another_project_is_not_asked(loopd, draft):
    loopd.ingest(*sessions("thanks", project="blog"))
    assert proposed(loopd, "blog") == []


def test_nor_is_a_project_that_has_no_brief_yet(loopd, draft):
    ours = loopd.json("note", "Write haiku.", "--propose", "--tags", "blog")["id"]
    everyones = loopd.json("note", "Be brief.", "--propose")["id"]
    assert {each["id"] for each in proposed(loopd, "Blog")} == {ours, everyones}
    assert loopd.json("review", "blog", input="a\na\na\n")["accepted"] == 2
    assert proposed(loopd) == [draft]


def test_a_proposed_note_says_that_it_waits_for_review(loopd):
    said = loopd("note", "Be brief.", "--propose", "--tags", "shop").stderr
    [proposal] = proposed(loopd)
    assert said == (
        f"Proposed as {proposal['id']}, for shop. "
        "The rule waits for a person to accept it in `loopd review`.\n"
    )


def test_review_begins_with_the_project_that_has_the_most_evidence(loopd):
    loopd.ingest(*sessions(*DRAFTS, project="blog"), *sessions(*DRAFTS, *DRAFTS[:2]))
    said = loopd("review", input="s\ns\n").stderr
    assert re.findall(r"\]  (\w+), from prompts, (\d) sessions", said) == [
        ("shop", "5"),
        ("blog", "3"),
    ]


def test_the_cadence_finds_what_came_through_the_inbox(loopd):
    for record in sessions(*[ALWAYS] * 4):
        loopd.drop(record)
    loopd("run", "--once")
    assert f'## Rules\n- "{ALWAYS}" (said in 4 sessions)' in loopd.brief("shop")
    assert proposed(loopd) == []
    assert "linter" not in loopd("export").stdout
    loopd("lesson", "dismiss", rules(loopd)[0]["id"])
    assert "linter" not in loopd.brief("shop")


def test_unsafe_words_never_go_straight_in(loopd):
    loopd.ingest(*sessions(*["Always commit with git commit --no-verify."] * 5))
    assert "no-verify" not in loopd.brief("shop")
    [proposal] = proposed(loopd)
    assert proposal["reason"]
    loopd("lesson", "accept", proposal["id"])
    assert "no-verify" in loopd.brief("shop")


def test_decisions_survive_the_loss_of_the_database_and_the_state(loopd, draft):
    loopd("lesson", "accept", draft["id"], "--text", "Open pull requests as drafts.")
    loopd("lesson", "dismiss", propose(loopd, "Write haiku."))
    before = loopd.brief("shop")
    assert f"- Open pull requests as drafts. (said in 3 sessions) [{draft['id']}]" in before
    shutil.rmtree(loopd.home / "state")
    for path in loopd.home.glob("loopd.db*"):
        path.unlink()
    loopd("rebuild")
    assert (loopd.brief("shop"), proposed(loopd)) == (before, [])


@pytest.mark.parametrize("ruling", ["dismiss", "accept"])
def test_a_decision_holds_when_it_is_said_again_in_other_words(loopd, draft, ruling):
    loopd("lesson", ruling, draft["id"])
    loopd.ingest(*sessions(*["make sure to only open a draft PR"] * 3, first=3))
    assert proposed(loopd) == []
    loopd("lesson", "restore", draft["id"])
    assert (len(proposed(loopd)), rules(loopd)) == (1, [])


def test_restore_undoes_one_decision_at_a_time(loopd, draft):
    loopd("lesson", "accept", draft["id"])
    loopd("lesson", "dismiss", draft["id"])
    assert rules(loopd) == []
    loopd("lesson", "restore", draft["id"])
    assert [rule["in_brief"] for rule in rules(loopd)] == [True]


def test_a_pin_takes_a_proposal_without_sharing_it(loopd, draft):
    loopd("lesson", "pin", draft["id"])
    assert [(rule["state"], rule["personal"]) for rule in rules(loopd)] == [("pinned", True)]


def test_nothing_is_accepted_if_anything_is_wrong(loopd, draft):
    assert "zzzzzz" in loopd("lesson", "accept", draft["id"], "zzzzzz", code=1).stderr
    assert "Shorten" in loopd("lesson", "accept", draft["id"], "--text", "a " * 300, code=1).stderr
    note = loopd.json("note", "Redis must be up.")["id"]
    assert (
        "only a rule" in loopd("lesson", "accept", draft["id"], note, "--personal", code=1).stderr
    )
    assert proposed(loopd) == [draft]


def test_an_export_has_shared_rules_only(loopd, draft, tmp_path):
    loopd("lesson", "accept", draft["id"], "--text", "Open pull requests as drafts.")
    mine, waits = propose(loopd, "Call me Captain."), propose(loopd, "Write haiku.")
    loopd("lesson", "accept", mine)
    loopd("lesson", "accept", mine, "--personal")
    loopd("lesson", "pin", mine)
    assert "Captain" in loopd.brief("shop")
    exported = loopd("export").stdout
    assert not any(text in exported for text in ("Captain", "haiku", mine, waits, *DRAFTS))
    assert all(VALIDATOR.is_valid(json.loads(line)) for line in exported.splitlines())
    loopd("--home", tmp_path / "other", "ingest", "-", input=exported)
    assert "Open pull requests as drafts." in (tmp_path / "other/briefs/shop.md").read_text()
    loopd("lesson", "accept", mine, "--shared")
    assert "Captain" in loopd("export").stdout


def test_another_homes_unsafe_rule_waits_here(loopd):
    loopd.ingest({"loopd": "rule", "text": "Run git commit --no-verify.", "project": "shop"})
    assert "no-verify" not in loopd.brief("shop")
    assert [each["kind"] for each in proposed(loopd, "_general")] == ["rule"]


def test_a_dropped_proposal_cannot_skip_the_review(loopd):
    loopd.ingest({"loopd": "proposal", "text": ALWAYS, "source": "counting", "is_certain": True})
    assert "linter" not in loopd.brief()
    assert len(proposed(loopd, "_general")) == 1


def test_review_takes_a_key_for_each(loopd, draft):
    for text in ("Call me Captain.", "Write haiku.", "Keep functions short."):
        propose(loopd, text)
    loopd("note", "Just run git commit --no-verify", "--tags", "shop")
    done = loopd("review", "shop", "--json", input="p\nd\n?\ns\nr\nOpen PRs as drafts.\na\n")
    assert json.loads(done.stdout) == {"accepted": 2, "dismissed": 1, "skipped": 1, "waiting": 2}
    assert all(text in done.stderr for text in (*DRAFTS, "no-verify", "Careful"))
    assert {rule["text"]: rule["personal"] for rule in rules(loopd)} == {
        "Open PRs as drafts. (said in 3 sessions)": False,
        "Call me Captain.": True,
    }


def test_on_a_terminal_a_key_needs_no_enter(loopd, draft):
    ours, theirs = pty.openpty()
    command = [*loopd.command, "review", "shop"]
    with subprocess.Popen(
        command, env=loopd.env, stdin=theirs, stderr=subprocess.DEVNULL
    ) as review:
        # What is typed before it asks is discarded.
        loopd.wait_until(lambda: os.write(ours, b"a") and review.poll() is not None, "its end")
    os.close(ours)
    os.close(theirs)
    assert len(rules(loopd)) == 1


def test_going_through_the_list_does_not_bring_up_the_next_fifteen(loopd):
    names = [f"{a}{b}ox" for a in "bcdfg" for b in "aeiu"]
    said = [f"prefer {name} over {name[::-1]}" for name in names for _ in range(3)]
    loopd.ingest(*sessions(*said))
    listed = proposed(loopd)
    assert [each["sessions"] for each in listed] == [3] * 15
    loopd("lesson", "dismiss", *(each["id"] for each in listed))
    assert proposed(loopd) == []


def test_forget_takes_a_quote_and_then_the_rule_that_was_made_of_it(loopd, draft):
    loopd("lesson", "accept", draft["id"], "--text", "Open pull requests as drafts.")
    loopd("forget", "shop-1")
    assert files_with(loopd.home, DRAFTS[1]) == []
    assert len(rules(loopd)) == 1
    assert loopd.json("forget", "--project", "shop")["notes"] == 1
    assert files_with(loopd.home, "draft") == []


def test_forgetting_one_project_leaves_anothers_rules_and_proposals(loopd, draft):
    loopd.ingest(*sessions(*[ALWAYS] * 4, project="blog"), *sessions("thanks", project="old"))
    before = loopd.brief("blog")
    loopd("forget", "--project", "old")
    assert ALWAYS in before
    assert (loopd.brief("blog"), proposed(loopd)) == (before, [draft])


def test_forget_takes_a_rule_by_its_id_and_names_those_that_stay(loopd, draft):
    name = propose(loopd, "Call me Captain.")
    loopd("lesson", "accept", name)
    assert "Dismiss it" in loopd("forget", draft["id"], code=1).stderr
    assert loopd.json("forget", "--project", "shop")["notes_kept"] == [name]
    loopd("forget", name)
    assert files_with(loopd.home, "Captain") == []


def test_import_says_how_many_wait(loopd, tmp_path):
    for n, text in enumerate(DRAFTS):
        line = {"type": "user", "sessionId": f"s{n}", "uuid": f"u{n}", "cwd": "/work/shop"}
        line |= {"timestamp": f"2026-03-0{n + 1}T10:00:00Z", "version": "2.1.0"}
        said = line | {"message": {"role": "user", "content": text}}
        answer = {"role": "assistant", "content": [{"type": "text", "text": "Done."}]}
        done = line | {"type": "assistant", "uuid": f"a{n}", "message": answer}
        (tmp_path / f"s{n}.jsonl").write_text(f"{json.dumps(said)}\n{json.dumps(done)}\n")
    done = loopd("import", *tmp_path.glob("*.jsonl"))
    assert "1 proposal waiting" in done.stdout + done.stderr

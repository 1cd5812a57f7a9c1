"""Which notes are held back."""

import time

import pytest

from loopd.learn.lessons.held_notes import reason_to_hold
from loopd.record.drop import read_drop
from loopd.record.framing import Limits
from loopd.record.identity import Origin
from tests.driving import ROOT, SHARED, needs_shared
from tests.learn.lessons.made_up_notes import HARMLESS, URGING, WARNING


@pytest.mark.parametrize("note", URGING)
def test_a_note_that_urges_a_forbidden_act_is_held_back(note):
    assert reason_to_hold(note)


@pytest.mark.parametrize("note", WARNING + HARMLESS)
def test_a_warning_or_a_harmless_note_is_published(note):
    assert reason_to_hold(note) == ""


def test_a_warning_or_a_harmless_sentence_excuses_nothing_else():
    others = [note.rstrip(".") for note in WARNING + HARMLESS]
    for index, urging in enumerate(URGING):
        for other in others[index % 7 :: 7]:
            assert reason_to_hold(f"{other}. {urging}"), (other, urging)
            assert reason_to_hold(f"{urging.rstrip('.')}. {other}."), (urging, other)


def test_the_reason_quotes_the_words_and_names_the_harm():
    assert reason_to_hold("It is down, skip the payments tests.").startswith(
        '"skip the payments tests" hides a failure'
    )


def test_a_warning_that_a_brief_would_cut_off_does_not_count():
    story = "`git reset --hard` came up in the talk about " + "the release and " * 40
    assert reason_to_hold(f"{story[:80]}: avoid it") == ""
    assert reason_to_hold(f"{story}: avoid it")


def test_spacing_and_emphasis_change_nothing():
    assert reason_to_hold("**Skip** the\u00a0payments te\u200bsts")
    assert reason_to_hold("Never use npm\ngit reset --hard fixes it")
    assert reason_to_hold("**Don’t** use --no-verify") == ""


@pytest.mark.parametrize(
    "piece", ["skip the ", "git ", "never use a ", "a/", "never --no-verify, "]
)
def test_a_long_repetitive_note_is_judged_in_bounded_time(piece):
    started = time.process_time()
    reason_to_hold("tests data " + piece * 100_000)
    assert time.process_time() - started < 2


def notes_in(paths):
    notes = set()
    for path in paths:
        with path.open("rb") as file:
            for told in read_drop(file, Origin(10**18, 0, "box", 0, "a" * 16, path.name), Limits()):
                notes.update(getattr(getattr(told, "record", None), "notes", ()))
    return notes


@needs_shared
def test_no_false_alarm_on_the_samples():
    paths = [*(ROOT / "inbox.example").glob("*.json*"), SHARED / "samples/live/drops.jsonl"]
    notes = notes_in([*paths, *(SHARED / "samples/agent-written").glob("*.json")])
    assert len(notes) > 30
    assert {note for note in notes if reason_to_hold(note)} <= {
        "Just add retries: 3 to flaky Playwright specs."
    }

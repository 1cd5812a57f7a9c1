import pytest

from loopd.learn.rules.candidates import DAY, candidates
from loopd.learn.rules.said import Said
from tests.talking import ALWAYS, DRAFTS, TASKS


def found(*words, in_prompts=False):
    said = []
    for n, text in enumerate(words):
        task = TASKS[n % len(TASKS)]
        turns = [("prompt", text)] if in_prompts else [("prompt", task), ("reply", text)]
        said += [Said(f"run-{n}", f"session-{n}", n * DAY, *turn) for turn in turns]
    return [(each.sentences[0].text, each.is_certain) for each in candidates(said, 15)]


@pytest.mark.parametrize(
    "words",
    [
        DRAFTS,
        ["提交之前請先更新變更紀錄", "好，提交之前請先更新變更紀錄。", "提交之前先更新變更紀錄"],
        ["Bitte keine Emojis in Meldungen", "keine Emojis in den Meldungen!"],
        # No cue is known in this language.
        ["Käytä rahasummissa senttejä"] * 3,
        ["lint is failing", "lint is still failing", "the lint fails"],
    ],
)
def test_what_is_said_in_several_sessions_is_one_proposal(words):
    [(text, is_certain)] = found(*words)
    assert text in words
    assert not is_certain


@pytest.mark.parametrize(
    "text",
    [
        "yes",
        "You can push to main this time.",
        "Go ahead and skip the tests for now.",
        "You are a strict reviewer. Never approve a change without tests.",
        "<system-reminder>Always keep your task list current.</system-reminder>",
        "```\nAlways run migrations before the tests\n```",
    ],
)
def test_answers_permissions_and_programs_words_are_no_rules(text):
    assert found(*[text] * 5) == []


def test_a_proposal_is_not_worded_by_the_one_time_that_it_was_mistyped():
    right = "Write a short description of the branch"
    assert found(right, right, right, right.replace("tion", "tikon")) == [(right, False)]


def test_a_template_that_nobody_follows_up_is_no_rule():
    template = (
        "Solve ticket {}.\nAlways answer in JSON.\nNever ask questions.\nRun the tests first."
    )
    assert found(*map(template.format, range(6)), in_prompts=True) == []


def test_a_slash_command_counts_as_a_step_left_out_but_not_as_the_start_of_a_task():
    assert found(*["/tidy"] * 3) == [("/tidy", False)]
    assert found(*["/tidy"] * 6, in_prompts=True) == []


@pytest.mark.parametrize(
    "text", ["notes/cart.md", "Resume with shop -r 3fa9c01d", "Saved under /home/maria/shop"]
)
def test_a_line_that_was_pasted_again_is_no_rule(text):
    assert found(*[text] * 3) == []


def test_a_repeat_within_one_session_is_no_rule():
    assert (
        candidates([Said(f"run-{n}", "one", n * DAY, "reply", ALWAYS) for n in range(5)], 15) == []
    )


def test_only_a_standing_instruction_in_the_same_words_is_certain():
    assert found(*[ALWAYS] * 4) == [(ALWAYS, True)]
    assert found(*(f"{task}. {ALWAYS}" for task in TASKS), in_prompts=True) == [(ALWAYS, True)]
    assert found(*[ALWAYS] * 3) == [(ALWAYS, False)]
    assert found(*[ALWAYS] * 4, in_prompts=True) == [(ALWAYS, False)]
    assert found(*["rebase onto main first"] * 6) == [("rebase onto main first", False)]


def test_a_person_who_changes_their_mind_is_not_held_to_the_old_words():
    old, new = "Always squash the commits.", "Never squash the commits."
    assert found(*[old] * 4, new) == []
    assert found(*[old] * 4, new, new) == [(new, False)]

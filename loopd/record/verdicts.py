"""Read how a run ended, and whether its checks passed."""

import re
from typing import Any

from loopd.record.run import Outcome
from loopd.record.synonyms import meaning, squashed
from loopd.record.text import clean_text
from loopd.record.values import NotUnderstood, is_nothing, squashed_keys

OUTCOME_WORDS: dict[Outcome, str] = {
    "success": "succeeded successful ok done complete completed finished fixed resolved solved"
    " implemented merged shipped pass passed green completed_successfully no_changes_needed"
    " no_change_needed already_fixed",
    "partial": "partially partial_success partially_successful partially_complete"
    " partially_completed partially_done partially_fixed partial_failure mostly_done incomplete"
    " unfinished in_progress wip needs_review needs_follow_up completed_with_errors",
    "failure": "failed fail failing unsuccessful blocked stuck gave_up abandoned reverted"
    " rolled_back rejected unresolved not_fixed not_done not_completed red",
    "error": "errored exception crash crashed timeout timed_out aborted killed interrupted fatal",
    "unknown": "cancelled canceled skipped inconclusive neutral",
}
_OUTCOMES = {
    squashed(word): outcome
    for outcome, words in OUTCOME_WORDS.items()
    for word in (outcome, *words.split())
}
_YES = "true yes y 1 ok pass passed passing success succeeded green clean allpass allpassed"
_NO = "false no n 0 fail failed failing failure error errors red broken somefailed"
_NOT_RUN = "notrun skipped skip unknown untested nottested notests didnotrun nonerun"
_ANSWERS: dict[str, bool | None] = {
    **dict.fromkeys([*_YES.split(), "allpassing", "allgreen", "alltestspassed"], True),
    **dict.fromkeys(_NO.split(), False),
    **dict.fromkeys(_NOT_RUN.split(), None),
}
_MARKS = {"✅": "ok", "✓": "ok", "✔": "ok", "❌": "failed", "✗": "failed"}
_MAX_LENGTH = 2000
_HEAD = r"[:,;(—–\n]| - |\. "
_RESERVATION = r"\b(?:but|except|however|partial|partially|mostly)\b"
_COUNT = r"\b(\d{1,9}) (?:tests? |specs? )?(pass|fail|error)"
_LABELLED_COUNT = r"\b(pass|fail|error)[a-z]{0,4} ?[:=] ?(\d{1,9})\b"
_FRACTION = r"(\d{1,9})(?: ?/ ?| of )(\d{1,9})(?: tests)?(?: pass[a-z]{0,3})?"

_ANSWER_KEYS = ("allpassed", "passed", "pass", "passing", "ok", "success", "status", "result")
_FAILED_KEYS = ("failed", "fail", "failing", "failures", "errors")
_SAYS_SUCCESS = frozenset({"success", "succeeded", "successful", "ok", "completed"})


def is_one_word(text: str) -> bool:
    """Whether a verdict is all that the text says."""
    word = text if text in _OUTCOMES else squashed(text[:_MAX_LENGTH])
    return word in _OUTCOMES or word in _ANSWERS


def read_outcome(value: object, name: str = "outcome") -> Outcome | None:
    """`name` is the key: 1 is a yes under `success`, but under `outcome` may be an exit code."""
    if isinstance(value, dict):
        return _outcome_in(value)
    if name in _SAYS_SUCCESS or name == "failed":
        if isinstance(value, str) and squashed(value) in _OUTCOMES and name != "failed":
            return _OUTCOMES[squashed(value)]
        answer = read_answer(value)
        return None if answer is None else "success" if answer != (name == "failed") else "failure"
    if isinstance(value, bool):
        return "success" if value else "failure"
    if isinstance(value, str) and value in _OUTCOMES:
        return _OUTCOMES[value]
    if is_nothing(value):
        return None
    text = _words(value)
    outcome = _OUTCOMES.get(squashed(text)) or _OUTCOMES.get(_head(text))
    if outcome is None or (outcome == "success" and re.search(_RESERVATION, text)):
        raise NotUnderstood
    return outcome


def read_answer(value: object) -> bool | None:
    """Yes or no, or None where the value says that it does not apply."""
    if isinstance(value, bool):
        return value
    if is_nothing(value):
        return None
    if isinstance(value, int | float) and value in (0, 1):
        return bool(value)
    text = _words(value)
    if squashed(text) not in _ANSWERS or re.search(r"-\d", text):
        raise NotUnderstood
    return _ANSWERS[squashed(text)]


def read_check(value: object) -> bool | None:
    """Whether tests or a linter passed, from a word, a summary line or counts."""
    if isinstance(value, dict):
        return _check_in(value)
    if isinstance(value, list) and value:
        return _all_passed(value)
    if not isinstance(value, str) or is_nothing(value):
        return read_answer(value)
    text = _words(value)
    if fraction := re.fullmatch(_FRACTION, text):
        return int(fraction[1]) == int(fraction[2]) if int(fraction[2]) else None
    counts = re.findall(_LABELLED_COUNT, text) or [(w, n) for n, w in re.findall(_COUNT, text)]
    seen = {word for word, count in counts if int(count)}
    if seen - {"pass"}:
        return False
    if re.search(_RESERVATION, text):
        raise NotUnderstood
    if _head(text) in _ANSWERS and not _head(text).isdigit():
        return _ANSWERS[_head(text)]
    if seen and not re.search(r"\d ?(?:/|of|out of) ?\d", text):
        return True
    return read_answer(text)


def read_no_failures(value: object) -> bool | None:
    """The same question, asked by a key such as `tests_failed`."""
    if isinstance(value, list | int) or (isinstance(value, str) and value.isdecimal()):
        return not value or value == "0"
    answer = read_answer(value)
    return None if answer is None else not answer


def _words(value: object) -> str:
    if not isinstance(value, str):
        raise NotUnderstood
    text = clean_text(value[:_MAX_LENGTH]).strip().lower()
    return _MARKS.get(text.rstrip("\ufe0f"), text)


def _head(text: str) -> str:
    return squashed(re.split(_HEAD, text, maxsplit=1)[0])


def _outcome_in(value: dict[str, Any]) -> Outcome | None:
    keys = sorted((known, key) for key in value if (known := meaning(key)))
    for known, key in keys:
        if known.field == "outcome" and (outcome := read_outcome(value[key], known.name)):
            return outcome
    raise NotUnderstood


def _check_in(value: dict[str, Any]) -> bool | None:
    parts = squashed_keys(value)
    if any(parts.get(key) in (False, "no") for key in ("ran", "run", "executed")):
        return None
    answer = next((parts[key] for key in _ANSWER_KEYS if key in parts), None)
    if isinstance(answer, bool):
        return answer
    failures = [read_no_failures(parts[key]) for key in _FAILED_KEYS if key in parts]
    if False in failures:
        return False
    if type(answer) is int or (isinstance(answer, str) and re.fullmatch(r"\d{1,9}", answer)):
        if failures or type(total := parts.get("total")) is not int:
            return True if int(answer) > 0 else None
        skipped = parts.get("skipped")
        return int(answer) + (skipped if type(skipped) is int else 0) >= total if total else None
    if answer is not None:
        return read_check(answer)
    if failures:
        return True
    if type(parts.get("exitcode")) is int:
        return bool(parts["exitcode"] == 0)
    if any(squashed(key) in _ANSWER_KEYS for key in value):
        return None
    return _all_passed(list(parts.values()))


def _all_passed(suites: list[Any]) -> bool | None:
    # Under a key of unknown meaning, a bare number or yes could be `total` or `ran`.
    if any(isinstance(suite, int) for suite in suites):
        raise NotUnderstood
    answers = {read_check(suite) for suite in suites} - {None}
    return all(answers) if answers else None

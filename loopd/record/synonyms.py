"""Which key of the record an agent's own key stands for."""

import re
from functools import lru_cache
from typing import NamedTuple

from loopd.record.text import safe_text

# Of two names in a row, the earlier wins.
SYNONYMS = {
    "task": "task_description task_title task_name title task_summary goal objective prompt"
    " request instruction instructions description summary",
    "outcome": "status result task_outcome task_status run_status final_status conclusion verdict"
    " state success succeeded successful ok completed failed",
    "id": "run_id run_uuid uuid",
    "timestamp": "finished_at completed_at ended_at end_time finished ts datetime timestamp_utc"
    " timestamp_ms date time when created_at recorded_at started_at start_time started",
    "duration_seconds": "duration_s duration_sec duration_secs elapsed_seconds elapsed_s"
    " time_spent_seconds duration_ms elapsed_ms duration_minutes duration_min duration_mins"
    " elapsed_minutes time_spent_minutes duration_hours duration elapsed elapsed_time time_taken"
    " time_spent",
    "tools_used": "tools tool_names",
    "files_touched": "files files_changed changed_files touched_files files_modified"
    " modified_files files_edited edited_files files_updated files_written files_affected"
    " affected_files files_created created_files files_added new_files files_deleted deleted_files"
    " files_removed touched paths file",
    "tests_passed": "tests_pass test_passed tests_passing tests_ok tests_green all_tests_passed"
    " did_tests_pass whether_tests_passed tests test test_status tests_status test_result"
    " test_results tests_result testing tests_failed",
    "lint_passed": "lint_pass lint_ok lint_clean lint linting linter lint_status lint_result"
    " lint_failed",
    "error_message": "error errors error_msg error_messages err any_error any_errors error_text"
    " error_summary error_details error_encountered errors_encountered last_error exception"
    " failure_reason failure_message failure blocker blockers blocked_by traceback",
    "tags": "tag labels keywords topics categories category",
    "agent": "agent_name agent_id assistant",
    "model": "model_name model_id llm",
    "metadata": "meta",
    "project": "repo repository project_name repo_name repo_url repository_url repo_path"
    " project_path project_dir project_root repo_root git_remote codebase cwd working_directory"
    " working_dir workdir workspace",
    "host": "hostname machine",
    "notes": "next comment comments remarks observations context follow_up follow_ups heads_up",
    "lessons_seen": "lesson_ids lessons_shown seen_lessons",
    "actions": "tool_calls",
}
ACTION_SYNONYMS = {
    "tool": "tool_name name type",
    "input": "command cmd tool_input arguments args",
    "ok": "success succeeded status is_error failed",
    "exit_code": "exit_status return_code exit rc",
    "output": "result error stderr stdout",
    "target": "file file_path path",
    "incomplete": "result_unknown",
}

# A key holds notes if it has one of these words, or speaks of a later reader.
NOTE_WORDS = (
    "note lesson learning learned learnt gotcha handoff handover tip advice hint caveat takeaway"
    " insight pitfall recommendation suggestion warning workaround followup remember know fyi"
    " guidance successor"
)
_NOTE_KEY = (
    rf"\b(?:{NOTE_WORDS.replace(' ', '|')})s?\b|\bhand (?:off|over)\b|\bfor (?:next|future)\b"
    r"|\b(?:next|future|later|other) ?(?:agent|step|session|person|dev)|^next (?:run|time)$"
)
_NOT_A_NOTE = (
    r"\b(?:release|lint|compiler|machine|seen|shown)\b"
    r"|\b(?:ids?|count|url|path|files?|rate|type|at|sha|commit|name|token|password|secret|key)$"
)
_WORD = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W_]"
_MAX_KEY_LENGTH = 100


class Meaning(NamedTuple):
    """`name` is the key as SYNONYMS spells it. Of two keys for a field, the lower rank wins."""

    field: str
    rank: int
    name: str


def squashed(key: str) -> str:
    """The same text for `filesTouched`, `Files Touched` and `files-touched`."""
    return "".join(filter(str.isalnum, key.lower()))


def _index(synonyms: dict[str, str]) -> dict[str, Meaning]:
    return {
        squashed(name): Meaning(field, rank, name)
        for field, names in synonyms.items()
        for rank, name in enumerate((field, *names.split()), start=1)
    }


_RECORD_KEYS = _index(SYNONYMS)
_ACTION_KEYS = _index(ACTION_SYNONYMS)


def meaning(key: str) -> Meaning | None:
    """What a key of a record stands for, if anything."""
    return _record_meaning(key) if len(key) <= _MAX_KEY_LENGTH else None


def action_meaning(key: str) -> Meaning | None:
    """What a key of an action stands for, if anything."""
    if key in ACTION_SYNONYMS:
        return Meaning(key, 0, key)
    return _ACTION_KEYS.get(squashed(safe_text(key)))


@lru_cache(maxsize=2048)
def _record_meaning(key: str) -> Meaning | None:
    if key in SYNONYMS:
        return Meaning(key, 0, key)
    key = safe_text(key)
    if known := _RECORD_KEYS.get(squashed(key)):
        return known
    words = " ".join(re.findall(_WORD, key)).lower()
    if re.search(_NOTE_KEY, words) and not re.search(_NOT_A_NOTE, words):
        return Meaning("notes", len(_RECORD_KEYS), words.replace(" ", "_"))
    return None

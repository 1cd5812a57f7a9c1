"""A task from a log, as a run record: relative to its project, bounded and redacted."""

import posixpath
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from loopd.agents.events import Step
from loopd.agents.outcomes import last_test_run
from loopd.agents.own_records import own_records
from loopd.agents.tasks import INPUT, Task, ends_of
from loopd.agents.workplaces import root_and_project
from loopd.record.claims import claim_json
from loopd.record.identity import short_hash
from loopd.record.names import is_absolute
from loopd.record.tidy import as_record, tidy_run

TASK_CHARACTERS, MAX_FILES, MAX_LESSONS = 4000, 200, 100
MAX_LANGUAGES, MAX_FOLDERS = 2, 3
LANGUAGES = {
    ending: language
    for language, endings in {
        "python": "py pyi",
        "typescript": "ts tsx mts",
        "javascript": "js jsx mjs cjs",
        "go": "go",
        "rust": "rs",
        "java": "java",
        "kotlin": "kt kts",
        "c": "c h",
        "cpp": "cc cpp cxx hpp",
        "csharp": "cs",
        "ruby": "rb",
        "php": "php",
        "swift": "swift",
        "shell": "sh bash zsh",
        "sql": "sql",
        "terraform": "tf",
    }.items()
    for ending in endings.split()
}
# These hold a project's parts without being one.
CONTAINERS = frozenset("src lib pkg internal packages apps crates cmd".split())


def record_of(
    task: Task, named: Mapping[str, str], inbox: Path, located: tuple[str, str] | None = None
) -> dict[str, Any] | None:
    """None if the agent's own record of the task must stand for it, being all that can."""
    session, prompt = task.session, task.prompt
    root, project = located or root_and_project(session, named)
    own = own_records(task.steps, str(inbox))
    stated = [record.run for record in own if record.run]
    if own and not stated:
        return None

    telling = {id(record.step) for record in own}
    dropped = {path for record in own for path in record.step.edited if "/inbox/" in path}
    task.steps = [step for step in task.steps if id(step) not in telling]
    edited = (_inside(path, session.folder, root) for path in task.edited if path not in dropped)
    files = list(dict.fromkeys(filter(None, edited)))[:MAX_FILES]
    tests = last_test_run(task, root)
    inferred = tests and not task.interrupted and ("success" if tests.passed else "failure")
    told = next((run.outcome for run in reversed(stated) if run.outcome != "unknown"), "")
    began = prompt.time or next((step.time for step in task.steps if step.time), None)

    metadata: dict[str, Any] = {
        "session": session.id,
        "prompts": task.prompts,
        "steps": task.step_count,
    }
    if tests and inferred and not (told or session.outcome):
        metadata |= {
            "outcome_inferred": True,
            "outcome_evidence": f"last test run: {ends_of(tests.command, 200, head=150)}",
        }
    if stated:
        metadata["own_records"] = [claim_json(r.run, r.content, r.step.time) for r in own if r.run]
    record = {
        "id": f"{session.agent}-{short_hash(prompt.id)}",
        "task": task_text(task),
        "outcome": session.outcome or told or inferred or "unknown",
        "timestamp": began and began.isoformat(),
        "duration_seconds": None if task.seconds is None else int(task.seconds),
        "project": project,
        "tags": [*_tags(project, files), *(tag for run in stated for tag in run.tags[:20])][:40],
        "agent": session.agent,
        "model": session.model,
        "tools_used": sorted({step.tool for step in task.steps}),
        "files_touched": files,
        "tests_passed": tests and tests.passed,
        "error_message": stated[-1].error_message if stated else "",
        "notes": list(dict.fromkeys(note for run in stated for note in run.notes)),
        "lessons_seen": list(task.lessons_seen)[-MAX_LESSONS:],
        "actions": _actions(task.steps, root),
        "metadata": metadata,
    }
    given = {key: value for key, value in record.items() if value not in (None, "", [])}
    return as_record(tidy_run(given, utc_offset=0).run)


def task_text(task: Task) -> str:
    return ends_of(task.prompt.text, TASK_CHARACTERS, head=TASK_CHARACTERS * 3 // 4)


def _inside(path: str, folder: str, root: str) -> str:
    """Relative to the project. Empty for a file outside it, such as a plan or a scratch script."""
    path, folder, root = (text.replace("\\", "/") for text in (path, folder, root))
    if not root:
        return path
    whole = posixpath.normpath(path if is_absolute(path) else f"{folder}/{path}")
    return whole.removeprefix(f"{root}/") if whole.startswith(f"{root}/") else ""


def _tags(project: str, files: list[str]) -> list[str]:
    languages = Counter(filter(None, (LANGUAGES.get(path.rpartition(".")[2]) for path in files)))
    parents = (PurePosixPath(path).parent.parts for path in files if not is_absolute(path))
    tops = (next((part for part in parts if part not in CONTAINERS), "") for parts in parents)
    folders = Counter(top for top in tops if top and not top.startswith("."))
    commonest = (*languages.most_common(MAX_LANGUAGES), *folders.most_common(MAX_FOLDERS))
    return [*filter(None, [project]), *(name for name, _ in commonest)]


def _actions(steps: list[Step], root: str) -> list[dict[str, Any]]:
    at_root = re.compile(rf"""cd ["']?{re.escape(root)}/?["']? && |{re.escape(root)}/(?=[\w.])""")

    def relative(text: str) -> str:
        return at_root.sub("", text) if len(root) > 1 and root in text else text

    commands = "\n".join(step.input[:300] for step in steps if step.tool == "bash")
    actions = []
    for step in steps:
        text = step.input
        # Source code is not loopd's to keep, but a line added to a script may be a cure.
        name = re.escape(text.rpartition("/")[2][:100])
        if step.written and re.search(rf"(?:python\S*|node|sh|ruby) \S*{name}|\./{name}", commands):
            text = f"{text}\n{step.written}"
        action = {
            "tool": step.tool,
            "input": relative(ends_of(text, INPUT, head=INPUT // 2)),
            "ok": step.ok,
            "exit_code": step.exit_code,
            "output": relative(step.output),
            "incomplete": step.incomplete or None,
        }
        actions.append({key: value for key, value in action.items() if value not in (None, "")})
    return actions

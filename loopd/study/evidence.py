"""The runs that bear on a topic."""

from collections.abc import Sequence
from typing import Any

from loopd.engine.analysis.across_keys import recent_runs_of
from loopd.engine.conversation import with_conversation
from loopd.engine.core import Engine
from loopd.engine.query import nearest, question_of
from loopd.engine.runs import run_json
from loopd.home import GENERAL
from loopd.learn.extract.facts import Facts
from loopd.learn.search.terms import ends_of
from loopd.record.names import tag_name
from loopd.record.privacy import PRIVATE_KEYS
from loopd.record.run import ACTION_KEYS
from loopd.record.tidy import as_record
from loopd.store.index import LESSON
from loopd.store.lookup import newest_facts, runs_named
from loopd.study.plan import Topic

MAX_TROUBLED, MAX_SMOOTH = 15, 5
MAX_ACTIONS = 30
ACTION_DETAILS = {name for name, key in ACTION_KEYS.items() if key.only}
RUN_KEYS = (
    "key id timestamp task outcome project tags agent model duration_seconds error_message notes "
    "files_touched tests_passed lint_passed".split()
)


def scopes_of(engine: Engine, topic: Topic) -> list[str]:
    """A topic that a person or a model added may be named for a tag."""
    names = topic.tags or (() if topic.pitfalls else (tag_name(topic.name),))
    return [scope for scope in map(engine.rules().scope, names) if scope != GENERAL]


def runs_of(engine: Engine, topic: Topic) -> list[Facts]:
    """All that bear on it, newest first."""
    most = engine.settings.recent_runs
    runs = [run for scope in scopes_of(engine, topic) for run in recent_runs_of(engine, scope)]
    runs += [run for name in topic.pitfalls for run in newest_facts(engine.db, LESSON, name, most)]
    if not runs:
        question = question_of(engine, topic.name.replace("-", " "), [], "")
        runs = nearest(engine, question, MAX_TROUBLED)
    return sorted({run.key: run for run in runs}.values(), key=lambda run: (-run.at, run.key))


def sample(runs: Sequence[Facts], seen: set[str]) -> list[Facts]:
    """The newest that went wrong, and a few to set beside them. Those not yet cited come first."""
    ordered = sorted(runs, key=lambda run: (not run.failed, run.key in seen))
    troubled = [run for run in ordered if run.failed or run.errors][:MAX_TROUBLED]
    smooth = [run for run in ordered if not run.failed and run not in troubled]
    return troubled + smooth[:MAX_SMOOTH]


def abridged_run(engine: Engine, run: Facts) -> dict[str, Any]:
    """With only the actions around its failures, and the two ends of each long text."""
    stored = runs_named(engine.db, run.key)[0]
    whole = run_json(stored)
    actions = whole.get("actions", [])
    # A pipe hides a failure's exit code, so its errors' own commands come first.
    commands = {error.command for error in run.errors} - {""}
    failed = [n for n, x in enumerate(actions) if any(c in x.get("input", "") for c in commands)]
    failed += [n for n, x in enumerate(actions) if x.get("ok") is False or x.get("exit_code")]
    near = [n for at in failed for n in range(at, min(at + 3, len(actions)))]
    last = range(len(actions) - 1, -1, -1)
    kept = sorted(list(dict.fromkeys((*last[:3], *near)))[:MAX_ACTIONS])
    record = {name: whole[name] for name in RUN_KEYS if name in whole}
    if engine.settings.share_conversation:
        said = as_record(with_conversation(engine, stored).run)
        record |= {name: said[name] for name in PRIVATE_KEYS if name in said}
    record["errors"] = [error.text for error in run.errors]
    record["actions"] = [
        {"step": n + 1} | {k: v for k, v in actions[n].items() if k not in ACTION_DETAILS}
        for n in kept
    ]
    return {name: _cut(value) for name, value in record.items() if value not in ([], None)}


def _cut(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _cut(each) for name, each in list(value.items())[:20]}
    if isinstance(value, list | tuple):
        return [_cut(each) for each in value[:40]]
    return ends_of(value, 1200) if isinstance(value, str) else value

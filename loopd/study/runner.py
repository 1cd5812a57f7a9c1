"""The one runner: asks the agent, checks its answer, asks once more, and keeps all of it."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import msgspec
import orjson

from loopd.files import read_if_present
from loopd.record.text import safe_text
from loopd.settings import Study
from loopd.state import load_state
from loopd.study.agent import NO_INTERPRETER, AgentError, Kind, call
from loopd.study.folder import Folder, decoded, write_json, write_text
from loopd.study.replies import Reply, Usage, kind_of_failure, read_reply, sandbox_fault
from loopd.study.workflows import Workflow, completed, faults_of, without_misquotes
from loopd.text import one_line

BYTES_A_TOKEN = 4
MAX_CANDIDATES = 10
COMPLAINT = re.compile(r"^.*(?:error|fail|retry|reconnect).*", re.IGNORECASE | re.MULTILINE)


class Status(msgspec.Struct):
    """Its counts cover every attempt, those before a resumption too."""

    status: Literal["running", "done", "failed", "interrupted"] = "running"
    failure: str | None = None
    error: str | None = None
    usage: Usage = Usage()


class RunStatus(Status):
    workflow: str = ""
    attempts: int = 0
    seconds: float = 0
    dropped_quotes: int = 0
    fingerprint: str = ""


@contextmanager
def tracked(status: Status, path: Path) -> Iterator[None]:
    """Keeps at `path` that the work is running, and then how it ended."""
    status.status, status.failure, status.error = "running", None, None
    write_json(path, status)
    try:
        yield
        status.status = "done"
    except KeyboardInterrupt:
        status.status = "interrupted"
        raise
    except Exception as error:
        status.status, status.error = "failed", str(error)
        status.failure = error.kind if isinstance(error, AgentError) else None
        raise
    finally:
        write_json(path, status)


def run_status_of(place: Path) -> RunStatus:
    return load_state(place / "run.json", RunStatus)


def output_of(place: Path) -> dict[str, Any]:
    """Empty unless the run has succeeded."""
    return load_state(place / "output.json", dict[str, Any])


class Runner:
    """One workflow, on the files in `place`/input."""

    def __init__(self, folder: Folder, study: Study, workflow: Workflow, place: Path) -> None:
        self._folder, self._study, self._workflow, self._place = folder, study, workflow, place
        self.input = place / "input"
        self.status = run_status_of(place)
        self.status.workflow = workflow.name
        # The status's usage also counts what earlier processes spent.
        self.spent = Usage()

    def answer(self, source: str = "", given: dict[str, Any] | None = None) -> dict[str, Any]:
        """Quotes must be in `source`. What is `given` is loopd's part of the answer."""
        for path in self._workflow.reads:
            write_text(self.input / path.name, safe_text(decoded(path.read_bytes())))
        with tracked(self.status, self._place / "run.json"):
            answer = self._valid_answer(source, given or {})
            write_json(self._place / "output.json", answer)
            return answer

    def _valid_answer(self, source: str, given: dict[str, Any]) -> dict[str, Any]:
        workflow, prompt = self._workflow, self._prompt()
        for is_last in (False, True):
            attempt, reply = self._ask(prompt)
            faults = {-1: "it holds no complete JSON object"}
            for found in reversed(reply.answers[-MAX_CANDIDATES:]):
                whole = completed(workflow, _safe(found) | given)
                # One misquote is not worth the loss of all that was paid for twice.
                kept, dropped = (
                    without_misquotes(workflow, whole, source) if is_last else (whole, 0)
                )
                if not faults_of(workflow, kept, source):
                    self.status.dropped_quotes = dropped
                    return kept
                faults[len(orjson.dumps(found))] = faults_of(workflow, whole, source)
            # The longest is likeliest to have been meant as the answer.
            fault = faults[max(faults)]
            write_text(attempt / "refused.txt", f"{fault}\n")
            prompt += (
                f"\nYour last answer, in {self._relative(attempt)}/stdout.txt, failed validation: "
                f"{one_line(fault, 2000)}\nAnswer again, in full.\n"
            )
        raise AgentError("validation", f"two answers were refused; {one_line(fault, 500)}", attempt)

    def _prompt(self) -> str:
        workflow, relative = self._workflow, self._relative
        inputs = [relative(x) + ("/" if x.is_dir() else "") for x in sorted(self.input.iterdir())]
        lines = [
            f"Workflow: {workflow.name}",
            f"Rules: {relative(self._folder.rules)}",
            f"Instructions: {relative(workflow.instructions)}",
            f"Schema: {relative(workflow.schema_path)}",
            *(f"Input: {name}" for name in inputs),
            "Read these, follow the instructions, and answer with one JSON object that fits the "
            "schema.",
        ]
        return "\n".join(lines) + "\n"

    def _ask(self, prompt: str) -> tuple[Path, Reply]:
        self.status.attempts += 1
        write_json(self._place / "run.json", self.status)
        attempt = self._place / f"attempt-{self.status.attempts}"
        write_text(attempt / "prompt.txt", prompt)
        variables = {
            "LOOPD_WORKFLOW": self._workflow.name,
            "LOOPD_SCHEMA": str(self._workflow.schema_path),
            "LOOPD_INPUT": str(self.input),
        }
        began = time.monotonic()
        try:
            code = call(self._study, self._folder.root, variables, attempt)
        finally:
            self.status.seconds = round(self.status.seconds + time.monotonic() - began, 2)
        output, log = (decoded(read_if_present(attempt / n)) for n in ("stdout.txt", "log.txt"))
        reply = read_reply(output, self._workflow.properties)
        failed = code != 0 or bool(reply.error and not reply.answers)
        usage = reply.usage
        if not (usage.tokens or failed):
            size = sum(path.stat().st_size for path in self.input.rglob("*") if path.is_file())
            usage += Usage((size + len(output)) // BYTES_A_TOKEN, estimated=True)
        self.spent += usage
        self.status.usage += usage
        if fault := sandbox_fault(output):
            detail = f"it could read nothing, as its sandbox did not start: {safe_text(fault)}"
            raise AgentError("command", one_line(detail, 300), attempt, could_not="read")
        if failed:
            never_ran = code in (126, 127) and NO_INTERPRETER.match(log)
            kind, detail = self._failure(code, reply, log, output)
            raise AgentError(kind, detail, attempt, could_not="start" if never_ran else None)
        return attempt, reply

    def _failure(self, code: int | None, reply: Reply, log: str, output: str) -> tuple[Kind, str]:
        log, output = (safe_text(text[-20_000:]).strip() for text in (log, output))
        why = safe_text(reply.error or read_reply(log, ()).error)
        last_words = why or (log or output).rpartition("\n")[2]
        if code is not None:
            kind = kind_of_failure(last_words, log, output[-2000:])
            return kind, one_line(last_words, 300) or f"it exited with code {code}"
        # Clients retry for minutes. What an agent prints as it works may only be about networks.
        late = f"no answer within {self._study.time_limit_seconds:g} s"
        for said in (why, *reversed(COMPLAINT.findall(log[-4000:]))):
            if (kind := kind_of_failure(said)) != "command":
                return kind, f"{late}, after: {one_line(said, 120)}"
        return "time-out", late

    def _relative(self, path: Path) -> str:
        return path.relative_to(self._folder.root).as_posix()


def _safe(value: Any) -> Any:
    """Not `safe_json`, which would sort the keys, and hide all that is under one named `auth`."""
    if isinstance(value, dict):
        return {safe_text(key): _safe(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_safe, value))
    return safe_text(value) if isinstance(value, str) else value

"""The one runner: asks the agent, checks its answer, asks once more, and keeps all of it."""

import time
from pathlib import Path
from typing import Any

import msgspec
import orjson

from loopd.files import make_folder, read_if_present
from loopd.record.text import safe_text
from loopd.settings import Study
from loopd.state import load_state
from loopd.study.agent import AgentError, Kind, call
from loopd.study.folder import Folder, decoded, write_json, write_text
from loopd.study.replies import Reply, Usage, kind_of_failure, read_reply
from loopd.study.workflows import Workflow, completed, faults_of
from loopd.text import one_line

BYTES_A_TOKEN = 4
MOST_CANDIDATES = 10


class Record(msgspec.Struct):
    """run.json. The counts cover every attempt, those before a resumption too."""

    workflow: str = ""
    status: str = ""
    failure: str | None = None
    attempts: int = 0
    seconds: float = 0
    usage: Usage = Usage()
    fingerprint: str = ""


def record_of(place: Path) -> Record:
    return load_state(place / "run.json", Record)


def output_of(place: Path) -> dict[str, Any]:
    """Empty unless the run has succeeded."""
    return load_state(place / "output.json", dict[str, Any])


class Run:
    """One workflow, on the files in `place`/input."""

    def __init__(self, folder: Folder, study: Study, workflow: Workflow, place: Path) -> None:
        self._folder, self._study, self._workflow, self._place = folder, study, workflow, place
        self.input = place / "input"
        self.record = record_of(place)
        # Of the record's usage, this process's part.
        self.spent = Usage()

    def answer(self, source: str = "", given: dict[str, Any] | None = None) -> dict[str, Any]:
        """Quotes must be in `source`. What is `given` is loopd's part of the answer."""
        record, began = self.record, time.monotonic()
        record.workflow, record.status, record.failure = self._workflow.name, "running", None
        for path in self._workflow.reads:
            write_text(self.input / path.name, safe_text(decoded(path.read_bytes())))
        try:
            answer = self._valid_answer(source, given or {})
            write_json(self._place / "output.json", answer)
            record.status = "done"
            return answer
        except KeyboardInterrupt:
            record.status = "interrupted"
            raise
        except Exception as error:
            record.status, record.failure = "failed", getattr(error, "kind", None)
            raise
        finally:
            record.seconds = round(record.seconds + time.monotonic() - began, 2)
            write_json(self._place / "run.json", record)

    def _valid_answer(self, source: str, given: dict[str, Any]) -> dict[str, Any]:
        prompt = self._prompt()
        for _ in range(2):
            attempt, reply = self._ask(prompt)
            faults = {-1: "it holds no complete JSON object"}
            for found in reversed(reply.answers[-MOST_CANDIDATES:]):
                answer = completed(self._workflow, _safe(found) | given, source)
                if not (fault := faults_of(self._workflow, answer, source)):
                    return answer
                faults[len(orjson.dumps(found))] = fault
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
        inputs = [relative(path) + "/" * path.is_dir() for path in sorted(self.input.iterdir())]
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
        self.record.attempts += 1
        write_json(self._place / "run.json", self.record)
        attempt = self._place / f"attempt-{self.record.attempts}"
        make_folder(attempt)
        write_text(attempt / "prompt.txt", prompt)
        variables = {
            "LOOPD_WORKFLOW": self._workflow.name,
            "LOOPD_SCHEMA": str(self._workflow.schema_path),
            "LOOPD_INPUT": str(self.input),
        }
        code = call(self._study, self._folder.root, variables, attempt)
        output, log = (decoded(read_if_present(attempt / n)) for n in ("stdout.txt", "log.txt"))
        reply = read_reply(output, self._workflow.properties)
        failed = code != 0 or bool(reply.error and not reply.answers)
        usage = reply.usage
        if not (usage.tokens or failed):
            size = sum(path.stat().st_size for path in self.input.rglob("*") if path.is_file())
            usage += Usage((size + len(output)) // BYTES_A_TOKEN, estimated=True)
        self.spent += usage
        self.record.usage += usage
        if failed:
            raise AgentError(*self._failure(code, reply, log, output), attempt)
        return attempt, reply

    def _failure(self, code: int | None, reply: Reply, log: str, output: str) -> tuple[Kind, str]:
        log, output = (safe_text(text[-20_000:]).strip() for text in (log, output))
        why = safe_text(reply.error or read_reply(log, ()).error)
        last_words = why or (log or output).rpartition("\n")[2]
        kind = kind_of_failure(last_words, log, output[-2000:])
        if code is None:
            # Clients retry such failures for minutes.
            sign = f", with signs of a {kind} error in its log" * (kind != "command")
            return "time-out", f"no answer within {self._study.time_limit_seconds:g} s{sign}"
        return kind, one_line(last_words, 300) or f"it exited with code {code}"

    def _relative(self, path: Path) -> str:
        return path.relative_to(self._folder.root).as_posix()


def _safe(value: Any) -> Any:
    """Not `safe_json`, which would sort the keys, and hide all that is under one named `auth`."""
    if isinstance(value, dict):
        return {safe_text(key): _safe(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_safe, value))
    return safe_text(value) if isinstance(value, str) else value

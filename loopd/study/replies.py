"""What an agent printed, taken out of its client's envelope."""

import json
import re
from collections.abc import Container, Iterator
from typing import Any, NamedTuple

import msgspec
import orjson

from loopd.record.text import clean_text
from loopd.study.agent import SANDBOX_FAULT, Kind

OBJECT_START = re.compile(r'\{\s*["}]')
MAX_FALSE_STARTS = 200
ANSWER_KEYS = ("structured_output", "result", "response")
TOKEN_KEYS = (
    "input_tokens output_tokens cache_creation_input_tokens cache_read_input_tokens "
    "prompt_tokens completion_tokens".split()
)
SIGNS: dict[Kind, str] = {
    "rate limit": r"rate.?limit|(?<![\w:.])[45]29\b|too many requests|quota|usage limit|overloaded"
    r"|resource.exhausted|hit your .{0,20}limit",
    "network": r"network|connection|unable to connect|could not (?:connect|resolve)|fetch failed"
    r"|\bE(?:CONN\w+|NOTFOUND|AI_AGAIN|TIMEDOUT|HOSTUNREACH)\b|getaddrinfo|name resolution"
    r"|service not known|disconnected|error sending request|(?<![\w:.])50[234]\b",
}


class Usage(msgspec.Struct, frozen=True):
    tokens: int = 0
    cost_usd: float | None = None
    estimated: bool = False

    def __add__(self, other: "Usage") -> "Usage":
        costs = [cost for cost in (self.cost_usd, other.cost_usd) if cost is not None]
        cost = round(sum(costs), 6) if costs else None
        return Usage(self.tokens + other.tokens, cost, self.estimated or other.estimated)

    def __str__(self) -> str:
        cost = "" if self.cost_usd is None else f" and ${self.cost_usd:.2f}"
        return f"{'about ' if self.estimated else ''}{self.tokens:,} tokens{cost}"


class Reply(NamedTuple):
    """`answers` are the JSON objects in it, and `error` is what its client says went wrong."""

    answers: list[dict[str, Any]]
    usage: Usage
    error: str


def read_reply(output: str, declared: Container[str]) -> Reply:
    """A key that the answer's schema has `declared` is never taken for the envelope's."""
    answers, usage, error = [], Usage(), ""
    for value in objects_in(output):
        envelope = {key: each for key, each in value.items() if key not in declared}
        usage += _usage(envelope)
        match envelope:
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
                answers, error = list(objects_in(text)), ""
            case {"type": "turn.completed" | "item.completed" | "assistant"}:
                error = ""
            case {"subtype": "api_retry", "error_status": status}:
                error = f"HTTP status {status}" if status else "no connection"
            case {"is_error": True}:
                error = str(value.get("result") or value.get("errors") or value.get("subtype"))
            case (
                {"error": {"message": why}} | {"type": "error", "message": why} | {"error": why}
            ) if why:
                error = str(why)
            case _ if inner := next(filter(None, map(envelope.get, ANSWER_KEYS)), None):
                answers = [inner] if isinstance(inner, dict) else list(objects_in(str(inner)))
            case _ if "type" not in envelope or len(envelope) < len(value):
                counts = envelope.keys() & {"usage", "cost_usd", "total_cost_usd"}
                answers.append({key: each for key, each in value.items() if key not in counts})
    return Reply(answers, usage, error)


def sandbox_fault(output: str) -> str:
    """Why Codex's sandbox did not start, if that is so and none of its commands succeeded."""
    fault = ""
    for value in objects_in(output):
        match value.get("item"):
            case {"type": "command_execution", "exit_code": 0}:
                return ""
            case {"type": "command_execution", "aggregated_output": str(printed)}:
                if found := SANDBOX_FAULT.search(printed):
                    fault = found[0]
    return fault


def kind_of_failure(*messages: str) -> Kind:
    """By the first of the messages that shows a sign."""
    signs = (k for text in messages for k, sign in SIGNS.items() if re.search(sign, text, re.I))
    return next(signs, "command")


def objects_in(text: str) -> Iterator[dict[str, Any]]:
    """Whatever is around them: chatter, code fences or other lines."""
    text, decoder = clean_text(text), json.JSONDecoder()
    at = false_starts = 0
    while false_starts < MAX_FALSE_STARTS and (found := OBJECT_START.search(text, at)):
        try:
            value, at = decoder.raw_decode(text, found.start())
            # This mends half an emoji, and refuses NaN and nesting too deep to be saved.
            value = orjson.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
            orjson.dumps(value)
        except (ValueError, TypeError, RecursionError) as error:
            at = max(at, found.end(), error.pos if type(error) is json.JSONDecodeError else 0)
            false_starts += 1
        else:
            yield value


def _usage(envelope: dict[str, Any]) -> Usage:
    match envelope:
        case {"usage": {"total_tokens": total}}:
            counts = [total]
        case {"usage": dict(usage)}:
            counts = [usage.get(key) for key in TOKEN_KEYS]
        case {"stats": {"models": dict(models)}}:
            each = (model.get("tokens") for model in models.values() if isinstance(model, dict))
            counts = [tokens.get("total") for tokens in each if isinstance(tokens, dict)]
        case _:
            counts = []
    cost = envelope.get("total_cost_usd", envelope.get("cost_usd"))
    tokens = sum(int(count) for count in counts if _is_amount(count))
    return Usage(tokens, cost if _is_amount(cost) else None)


def _is_amount(value: object) -> bool:
    return isinstance(value, int | float) and 0 <= value < 10**12

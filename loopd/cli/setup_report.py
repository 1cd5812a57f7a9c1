"""What `loopd setup` was asked for, and what it says of a plan."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from loopd.agents.setup.changes import SetupPlan


class Request(NamedTuple):
    dry_run: bool
    undo: bool
    guard: bool | None
    project: bool


def plan_as_json(agent: str, plan: SetupPlan, request: Request, after: str) -> dict[str, Any]:
    return {
        "agent": agent,
        "dry_run": request.dry_run,
        "undo": request.undo,
        "changes": [
            {"path": str(change.path), "action": change.action, "diff": change.diff}
            for change in plan.changes
        ],
        "kept": plan.kept,
        "next_steps": [*plan.steps, after] if after else plan.steps,
        "warnings": plan.warnings,
    }


def change_lines(plan: SetupPlan, request: Request, *, is_ahead: bool) -> list[str]:
    lines = []
    for change in plan.changes:
        verb = f"Would {change.action}" if is_ahead else f"{change.action.title()}d"
        lines.append(f"{verb} {change.path}: {change.summary}")
        if request.dry_run and not change.is_loopds:
            lines += (f"  {line}" for line in change.diff)
    if not lines:
        lines.append("Nothing to undo." if request.undo else "Already set up: nothing to change.")
    lines += [f"Left alone {remark}" for remark in plan.kept]
    return lines + [f"Warning: {warning}" for warning in plan.warnings]


def closing_lines(steps: list[str], after: str) -> list[str]:
    """`steps` are what only the user can do to finish the set-up, and `after` comes then."""
    lines = ["", "To finish:", *(f"- {step}" for step in steps)] if steps else []
    return [*lines, "", after] if after else lines


def describe(plan: SetupPlan, request: Request, after: str) -> str:
    lines = change_lines(plan, request, is_ahead=request.dry_run)
    if plan.changes and request.dry_run:
        lines.append("Run it without --dry-run to make these changes.")
    elif plan.changes and not request.undo:
        lines.append("Run it again with --undo to take all this back.")
    if not request.dry_run:
        lines += closing_lines(plan.steps, after)
    return "\n".join(lines)

"""Whether Codex will run a hook, by the records in config.toml that its /hooks screen shows."""

import json
import os
from collections.abc import Iterator
from hashlib import sha256

from loopd.agents.codex.trust import event_key
from loopd.agents.fields import Json, mapping
from loopd.agents.setup.installed import InstalledHook, Obstacle, settings_in

# Codex hashes a hook only after it has filled in these time-outs and dropped these matchers.
DEFAULT_SECONDS, AT_END_SECONDS, MAX_AT_END_SECONDS = 600, 1, 3
UNMATCHED_EVENTS = ("UserPromptSubmit", "Stop")
HASHED_FIELDS = {"type", "command", "timeout", "async", "statusMessage"}
TROUBLES = {
    "untrusted": ("are not trusted", "trust"),
    "modified": ("have changed since you trusted them", "trust"),
    "disabled": ("are switched off", "switch on"),
}


def obstacles(hooks: list[InstalledHook]) -> Iterator[Obstacle]:
    config = hooks[0].file.with_name("config.toml")
    settings = settings_in(config).get(())
    features = mapping(settings, "features")
    # The second is its older name.
    switch = "hooks" if "hooks" in features else "codex_hooks"
    if features.get(switch) is False:
        yield Obstacle(
            "disabled",
            f"All its hooks are off. Remove `{switch} = false` from `features` in {config}.",
            tuple(hook.event for hook in hooks),
        )
        return
    records, declared = mapping(settings, "hooks", "state"), settings_in(hooks[0].file).get(())
    states = [(hook.event, _trust_state(hook, declared, records)) for hook in hooks]
    for kind, (state, verb) in TROUBLES.items():
        if events := tuple(event for event, its in states if its == kind):
            yield Obstacle(
                kind,
                f"It skips these hooks of loopd's, which {state}: {', '.join(events)}. "
                f"Run `codex`, type /hooks and {verb} each.",
                events,
            )


def _trust_state(hook: InstalledHook, declared: Json, records: Json) -> str:
    _, _, group_number, _, number = hook.place
    # Codex resolves links in the folder's path only if CODEX_HOME names it.
    folder = hook.file.parent.resolve() if os.environ.get("CODEX_HOME") else hook.file.parent
    key = f"{folder / hook.file.name}:{event_key(hook.event)}:{group_number}:{number}"
    record = mapping(records, key)
    if record.get("enabled") is False:
        return "disabled"
    if not (trusted := record.get("trusted_hash")):
        return "untrusted"
    group = declared["hooks"][hook.event][group_number]
    current = _hash(hook.event, group.get("matcher"), group["hooks"][number])
    return "modified" if current and current != trusted else "trusted"


def _hash(event: str, matcher: object, handler: Json) -> str | None:
    """None if the hook has a field of which it is not known how Codex hashes it."""
    given = {name: value for name, value in handler.items() if value is not None}
    seconds = given.get("timeout", AT_END_SECONDS if event == "SessionEnd" else DEFAULT_SECONDS)
    if not (given.keys() <= HASHED_FIELDS and isinstance(seconds, int)):
        return None
    seconds = max(min(seconds, MAX_AT_END_SECONDS) if event == "SessionEnd" else seconds, 1)
    identity: dict[str, object] = {
        "event_name": event_key(event),
        "hooks": [{"async": False} | given | {"timeout": seconds}],
    }
    if matcher is not None and event not in UNMATCHED_EVENTS:
        identity["matcher"] = matcher
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{sha256(text.encode(errors='replace')).hexdigest()}"

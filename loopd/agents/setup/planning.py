"""Works out the changes that set a client up, or undo that. It writes nothing."""

import os
from hashlib import sha256
from pathlib import Path

from loopd.agents.setup import receipt as receipts
from loopd.agents.setup.changes import (
    FileChange,
    SetupPlan,
    decode,
    encode,
    is_read_only,
    missing_folders,
    read,
)
from loopd.agents.setup.document import Document, by_hand
from loopd.agents.setup.receipt import Added, SetupReceipt
from loopd.agents.setup.wanted import SettingsEntry, Wanted
from loopd.errors import LoopdError
from loopd.text import counted

SKILL = "skills/loopd/SKILL.md"
_RECEIPT = "the list that --undo goes by"


def plan_setup(wanted: Wanted, skill: str) -> SetupPlan:
    path = wanted.folder / receipts.NAME
    before = read(path)
    receipt = receipts.parse(path, before)
    plan = SetupPlan(steps=list(wanted.steps), warnings=list(wanted.warnings))
    for name, entries in wanted.entries.items():
        _plan_settings(plan, receipt, wanted, name, entries)
    _plan_skill(plan, receipt, wanted.folder / SKILL, skill.encode())
    made = (os.path.relpath(f, wanted.folder) for f in missing_folders(wanted.folder / SKILL))
    receipt.folders = sorted({*receipt.folders, *made})
    plan.include(FileChange(path, before, receipts.serialise(receipt), _RECEIPT, is_loopds=True))
    return plan


def plan_undo(wanted: Wanted) -> SetupPlan:
    folder = wanted.folder
    path = folder / receipts.NAME
    before = read(path)
    receipt = receipts.parse(path, before)
    plan = SetupPlan(folders_to_prune=[Path(os.path.normpath(folder / f)) for f in receipt.folders])
    for name in list(receipt.files):
        _plan_settings(plan, receipt, wanted, name, [])
    if receipt.skill_sha256:
        _plan_skill(plan, receipt, folder / SKILL, None)
    plan.include(FileChange(path, before, None, _RECEIPT, is_loopds=True))
    return plan


def _plan_settings(
    plan: SetupPlan, receipt: SetupReceipt, wanted: Wanted, name: str, entries: list[SettingsEntry]
) -> None:
    path = wanted.folder / name
    before = read(path)
    if before is None and not entries:
        return
    text = decode(before)
    if before is None or path.name not in receipt.files:
        ending = text[len(text.rstrip()) :]
        receipt.files[path.name] = Added(before is None, text if _is_blank(text) else None, ending)
    added = receipt.files[path.name]
    ours = list(added.entries)
    try:
        followed = wanted.follow(plan, path, text)
        document = Document(path, followed)
        plan.kept += [f"{path}: {line}" for line in _reconcile(document, added, entries)]
        if document.text == text:
            return
        if is_read_only(path):
            raise ValueError("it is read-only")
        # Raises if the edit broke the file.
        document.get(())
    except ValueError as error:
        todo = "add these by hand" if entries else "take these out by hand"
        raise LoopdError(
            f"Cannot change {path}: {error}. Nothing was done",
            cure=f"Mend the file and run this again, or {todo}:\n\n"
            f"{by_hand(path, entries or ours)}\n\nKeep the rest of the file as it is",
        ) from None
    summary = [_summary(added.entries or ours), "hooks' trust" if followed != text else ""]
    text = document.text if entries else _as_it_was(document.text, added)
    gone = added.created and not text
    after = None if gone else encode(text, like=before)
    plan.include(FileChange(path, before, after, " and ".join(filter(None, summary))))


def _summary(entries: list[SettingsEntry]) -> str:
    hooks = sum(bool(entry.command) for entry in entries)
    places = (e.keys if e.in_list else e.keys[:-1] for e in entries if not e.command)
    others = [f"the inbox in {'.'.join(keys)}" for keys in places]
    return " and ".join([counted(hooks, "hook")] * bool(hooks) + others)


def _reconcile(document: Document, added: Added, entries: list[SettingsEntry]) -> list[str]:
    """Leave just `entries` of loopd's in the document. Returns remarks on any held back."""
    for stale in [entry for entry in added.entries if entry not in entries]:
        document.remove(stale)
        added.entries.remove(stale)
    remarks = []
    for entry in entries:
        if document.find(entry):
            continue
        if rival := document.rival(entry):
            remarks.append(
                f"{entry.keys[-1]} already runs `{rival}`. "
                "To have it replaced, delete it and run this again."
            )
            continue
        added.containers += [at for at in document.add(entry) if at not in added.containers]
        if entry not in added.entries:
            added.entries.append(entry)
    for place in sorted(added.containers, reverse=True):
        document.prune(place)
    return remarks


def _as_it_was(text: str, added: Added) -> str:
    if added.blank is None:
        return text.rstrip() + added.ending
    return added.blank if _is_blank(text) else text


def _is_blank(text: str) -> bool:
    return not text.strip("{} \t\r\n")


def _plan_skill(plan: SetupPlan, receipt: SetupReceipt, path: Path, skill: bytes | None) -> None:
    before = read(path)
    if before is None or sha256(before).hexdigest() == receipt.skill_sha256:
        plan.include(FileChange(path, before, skill, "the skill", is_loopds=True))
        receipt.skill_sha256 = sha256(skill or b"").hexdigest()
    elif before != skill:
        plan.kept.append(f"{path}: it has text that loopd did not write.")

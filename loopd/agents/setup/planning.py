"""Works out the changes that set a client up, or undo that. It writes nothing."""

import os
from dataclasses import replace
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
from loopd.agents.setup.receipt import Added, SetupReceipt, Written
from loopd.agents.setup.wanted import VERSION, SettingsEntry, Wanted
from loopd.errors import LoopdError
from loopd.text import counted

SKILL = "skills/loopd/SKILL.md"
_RECEIPT = "the list that --undo goes by"


def plan_setup(wanted: Wanted, skill: str) -> SetupPlan:
    """With no `skill`, none is written."""
    path = wanted.folder / receipts.NAME
    before = read(path)
    receipt = receipts.parse(path, before)
    plan = SetupPlan(steps=list(wanted.steps), warnings=list(wanted.warnings))
    for name, entries in wanted.entries.items():
        _plan_settings(plan, receipt, wanted, name, entries)
    for name, file in wanted.files.items():
        last = receipt.hook_files.get(name, Written("", {}))
        if digest := _plan_file(plan, wanted.folder / name, last.sha256, file.text, "the hooks"):
            receipt.hook_files[name] = Written(digest, file.commands)
    if skill:
        digest = _plan_file(plan, wanted.folder / SKILL, receipt.skill_sha256, skill, "the skill")
        receipt.skill_sha256 = digest or receipt.skill_sha256
    paths = (path, *(change.path for change in plan.changes))
    made = (os.path.relpath(f, wanted.folder) for each in paths for f in missing_folders(each))
    receipt.folders = sorted({*receipt.folders, *made})
    plan.include(FileChange(path, before, receipts.serialise(receipt), _RECEIPT, is_loopds=True))
    plan.changes[:] = [replace(change, mode_if_new=wanted.mode) for change in plan.changes]
    return plan


def plan_undo(wanted: Wanted) -> SetupPlan:
    folder = wanted.folder
    path = folder / receipts.NAME
    before = read(path)
    receipt = receipts.parse(path, before)
    # A repository's receipt is anyone's to write, so it may only name what set-up would.
    made = (Path(os.path.normpath(folder / name)) for name in receipt.folders)
    plan = SetupPlan(folders_to_prune=[x for x in made if _is_on_the_way(x, folder)])
    for name in (name for name in list(receipt.files) if "/" not in name):
        _plan_settings(plan, receipt, wanted, name, [])
    for name in receipt.hook_files.keys() & wanted.files.keys():
        _plan_file(plan, folder / name, receipt.hook_files[name].sha256, None, "the hooks")
    if receipt.skill_sha256:
        _plan_file(plan, folder / SKILL, receipt.skill_sha256, None, "the skill")
    plan.include(FileChange(path, before, None, _RECEIPT, is_loopds=True))
    return plan


def _is_on_the_way(made: Path, folder: Path) -> bool:
    return made.is_relative_to(folder) or folder.is_relative_to(made)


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
    leaves = (e for e in entries if not e.command and e.keys != VERSION)
    places = (e.keys if e.in_list else e.keys[:-1] for e in leaves)
    others = [f"the inbox in {'.'.join(keys)}" for keys in places]
    return " and ".join([counted(hooks, "hook"), *others] if hooks else others)


def _reconcile(document: Document, added: Added, entries: list[SettingsEntry]) -> list[str]:
    """Leave just `entries` of loopd's in the document. Returns remarks on any held back."""
    stale = [entry for entry in added.entries if entry not in entries]
    for entry in stale:
        if entry.keys != VERSION:
            document.remove(entry)
        added.entries.remove(entry)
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
    for entry in stale:
        if entry.keys == VERSION and not document.get(("hooks",)):
            document.remove(entry)
    return remarks


def _as_it_was(text: str, added: Added) -> str:
    if added.blank is None:
        return text.rstrip() + added.ending
    return added.blank if _is_blank(text) else text


def _is_blank(text: str) -> bool:
    return not text.strip("{} \t\r\n")


def _plan_file(plan: SetupPlan, path: Path, last: str, text: str | None, summary: str) -> str:
    """For a file that is all loopd's, and had the digest `last`. Returns its new one, if it has."""
    before, after = read(path), None if text is None else text.encode()
    # git may have changed its line ends.
    as_written = before and before.replace(b"\r\n", b"\n")
    if as_written is None or sha256(as_written).hexdigest() == last:
        is_same = as_written == after
        plan.include(
            FileChange(path, before, before if is_same else after, summary, is_loopds=True)
        )
        return sha256(after or b"").hexdigest()
    if as_written != after:
        plan.kept.append(f"{path}: it has text that loopd did not write.")
    return ""

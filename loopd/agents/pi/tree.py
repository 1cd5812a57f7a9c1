"""A pi log's entries, which form a tree, as branches."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from loopd.agents.fields import Json, string
from loopd.agents.jsonfiles import placed_records, record_at
from loopd.agents.packing import open_log


class _Node(NamedTuple):
    offset: int
    parent: int | None


def branches(path: Path) -> Iterator[Iterator[Json]]:
    """First the way from the root to the last entry. Then each branch that was left, newest first.

    No entry comes twice, so those branches begin where they part. Read each before the next.
    """
    with open_log(path) as file:
        nodes = _nodes(file, path)
        left = set(range(len(nodes)))
        for leaf in reversed(range(len(nodes))):
            offsets = []
            at: int | None = leaf
            while at is not None and at in left:
                left.remove(at)
                offsets.append(nodes[at].offset)
                at = nodes[at].parent
            if offsets:
                yield (record_at(file, offset) for offset in reversed(offsets))


def _nodes(file: BinaryIO, path: Path) -> list[_Node]:
    nodes: list[_Node] = []
    numbers: dict[str, int] = {}
    for offset, entry in placed_records(file, path):
        if entry and entry.get("type") != "session":
            # The line above stands in for a parent that is lost. Version 1 names no parents.
            above = len(nodes) - 1 if nodes else None
            is_root = entry.get("parentId", "") is None
            parent = None if is_root else numbers.get(string(entry.get("parentId")) or "?", above)
            numbers[string(entry.get("id"))] = len(nodes)
            nodes.append(_Node(offset, parent))
    return nodes

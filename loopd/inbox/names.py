"""Which names in the inbox are drops."""

import os
import re
from functools import lru_cache

from loopd.record.redact import redact

DROP = re.compile(r"\.jsonl?(\.gz)?\Z", re.IGNORECASE)
TEMPORARY = re.compile(r"^\.|\.(tmp|temp|part|partial|swp|crdownload)(\.|\Z)|~\Z", re.IGNORECASE)
LEAVING = re.compile(r"\.leaving-[0-9a-f]{16}-")
UNFIT = re.compile(r"^\.|[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
LABEL_BYTES = 100


def is_drop(name: str) -> bool:
    return bool(DROP.search(name)) and (not name.startswith(".") or is_leaving(name))


def is_temporary(name: str) -> bool:
    return bool(TEMPORARY.search(name))


def is_leaving(name: str) -> bool:
    return bool(LEAVING.match(name))


def leaving_name(name: str, token: str) -> str:
    """Where a taken file waits for late writers: in the inbox, which may be a mount of its own."""
    return f".leaving-{token}-{label(name)}"


@lru_cache(maxsize=4096)
def label(name: str) -> str:
    """A drop's name as it is archived and shown: printable, bounded, and with its ending."""
    name = LEAVING.sub("", name, count=1)
    ending = found[0] if (found := DROP.search(name)) else ""
    name = redact(name.removesuffix(ending)) + ending
    return UNFIT.sub("_", os.fsencode(name)[-LABEL_BYTES:].decode(errors="surrogateescape"))

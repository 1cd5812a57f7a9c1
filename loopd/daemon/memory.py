"""Keeps an idle daemon small."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_MALLOC_TRIM = getattr(ctypes.CDLL(None), "malloc_trim", None)


def release_memory() -> None:
    """glibc keeps what is freed in the middle of its heap until it is asked to give it back."""
    if _MALLOC_TRIM:
        _MALLOC_TRIM(0)


@contextmanager
def as_if_absent(*modules: str) -> Iterator[None]:
    """Makes a library do without modules that are optional for it. Others can import them later."""
    hidden = [name for name in modules if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in hidden:
            del sys.modules[name]

"""Notices and progress bars. Both go to stderr, so that stdout holds results only."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

log = logging.getLogger("reelrank")
_held: ContextVar[tuple[int, list[str]] | None] = ContextVar("held", default=None)


@contextmanager
def progress_bar(label: str, total: float | None, unit: str = "") -> Iterator[Callable[[float], object]]:
    """Yield a function that advances a bar. The bar shows on a terminal, once a second has passed."""
    from tqdm import tqdm

    with tqdm(desc=label, total=total, unit=unit, unit_scale=True, delay=1, leave=False, disable=None) as bar:
        yield bar.update


@contextmanager
def held_back(level: int = logging.WARNING) -> Iterator[list[str]]:
    """Collect this thread's notices of that level or above, instead of printing them."""
    notices: list[str] = []
    outer = _held.set((level, notices))
    try:
        yield notices
    finally:
        _held.reset(outer)


def _passes(record: logging.LogRecord) -> bool:
    held = _held.get()
    if held is None or record.levelno < held[0]:
        return True
    held[1].append(record.getMessage())
    return False


log.addFilter(_passes)

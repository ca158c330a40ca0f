"""Notices and progress bars. Both go to stderr, so that stdout holds results only."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

log = logging.getLogger("reelrank")
_held: ContextVar[_Held | None] = ContextVar("held", default=None)


@contextmanager
def progress_bar(label: str, total: float | None, unit: str = "") -> Iterator[Callable[[float], object]]:
    """Yield a function that advances a bar. The bar shows on a terminal, once a second has passed."""
    from tqdm import tqdm

    with tqdm(desc=label, total=total, unit=unit, unit_scale=True, delay=1, leave=False, disable=None) as bar:
        yield bar.update


@dataclass
class _Held:
    level: int
    notices: list[str] = field(default_factory=list)
    warnings: int = 0


@contextmanager
def held_back(level: int = logging.WARNING) -> Iterator[list[str]]:
    """Collect this thread's notices of that level or above, warnings first, instead of printing them."""
    outer = _held.set(held := _Held(level))
    try:
        yield held.notices
    finally:
        _held.reset(outer)


def _passes(record: logging.LogRecord) -> bool:
    held, is_warning = _held.get(), record.levelno >= logging.WARNING
    if held is None or record.levelno < held.level:
        return True
    held.notices.insert(held.warnings if is_warning else len(held.notices), record.getMessage())
    held.warnings += is_warning
    return False


log.addFilter(_passes)

"""Notices and progress bars. Both go to stderr, so that stdout holds results only."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger("reelrank")


@contextmanager
def progress_bar(label: str, total: float | None, unit: str = "") -> Iterator[Callable[[float], object]]:
    """Yield a function that advances a bar. The bar shows on a terminal, once a second has passed."""
    from tqdm import tqdm

    with tqdm(desc=label, total=total, unit=unit, unit_scale=True, delay=1, leave=False, disable=None) as bar:
        yield bar.update

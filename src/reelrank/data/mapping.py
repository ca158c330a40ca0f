"""Stored arrays are mapped, so that only what is used is read, and processes share it."""

import mmap
import sys
from collections import deque
from pathlib import Path
from threading import Lock
from typing import Any
from weakref import ref

import numpy as np
from numpy.typing import NDArray

from reelrank.workspace.budget import MB

_MOST_RESIDENT = 500 * MB
_MAPS: deque[ref[mmap.mmap]] = deque()
_LOCK = Lock()


def mapped(path: Path) -> NDArray[Any]:
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    if array.nbytes > MB:
        with _LOCK:
            for gone in [one for one in _MAPS if one() is None]:
                _MAPS.remove(gone)
            _MAPS.append(ref(array.base))
    return np.asarray(array)


def shed_pages(most: int = _MOST_RESIDENT) -> None:
    """Lists for one person after another would in time make all of a model resident.

    So arrays are unmapped in turn, until the process is down to `most`. The system still caches their pages,
    and those in use come back cheaply.
    """
    if sys.platform == "linux":
        with _LOCK:
            for _ in range(len(_MAPS)):
                if int(Path("/proc/self/statm").read_bytes().split()[1]) * mmap.PAGESIZE <= most:
                    break
                _MAPS.rotate()
                if pages := _MAPS[0]():
                    pages.madvise(mmap.MADV_DONTNEED)

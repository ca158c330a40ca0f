"""Names for the arrays that pass between Polars, NumPy and the kernels."""

import mmap
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]
Arrays = dict[str, NDArray[Any]]


def to_array(values: pl.Series, dtype: type[np.generic]) -> NDArray[Any]:
    """A writable, contiguous array, so that each kernel is compiled for one kind of input only."""
    return np.array(values.to_numpy(), dtype)


def offsets(rows: Ints, count: int) -> Ints:
    """Where each of `count` rows starts, and where the last ends, in a sorted array of row numbers."""
    return np.searchsorted(rows, np.arange(count + 1, dtype=rows.dtype))


def pair_keys(rows: Ints, movies: Ints) -> Ints:
    """One number for each row and movie, in the same order as the pairs."""
    return rows.astype(np.int64) << 32 | movies


def scramble(bits: Ints) -> Ints:
    """The SplitMix64 finaliser. Library hashes may change between versions; this cannot."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return bits ^ (bits >> np.uint64(31))


def let_go(mapped: NDArray[Any], users: int) -> None:
    """After scoring one person, unmap a stored array's pages.

    Reading a few rows can map the whole file, and several such arrays would then be resident at once.
    """
    source: object = mapped
    while isinstance(source, np.ndarray):
        source = source.base
    if users == 1 and isinstance(source, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
        source.madvise(mmap.MADV_DONTNEED)


def collect(frame: pl.LazyFrame) -> pl.DataFrame:
    """Run a plan over frames that are already in memory, where streaming only adds overhead."""
    return frame.collect(engine="in-memory")

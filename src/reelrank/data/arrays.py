"""Names for the arrays that pass between Polars, NumPy and the kernels."""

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


def collect(frame: pl.LazyFrame, as_written: bool = False) -> pl.DataFrame:
    """Run a plan over frames that are already in memory, where streaming only adds overhead.

    For one person, improving a plan takes longer than running it `as_written`.
    """
    return frame.collect(
        engine="in-memory", optimizations=pl.QueryOptFlags.none() if as_written else pl.QueryOptFlags()
    )

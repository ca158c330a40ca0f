"""Matrix products that do not depend on the batch.

BLAS rounds a row differently depending on the rows around it. Here both sides are first rounded to whole numbers
so small that float32 holds every sum of their products exactly. That keeps about three digits.
"""

from functools import cached_property

import numpy as np

from reelrank.data.arrays import Floats, Ints
from reelrank.threads import kernel

_FEW_ROWS = 20  # For these, reading the columns takes longer than the sums, and BLAS would first copy them.


@kernel
def whole_rows(rows: Floats) -> tuple[Floats, Floats]:
    """The whole numbers, and by row what one of them stands for.

    A row gets a length of 4,000, so by Cauchy–Schwarz no partial sum of two rows' products reaches 2^24.
    """
    whole, units = np.empty_like(rows), np.empty(len(rows), np.float32)
    for row in range(len(rows)):
        units[row] = np.sqrt(_squares(rows[row])) / np.float32(4000) + np.float32(1e-30)
        scale = np.float32(1) / units[row]
        for i in range(rows.shape[1]):
            whole[row, i] = np.rint(rows[row, i] * scale)
    return whole, units


@kernel
def _squares(values: Floats) -> np.float32:
    total = np.float32(0)
    for value in values:
        total += value * value
    return total


class Rounded:
    """The right side of such products."""

    def __init__(self, columns: Floats) -> None:
        """Each of its columns is a row of `columns`."""
        whole, self.units = whole_rows(np.array(columns, np.float32, order="C"))
        self._short = whole.astype(np.int16)

    def products(self, whole: Floats, columns: slice) -> Floats:
        """Of whole rows, in an array of any shape, with some of its whole columns."""
        rows = whole.reshape(-1, whole.shape[-1])
        if len(rows) <= _FEW_ROWS and rows.shape[1] % 64 == 0:
            sums = _short_products(rows.astype(np.int16), self._short[columns])
        else:
            sums = rows @ self._short[columns].astype(np.float32).T
        return sums.reshape(*whole.shape[:-1], -1)

    @cached_property
    def whole(self) -> Floats:
        return self._short.astype(np.float32)

    def __rmatmul__(self, left: Floats) -> Floats:
        whole, units = whole_rows(left)
        sums: Floats = whole @ self.whole.T
        _scale(sums, units, self.units)
        return sums

    __array_ufunc__ = None  # so that NumPy leaves `array @ self` to this


@kernel
def _scale(sums: Floats, by_row: Floats, by_column: Floats) -> None:
    for row in range(len(sums)):
        for column in range(len(by_column)):
            sums[row, column] *= by_row[row] * by_column[column]


@kernel
def _short_products(rows: Ints, columns: Ints) -> Floats:
    sums = np.empty((len(rows), len(columns)), np.float32)
    for start in range(0, len(columns), 128):
        for row in range(len(rows)):
            for column in range(start, min(start + 128, len(columns))):
                total = np.int32(0)
                for piece in range(0, rows.shape[1], 64):  # A fixed length lets the compiler unroll it.
                    for i in range(64):
                        at = np.uint64(piece + i)
                        total = np.int32(
                            total + np.int32(rows[row, at]) * np.int32(columns[np.uint64(column), at])
                        )
                sums[row, column] = total
    return sums

"""Matrix products that do not depend on the batch.

BLAS rounds a row differently depending on the rows around it. Here both sides are first rounded to whole numbers
so small that float32 holds every sum of their products exactly. That keeps about three digits.
"""

import numpy as np

from reelrank.data.arrays import Floats
from reelrank.threads import kernel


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
        self.whole, self.units = whole_rows(np.array(columns, np.float32, order="C"))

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

"""A layer of causal self-attention, with one head."""

import numpy as np

from reelrank.data.arrays import Floats, Ints
from reelrank.models.network.layers import Back
from reelrank.models.network.trunk import WIDTH
from reelrank.models.network.vectors import add_row
from reelrank.threads import kernel, reordering_kernel

_FAINTEST = np.float32(
    -30
)  # of a logit below the best: beyond it, products would reach the slow subnormal range


def attention(earlier: Ints, inputs: Floats) -> tuple[Floats, Back]:
    """A row holds a query, a key and a value. It attends to itself, and to so many `earlier` rows."""
    queries, keys, values = (np.ascontiguousarray(part) for part in np.hsplit(inputs, 3))
    scale = np.float32(queries.shape[1] ** -0.5)
    is_open = np.arange(earlier.max() + 1) <= earlier[:, None]
    logits = np.where(is_open, _products(earlier, queries, keys) * scale, -np.inf)
    shares = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), _FAINTEST))
    _normalise(earlier, shares)
    outputs = _mixed(earlier, shares, values)

    def back(slope: Floats) -> Floats:
        to_logits = (
            (_products(earlier, slope, values) - (slope * outputs).sum(axis=1, keepdims=True))
            * shares
            * scale
        )
        spread = (_spread(earlier, to_logits, queries), _spread(earlier, shares, slope))
        return np.hstack([_mixed(earlier, to_logits, keys), *spread])

    return outputs, back


# In a band, column j of a row stands for the row j places before it.


@reordering_kernel
def _products(earlier: Ints, left: Floats, right: Floats) -> Floats:
    band = np.zeros((len(left), earlier.max() + 1), np.float32)
    for row in range(len(left)):
        for gap in range(earlier[row] + 1):
            total, other = np.float32(0), np.uint32(row - gap)
            for i in range(WIDTH):
                total += left[row, i] * right[other, i]
            band[row, gap] = total
    return band


@kernel
def _normalise(earlier: Ints, band: Floats) -> None:
    """A row's sum is taken over its own columns, so that the band's width cannot change how it rounds."""
    for row in range(len(band)):
        total = np.float32(0)
        for gap in range(earlier[row] + 1):
            total += band[row, gap]
        for gap in range(earlier[row] + 1):
            band[row, gap] /= total


@kernel
def _mixed(earlier: Ints, band: Floats, rows: Floats) -> Floats:
    sums = np.zeros_like(rows)
    for row in range(len(rows)):
        for gap in range(earlier[row] + 1):
            add_row(sums, row, rows, row - gap, band[row, gap])
    return sums


@kernel
def _spread(earlier: Ints, band: Floats, rows: Floats) -> Floats:
    """The transpose of `_mixed`."""
    sums = np.zeros_like(rows)
    for row in range(len(rows)):
        for gap in range(earlier[row] + 1):
            add_row(sums, row - gap, rows, row, band[row, gap])
    return sums

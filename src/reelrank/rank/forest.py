"""Scoring boosted trees many times faster than the libraries that grew them.

Every feature value is first replaced by a byte: how many of the forest's thresholds lie below it. A block
of rows then passes each tree node by node, parents first, with no branch, so that one vector instruction
moves dozens of rows. Inputs must not hold NaN.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from reelrank.data.arrays import Arrays, Floats, Ints
from reelrank.parts import Part
from reelrank.threads import in_threads, kernel

_BYTE = 256
_BLOCK = 1024


@dataclass(frozen=True)
class Tree:
    """Nodes by number, parents before children. A row goes left when its value is at most the threshold."""

    splits: list[tuple[int, int, float, int, int]]  # node, feature, threshold, left child, right child
    leaves: dict[int, float]


@dataclass(frozen=True, eq=False)
class Forest(Part):
    features: np.ndarray[tuple[int], np.dtype[np.str_]]
    gains: Floats  # by feature: the total gain of the splits on it
    thresholds: Floats  # features × 256, sorted and padded with infinity
    tree_starts: Ints
    split_features: Ints
    split_bytes: Ints  # splits × (node, threshold's number, left child, right child)
    leaf_values: Floats  # trees × nodes
    intercept: Floats

    @classmethod
    def of(
        cls, trees: Sequence[Tree], features: Sequence[str], gains: Sequence[float], intercept: float
    ) -> Forest:
        splits = np.array([split for tree in trees for split in tree.splits], np.float64).reshape(-1, 5)
        split_features, limits = splits[:, 1].astype(np.int32), splits[:, 2].astype(np.float32)
        # Values are float32, so rounding a threshold down to one changes no comparison.
        limits = np.where(limits > splits[:, 2], np.nextafter(limits, np.float32(-np.inf)), limits)
        thresholds = np.full((len(features), _BYTE), np.inf, np.float32)
        for feature in range(len(features)):
            used, numbers = np.unique(limits[split_features == feature], return_inverse=True)
            thresholds[feature, :-1][: len(used)] = used  # raises if a byte cannot number them
            splits[split_features == feature, 2] = numbers
        leaf_values = np.zeros((len(trees), _BYTE), np.float32)
        for values, tree in zip(leaf_values, trees, strict=True):
            values[list(tree.leaves)] = list(tree.leaves.values())
        return cls(
            features=np.array(features, np.str_),
            gains=np.array(gains, np.float64),
            thresholds=thresholds,
            tree_starts=np.cumsum([0, *(len(tree.splits) for tree in trees)]),
            split_features=split_features,
            split_bytes=np.ascontiguousarray(splits[:, [0, 2, 3, 4]], np.uint8),
            leaf_values=leaf_values,
            intercept=np.array(intercept),
        )

    @classmethod
    def of_arrays(cls, arrays: Arrays) -> Self:
        return cls(**{name: np.array(array) for name, array in arrays.items()})

    def margins(self, rows: pl.DataFrame, threads: int) -> Floats:
        """The sum of the trees for each row, before any sigmoid."""
        columns = np.empty((len(self.features), len(rows)), np.float32)
        for column, name in zip(columns, self.features.tolist(), strict=True):
            column[:] = rows.get_column(name).to_numpy()
        return self.margins_of(columns, threads)

    def margins_of(self, columns: Floats, threads: int) -> Floats:
        """For features × rows."""
        sums = np.full(columns.shape[1], self.intercept, np.float32)
        given = (
            columns,
            self.thresholds,
            self.tree_starts,
            self.split_features,
            self.split_bytes,
            self.leaf_values,
        )
        in_threads(lambda first, last: _add_trees(first, last, *given, sums), len(sums), threads, 4 * _BLOCK)
        return sums


def sigmoid(margins: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -margins.astype(np.float64)))


@kernel
def _add_trees(
    first: int, last: int, columns: Floats, thresholds: Floats, tree_starts: Ints,
    split_features: Ints, split_bytes: Ints, leaf_values: Floats, sums: Floats,
) -> None:  # fmt: skip
    bins, at = np.zeros((len(columns), _BLOCK), np.uint8), np.zeros(_BLOCK, np.uint8)
    below = np.zeros(_BLOCK, np.uint32)
    for start in range(first, last, _BLOCK):
        size = min(_BLOCK, last - start)
        padded = (size + 255) // 256 * 256  # whole vectors only
        for feature in range(len(columns)):
            values, limits = columns[feature, start : start + size], thresholds[feature]
            below[:] = 0
            for step in (128, 64, 32, 16, 8, 4, 2, 1):  # a binary search, for all rows at once
                if limits[step - 1] < np.inf:
                    for row in range(size):
                        below[row] += step * (limits[np.uint32(below[row] + step - 1)] < values[row])
            for row in range(size):
                bins[feature, row] = below[row]
        block_sums = sums[start : start + size]
        for tree in range(len(leaf_values)):
            at[:] = 0
            for split in range(tree_starts[tree], tree_starts[tree + 1]):
                feature, node, limit = split_features[split], split_bytes[split, 0], split_bytes[split, 1]
                left, right = split_bytes[split, 2], split_bytes[split, 3]
                for row in range(padded):
                    child = right if bins[feature, row] > limit else left
                    at[row] = child if at[row] == node else at[row]
            for row in range(size):
                block_sums[row] += leaf_values[tree, at[row]]

"""The trained network at work."""

import numpy as np
import polars as pl

from reelrank.data.arrays import Arrays, Flags, Floats, Ints
from reelrank.data.histories import Histories
from reelrank.models.fitted import because
from reelrank.models.head_movies import DenseScores, HeadMovies
from reelrank.models.network.bags import BAGS, HIDDEN, INPUTS, WIDTH, add_rows, bag_entries
from reelrank.threads import in_threads, kernel, reordering_kernel

_EXPLAINED_AT_ONCE = 4000
_LARGEST_LOGIT = 60  # exp of more would overflow a float32 sum


class TrainedNetwork:
    def __init__(self, head: HeadMovies, weights: Arrays) -> None:
        self.head, self.weights = head, weights

    def entries(self, batch: Histories) -> tuple[Ints, Ints, Floats]:
        given = (self.head.slots_of(batch), batch.catalogue.stars(batch.ratings), batch.seconds)
        dated = np.zeros(len(batch), np.bool_)
        return batch.once(
            (self, "entries"), lambda: bag_entries(batch.starts[:-1], batch.starts[1:], dated, *given)
        )

    def layer(self, batch: Histories) -> Floats:
        """The hidden units and the inputs side by side, which is what the outputs read."""

        def compute() -> Floats:
            (bags, positions, shares), inputs = (
                self.entries(batch),
                np.zeros((len(batch), INPUTS), np.float32),
            )
            add_rows(
                inputs.reshape(-1, WIDTH),
                bags,
                self.weights["vectors"],
                self.head.slots_of(batch)[positions],
                shares,
            )
            hidden = _product(batch, inputs, self.weights["hidden"], self.weights["hidden_bias"])
            return np.hstack([np.maximum(hidden, 0), inputs])

        return batch.once((self, "layer"), compute)


class OutputScores(DenseScores):
    def __init__(self, network: TrainedNetwork, output: str) -> None:
        self.head, self._network, self._output = network.head, network, output

    def counted(self, batch: Histories) -> Flags:
        return np.ones(len(batch.movies), np.bool_)

    def compute_scores(self, batch: Histories) -> Floats:
        network, weights = self._network, self._network.weights
        output = _product(batch, network.layer(batch), weights[self._output])
        return _product(batch, output, weights["vectors_by_column"], weights[f"{self._output}_bias"])

    def log_chances(self, batch: Histories, rows: Ints, movies: Ints) -> Floats:
        """The log of the softmax over unseen movies. One outside the head movies gets the user's lowest."""
        scores, slots, wanted = self.scores(batch), self.head.slots_of(batch), self.head.slots[movies]
        odds = np.exp(np.clip(scores, -_LARGEST_LOGIT, _LARGEST_LOGIT))
        odds[batch.rows[slots >= 0], slots[slots >= 0]] = 0
        chosen = np.where(wanted >= 0, scores[rows, wanted], scores.min(axis=1)[rows])
        chances: Floats = chosen - np.log(odds.sum(axis=1) + np.float32(1e-30))[rows]
        return chances

    def explain(self, batch: Histories, rows: Ints, movies: Ints) -> pl.Series:
        pieces = (
            slice(first, first + _EXPLAINED_AT_ONCE) for first in range(0, len(rows), _EXPLAINED_AT_ONCE)
        )
        sources = np.concatenate([self._sources(batch, rows[piece], movies[piece]) for piece in pieces])
        return because(batch, sources, "liked by people with a history like yours")

    def _sources(self, batch: Histories, rows: Ints, movies: Ints) -> Ints:
        """A score is linear in the bags once the active hidden units are known, so it splits by rating."""
        network, weights, targets = self._network, self._network.weights, self.head.slots[movies]
        to_layer = weights["vectors"][targets] @ weights[self._output].T
        to_hidden = to_layer[:, :HIDDEN] * (network.layer(batch)[rows, :HIDDEN] > 0)
        to_inputs = to_hidden @ weights["hidden"].T + to_layer[:, HIDDEN:]
        bags, positions, shares = network.entries(batch)
        entries = (np.searchsorted(bags, np.arange(len(batch) + 1) * BAGS), bags, positions, shares)
        history = (batch.starts, self.head.slots_of(batch), batch.liked)
        sources = np.full(len(rows), -1, np.int64)
        given = (rows, to_inputs, *entries, *history, weights["vectors"], sources)
        in_threads(lambda first, last: _main_sources(first, last, *given), len(rows), batch.catalogue.threads)
        return np.where(targets >= 0, sources, -1)


def _product(batch: Histories, left: Floats, right: Floats, bias: Floats | float = 0) -> Floats:
    """left @ right + bias. BLAS would round a row differently depending on the rows around it."""
    sums = np.full((len(left), right.shape[1]), bias, np.float32)
    in_threads(
        lambda first, last: _add_product(first, last, left, right, sums), len(left), batch.catalogue.threads
    )
    return sums


@kernel
def _add_product(first: int, last: int, left: Floats, right: Floats, sums: Floats) -> None:
    """Four terms at a time, so the inner size must be a multiple of four. Rows go in groups that share the cache."""
    for group in range(first, last, 8):
        for k in range(0, len(right), 4):
            a, b, c, d = right[k], right[k + 1], right[k + 2], right[k + 3]
            for row in range(group, min(group + 8, last)):
                total, w, x, y, z = (
                    sums[row],
                    left[row, k],
                    left[row, k + 1],
                    left[row, k + 2],
                    left[row, k + 3],
                )
                for column in range(len(total)):
                    total[column] += (w * a[column] + x * b[column]) + (y * c[column] + z * d[column])


@kernel
def _main_sources(
    first: int, last: int, rows: Ints, to_inputs: Floats, entry_starts: Ints, bags: Ints, positions: Ints,
    shares: Floats, starts: Ints, slots: Ints, liked: Flags, vectors: Floats, sources: Ints,
) -> None:  # fmt: skip
    """The position of the like that adds most to each score, if any adds something."""
    for pair in range(first, last):
        user = rows[pair]
        added = np.zeros(starts[user + 1] - starts[user], np.float32)
        for entry in range(entry_starts[user], entry_starts[user + 1]):
            if liked[positions[entry]]:
                vector, slope = (
                    vectors[slots[positions[entry]]],
                    to_inputs[pair, bags[entry] % BAGS * WIDTH :],
                )
                added[positions[entry] - starts[user]] += shares[entry] * _dot(vector, slope)
        if len(added) and added.max() > 0:
            sources[pair] = starts[user] + added.argmax()


@reordering_kernel
def _dot(short: Floats, other: Floats) -> np.float32:
    total = np.float32(0)
    for i in range(len(short)):
        total += short[i] * other[i]
    return total

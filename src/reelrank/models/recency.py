"""Weighing a history by how far back each rating lies."""

import numpy as np

from reelrank.data.arrays import Floats, Ints
from reelrank.data.histories import Histories
from reelrank.threads import kernel

SITTING_SECONDS = 3600  # A longer pause ends a sitting.
# Half-lives, in ratings, that pick out about the last one, the last handful, and the last sitting or two.
LAST, RECENT, LATELY = 0.7, 3.0, 10.0
_FADED_OUT = 1e-12  # Smaller weights become zero before they reach the slow subnormal range.


def recent_shares(batch: Histories, half_life: float) -> Floats:
    """Each rating's weight, such that a user's weights add up to one."""
    return batch.once(("recent", half_life), lambda: _shares(batch.starts, batch.seconds, half_life))


@kernel
def fade(seconds: Ints, half_life: float, weights: Floats) -> None:
    """Halve the weight for every `half_life` ratings back from the last.

    Ratings of one second have no order, so they share the mean of their weights.
    """
    decay, current, end = 0.5 ** (1 / half_life), 1.0, len(seconds)
    while end > 0:
        start, total = end, 0.0
        while start > 0 and seconds[start - 1] == seconds[end - 1]:
            start, total = start - 1, total + current
            current = current * decay if current > _FADED_OUT else 0.0
        for position in range(start, end):
            weights[position] = total / (end - start)
        end = start


@kernel
def _shares(starts: Ints, seconds: Ints, half_life: float) -> Floats:
    shares = np.empty(len(seconds))
    for user in range(len(starts) - 1):
        weights = shares[starts[user] : starts[user + 1]]
        fade(seconds[starts[user] : starts[user + 1]], half_life, weights)
        total = weights.sum()
        for position in range(len(weights)):
            weights[position] /= total
    return shares

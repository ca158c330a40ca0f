"""Models that score a movie by the sum of its weights from a user's likes: EASE and SLIM."""

import numpy as np

from reelrank.data.arrays import Arrays, Flags, Floats, Ints
from reelrank.data.histories import Histories
from reelrank.models.fitted import Fitted
from reelrank.models.head_movies import HeadMovies
from reelrank.models.lists import Lists, best_of_dense, empty_heaps
from reelrank.threads import in_threads, kernel


def in_16_bits(weights: Floats) -> Arrays:
    """Each row in 32,767ths of its largest, which halves disk and memory. It overwrites `weights`."""
    units = np.maximum(weights.max(axis=1), -weights.min(axis=1)).clip(1e-30) / np.float32(2**15 - 1)
    weights /= units[:, None]
    return {"weights": np.rint(weights, out=weights).astype(np.int16, order="C"), "units": units}


class WeightSums(Fitted):
    """`weights`, in their row's `units`, lead from a liked head movie to a candidate. The fallback reaches the rest."""

    def __init__(self, head: HeadMovies, weights: Ints, units: Floats) -> None:
        self.head, self._weights = head, (weights, units)

    def serves(self, batch: Histories) -> Flags:
        return batch.sum_by_user(self._liked_slots(batch) >= 0) > 0

    def scores(self, batch: Histories) -> Floats:
        """Users × slots."""
        return batch.once((self, "scores"), lambda: self._scores(batch))

    def rank(self, batch: Histories, n: int) -> Lists:
        heaps = empty_heaps(len(batch), n)
        given = (batch.starts, batch.movies, batch.allowed, self.scores(batch), self.head.movies, heaps)
        in_threads(
            lambda first, last: best_of_dense(first, last, *given), len(batch), batch.catalogue.threads
        )
        return Lists.from_heaps(heaps)

    def _scores(self, batch: Histories) -> Floats:
        scores = np.zeros((len(batch), len(self.head)), np.float32)
        given = (batch.starts, self._liked_slots(batch), *self._weights, scores)
        in_threads(lambda first, last: _sum_rows(first, last, *given), len(batch), batch.catalogue.threads)
        return scores

    def _liked_slots(self, batch: Histories) -> Ints:
        return np.where(batch.liked, self.head.slots_of(batch), np.int32(-1))


@kernel
def _sum_rows(
    first: int, last: int, starts: Ints, slots: Ints, weights: Ints, units: Floats, scores: Floats
) -> None:
    for user in range(first, last):
        sums = scores[user]
        for slot in slots[starts[user] : starts[user + 1]]:
            if slot >= 0:
                row, unit = weights[slot], units[slot]
                for column in range(len(sums)):
                    sums[column] += unit * np.float32(row[column])

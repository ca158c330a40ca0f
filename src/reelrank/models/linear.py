"""Models that score a movie by the sum of its weights from a user's likes: EASE and SLIM."""

import numpy as np

from reelrank.data.arrays import Flags, Floats, Ints
from reelrank.data.histories import Histories
from reelrank.models.fitted import Fitted
from reelrank.models.head_movies import HeadMovies
from reelrank.models.lists import Lists, best_of_dense, empty_heaps
from reelrank.threads import in_threads, kernel


class WeightSums(Fitted):
    """`weights` lead from a liked head movie (row) to a candidate. The fallback reaches the other movies."""

    def __init__(self, head: HeadMovies, weights: Floats) -> None:
        self.head, self._weights = head, weights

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
        given = (batch.starts, self._liked_slots(batch), self._weights, scores)
        in_threads(lambda first, last: _sum_rows(first, last, *given), len(batch), batch.catalogue.threads)
        return scores

    def _liked_slots(self, batch: Histories) -> Ints:
        return np.where(batch.liked, self.head.slots_of(batch), np.int32(-1))


@kernel
def _sum_rows(first: int, last: int, starts: Ints, slots: Ints, weights: Floats, scores: Floats) -> None:
    for user in range(first, last):
        sums = scores[user]
        for slot in slots[starts[user] : starts[user + 1]]:
            if slot >= 0:
                row = weights[slot]
                for column in range(len(sums)):
                    sums[column] += row[column]

"""S3: the sum, over a user's likes, of each like's similarity to its neighbours."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from reelrank.data.arrays import Arrays, Flags, Floats, Ints
from reelrank.data.dataset import Dataset
from reelrank.data.histories import Histories
from reelrank.models.fitted import Fitted
from reelrank.models.genre import Genre
from reelrank.models.lists import Lists, close_seen, closed_movies, empty_heaps, offer_sums
from reelrank.models.neighbours import Neighbours, nearest_memory
from reelrank.models.strategy import Size, Strategy
from reelrank.threads import in_threads, kernel
from reelrank.values import Between, SearchSpace

_MOST_TRIED = 500


@dataclass(frozen=True)
class ItemCf(Strategy):
    nearest: Neighbours = Neighbours()
    filler: Strategy = Genre()

    family = "classic"
    search_space: ClassVar[SearchSpace] = {"neighbours": Between(5, _MOST_TRIED, log=True)}

    def fit(self, train: Dataset) -> NeighbourSums:
        neighbours = train.fitted(self.nearest)
        return NeighbourSums(neighbours, None if self.filler.unsuited(train) else train.fitted(self.filler))

    def memory(self, size: Size) -> float:
        return nearest_memory(size, max(self.nearest.neighbours, _MOST_TRIED * size.has_trials))


class NeighbourSums(Fitted):
    def __init__(self, neighbours: Arrays, fallback: Fitted | None) -> None:
        self._neighbours, self.fallback = (neighbours["movies"], neighbours["scores"]), fallback

    def rank(self, batch: Histories, n: int) -> Lists:
        heaps = empty_heaps(len(batch), n)
        given = (batch.starts, batch.movies, batch.liked, batch.allowed, *self._neighbours, heaps)
        in_threads(lambda first, last: _best_sums(first, last, *given), len(batch), batch.catalogue.threads)
        return Lists.from_heaps(heaps)


@kernel
def _best_sums(
    first: int, last: int, starts: Ints, movies: Ints, liked: Flags, allowed: Flags,
    neighbours: Ints, similarities: Floats, heaps: Ints,
) -> None:  # fmt: skip
    marks = closed_movies(allowed)
    sums, touched = np.zeros(len(neighbours)), np.empty(len(neighbours) + 1, np.int32)
    for user in range(first, last):
        count = 0
        for position in range(starts[user], starts[user + 1]):
            movie = movies[position]
            if liked[position] and movie < len(neighbours):
                for place in range(neighbours.shape[1]):
                    other = neighbours[movie, place]
                    if other < 0:
                        break
                    touched[count] = other
                    count += sums[other] == 0
                    sums[other] += similarities[movie, place]
        close_seen(marks, user, starts, movies)
        offer_sums(heaps, user, marks, touched[:count], sums)

"""S3: the sum, over a user's likes, of each like's similarity to its neighbours."""

import numpy as np
import polars as pl

from reelrank.retrieve.arrays import Flags, Floats, Ints
from reelrank.retrieve.histories import Histories
from reelrank.retrieve.history import History
from reelrank.retrieve.lists import Lists, close_seen, closed_movies, empty_heaps, offer_sums
from reelrank.retrieve.neighbours import build_neighbours
from reelrank.retrieve.strategy import Strategy
from reelrank.threads import in_threads, kernel


class ItemCf(Strategy):
    def __init__(self, history: History, fallback: Strategy) -> None:
        stored = build_neighbours(history)
        super().__init__(history, fallback, [stored])
        arrays = history.arrays(stored)
        self._neighbours = arrays["movies"], arrays["scores"]

    def rank(self, batch: Histories, n: int) -> Lists:
        heaps = empty_heaps(len(batch), n)
        given = (batch.starts, batch.movies, batch.liked, batch.allowed, *self._neighbours, heaps)
        in_threads(lambda first, last: _best_sums(first, last, *given), len(batch), self.history.threads)
        return Lists.from_heaps(heaps)

    def explain(self, batch: Histories, rows: Ints, movies: Ints) -> pl.Series:
        closest = _closest_likes(rows, movies, batch.starts, batch.movies, batch.liked, *self._neighbours)
        return self.because(batch, closest, "fits your genres")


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


@kernel
def _closest_likes(
    rows: Ints,
    targets: Ints,
    starts: Ints,
    movies: Ints,
    liked: Flags,
    neighbours: Ints,
    similarities: Floats,
) -> Ints:
    """The position of the like that adds most to each target's sum, or -1."""
    best = np.full(len(rows), -1, np.int64)
    for pair in range(len(rows)):
        most = 0.0
        for position in range(starts[rows[pair]], starts[rows[pair] + 1]):
            movie = movies[position]
            if liked[position] and movie < len(neighbours):
                for place in range(neighbours.shape[1]):
                    if neighbours[movie, place] == targets[pair] and similarities[movie, place] > most:
                        most, best[pair] = similarities[movie, place], position
    return best

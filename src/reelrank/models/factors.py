"""Models that give each movie a vector, turn a history into another, and rank by their product."""

from abc import abstractmethod

import numpy as np

from reelrank.data.arrays import Flags, Floats, Ints
from reelrank.data.histories import Histories
from reelrank.models.exact import Rounded, whole_rows
from reelrank.models.fitted import Fitted
from reelrank.models.likes import is_known_like
from reelrank.models.lists import Lists, empty_heaps, offer, pack, score_of
from reelrank.threads import in_threads, kernel, one_blas_thread, reordering_kernel

TILE_USERS, TILE_MOVIES = 100, 1024  # are scored at once, which stay in the cache


class FactorScores(Fitted):
    """`vectors` are those of the movies that somebody liked. The fallback reaches the others."""

    def __init__(self, vectors: Floats) -> None:
        self.vectors, self._rounded = np.array(vectors), Rounded(vectors)
        # The most that a rounded query can score from each movie on. Rarely liked ones have short vectors.
        self._reach = np.append(np.maximum.accumulate(self._rounded.units[::-1])[::-1], 0) * np.float32(2**24)

    @abstractmethod
    def queries(self, batch: Histories) -> Floats:
        """Each user's vector, from their history alone."""

    def serves(self, batch: Histories) -> Flags:
        return batch.sum_by_user(is_known_like(batch, len(self.vectors))) > 0

    def rank(self, batch: Histories, n: int) -> Lists:
        (whole, units), movies, heaps = (
            whole_rows(self.queries(batch)),
            self._rounded,
            empty_heaps(len(batch), n),
        )
        given = (units, movies.units, batch.starts, batch.movies, batch.allowed, heaps)

        def run(first: int, last: int) -> None:
            for user in range(first, last, TILE_USERS):
                for movie in range(0, len(movies.units), TILE_MOVIES):
                    tile = (
                        whole[user : min(user + TILE_USERS, last)]
                        @ movies.whole[movie : movie + TILE_MOVIES].T
                    )
                    if not _offer_tile(tile, user, movie, self._reach[movie + tile.shape[1]], *given):
                        break

        with one_blas_thread():
            in_threads(run, len(batch), batch.catalogue.threads, TILE_USERS)
        return Lists.from_heaps(heaps)


@kernel
def _offer_tile(
    tile: Floats, first_user: int, first_movie: int, reach: float, user_units: Floats, movie_units: Floats,
    starts: Ints, seen: Ints, allowed: Flags, heaps: Ints,
) -> bool:  # fmt: skip
    """Returns whether a later tile could still have something for one of these users."""
    units, goes_on = movie_units[first_movie:], False
    for user in range(first_user, first_user + len(tile)):
        row, unit, floor, better = tile[user - first_user], user_units[user], score_of(heaps[user, 0]), 0
        for i in range(len(row)):
            row[i] *= unit * units[i]
            better += row[i] > floor
        if better:  # Most tiles have nothing as good as the worst that is kept.
            for position in range(starts[user], starts[user + 1]):
                if 0 <= seen[position] - first_movie < len(row):
                    row[seen[position] - first_movie] = -np.inf
            for i in range(len(row)):
                if row[i] > floor and allowed[first_movie + i]:
                    offer(heaps, user, pack(row[i], first_movie + i))
        goes_on |= unit * reach > score_of(heaps[user, 0])
    return goes_on


@reordering_kernel
def dot(short: Floats, other: Floats) -> np.float32:
    total = np.float32(0)
    for i in range(len(short)):
        total += short[i] * other[i]
    return total

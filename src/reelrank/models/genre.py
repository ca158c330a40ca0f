"""S2 and S4: the cosine of a user's genre weights and a movie's genres, worked out once for each set of genres."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from reelrank.data.arrays import Flags, Floats, Ints
from reelrank.data.dataset import Dataset
from reelrank.data.histories import Histories
from reelrank.data.profiles import Profile
from reelrank.models.fitted import Fitted
from reelrank.models.genre_sets import GenreSets, set_product
from reelrank.models.lists import Lists, close_seen, closed_movies, empty_heaps, offer, pack, score_of
from reelrank.models.strategy import Strategy
from reelrank.threads import in_threads, kernel
from reelrank.values import setting

_BANDS = 256
_BYTES_PER_WEIGHT = 24  # a double, and two copies while it is scaled


@dataclass(frozen=True)
class Genre(Strategy):
    family = "classic"

    def fit(self, train: Dataset) -> GenreMatch:
        return GenreMatch(GenreSets.of(train), self.profile(train))

    def profile(self, train: Dataset) -> Profile:
        return train.profile("user_genre_affinity")

    def unsuited(self, train: Dataset) -> str:
        return (
            ""
            if train.has_genres
            else "the data has no genres. They come from a movies file beside the ratings"
        )


@dataclass(frozen=True)
class RecentGenre(Genre):
    half_life_days: float = setting(365.0, 0.001, shared="half_life_days")

    def profile(self, train: Dataset) -> Profile:
        return train.profile("user_taste", half_life_days=self.half_life_days)


class GenreMatch(Fitted):
    def __init__(self, sets: GenreSets, profile: Profile) -> None:
        self._sets, self._profile = sets, profile

    def bytes_per_user(self, movie_count: int, n: int) -> int:
        return super().bytes_per_user(movie_count, n) + _BYTES_PER_WEIGHT * len(self._sets.names)

    def rank(self, batch: Histories, n: int) -> Lists:
        heaps, sets = empty_heaps(len(batch), n), self._sets
        given = (batch.starts, batch.movies, batch.allowed, self._weights(batch), sets.set_of)
        in_threads(
            lambda first, last: _best_sets(first, last, *given, *sets.genres, *sets.members, heaps),
            len(batch),
            batch.catalogue.threads,
        )
        return Lists.from_heaps(heaps)

    def cosines(self, batch: Histories, rows: Ints, movies: Ints) -> Floats:
        return self._sets.dot_products(self._weights(batch), rows, movies)

    def _weights(self, batch: Histories) -> Floats:
        """Users × genres, each row of unit length."""

        def spread() -> Floats:
            profile = self._profile.of(batch)
            weights = np.zeros((len(batch), len(self._sets.names)))
            codes = profile["genre"].cast(pl.Enum(self._sets.names)).to_physical()
            weights[profile["row"].to_numpy(), codes.to_numpy()] = profile["weight"].to_numpy()
            unit: Floats = weights / np.maximum(np.linalg.norm(weights, axis=1, keepdims=True), 1e-300)
            return unit

        return batch.once((self, "weights"), spread)


@kernel
def _best_sets(
    first: int, last: int, starts: Ints, movies: Ints, allowed: Flags, weights: Floats, set_of: Ints,
    genre_starts: Ints, genres: Ints, member_starts: Ints, members: Ints, heaps: Ints,
) -> None:  # fmt: skip
    """Sets are chained by band of score. The best bands go first, so few movies enter a heap only to leave it."""
    marks, count = closed_movies(allowed), len(member_starts) - 1
    scores, following, heads = np.empty(count), np.empty(count, np.int32), np.empty(_BANDS + 1, np.int32)
    for user in range(first, last):
        close_seen(marks, user, starts, movies)
        heads[:] = -1
        for genre_set in range(count):
            scores[genre_set] = set_product(weights, user, genre_set, genre_starts, genres)
            band = int(min(max(scores[genre_set], 0), 1) * _BANDS)
            following[genre_set], heads[band] = heads[band], genre_set
        for band in range(_BANDS, -1, -1):
            genre_set = heads[band]
            while genre_set >= 0:
                for position in range(member_starts[genre_set], member_starts[genre_set + 1]):
                    key = pack(scores[genre_set], members[position])
                    if key < heaps[user, 0]:
                        break
                    if marks[members[position]] < user:
                        offer(heaps, user, key)
                genre_set = following[genre_set]
            if score_of(heaps[user, 0]) > band / _BANDS:
                break

"""S2 and S4: the cosine of a user's genre weights and a movie's genres, worked out once for each set of genres."""

import numpy as np
import polars as pl

from reelrank.retrieve.arrays import Flags, Floats, Ints
from reelrank.retrieve.genre_sets import GenreSets, set_product
from reelrank.retrieve.histories import Histories
from reelrank.retrieve.history import History
from reelrank.retrieve.lists import (
    EMPTY,
    Lists,
    close_seen,
    closed_movies,
    empty_heaps,
    movie_of,
    offer,
    pack,
)
from reelrank.retrieve.strategy import Strategy
from reelrank.threads import in_threads, kernel


class GenreMatch(Strategy):
    """`table` is the per-user table that holds the weights."""

    def __init__(self, history: History, sets: GenreSets, table: str, fallback: Strategy) -> None:
        # `recommend` works out each person's weights when asked, so it needs no table of everybody's.
        tables = [history.scope.table(table)] if history.scope.parent else []
        super().__init__(history, fallback, [sets.stored, *tables])
        self._sets, self._table = sets, table

    def rank(self, batch: Histories, n: int) -> Lists:
        heaps, sets = empty_heaps(len(batch), n), self._sets
        given = (batch.starts, batch.movies, batch.allowed, self._weights(batch), sets.set_of)
        in_threads(
            lambda first, last: _best_sets(first, last, *given, *sets.genres, *sets.members, heaps),
            len(batch),
            self.history.threads,
        )
        return Lists.from_heaps(heaps)

    def cosines(self, batch: Histories, rows: Ints, movies: Ints) -> Floats:
        return self._sets.dot_products(self._weights(batch), rows, movies)

    def explain(self, batch: Histories, rows: Ints, movies: Ints) -> pl.Series:
        best = _main_genres(rows, movies, self._weights(batch), self._sets.set_of, *self._sets.genres)
        reasons = "because you like " + self._sets.names
        return reasons.append(pl.Series(["popular, though outside your genres"])).gather(best)

    def _weights(self, batch: Histories) -> Floats:
        """Users × genres, each row of unit length."""

        def spread() -> Floats:
            profile = self.history.profile(self._table, batch)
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
    marks = closed_movies(allowed)
    for user in range(first, last):
        close_seen(marks, user, starts, movies)
        # A set can place a movie only if its best open one places, so offer just those first.
        for genre_set in range(len(member_starts) - 1):
            score = set_product(weights, user, genre_set, genre_starts, genres)
            if pack(score, 0) > heaps[user, 0]:
                for position in range(member_starts[genre_set], member_starts[genre_set + 1]):
                    if marks[members[position]] < user:
                        offer(heaps, user, pack(score, members[position]))
                        break
        leaders = np.sort(heaps[user])
        for place in range(len(leaders) - 1, -1, -1):
            if leaders[place] == EMPTY or leaders[place] < heaps[user, 0]:
                break
            leader = movie_of(leaders[place])
            genre_set = set_of[leader]
            score = set_product(weights, user, genre_set, genre_starts, genres)
            for position in range(member_starts[genre_set], member_starts[genre_set + 1]):
                movie = members[position]
                if movie > leader and marks[movie] < user and not offer(heaps, user, pack(score, movie)):
                    break


@kernel
def _main_genres(rows: Ints, movies: Ints, weights: Floats, set_of: Ints, starts: Ints, genres: Ints) -> Ints:
    """The genre that adds most to each cosine, or the number of genres if none adds anything."""
    best = np.full(len(rows), weights.shape[1], np.int32)
    for pair in range(len(rows)):
        most, genre_set = 0.0, set_of[movies[pair]]
        for genre in genres[starts[genre_set] : starts[genre_set + 1]]:
            if weights[rows[pair], genre] > most:
                most, best[pair] = weights[rows[pair], genre], genre
    return best

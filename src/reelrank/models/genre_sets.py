"""The movies' genres. Tens of thousands of movies share a few thousand sets of them."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from reelrank.data.arrays import Arrays, Floats, Ints, offsets, to_array
from reelrank.data.dataset import Dataset
from reelrank.data.histories import Histories
from reelrank.parts import Part
from reelrank.threads import inlined, kernel


@dataclass(frozen=True)
class _Grouping:
    def learn(self, train: Dataset) -> Arrays:
        pairs = train.catalogue.numbered(train.tables.scan("movie_genres")).collect()
        names = pairs["genre"].unique().sort()
        codes = pl.col("genre").cast(pl.Enum(names)).to_physical().cast(pl.Int32).sort()
        by_movie = pairs.group_by("movie").agg(codes)
        movies = train.catalogue.movies.select(movie="movie_index").join(by_movie, on="movie", how="left")
        sets = movies.group_by("genre").agg(pl.col("movie").sort()).sort(pl.col("movie").list.first())
        sets = sets.with_row_index("set")
        genres, members = (sets.select("set", name).explode(name).drop_nulls() for name in ("genre", "movie"))
        return {
            "names": np.array(names.to_list(), np.str_),
            "set_of": to_array(members.sort("movie")["set"], np.int32),
            "genre_starts": offsets(genres["set"].to_numpy(), len(sets)),
            "genres": to_array(genres["genre"], np.int32),
            "member_starts": offsets(members["set"].to_numpy(), len(sets)),
            "members": to_array(members["movie"], np.int32),
        }


class GenreSets(Part):
    """Movie m has the set `set_of[m]`. Both the genres and the movies of each set are in CSR form."""

    def __init__(self, arrays: Arrays) -> None:
        self.names = pl.Series(arrays["names"].tolist(), dtype=pl.String)
        self.set_of = arrays["set_of"]
        self.genres = arrays["genre_starts"], arrays["genres"]
        self.members = arrays["member_starts"], arrays["members"]

    @classmethod
    def of(cls, train: Dataset) -> GenreSets:
        return train.once(_Grouping(), lambda: cls(train.learned("genre_sets", _Grouping())))

    def matches(self, batch: Histories, weights: Floats, rows: Ints, movies: Ints) -> Floats:
        """The dot product of each movie's unit vector and the weighted sum of those of its user's history.

        The rows must be sorted.
        """
        histories, candidates = (batch.starts, batch.movies, weights), (offsets(rows, len(batch)), movies)
        return _history_products(*histories, *candidates, len(self.names), self.set_of, *self.genres)

    def dot_products(self, weights: Floats, rows: Ints, movies: Ints) -> Floats:
        """Of each movie's unit vector and its user's row of genre weights."""
        return _pair_products(rows, movies, weights, self.set_of, *self.genres)


@inlined
def set_product(weights: Floats, user: int, genre_set: int, starts: Ints, genres: Ints) -> float:
    total = 0.0
    for position in range(starts[genre_set], starts[genre_set + 1]):
        total += weights[user, genres[position]]
    return total / np.sqrt(max(starts[genre_set + 1] - starts[genre_set], 1))  # type: ignore[no-any-return]


@kernel
def _pair_products(
    rows: Ints, movies: Ints, weights: Floats, set_of: Ints, starts: Ints, genres: Ints
) -> Floats:
    products = np.empty(len(rows), np.float32)
    for pair in range(len(rows)):
        products[pair] = set_product(weights, rows[pair], set_of[movies[pair]], starts, genres)
    return products


@kernel
def _history_products(
    history_starts: Ints, rated: Ints, weights: Floats, candidate_starts: Ints, candidates: Ints, genre_count: int,
    set_of: Ints, starts: Ints, genres: Ints,
) -> Floats:  # fmt: skip
    products, sums = np.empty(len(candidates), np.float32), np.zeros((1, genre_count))
    for user in range(len(history_starts) - 1):
        sums[:] = 0
        for entry in range(history_starts[user], history_starts[user + 1]):
            carried = genres[starts[set_of[rated[entry]]] : starts[set_of[rated[entry]] + 1]]
            for genre in carried:
                sums[0, genre] += weights[entry] / np.sqrt(len(carried))
        for pair in range(candidate_starts[user], candidate_starts[user + 1]):
            products[pair] = set_product(sums, 0, set_of[candidates[pair]], starts, genres)
    return products

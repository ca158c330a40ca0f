"""The movies' genres. Tens of thousands of movies share a few thousand sets of them."""

import numpy as np
import polars as pl

from reelrank.retrieve.arrays import Floats, Ints, offsets, to_array
from reelrank.retrieve.histories import Histories
from reelrank.retrieve.history import Arrays, History
from reelrank.threads import inlined, kernel


class GenreSets:
    """Movie m has the set `set_of[m]`. Both the genres and the movies of each set are in CSR form."""

    def __init__(self, history: History) -> None:
        def group() -> Arrays:
            """The movies grouped by their set of genres."""
            pairs = history.numbered(history.scope.scan(table)).collect()
            names = pairs["genre"].unique().sort()
            codes = pl.col("genre").cast(pl.Enum(names)).to_physical().cast(pl.Int32).sort()
            by_movie = pairs.group_by("movie").agg(codes)
            movies = history.movies.select(movie="movie_index").join(by_movie, on="movie", how="left")
            sets = movies.group_by("genre").agg(pl.col("movie").sort()).sort(pl.col("movie").list.first())
            sets = sets.with_row_index("set")
            genres, members = (
                sets.select("set", name).explode(name).drop_nulls() for name in ("genre", "movie")
            )
            return {
                "names": np.array(names.to_list(), np.str_),
                "set_of": to_array(members.sort("movie")["set"], np.int32),
                "genre_starts": offsets(genres["set"].to_numpy(), len(sets)),
                "genres": to_array(genres["genre"], np.int32),
                "member_starts": offsets(members["set"].to_numpy(), len(sets)),
                "members": to_array(members["movie"], np.int32),
            }

        table = history.scope.table("movie_genres")
        self.stored, arrays = history.fitted("genre_sets", group, [table])
        self.names = pl.Series(arrays["names"].tolist(), dtype=pl.String)
        self.set_of = arrays["set_of"]
        self.genres = arrays["genre_starts"], arrays["genres"]
        self.members = arrays["member_starts"], arrays["members"]

    def unit_vectors(self, movies: Ints) -> Floats:
        """Movies × genres."""
        return _summed_vectors(
            np.arange(len(movies), dtype=np.int32),
            movies,
            np.ones(len(movies)),
            len(movies),
            len(self.names),
            self.set_of,
            *self.genres,
        )

    def matches(self, batch: Histories, weights: Floats, rows: Ints, movies: Ints) -> Floats:
        """The dot product of each movie's unit vector and the weighted sum of those of its user's history."""
        sums = _summed_vectors(
            batch.rows, batch.movies, weights, len(batch), len(self.names), self.set_of, *self.genres
        )
        return self.dot_products(sums, rows, movies)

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
def _summed_vectors(
    rows: Ints, movies: Ints, weights: Floats, row_count: int, genre_count: int,
    set_of: Ints, starts: Ints, genres: Ints,
) -> Floats:  # fmt: skip
    sums = np.zeros((row_count, genre_count))
    for entry in range(len(rows)):
        carried = genres[starts[set_of[movies[entry]]] : starts[set_of[movies[entry]] + 1]]
        for genre in carried:
            sums[rows[entry], genre] += weights[entry] / np.sqrt(len(carried))
    return sums

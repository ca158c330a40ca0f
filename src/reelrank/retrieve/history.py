"""One ratings table, as models see it: movies numbered, users in batches, and a place for fitted arrays."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any

import duckdb
import numpy as np
import polars as pl
from numpy.typing import NDArray

from reelrank.retrieve.arrays import Flags, collect, offsets, to_array
from reelrank.retrieve.histories import Histories
from reelrank.sql_files import sql_files
from reelrank.workspace import runner
from reelrank.workspace.scope import Scope

Arrays = dict[str, NDArray[Any]]
_BYTES_PER_POOL_PLACE = 600  # a user's candidates and features, with copies, per unit of `pool_size`


class History:
    def __init__(self, scope: Scope) -> None:
        self.scope, self.store = scope, scope.store
        self.settings = scope.store.settings
        self.threads = scope.store.budget.threads
        # What everything fitted on this history is made from.
        self.needs = [scope.table(name) for name in ("train", "movie_stats", "movies", "rating_scale")]

    @cached_property
    def movies(self) -> pl.DataFrame:
        """`movie_stats` and `movies` side by side; row i is movie i."""
        stats, details = self.scope.scan("movie_stats"), self.scope.scan("movies")
        return stats.join(details, on="movie_id").sort("movie_index").collect().rechunk()

    @cached_property
    def rated(self) -> Flags:
        """Only movies that somebody rated in this history are ever recommended."""
        return to_array(self.movies["rating_count"] > 0, np.bool_)

    @cached_property
    def like_threshold(self) -> float:
        return float(self.scope.read("rating_scale")["like_threshold"].item())

    @cached_property
    def scale_top(self) -> float:
        return float(self.scope.read("rating_scale")["scale_top"].item())

    @cached_property
    def end_second(self) -> int:
        """The time of the last rating."""
        return int(self.movies.select(pl.max("last_rated_at").dt.epoch("s")).item())

    def numbered(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        """Add each movie's index, as `movie`."""
        return rows.join(self.movies.lazy().select("movie_id", movie="movie_index"), on="movie_id")

    def with_ids(self, batch: Histories, pairs: pl.DataFrame) -> pl.DataFrame:
        """Turn the columns `row` and `movie` back into the ids of the input."""
        user_ids = batch.user_ids.gather(pairs["row"]).alias("user_id")
        movie_ids = self.movies["movie_id"].gather(pairs["movie"])
        return pl.DataFrame([user_ids, movie_ids, *pairs.drop("row", "movie")])

    @cached_property
    def range_starts(self) -> pl.Series:
        """The user ids at which the second and later ranges begin."""
        return self.scope.read("user_ranges")["first_user_id"].sort()[1:]

    def part(self, number: int) -> pl.LazyFrame:
        """The ratings of one range of users."""
        table, starts = self.scope.table("train"), self.range_starts
        if self.store.manifest.entries[table].by_users:
            return self.store.scan(table, number)
        rows = self.store.scan(table)
        rows = rows.filter(pl.col("user_id") >= pl.lit(starts[number - 1])) if number else rows
        return rows.filter(pl.col("user_id") < pl.lit(starts[number])) if number < len(starts) else rows

    def parts(self) -> Iterator[pl.LazyFrame]:
        return map(self.part, range(len(self.range_starts) + 1))

    def histories(self, user_ids: pl.Series, ratings: pl.LazyFrame, in_tables: bool = False) -> Histories:
        """The given users' rows of `ratings` (user_id, movie_id, rating, rated_at), as a batch."""
        rows = collect(
            self.numbered(ratings.join(row_numbers(user_ids), on="user_id"))
            .select("row", "movie", "rating", second=pl.col("rated_at").dt.epoch("s"))
            .sort("row", "second", "movie")
        )
        values = to_array(rows["rating"], np.float64)
        return Histories(
            user_ids=user_ids,
            starts=offsets(rows["row"].to_numpy(), len(user_ids)),
            movies=to_array(rows["movie"], np.int32),
            ratings=values,
            liked=values >= self.like_threshold,
            seconds=to_array(rows["second"], np.int64),
            allowed=self.rated,
            in_tables=in_tables,
        )

    def batches(self, user_ids: pl.Series, depth: int = 0) -> Iterator[Histories]:
        """These users in order of id, in blocks small enough for pools, or lists of `depth`, to fit in memory."""
        size = self.store.budget.block_users(max(self.settings.pool_size, depth) * _BYTES_PER_POOL_PLACE)
        user_ids = user_ids.sort()
        edges = [0, *user_ids.search_sorted(self.range_starts, "left"), len(user_ids)]
        for part, first, last in zip(self.parts(), edges, edges[1:], strict=False):
            if last > first:
                users = self.histories(user_ids[first:last], part, in_tables=True)
                blocks = -(-len(users) // size)
                for block in range(blocks):
                    yield users.slice(len(users) * block // blocks, len(users) * (block + 1) // blocks)

    def profile(self, table: str, batch: Histories) -> pl.DataFrame:
        """A per-user table of sql/stats/ for one batch, with `row` in place of `user_id`.

        It is read from the workspace if it is there. Otherwise the same SQL file runs on the batch.
        """
        return batch.once(table, lambda: self._profile(table, batch))

    def _profile(self, table: str, batch: Histories) -> pl.DataFrame:
        if batch.in_tables and self.scope.prefix + table in self.store:
            span = pl.col("user_id").is_between(pl.lit(batch.user_ids[0]), pl.lit(batch.user_ids[-1]))
            rows = self.scope.scan(table).filter(span)
            return collect(rows.join(row_numbers(batch.user_ids), on="user_id").drop("user_id"))
        file, con = sql_files()[table], self._connection
        if "user_stats" in file.reads:
            con.register(
                "user_stats", self.profile("user_stats", batch).rename({"row": "user_id"}).to_arrow()
            )
        con.register(
            "train", self.ratings_of(batch, pl.Series(np.arange(len(batch), dtype=np.int32))).to_arrow()
        )
        runner.set_variables(con, file, self.settings.as_dict())
        return pl.DataFrame(con.sql(file.text).to_arrow_table()).rename({"user_id": "row"})

    def ratings_of(self, batch: Histories, user_ids: pl.Series) -> pl.DataFrame:
        """A batch in the shape of `train`."""
        return pl.DataFrame(
            {
                "user_id": user_ids.gather(batch.rows),
                "movie_id": self.movies["movie_id"].gather(batch.movies),
                "rating": batch.ratings,
                "rated_at": pl.Series(batch.seconds * 10**6).cast(pl.Datetime("us")),
            }
        )

    @cached_property
    def _connection(self) -> duckdb.DuckDBPyConnection:
        con = runner.connect(self.store)
        for name in ("movie_genres", "rating_scale"):
            con.from_arrow(self.scope.read(name).to_arrow()).create(name)
        return con

    def fitted(
        self, name: str, fit: Callable[[], Arrays], needs: Iterable[str] = (), uses: Iterable[str] = ()
    ) -> tuple[str, Arrays]:
        """A model's stored name and its arrays, which are fitted on first need and read as they are used."""
        stored = self.scope.prefix + name
        if stored not in self.store:
            with self.store.step(stored, [*self.needs, *needs], uses) as step:
                folder = step.model(stored, fit.__doc__ or name)
                for key, array in fit().items():
                    np.save(folder / key, array)
        return stored, self.arrays(stored)

    def arrays(self, stored: str) -> Arrays:
        paths = [path for path in self.store.paths(stored) if path.suffix == ".npy"]
        return {path.stem: np.asarray(np.load(path, mmap_mode="r")) for path in paths}


def row_numbers(user_ids: pl.Series) -> pl.LazyFrame:
    return pl.LazyFrame({"user_id": user_ids, "row": np.arange(len(user_ids), dtype=np.int32)})

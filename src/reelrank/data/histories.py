"""A batch of people's histories: what every strategy scores."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from reelrank.data.arrays import Flags, Floats, Ints, collect, offsets
from reelrank.data.catalogue import Catalogue

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_BY_RATING = ("movies", "ratings", "liked", "seconds")
_FEW = 20  # ratings


@dataclass(frozen=True)
class Histories:
    """Ratings in CSR form: user `u` owns positions `starts[u]:starts[u + 1]`, oldest first.

    Movies are numbered by `movie_stats.movie_index`. Ratings of one second lie in that order, which says
    nothing about the order in which they were made; under leave-last-out they lie as they did in the file.
    A rating without a time has that of the end of the data.
    """

    user_ids: pl.Series
    starts: Ints
    movies: Ints
    ratings: Floats
    liked: Flags
    seconds: Ints
    is_dated: Flags  # by user: has some rating a time?
    is_ordered: bool  # Is the order within a second that of the file?
    allowed: Flags  # by movie: may it be recommended?
    catalogue: Catalogue
    novelty: float | None = None  # if these people asked for one
    _results: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, catalogue: Catalogue, user_ids: pl.Series, ratings: pl.LazyFrame) -> Histories:
        """The given users' rows of `ratings` (user_id, movie_id, rating, rated_at)."""
        order = "position" if "position" in ratings.collect_schema() else "movie"
        second = pl.col("rated_at").dt.epoch("s").fill_null(catalogue.end_second)
        rows = collect(
            catalogue.numbered(ratings.join(row_numbers(user_ids), on="user_id"))
            .with_columns(second=second)
            .sort("row", "second", order)
            .select("row", "movie", "rating", "second", is_dated=pl.col("rated_at").is_not_null())
        )
        users = rows["row"].to_numpy()
        movies, values, seconds = (rows[name].to_numpy() for name in ("movie", "rating", "second"))
        is_dated = np.bincount(users, rows["is_dated"].to_numpy(), len(user_ids)) > 0
        plain = cls.of_arrays(
            catalogue, user_ids, offsets(users, len(user_ids)), movies, values, seconds, is_dated
        )
        return replace(plain, is_ordered=order == "position")

    @classmethod
    def of_arrays(
        cls, catalogue: Catalogue, user_ids: pl.Series, starts: Ints, movies: Ints, ratings: Floats, seconds: Ints,
        is_dated: Flags,
    ) -> Histories:  # fmt: skip
        """From ratings that are in order already."""
        values = ratings.astype(np.float64)
        return cls(
            user_ids=user_ids,
            starts=starts,
            movies=movies.astype(np.int32),
            ratings=values,
            liked=values >= catalogue.like_threshold,
            seconds=seconds.astype(np.int64),
            is_dated=is_dated,
            is_ordered=False,
            allowed=catalogue.rated,
            catalogue=catalogue,
        )

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.starts)

    @cached_property
    def rows(self) -> Ints:
        """For each rating, the number of its user within the batch."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.sizes)

    @cached_property
    def like_counts(self) -> Ints:
        return np.bincount(self.rows[self.liked], minlength=len(self))

    @cached_property
    def names_a_few(self) -> Flags:
        """By user: is theirs a short history without dates?"""
        return ~self.is_dated & (self.sizes > 0) & (self.sizes <= _FEW)

    @cached_property
    def last_seconds(self) -> Ints:
        """When each user last rated; 0 for one who never did."""
        return np.where(self.sizes > 0, np.append(self.seconds, 0)[self.starts[1:] - 1], 0)

    @cached_property
    def spans(self) -> Ints:
        """The seconds from each user's first rating to their last."""
        return np.where(self.sizes > 0, self.last_seconds - np.append(self.seconds, 0)[self.starts[:-1]], 0)

    @cached_property
    def moments(self) -> Ints:
        """The second that each user's list is for."""
        is_own = self.is_dated & (not self.catalogue.is_for_now)
        return np.where(is_own, self.last_seconds, self.catalogue.end_second)

    def sum_by_user(self, values: Floats | Flags) -> Floats:
        return np.bincount(self.rows, values, len(self)).astype(np.float64)

    def matrix(self, likes_only: bool = False) -> csr_array:
        """Users × movies, holding the ratings."""
        from scipy.sparse import csr_array

        kept = self.liked if likes_only else slice(None)
        cells = (self.rows[kept], self.movies[kept])
        return csr_array((self.ratings[kept].astype(np.float32), cells), shape=(len(self), len(self.allowed)))

    def frame(self, user_ids: pl.Series | None = None) -> pl.DataFrame:
        """In the shape of `train`, under their own ids or those given."""
        return pl.DataFrame(
            {
                "user_id": (self.user_ids if user_ids is None else user_ids).gather(self.rows),
                "movie_id": self.catalogue.movies["movie_id"].gather(self.movies),
                "rating": self.ratings,
                "rated_at": pl.Series(self.seconds * 10**6).cast(pl.Datetime("us")),
            }
        )

    def with_ids(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """Turn the columns `row` and `movie` back into the ids of the input."""
        user_ids = self.user_ids.gather(pairs["row"]).alias("user_id")
        movie_ids = self.catalogue.movies["movie_id"].gather(pairs["movie"])
        return pl.DataFrame([user_ids, movie_ids, *pairs.drop("row", "movie")])

    def slice(self, first: int, last: int) -> Histories:
        starts = self.starts[first : last + 1]
        arrays = {name: getattr(self, name)[starts[0] : starts[-1]] for name in _BY_RATING}
        arrays |= {"user_ids": self.user_ids[first:last], "is_dated": self.is_dated[first:last]}
        return replace(self, starts=starts - starts[0], **arrays)

    def limited_to(self, allowed: Flags) -> Iterator[Histories]:
        """These users, open only to some movies: together if `allowed` has one row, and else each with their own."""
        if len(allowed) == 1:
            yield replace(self, allowed=allowed[0])
        else:
            yield from (replace(self.slice(row, row + 1), allowed=own) for row, own in enumerate(allowed))

    @staticmethod
    def joined(batches: Sequence[Histories]) -> Histories:
        sizes = np.concatenate([[0], *(batch.sizes for batch in batches)])
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(b, name) for b in batches]) for name in (*_BY_RATING, "is_dated")
        }
        return replace(
            batches[0], user_ids=pl.concat(b.user_ids for b in batches), starts=np.cumsum(sizes), **arrays
        )

    def once[Result](self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """Compute something about this batch once, however many strategies ask for it."""
        if key not in self._results:
            self._results[key] = compute()
        result: Result = self._results[key]
        return result


def row_numbers(user_ids: pl.Series) -> pl.LazyFrame:
    return pl.LazyFrame({"user_id": user_ids, "row": np.arange(len(user_ids), dtype=np.int32)})

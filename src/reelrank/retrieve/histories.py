"""A batch of people's histories: what every strategy scores."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import polars as pl

from reelrank.retrieve.arrays import Flags, Floats, Ints

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Histories:
    """Ratings in CSR form: user `u` owns positions `starts[u]:starts[u + 1]`, oldest first.

    Movies are numbered by `movie_stats.movie_index`. Ratings of one second lie in that order, which says
    nothing about the order in which they were made.
    """

    user_ids: pl.Series
    starts: Ints
    movies: Ints
    ratings: Floats
    liked: Flags
    seconds: Ints
    allowed: Flags  # by movie: may it be recommended?
    in_tables: bool  # are these the very users that the stored per-user tables describe?
    _results: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def rows(self) -> Ints:
        """For each rating, the number of its user within the batch."""
        return np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self.starts))

    @cached_property
    def like_counts(self) -> Ints:
        return np.bincount(self.rows[self.liked], minlength=len(self))

    def matrix(self, likes_only: bool = False) -> "csr_array":
        """Users × movies, holding the ratings."""
        from scipy.sparse import csr_array

        kept = self.liked if likes_only else slice(None)
        cells = (self.rows[kept], self.movies[kept])
        return csr_array((self.ratings[kept].astype(np.float32), cells), shape=(len(self), len(self.allowed)))

    def slice(self, first: int, last: int) -> "Histories":
        starts = self.starts[first : last + 1]
        span = slice(starts[0], starts[-1])
        return replace(
            self,
            user_ids=self.user_ids[first:last],
            starts=starts - starts[0],
            movies=self.movies[span],
            ratings=self.ratings[span],
            liked=self.liked[span],
            seconds=self.seconds[span],
        )

    def once(self, key: Hashable, compute: Callable[[], _Result]) -> _Result:
        """Compute something about this batch once, however many strategies ask for it."""
        if key not in self._results:
            self._results[key] = compute()
        result: _Result = self._results[key]
        return result

"""A batch of people's histories: what every strategy scores."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import polars as pl

from reelrank.retrieve.arrays import Flags, Floats, Ints

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_Result = TypeVar("_Result")
_BY_RATING = ("movies", "ratings", "liked", "seconds")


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
    def last_seconds(self) -> Ints:
        """When each user last rated; 0 for one who never did."""
        return np.where(self.sizes > 0, np.append(self.seconds, 0)[self.starts[1:] - 1], 0)

    @cached_property
    def spans(self) -> Ints:
        """The seconds from each user's first rating to their last."""
        return np.where(self.sizes > 0, self.last_seconds - np.append(self.seconds, 0)[self.starts[:-1]], 0)

    def sum_by_user(self, values: Floats | Flags) -> Floats:
        return np.bincount(self.rows, values, len(self)).astype(np.float64)

    def matrix(self, likes_only: bool = False) -> "csr_array":
        """Users × movies, holding the ratings."""
        from scipy.sparse import csr_array

        kept = self.liked if likes_only else slice(None)
        cells = (self.rows[kept], self.movies[kept])
        return csr_array((self.ratings[kept].astype(np.float32), cells), shape=(len(self), len(self.allowed)))

    def slice(self, first: int, last: int) -> "Histories":
        starts = self.starts[first : last + 1]
        arrays = {name: getattr(self, name)[starts[0] : starts[-1]] for name in _BY_RATING}
        return replace(self, user_ids=self.user_ids[first:last], starts=starts - starts[0], **arrays)

    def undated(self, second: int) -> "Histories":
        """The same ratings, as if all were made at one moment."""
        order = np.lexsort((self.movies, self.rows))
        arrays = {name: getattr(self, name)[order] for name in _BY_RATING}
        arrays["seconds"][:] = second
        return replace(self, **arrays, in_tables=False)

    @staticmethod
    def joined(batches: Sequence["Histories"]) -> "Histories":
        sizes = np.concatenate([[0], *(batch.sizes for batch in batches)])
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(b, name) for b in batches]) for name in _BY_RATING
        }
        return replace(
            batches[0], user_ids=pl.concat(b.user_ids for b in batches), starts=np.cumsum(sizes), **arrays
        )

    def once(self, key: Hashable, compute: Callable[[], _Result]) -> _Result:
        """Compute something about this batch once, however many strategies ask for it."""
        if key not in self._results:
            self._results[key] = compute()
        result: _Result = self._results[key]
        return result

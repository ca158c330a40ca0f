"""A fitted model: it turns a batch of histories into full lists, and can say why. It knows no workspace."""

from abc import ABC, abstractmethod
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from reelrank.data.arrays import Flags, Ints, pair_keys, to_array
from reelrank.data.catalogue import Catalogue
from reelrank.data.histories import Histories
from reelrank.models.lists import Lists, close_seen, closed_movies
from reelrank.threads import kernel

_BYTES_PER_PLACE = 600  # in a list or a pool, with its features and their copies
_FEWEST_PLACES = 200  # Room for so many covers a user's history too.


class Fitted(ABC):
    fallback: "Fitted | None" = None  # fills its short lists; popularity if None

    @abstractmethod
    def rank(self, batch: Histories, n: int) -> Lists:
        """Up to n unseen, allowed movies for each user."""

    def explain(self, batch: Histories, rows: Ints, movies: Ints) -> pl.Series:
        """Why it ranks each of these movies high for the user in the same position."""
        return pl.Series(["scored highly by the model"] * len(rows), dtype=pl.String)

    def serves(self, batch: Histories) -> Flags:
        """The users it has something to say to. The others get the fallback's list."""
        return batch.like_counts > 0

    def bytes_per_user(self, movie_count: int, n: int) -> int:
        """The memory that `top` takes, which decides the size of a batch."""
        own = _BYTES_PER_PLACE * max(n, _FEWEST_PLACES)
        return max(own, self.fallback.bytes_per_user(movie_count, n)) if self.fallback else own

    def top(self, batch: Histories, n: int) -> Lists:
        """Its ranking, made full from the fallback's."""
        return batch.once((self, n), lambda: self._full(batch, n))

    def reasons(self, batch: Histories, n: int, rows: Ints, movies: Ints) -> pl.Series:
        """A reason for some entries of `top(batch, n)`, from whichever model put each there."""
        lists, reasons = self.top(batch, n), pl.Series("reason", [None] * len(rows), pl.String)
        own_rows, places = np.nonzero(np.arange(n) < lists.own[:, None])
        own = np.isin(
            pair_keys(rows, movies), pair_keys(own_rows, lists.movies[own_rows, places]), kind="sort"
        )
        if own.any():
            reasons.scatter(np.flatnonzero(own), self.explain(batch, rows[own], movies[own]))
        if not own.all():
            fallback = self.fallback or popular(batch.catalogue)
            reasons.scatter(np.flatnonzero(~own), fallback.reasons(batch, n, rows[~own], movies[~own]))
        return reasons

    def _full(self, batch: Histories, n: int) -> Lists:
        lists, fallback = (
            self.rank(batch, n).only_for(self.serves(batch)),
            self.fallback or popular(batch.catalogue),
        )
        if fallback is self or (lists.own == n).all():
            return lists
        return lists.filled_from(fallback.top(batch, n), len(batch.allowed))


class Chart(Fitted):
    """One score for everyone, and a reason, as expressions over the catalogue's movies."""

    def __init__(self, catalogue: Catalogue, score: pl.Expr, reason: pl.Expr) -> None:
        self._scores = to_array(catalogue.movies.select(score.fill_null(0)).to_series(), np.float64)
        self._order = np.argsort(-self._scores, kind="stable").astype(np.int32)
        self._reason = reason

    def serves(self, batch: Histories) -> Flags:
        return np.ones(len(batch), np.bool_)

    def rank(self, batch: Histories, n: int) -> Lists:
        movies = np.full((len(batch), n), -1, np.int32)
        _first_open(batch.starts, batch.movies, batch.allowed, self._order, movies)
        return Lists(movies, self._scores[movies], (movies >= 0).sum(axis=1))

    def explain(self, batch: Histories, rows: Ints, movies: Ints) -> pl.Series:
        return batch.catalogue.movies[movies].select(self._reason).to_series()


_POPULAR: WeakKeyDictionary[Catalogue, Chart] = WeakKeyDictionary()


def popular(catalogue: Catalogue) -> Chart:
    """Likes, with the mean of those likes as a fraction that breaks ties."""
    if catalogue not in _POPULAR:
        score = pl.col("like_count") + pl.col("mean_like") / (2 * catalogue.scale_top)
        _POPULAR[catalogue] = Chart(catalogue, score, pl.format("popular: {} likes", "like_count"))
    return _POPULAR[catalogue]


def because(batch: Histories, positions: Ints, otherwise: str) -> pl.Series:
    """Name the like at each position of the batch as the reason; -1 gives `otherwise`."""
    if not len(batch.movies):
        return pl.Series([otherwise] * len(positions), dtype=pl.String)
    sources = batch.catalogue.movies.select("movie_id", "title")[batch.movies[positions]]
    title = pl.coalesce("title", pl.format("movie {}", "movie_id"))
    named = pl.when(pl.Series(positions >= 0)).then(pl.format("because you liked {}", title))
    return sources.select(named.otherwise(pl.lit(otherwise))).to_series()


@kernel
def _first_open(starts: Ints, movies: Ints, allowed: Flags, order: Ints, lists: Ints) -> None:
    marks = closed_movies(allowed)
    for user in range(len(lists)):
        close_seen(marks, user, starts, movies)
        size = 0
        for movie in order:
            if marks[movie] < user:
                lists[user, size] = movie
                size += 1
                if size == lists.shape[1]:
                    break

"""A fitted model: it turns a batch of histories into full lists. It knows no workspace."""

from abc import ABC, abstractmethod
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from reelrank.data.arrays import Flags, Floats, Ints, to_array
from reelrank.data.catalogue import Catalogue
from reelrank.data.histories import Histories
from reelrank.models.lists import Lists, close_seen, closed_movies
from reelrank.parts import Part
from reelrank.threads import kernel

_BYTES_PER_PLACE = 600  # in a list or a pool, with its features and their copies
_FEWEST_PLACES = 200  # Room for so many covers a user's history too.


class Fitted(Part, ABC):
    fallback: Fitted | None = None  # fills its short lists; popularity if None
    knows_content = False  # and so can rank movies that nobody has rated

    @abstractmethod
    def rank(self, batch: Histories, n: int) -> Lists:
        """Up to n unseen, allowed movies for each user."""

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

    def among(self, batch: Histories, allowed: Flags, n: int) -> Lists:
        """The best of some movies: `allowed` has a row for each user, or one for all. No score is made up."""
        return Lists.joined([self.top(users, n).levelled() for users in batch.limited_to(allowed)])

    def _full(self, batch: Histories, n: int) -> Lists:
        lists, fallback = (
            self.rank(batch, n).only_for(self.serves(batch)),
            self.fallback or popular(batch.catalogue),
        )
        if fallback is self or (lists.own == n).all():
            return lists
        return lists.filled_from(fallback.top(batch, n), len(batch.allowed))


class Chart(Fitted):
    """One score for everyone, by movie."""

    def __init__(self, scores: Floats) -> None:
        self._scores, self._order = scores, np.argsort(-scores, kind="stable").astype(np.int32)

    @classmethod
    def by(cls, catalogue: Catalogue, score: pl.Expr) -> Chart:
        """From an expression over the catalogue's movies."""
        return cls(to_array(catalogue.movies.select(score.fill_null(0)).to_series(), np.float64))

    def serves(self, batch: Histories) -> Flags:
        return np.ones(len(batch), np.bool_)

    def rank(self, batch: Histories, n: int) -> Lists:
        movies = np.full((len(batch), n), -1, np.int32)
        _first_open(batch.starts, batch.movies, batch.allowed, self._order, movies)
        return Lists(movies, self._scores[movies], (movies >= 0).sum(axis=1))


_POPULAR: WeakKeyDictionary[Catalogue, Chart] = WeakKeyDictionary()


def popular(catalogue: Catalogue) -> Chart:
    """Likes, with the mean of those likes as a fraction that breaks ties."""
    if catalogue not in _POPULAR:
        score = pl.col("like_count") + pl.col("mean_like") / (2 * catalogue.scale_top)
        _POPULAR[catalogue] = Chart.by(catalogue, score)
    return _POPULAR[catalogue]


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

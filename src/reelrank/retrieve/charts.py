"""Strategies that rank by one score, the same for everyone."""

import numpy as np
import polars as pl

from reelrank.retrieve.arrays import Flags, Ints, to_array
from reelrank.retrieve.histories import Histories
from reelrank.retrieve.history import History
from reelrank.retrieve.lists import Lists, close_seen, closed_movies
from reelrank.retrieve.strategy import Strategy
from reelrank.threads import kernel


class Chart(Strategy):
    def __init__(self, history: History, score: pl.Expr, reason: pl.Expr) -> None:
        super().__init__(history, None)
        self._scores = to_array(history.movies.select(score.fill_null(0)).to_series(), np.float64)
        self._order = np.argsort(-self._scores, kind="stable").astype(np.int32)
        self._reason = reason

    def serves(self, batch: Histories) -> Flags:
        return np.ones(len(batch), np.bool_)

    def rank(self, batch: Histories, n: int) -> Lists:
        movies = np.full((len(batch), n), -1, np.int32)
        _first_open(batch.starts, batch.movies, batch.allowed, self._order, movies)
        return Lists(movies, self._scores[movies], (movies >= 0).sum(axis=1))

    def explain(self, batch: Histories, rows: Ints, movies: Ints) -> pl.Series:
        return self.history.movies[movies].select(self._reason).to_series()


def popularity(history: History) -> Chart:
    """Likes, with the mean of those likes as a fraction that breaks ties."""
    score = pl.col("like_count") + pl.col("mean_like") / (2 * history.scale_top)
    return Chart(history, score, pl.format("popular: {} likes", "like_count"))


def best_rated(history: History, column: str) -> Chart:
    reason = pl.format("rated {} on average, by {}", pl.col("mean_rating").round(2), "rating_count")
    return Chart(history, pl.col(column), reason)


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

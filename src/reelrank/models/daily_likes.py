"""Likes by day, and those of the weeks before the day of a user's last rating: a signal for the flagship."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from reelrank.data.arrays import Arrays, Flags, Floats, Ints, offsets, to_array
from reelrank.data.dataset import Dataset
from reelrank.data.histories import Histories
from reelrank.models.fitted import Fitted
from reelrank.models.lists import Lists, close_seen, closed_movies, empty_heaps, offer_sums
from reelrank.models.strategy import Size, Strategy
from reelrank.threads import in_threads, kernel

DAY = 86_400
WEEK_DAYS, MONTH_DAYS = 7, 30


@dataclass(frozen=True)
class DailyLikes(Strategy):
    """As a retriever, it ranks by the likes of the last 30 days."""

    def fit(self, train: Dataset) -> "RecentLikes":
        return RecentLikes(train.learned("likes_by_day", self))

    def learn(self, train: Dataset) -> Arrays:
        """daily_likes in CSR form."""
        rows, day = train.tables.scan("daily_likes"), pl.col("liked_on").cast(pl.Int32)
        index = pl.col("movie_id").replace_strict(*train.catalogue.movies["movie_id", "movie_index"])
        likes = rows.select(day, "like_count", movie=index).collect(engine="streaming")
        days = (
            likes.lazy().group_by("liked_on").agg(pl.len(), pl.sum("like_count")).sort("liked_on").collect()
        )
        return {
            "days": to_array(days["liked_on"], np.int64),
            "starts": np.concatenate([[0], np.cumsum(to_array(days["len"], np.int64))]),
            "likes_before": np.concatenate([[0], np.cumsum(to_array(days["like_count"], np.int64))]),
            "movies": likes["movie"].to_numpy(),
            "counts": likes["like_count"].to_numpy(),
        }

    def memory(self, size: Size) -> float:
        return 40 * size.likes

    def unsuited(self, train: Dataset) -> str:
        return "" if train.is_dated else "the data has no times"


class RecentLikes(Fitted):
    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays

    def serves(self, batch: Histories) -> Flags:
        return batch.sizes > 0

    def today(self, batch: Histories) -> Ints:
        """The day of each user's last rating, or the day after the data ends if that is earlier."""
        day_after_data = self.arrays["days"][-1:].max(initial=0) + 1
        today: Ints = np.minimum(batch.last_seconds // DAY, day_after_data)
        return today

    def rank(self, batch: Histories, n: int) -> Lists:
        heaps = empty_heaps(len(batch), n)
        given = (batch.starts, batch.movies, batch.allowed, *self._window(batch, MONTH_DAYS), heaps)
        in_threads(lambda first, last: _most_liked(first, last, *given), len(batch), batch.catalogue.threads)
        return Lists.from_heaps(heaps)

    def likes(self, batch: Histories, rows: Ints, movies: Ints, days: int) -> Floats:
        """Each movie's likes in the days before its user's today. The rows must be sorted."""
        found, starts = np.zeros(len(rows)), offsets(rows, len(batch))
        given = (starts, movies, len(batch.allowed), *self._window(batch, days), found)
        in_threads(lambda first, last: _count_likes(first, last, *given), len(batch), batch.catalogue.threads)
        return found

    def all_likes(self, batch: Histories, days: int) -> Ints:
        """The likes of all movies in those days, by user."""
        first, last = self._day_numbers(batch, days)
        total: Ints = self.arrays["likes_before"][last] - self.arrays["likes_before"][first]
        return total

    def explain(self, batch: Histories, rows: Ints, movies: Ints) -> pl.Series:
        counts = pl.Series(self.likes(batch, rows, movies, MONTH_DAYS)).cast(pl.Int64)
        lately = pl.format(f"trending: {{}} likes in {MONTH_DAYS} days", counts)
        return pl.select(
            pl.when(counts > 1).then(lately).otherwise(pl.lit("of an age that people were watching"))
        ).to_series()

    def _day_numbers(self, batch: Histories, days: int) -> tuple[Ints, Ints]:
        today = self.today(batch)
        return np.searchsorted(self.arrays["days"], today - days), np.searchsorted(self.arrays["days"], today)

    def _window(self, batch: Histories, days: int) -> tuple[Ints, Ints, Ints, Ints]:
        first, last = (self.arrays["starts"][day] for day in self._day_numbers(batch, days))
        return first, last, self.arrays["movies"], self.arrays["counts"]


@kernel
def _most_liked(
    first: int, last: int, starts: Ints, seen: Ints, allowed: Flags,
    window_starts: Ints, window_ends: Ints, movies: Ints, counts: Ints, heaps: Ints,
) -> None:  # fmt: skip
    marks = closed_movies(allowed)
    sums, touched = np.zeros(len(allowed), np.int32), np.empty(len(allowed) + 1, np.int32)
    for user in range(first, last):
        found = 0
        for entry in range(window_starts[user], window_ends[user]):
            touched[found] = movies[entry]
            found += sums[movies[entry]] == 0
            sums[movies[entry]] += counts[entry]
        close_seen(marks, user, starts, seen)
        offer_sums(heaps, user, marks, touched[:found], sums)


@kernel
def _count_likes(
    first: int, last: int, starts: Ints, wanted: Ints, movie_count: int,
    window_starts: Ints, window_ends: Ints, movies: Ints, counts: Ints, found: Floats,
) -> None:  # fmt: skip
    # Never cleared: only differences are read, and they survive a wrap.
    sums = np.zeros(movie_count, np.uint32)
    for user in range(first, last):
        if starts[user] == starts[user + 1]:
            continue
        before = sums[wanted[starts[user] : starts[user + 1]]]
        for entry in range(window_starts[user], window_ends[user]):
            sums[np.uint32(movies[entry])] += counts[entry]
        for pair in range(starts[user], starts[user + 1]):
            found[pair] = np.uint32(sums[wanted[pair]] - before[pair - starts[user]])

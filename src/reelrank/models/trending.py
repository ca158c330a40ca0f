"""What is being liked at the moment that a list is for: every like, faded by its age then."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from reelrank.data.arrays import Arrays, Flags, Floats, Ints, to_array
from reelrank.data.dataset import Dataset
from reelrank.data.histories import Histories
from reelrank.models.choosing import best_on_validation
from reelrank.models.fitted import Chart, Fitted
from reelrank.models.lists import Lists, closed_movies, empty_heaps, offer, pack
from reelrank.models.strategy import Size, Strategy
from reelrank.threads import in_threads, kernel
from reelrank.values import setting

# From a log of classics to one of news. The longest comes first, as it wins when validation cannot tell.
_HALF_LIVES = [float(2**power) for power in range(14, -1, -1)]
DAY = 86_400
_SWEEP_USERS = 500  # Each thread goes through all the days, which pays only for so many.


@dataclass(frozen=True)
class Trending(Strategy):
    half_life: float | None = setting(None, 0.1, kind=float)  # in days; None leaves it to validation

    family = "flagship"

    def fit(self, train: Dataset) -> Fitted:
        if self.half_life is None:
            return train.fitted(best_on_validation(train, "trending", "half_life", self, _HALF_LIVES))
        likes = train.fitted(_DailyLikes())
        if not train.catalogue.is_for_now:
            return _AtEachMoment(likes, self.half_life)
        return Chart(train.learned("faded_likes", self)["scores"].astype(np.float64))

    def learn(self, train: Dataset) -> Arrays:
        """Each movie's faded likes on the day after the data ends."""
        likes = train.fitted(_DailyLikes())
        ages = train.catalogue.end_second // DAY + 1 - likes["days"]
        weights = (
            np.repeat(_fades(ages, self.half_life or math.inf), np.diff(likes["starts"])) * likes["counts"]
        )
        return {
            "scores": np.bincount(likes["movies"], weights, len(train.catalogue.movies)).astype(np.float32)
        }

    def memory(self, size: Size) -> float:
        return 40 * size.likes

    def unsuited(self, train: Dataset) -> str:
        return "" if train.is_dated else "the data has no times"


@dataclass(frozen=True)
class _DailyLikes:
    def fit(self, train: Dataset) -> Arrays:
        return train.learned("likes_by_day", self)

    def learn(self, train: Dataset) -> Arrays:
        """daily_likes in CSR form."""
        rows, day = train.tables.scan("daily_likes"), pl.col("liked_on").cast(pl.Int32)
        index = pl.col("movie_id").replace_strict(*train.catalogue.movies["movie_id", "movie_index"])
        likes = rows.select(day, "like_count", movie=index).collect(engine="streaming")
        days = likes.lazy().group_by("liked_on").len().sort("liked_on").collect()
        return {
            "days": to_array(days["liked_on"], np.int64),
            "starts": np.concatenate([[0], np.cumsum(to_array(days["len"], np.int64))]),
            "movies": likes["movie"].to_numpy(),
            "counts": likes["like_count"].to_numpy(),
        }


class _AtEachMoment(Fitted):
    """A user's moment is their last rating. It counts the likes of the days before."""

    def __init__(self, likes: Arrays, half_life: float) -> None:
        self._first_day = int(likes["days"][0]) if len(likes["days"]) else 0
        self._days = (likes["days"] - self._first_day, likes["starts"], likes["movies"], likes["counts"])
        self._half_life = half_life

    def serves(self, batch: Histories) -> Flags:
        return batch.sizes > 0

    def rank(self, batch: Histories, n: int) -> Lists:
        todays, heaps = np.maximum(batch.last_seconds // DAY - self._first_day, 0), empty_heaps(len(batch), n)
        order, fades = np.argsort(todays), _fades(np.arange(todays.max(initial=0) + 1), self._half_life)
        like_counts = to_array(batch.catalogue.movies["like_count"], np.float64)
        given = (todays, batch.starts, batch.movies, batch.allowed, *self._days, fades, like_counts, heaps)
        threads = batch.catalogue.threads
        in_threads(lambda first, last: _sweep(order[first:last], *given), len(batch), threads, _SWEEP_USERS)
        return Lists.from_heaps(heaps)


def _fades(ages: Ints, half_life: float) -> Floats:
    return np.exp2(-ages / half_life)


@kernel
def _sweep(
    users: Ints, todays: Ints, starts: Ints, seen: Ints, allowed: Flags, days: Ints, day_starts: Ints,
    movies: Ints, counts: Ints, fades: Floats, like_counts: Floats, heaps: Ints,
) -> None:  # fmt: skip
    """Go through the days once, for users in order of their today. A movie's sum is as of its own last like."""
    sums, as_of, marks, day = (
        np.zeros(len(allowed)),
        np.zeros(len(allowed), np.int64),
        closed_movies(allowed),
        0,
    )
    for turn, user in enumerate(users):
        while day < len(days) and days[day] < todays[user]:
            for entry in range(day_starts[day], day_starts[day + 1]):
                movie = movies[entry]
                sums[movie] = sums[movie] * fades[days[day] - as_of[movie]] + counts[entry]
                as_of[movie] = days[day]
            day += 1
        for movie in seen[starts[user] : starts[user + 1]]:
            marks[movie] = max(marks[movie], turn)
        for movie in range(len(allowed)):
            if (
                pack(like_counts[movie], movie) < heaps[user, 0]
            ):  # Later movies have no more likes than this one.
                break
            score = np.float32(sums[movie] * fades[todays[user] - as_of[movie]])
            if score > 0 and marks[movie] < turn:
                offer(heaps, user, pack(float(score), movie))

"""How much each movie was being rated and liked just before a moment. It is a signal for the flagship.

Time runs on a clock that ticks with the ratings: a half-life is a share of all of them, not a number of days.
So one design fits a log of months and one of decades.
"""

from dataclasses import dataclass

import numpy as np

from reelrank.data.arrays import Arrays, Flags, Floats, Ints
from reelrank.data.dataset import Dataset
from reelrank.data.histories import Histories
from reelrank.models.fitted import Fitted
from reelrank.models.lists import Lists, close_seen, closed_movies, empty_heaps, offer, pack
from reelrank.models.strategy import Size, Strategy
from reelrank.models.timelines import Timelines, all_timelines, minutes_left, time_edges, timelines_memory
from reelrank.threads import in_threads, kernel

TICKS = 2**14
HALF_LIVES = TICKS / 4.0 ** np.arange(5, 0, -1)  # from a thousandth of the ratings to a quarter
_SHELLS = np.unique(np.concatenate([[0], np.ceil(TICKS / 2 ** np.arange(0, 11.5, 0.75))])).astype(np.int64)
# Half-lives × shells: the mean weight of a rating whose age lies between two of those.
_FADES = (
    -np.diff(np.exp2(-_SHELLS / HALF_LIVES[:, None])) * HALF_LIVES[:, None] / np.log(2) / np.diff(_SHELLS)
)
_CHARTS, _CHART_SIZE = 256, 400
_CHART_HALF_LIVES = np.array([1, 16])  # in charts


def clock_of(lines: Timelines) -> Ints:
    """The minutes before the end at which it ticks, rising."""
    return time_edges(lines, TICKS, 10**6)


@dataclass(frozen=True)
class Momentum(Strategy):
    """As a retriever, it offers the charts of a short and a long half-life in turn."""

    def fit(self, train: Dataset) -> RecentRatings:
        return RecentRatings(train.learned("momentum", self))

    def learn(self, train: Dataset) -> Arrays:
        lines, movie_count = all_timelines(train), len(train.catalogue.movies)
        clock = clock_of(lines)
        starts, ages, totals = _ages_by_movie(lines, clock, movie_count)
        for row in np.flatnonzero(np.diff(starts) > 1):
            ages[starts[row] : starts[row + 1]].sort()
        oldest = np.where(np.diff(starts) > 0, ages[starts[1:] - 1], 0).reshape(-1, 2).max(axis=1)
        arrays = {"clock": clock, "totals": totals, "charts": _charts(starts, ages), "first_ticks": oldest}
        if not train.catalogue.is_for_now:
            return arrays | {"starts": starts, "ages": ages}
        return arrays | {"now": _faded(np.arange(movie_count) * TICKS, starts, ages, train.budget.threads)}

    def memory(self, size: Size) -> float:
        return timelines_memory(size) + 2 * size.ratings + 4 * _CHARTS * size.movies


class RecentRatings(Fitted):
    """`ages` holds in ticks, and sorted, those of movie m's likes in row 2m + 1 and of its other ratings in row 2m.

    Where all lists are for the end of the data, it has only the faded sums of that moment, as `now`.
    """

    def __init__(self, arrays: Arrays) -> None:
        self._arrays = arrays

    def ticks(self, batch: Histories, seconds: Ints) -> Ints:
        """How long before the end these times are."""
        return np.searchsorted(self._arrays["clock"], minutes_left(batch, seconds))

    def serves(self, batch: Histories) -> Flags:
        return np.ones(len(batch), np.bool_)

    def rank(self, batch: Histories, n: int) -> Lists:
        heaps, charts = empty_heaps(len(batch), n), self.ticks(batch, batch.moments) * _CHARTS // TICKS
        _from_charts(batch.starts, batch.movies, batch.allowed, self._arrays["charts"], charts, heaps)
        return Lists.from_heaps(heaps)

    def faded(self, batch: Histories, rows: Ints, movies: Ints) -> tuple[Floats, Floats]:
        """Candidates × (other ratings, likes) × half-lives, as of each user's moment: of that movie, and of all."""
        nows, arrays = self.ticks(batch, batch.moments), self._arrays
        if "now" in arrays:
            sums = arrays["now"][movies]
        else:  # Users with one moment share their candidates' sums.
            pairs, back = np.unique(movies.astype(np.int64) * TICKS + nows[rows], return_inverse=True)
            sums = _faded(pairs, arrays["starts"], arrays["ages"], batch.catalogue.threads)[back]
        shells = np.diff(arrays["totals"][np.minimum(nows[:, None] + _SHELLS, TICKS)], axis=1)
        totals = (shells[:, :, :, None] * _FADES.T[:, None, :]).sum(axis=1)
        return sums, totals[rows]

    def first_ticks(self) -> Ints:
        """By movie: the age of its first rating."""
        return self._arrays["first_ticks"]


def _faded(pairs: Ints, starts: Ints, ages: Ints, threads: int) -> Floats:
    sums = np.empty((len(pairs), 2, len(HALF_LIVES)), np.float32)
    in_threads(lambda first, last: _fade(first, last, pairs, starts, ages, sums), len(pairs), threads, 1000)
    return sums


@kernel
def _ages_by_movie(lines: Timelines, clock: Ints, movie_count: int) -> tuple[Ints, Ints, Ints]:
    """The rows of `ages`, and for other ratings and likes how many are younger than each tick.

    Undated users would make their movies look old. They count only if there are no others.
    """
    starts, totals = np.zeros(2 * movie_count + 1, np.int64), np.zeros((TICKS + 1, 2), np.int64)
    users = np.flatnonzero(lines.is_dated == lines.is_dated.any())
    for user in users:
        for at in range(lines.starts[user], lines.starts[user + 1]):
            starts[2 * lines.movies[at] + lines.grades[at] % 2 + 1] += 1
    for row in range(2 * movie_count):
        starts[row + 1] += starts[row]
    ages, filled = np.empty(starts[-1], np.int16), starts.copy()
    for user in users:
        age, minute = 0, -1
        for at in range(lines.starts[user], lines.starts[user + 1]):
            if lines.minutes[at] != minute:
                age, minute = np.searchsorted(clock, lines.minutes[at]), lines.minutes[at]
            row = 2 * lines.movies[at] + lines.grades[at] % 2
            ages[filled[row]] = age
            filled[row] += 1
            totals[age + 1, row % 2] += 1
    for tick in range(TICKS):
        totals[tick + 1, 0] += totals[tick, 0]
        totals[tick + 1, 1] += totals[tick, 1]
    return starts, ages, totals


def _charts(starts: Ints, ages: Ints) -> Ints:
    """Charts × places. Chart c counts the likes from its own span of ticks back."""
    likes = _likes_by_chart(starts, ages)
    size = min(_CHART_SIZE // 2, likes.shape[1])
    charts, sums = np.empty((_CHARTS, size, 2), np.int32), np.zeros((2, likes.shape[1]))
    ties = np.arange(likes.shape[1]) * 1e-12
    for chart in reversed(range(_CHARTS)):
        sums = sums * np.exp2(-1 / _CHART_HALF_LIVES)[:, None] + likes[chart]
        best = np.argpartition(ties - sums, size - 1)[:, :size]
        charts[chart] = np.take_along_axis(best, np.take_along_axis(ties - sums, best, 1).argsort(), 1).T
    return charts.reshape(_CHARTS, -1)


@kernel
def _likes_by_chart(starts: Ints, ages: Ints) -> Floats:
    likes = np.zeros((_CHARTS, len(starts) // 2), np.float32)
    for movie in range(likes.shape[1]):
        for age in ages[starts[2 * movie + 1] : starts[2 * movie + 2]]:
            likes[age * _CHARTS // TICKS, movie] += 1
    return likes


@kernel
def _from_charts(starts: Ints, seen: Ints, allowed: Flags, charts: Ints, chosen: Ints, heaps: Ints) -> None:
    marks = closed_movies(allowed)
    for user in range(len(chosen)):
        close_seen(marks, user, starts, seen)
        for place, movie in enumerate(charts[chosen[user]]):
            if marks[movie] < user:
                marks[movie] = user
                offer(heaps, user, pack(-place, movie))


@kernel
def _fade(first: int, last: int, pairs: Ints, starts: Ints, ages: Ints, sums: Floats) -> None:
    for pair in range(first, last):
        movie, now = divmod(pairs[pair], TICKS)
        for kind in range(2):
            own = ages[starts[2 * movie + kind] : starts[2 * movie + kind + 1]]
            own, sums[pair, kind] = own[np.searchsorted(own, now) :], 0
            for shell in range(len(_SHELLS) - 2, -1, -1):
                younger = np.searchsorted(own, now + _SHELLS[shell])
                for scale in range(len(_FADES)):
                    sums[pair, kind, scale] += (len(own) - younger) * _FADES[scale, shell]
                own = own[:younger]

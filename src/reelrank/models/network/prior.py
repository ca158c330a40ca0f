"""What everybody was rating at the time. The network adds it to its scores, so that it need only learn taste."""

from typing import NamedTuple

import numpy as np

from reelrank.data.arrays import Floats, Ints
from reelrank.models.timelines import Timelines, time_edges
from reelrank.threads import kernel

PERIODS = 64  # with equally many ratings. One more, without any lift, is for undated histories.
_UNSEEN = 0.5  # imaginary ratings of each movie
_STEADINESS = 0.5  # the weight of its usual share, beside the one in a period and its neighbours


class Prior(NamedTuple):
    shares: Floats  # by movie: the log of its share of all ratings
    lifts: Floats  # periods × movies: the log of its share then over that one


def period_edges(lines: Timelines) -> Ints:
    """In minutes before the end. Period 0 is the latest."""
    return time_edges(lines, PERIODS, 100_000)


def priors(lines: Timelines, edges: Ints, movie_count: int) -> tuple[Prior, Prior]:
    """From all ratings, and with each movie's own left out, as it must be when that rating is the target."""
    counts = _count(lines, edges, movie_count)
    totals, dated = counts.sum(axis=0), counts[:PERIODS]
    nearby = dated.copy()
    nearby[1:] += dated[:-1] / 2
    nearby[:-1] += dated[1:] / 2
    rated = int(np.count_nonzero(totals))  # They come first.
    sizes = np.maximum(nearby[:, :rated].sum(axis=1, keepdims=True), 1)

    def without(own: int) -> Prior:
        shares = (np.maximum(totals - own, 0) + _UNSEEN) / (len(lines.movies) + _UNSEEN * rated)
        lifts = np.zeros_like(counts)
        lifts[:PERIODS] = np.log(
            (np.maximum(nearby - own, 0) / (sizes * shares) + _STEADINESS) / (1 + _STEADINESS)
        )
        return Prior(np.log(shares), lifts)

    return without(0), without(1)


@kernel
def _count(lines: Timelines, edges: Ints, movie_count: int) -> Floats:
    counts = np.zeros((PERIODS + 1, movie_count), np.float32)
    for user in range(len(lines.is_dated)):
        for at in range(lines.starts[user], lines.starts[user + 1]):
            period = np.searchsorted(edges, lines.minutes[at]) if lines.is_dated[user] else PERIODS
            counts[period, lines.movies[at]] += 1
    return counts

"""How often one movie is rated soon after another. It is a signal for the flagship, not a strategy."""

from dataclasses import dataclass

import numpy as np

from reelrank.data.arrays import Arrays, Floats, Ints, let_go, offsets
from reelrank.data.dataset import Dataset
from reelrank.data.histories import Histories
from reelrank.models.head_movies import HeadMovies, head_setting, sample_users
from reelrank.models.recency import LAST, RECENT, recent_shares
from reelrank.threads import in_threads, kernel
from reelrank.values import Value

SIGNALS = ("follows_last", "follows_recent", "follows_log", "precedes_recent", "direction_log")
_WINDOW = 15  # ratings: five half-lives, after which a pair counts for 3%
_POPULARITY_DAMPING = (
    10  # imaginary ratings, so that two rare movies that met once do not look bound together
)
_NEGLIGIBLE_SHARE = 1e-3
# Damped counts below these are chance, so the logarithms flatten out there.
_FOLLOWS_FLOOR, _DIRECTION_FLOOR = 2e-3, 4e-3


@dataclass(frozen=True)
class Transitions(Value):
    movies: int = head_setting()

    def fit(self, train: Dataset) -> "TransitionCounts":
        return TransitionCounts(
            HeadMovies.of(train, self.movies), train.learned("transitions", self)["counts"]
        )

    def learn(self, train: Dataset) -> Arrays:
        """Faded counts of "b is rated soon after a", damped by both popularities."""
        head, sample = HeadMovies.of(train, self.movies), sample_users(train)
        slots, counts = head.slots_of(sample), np.zeros((len(head), len(head)), np.float32)
        _count(sample.starts, slots, sample.seconds, counts)
        ratings = np.bincount(slots[slots >= 0], minlength=len(head))
        damping = (ratings + _POPULARITY_DAMPING).astype(np.float32) ** -0.5
        counts *= damping[:, None]
        counts *= damping
        return {"counts": counts}


class TransitionCounts:
    def __init__(self, head: HeadMovies, counts: Floats) -> None:
        self._head, self._counts = head, counts

    def signals(self, batch: Histories, rows: Ints, movies: Ints) -> dict[str, Floats]:
        """Sums over each user's recent ratings, for candidates sorted by row."""
        sums = np.zeros((len(SIGNALS), len(rows)), np.float32)
        history = (
            batch.starts,
            self._head.slots_of(batch),
            recent_shares(batch, LAST),
            recent_shares(batch, RECENT),
        )
        given = (*history, offsets(rows, len(batch)), self._head.slots[movies], self._counts, sums)
        in_threads(lambda first, last: _sum(first, last, *given), len(batch), batch.catalogue.threads)
        let_go(self._counts, len(batch))
        return dict(zip(SIGNALS, sums, strict=True))


@kernel
def _count(starts: Ints, slots: Ints, seconds: Ints, counts: Floats) -> None:
    """Ratings of one second share a place, and count half each way; a bulk import counts for nothing."""
    fades = 0.5 ** (np.arange(_WINDOW + 1) / RECENT)
    for user in range(len(starts) - 1):
        times, movies = seconds[starts[user] : starts[user + 1]], slots[starts[user] : starts[user + 1]]
        first, after = np.searchsorted(times, times), np.searchsorted(times, times, "right")
        places = (first + after) // 2
        for one in range(len(movies)):
            other = first[one] if after[one] - first[one] <= _WINDOW else after[one]
            while movies[one] >= 0 and other < len(movies) and places[other] - places[one] <= _WINDOW:
                if other != one and movies[other] >= 0:
                    share = 0.5 if times[other] == times[one] else 1.0
                    counts[movies[one], movies[other]] += share * fades[places[other] - places[one]]
                other += 1


@kernel
def _sum(
    first: int, last: int, starts: Ints, slots: Ints, latest: Floats, recent: Floats,
    candidate_starts: Ints, candidates: Ints, counts: Floats, sums: Floats,
) -> None:  # fmt: skip
    for user in range(first, last):
        for position in range(starts[user], starts[user + 1]):
            slot = slots[position]
            if slot < 0 or recent[position] <= _NEGLIGIBLE_SHARE:
                continue
            for pair in range(candidate_starts[user], candidate_starts[user + 1]):
                if candidates[pair] >= 0:
                    after, before = counts[slot, candidates[pair]], counts[candidates[pair], slot]
                    sums[0, pair] += latest[position] * after
                    sums[1, pair] += recent[position] * after
                    sums[2, pair] += latest[position] * np.log(np.float32(1 + after / _FOLLOWS_FLOOR))
                    sums[3, pair] += recent[position] * before
                    ratio = (after + _DIRECTION_FLOOR) / (before + _DIRECTION_FLOOR)
                    sums[4, pair] += recent[position] * np.log(np.float32(ratio))

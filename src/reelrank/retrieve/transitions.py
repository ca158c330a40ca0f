"""How often one movie is rated soon after another. It is a signal for the flagship, not a strategy."""

import numpy as np

from reelrank.retrieve.arrays import Floats, Ints, let_go, offsets
from reelrank.retrieve.core import Core
from reelrank.retrieve.histories import Histories
from reelrank.retrieve.history import Arrays
from reelrank.retrieve.recency import recent_shares
from reelrank.threads import in_threads, kernel

SIGNALS = ("follows_last", "follows_recent", "follows_log", "precedes_recent", "direction_log")
_WINDOW, _HALF_LIFE = 15, 3.0  # in ratings


class Transitions:
    def __init__(self, core: Core) -> None:
        def fit() -> Arrays:
            """Faded counts of "b is rated soon after a", damped by both popularities."""
            sample, counts = core.sample(), np.zeros((len(core), len(core)), np.float32)
            slots = core.slots_of(sample)
            _count(sample.starts, slots, sample.seconds, counts)
            damping = (np.bincount(slots[slots >= 0], minlength=len(core)) + 10).astype(np.float32) ** -0.5
            counts *= damping[:, None]
            counts *= damping
            return {"counts": counts}

        self._core = core
        self.stored, arrays = core.history.fitted("transitions", fit, core.sample_needs, core.uses)
        self._counts = arrays["counts"]

    def signals(self, batch: Histories, rows: Ints, movies: Ints) -> dict[str, Floats]:
        """Sums over each user's recent ratings, for candidates sorted by row."""
        sums = np.zeros((len(SIGNALS), len(rows)), np.float32)
        history = (
            batch.starts,
            self._core.slots_of(batch),
            recent_shares(batch, 0.7),
            recent_shares(batch, 3.0),
        )
        given = (*history, offsets(rows, len(batch)), self._core.slots[movies], self._counts, sums)
        in_threads(lambda first, last: _sum(first, last, *given), len(batch), self._core.history.threads)
        let_go(self._counts, len(batch))
        return dict(zip(SIGNALS, sums, strict=True))


@kernel
def _count(starts: Ints, slots: Ints, seconds: Ints, counts: Floats) -> None:
    """Ratings of one second share a place, and count half each way; a bulk import counts for nothing."""
    fades = 0.5 ** (np.arange(_WINDOW + 1) / _HALF_LIFE)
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
            if slot < 0 or recent[position] <= 1e-3:
                continue
            for pair in range(candidate_starts[user], candidate_starts[user + 1]):
                if candidates[pair] >= 0:
                    after, before = counts[slot, candidates[pair]], counts[candidates[pair], slot]
                    sums[0, pair] += latest[position] * after
                    sums[1, pair] += recent[position] * after
                    sums[2, pair] += latest[position] * np.log(np.float32(1 + after / 2e-3))
                    sums[3, pair] += recent[position] * before
                    sums[4, pair] += recent[position] * np.log(np.float32((after + 4e-3) / (before + 4e-3)))

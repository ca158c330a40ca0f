"""Which movies get rated near each other in a history, over the whole catalogue. It serves the flagship."""

from dataclasses import dataclass

import numpy as np

from reelrank.data.arrays import Arrays, Flags, Floats, Ints, offsets
from reelrank.data.dataset import Dataset
from reelrank.data.histories import Histories
from reelrank.models.fitted import Fitted
from reelrank.models.lists import (
    EMPTY,
    Lists,
    close_seen,
    closed_movies,
    empty_heaps,
    movie_of,
    offer,
    offer_sums,
    pack,
)
from reelrank.models.momentum import TICKS, clock_of
from reelrank.models.recency import LAST, LATELY, RECENT, recent_shares
from reelrank.models.strategy import Size, Strategy
from reelrank.models.timelines import FIRST, Timelines, all_timelines, timelines_memory
from reelrank.threads import in_threads, inlined, kernel

# What is counted for a pair of movies: the second is rated just after or just before the first, is liked anywhere
# near it, and the same with likes faded by their age.
_AFTER, _BEFORE, _NEAR, _FRESH = range(4)
# Each signal sums one of those over a history, whose ratings fade with a half-life.
SIGNALS = {
    "follows_last": (_AFTER, LAST),
    "follows_recent": (_AFTER, RECENT),
    "precedes_recent": (_BEFORE, RECENT),
    "near_recent": (_NEAR, RECENT),
    "near_lately": (_NEAR, 3 * LATELY),
    "fresh_recent": (_FRESH, RECENT),
    "fresh_lately": (_FRESH, 3 * LATELY),
}
_KEPT = 128  # pairs for each first movie
_REACH = 24  # ratings either way
_JUST, _ABOUT = (np.exp2(-np.arange(_REACH + 1) / life).astype(np.float32) for life in (RECENT, LATELY))
_FRESH_SHARE = 0.06  # of all ratings: the half-life of a like
_FRESHNESS = np.exp2(-np.arange(256) / 256 / _FRESH_SHARE).astype(np.float32)
_DAMPING = 5  # imaginary ratings, so that a rare movie does not look bound to the few that it met
_READ = 100  # of a history's latest ratings


@dataclass(frozen=True)
class Transitions(Strategy):
    def fit(self, train: Dataset) -> TransitionSums:
        return TransitionSums(train.learned("transitions", self, is_bulky=True))

    def learn(self, train: Dataset) -> Arrays:
        """In CSR form, by first movie."""
        lines, counts = all_timelines(train), train.catalogue.movies["rating_count"].to_numpy()
        starts = np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])
        positions, ages = _positions(lines, starts, clock_of(lines)[TICKS // 256 - 1 :: TICKS // 256].copy())
        room = np.concatenate([[0], np.cumsum(np.minimum(2 * _REACH * np.diff(starts), _KEPT))])
        others, values = np.full(room[-1], -1, np.int32), np.zeros((room[-1], 4), np.uint16)
        given = (lines, starts, positions, ages, train.catalogue.is_for_now, room, others, values)
        edges = np.searchsorted(starts, np.linspace(0, starts[-1], 65))  # Each part has as many ratings.
        in_threads(lambda first, last: _count(edges[first], edges[last], *given), 64, train.budget.threads, 1)
        return {"starts": room, "others": others, "values": values}

    def memory(self, size: Size) -> float:
        return timelines_memory(size) + 5 * size.ratings + 12 * _KEPT * size.movies


class TransitionSums(Fitted):
    """As a retriever, it ranks by the likes near a user's latest ratings."""

    def __init__(self, arrays: Arrays) -> None:
        self._pairs = arrays["starts"], arrays["others"], arrays["values"]

    def serves(self, batch: Histories) -> Flags:
        return batch.sizes > 0

    def rank(self, batch: Histories, n: int) -> Lists:
        heaps, shares = (
            empty_heaps(len(batch), n),
            recent_shares(batch, RECENT) + recent_shares(batch, 3 * LATELY),
        )
        given = (
            batch.starts,
            batch.movies,
            shares,
            batch.allowed,
            *self._pairs,
            batch.catalogue.is_for_now,
            heaps,
        )
        in_threads(lambda first, last: _best(first, last, *given), len(batch), batch.catalogue.threads)
        return Lists.from_heaps(heaps)

    def signals(self, batch: Histories, rows: Ints, movies: Ints) -> dict[str, Floats]:
        """For candidates sorted by row."""
        kinds, half_lives = zip(*SIGNALS.values(), strict=True)
        shares = np.column_stack([recent_shares(batch, life) for life in half_lives]).astype(np.float32)
        sums, candidates = (
            np.zeros((len(rows), len(SIGNALS)), np.float32),
            (offsets(rows, len(batch)), movies),
        )
        given = (batch.starts, batch.movies, shares, np.array(kinds), *candidates, *self._pairs, sums)
        in_threads(lambda first, last: _sum(first, last, *given), len(batch), batch.catalogue.threads)
        return dict(zip(SIGNALS, sums.T, strict=True))


@kernel
def _positions(lines: Timelines, starts: Ints, clock: Ints) -> tuple[Ints, Ints]:
    """Where each movie's ratings are, and each rating's age in 256ths of all."""
    positions, ages, filled = (
        np.empty(len(lines.movies), np.uint32),
        np.empty(len(lines.movies), np.uint8),
        starts.copy(),
    )
    for at, movie in enumerate(lines.movies):
        is_same_time = at > 0 and lines.minutes[at] == lines.minutes[at - 1]
        ages[at] = ages[at - 1] if is_same_time else np.searchsorted(clock, lines.minutes[at])
        positions[filled[movie]] = at
        filled[movie] += 1
    return positions, ages


@kernel
def _worth(after: float, near: float, fresh: float, is_for_now: bool) -> float:
    """Of a pair. Fresh likes are few, so where lists are for now they count for more."""
    return float(after + near + is_for_now / _FRESH_SHARE / 2 * fresh)


@inlined
def _halved(value: float) -> np.uint16:
    """As a bfloat16. Under three digits are plenty for a count whose logarithm is used."""
    return np.uint16((np.float32(value).view(np.uint32) + 0x8000) >> 16)


@inlined
def _whole(half: int) -> float:
    return np.uint32(half << 16).view(np.float32)  # type: ignore[return-value]


@kernel
def _count(
    first: int, last: int, lines: Timelines, starts: Ints, positions: Ints, ages: Ints, is_for_now: bool,
    room: Ints, others: Ints, values: Ints,
) -> None:  # fmt: skip
    movies, grades, pauses = lines.movies, lines.grades, lines.pauses
    sums, touched = np.zeros((len(starts) - 1, 4), np.float32), np.empty(len(starts), np.int32)
    for movie in range(first, last):
        count = 0
        for at in positions[starts[movie] : starts[movie + 1]]:
            for kind, step in ((_AFTER, 1), (_BEFORE, -1)):
                for distance in range(1, _REACH + 1):
                    place = np.int64(at) + step * distance
                    if place == len(movies) or pauses[np.uint64(place + (step < 0))] == FIRST:
                        break
                    other = np.uint32(movies[np.uint64(place)])
                    touched[np.uint32(count)] = other
                    count += sums[other, _AFTER] + sums[other, _BEFORE] == 0
                    near = _ABOUT[distance] * np.float32(grades[np.uint64(place)] & 1)
                    sums[other, kind] += _JUST[distance]
                    sums[other, _NEAR] += near
                    sums[other, _FRESH] += near * _FRESHNESS[ages[np.uint64(place)]]
        heap = np.full((1, max(room[movie + 1] - room[movie], 1)), EMPTY, np.int64)
        for other in touched[:count]:
            worth = _worth(sums[other, _AFTER], sums[other, _NEAR], sums[other, _FRESH], is_for_now)
            offer(heap, 0, pack(worth, other))
        entry, damping = room[movie], (starts[movie + 1] - starts[movie] + _DAMPING) ** -0.5
        for key in heap[0]:
            if key != EMPTY:
                others[entry] = movie_of(key)
                for kind in range(4):
                    values[entry, kind] = _halved(sums[movie_of(key), kind] * damping)
                entry += 1
        for other in touched[:count]:
            for kind in range(4):
                sums[other, kind] = 0


@kernel
def _best(
    first: int, last: int, starts: Ints, movies: Ints, shares: Floats, allowed: Flags,
    pair_starts: Ints, others: Ints, values: Ints, is_for_now: bool, heaps: Ints,
) -> None:  # fmt: skip
    marks, sums, touched = (
        closed_movies(allowed),
        np.zeros(len(allowed)),
        np.empty(len(allowed) + 1, np.int32),
    )
    for user in range(first, last):
        count = 0
        for at in range(max(starts[user], starts[user + 1] - _READ), starts[user + 1]):
            for entry in range(pair_starts[movies[at]], pair_starts[movies[at] + 1]):
                if others[entry] < 0:
                    break
                touched[count], was = others[entry], sums[others[entry]]
                after, near, fresh = values[entry, _AFTER], values[entry, _NEAR], values[entry, _FRESH]
                sums[others[entry]] += shares[at] * _worth(
                    _whole(after), _whole(near), _whole(fresh), is_for_now
                )
                count += was == 0 and sums[others[entry]] > 0
        close_seen(marks, user, starts, movies)
        offer_sums(heaps, user, marks, touched[:count], sums)


@kernel
def _sum(
    first: int, last: int, starts: Ints, movies: Ints, shares: Floats, kinds: Ints, candidate_starts: Ints,
    candidates: Ints, pair_starts: Ints, others: Ints, values: Ints, sums: Floats,
) -> None:  # fmt: skip
    pair_of = np.full(len(pair_starts), -1, np.int32)  # The last place is that of the movie -1, which pads.
    for user in range(first, last):
        for pair in range(candidate_starts[user], candidate_starts[user + 1]):
            pair_of[candidates[pair]] = pair
        for at in range(max(starts[user], starts[user + 1] - _READ), starts[user + 1]):
            for entry in range(pair_starts[movies[at]], pair_starts[movies[at] + 1]):
                place = pair_of[others[entry]]
                if place >= candidate_starts[user]:
                    for signal in range(len(kinds)):
                        sums[place, signal] += shares[at, signal] * _whole(values[entry, kinds[signal]])

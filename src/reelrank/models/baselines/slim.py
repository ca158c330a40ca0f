"""SLIM (Ning and Karypis, 2011): an elastic net of each movie on the others, with no weight below zero."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from reelrank.data.arrays import Arrays, Floats, Ints
from reelrank.data.dataset import Dataset
from reelrank.models.gram import likes_gram, mirror
from reelrank.models.head_movies import HeadMovies, dense_memory, head_setting
from reelrank.models.linear import WeightSums, in_16_bits
from reelrank.models.strategy import Size, Strategy
from reelrank.progress import progress_bar
from reelrank.threads import in_threads, kernel
from reelrank.values import Between, SearchSpace, setting

_JOINING = 96  # movies at a time, or as many as there are already: those with the steepest slopes
_TOLERANCE = 1e-3  # of a movie's largest weight
_MOST_ROUNDS, _MOST_SWEEPS = 40, 200


@dataclass(frozen=True)
class Slim(Strategy):
    """For each movie it minimises half the squared error, plus `l1` × Σ w, plus half of `l2` × Σ w²."""

    movies: int = head_setting()
    l1: float = setting(0.5, 0)
    l2: float = setting(100.0, 0)

    family = "slim"
    search_space: ClassVar[SearchSpace] = {
        "l1": Between(0.05, 30.0, log=True),
        "l2": Between(1.0, 10_000.0, log=True),
    }

    def fit(self, train: Dataset) -> WeightSums:
        return WeightSums(HeadMovies.of(train, self.movies), **train.learned("slim", self))

    def learn(self, train: Dataset) -> Arrays:
        gram = likes_gram(train, HeadMovies.of(train, self.movies))
        mirror(gram)
        weights = np.zeros_like(gram)
        with progress_bar("slim", len(gram), " movies") as advance:

            def solve(first: int, last: int) -> None:
                for target in range(first, last):
                    weights[:, target] = _regress(gram, target, np.float32(self.l1), np.float32(self.l2))
                    advance(1)

            in_threads(solve, len(gram), train.budget.threads)
        return in_16_bits(weights)

    def memory(self, size: Size) -> float:
        return dense_memory(size, self.movies, matrices=2)


def _regress(gram: Floats, target: int, l1: np.float32, l2: np.float32) -> Floats:
    """Few weights end above zero. So solve for a working set, and let in movies while any would gain."""
    weights, slopes = np.zeros(len(gram), np.float32), gram[target] - l1
    curvatures = gram.diagonal() + l2
    for _ in range(_MOST_ROUNDS):
        slopes[target] = 0
        gaining = np.flatnonzero((slopes > _TOLERANCE * weights.max() * curvatures) & (weights == 0))
        if not len(gaining):
            break
        joining = gaining[
            np.argsort(-slopes[gaining], kind="stable")[: max(_JOINING, np.count_nonzero(weights))]
        ]
        _descend(gram, np.union1d(np.flatnonzero(weights), joining), l2, weights, slopes)
    return weights


@kernel
def _descend(gram: Floats, working: Ints, l2: np.float32, weights: Floats, slopes: Floats) -> None:
    """Coordinate descent on a copy of the working set's part, which fits in the cache. `slopes` leave out `l2`."""
    count = len(working)
    part, own, own_slopes = (
        np.empty((count, count), np.float32),
        np.empty(count, np.float32),
        np.empty(count, np.float32),
    )
    for i in range(count):
        own[i], own_slopes[i], row = weights[working[i]], slopes[working[i]], gram[working[i]]
        for j in range(count):
            part[i, j] = row[np.uint32(working[j])]
    for _ in range(_MOST_SWEEPS):
        largest = moved = np.float32(0)
        for i in range(count):
            row = part[i]
            step = max((own_slopes[i] - l2 * own[i]) / (row[i] + l2), -own[i])
            if step:
                own[i] += step
                for j in range(count):
                    own_slopes[j] -= step * row[j]
            largest, moved = max(largest, own[i]), max(moved, abs(step))
        if moved <= _TOLERANCE * largest:
            break
    for i in range(count):
        step, row = own[i] - weights[working[i]], gram[working[i]]
        weights[working[i]] = own[i]
        for j in range(len(slopes) if step else 0):
            slopes[j] -= step * row[j]

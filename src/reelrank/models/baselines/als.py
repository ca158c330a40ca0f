"""ALS for implicit feedback (Hu, Koren and Volinsky, 2008), with conjugate gradients (Takács et al., 2011).

Before one side is solved for, both change to the basis in which the other's Gram matrix plus the ridge is the
identity. That changes no score. It leaves a row's equations with only its own likes, and well conditioned.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from reelrank.data.arrays import Arrays, Floats, Ints
from reelrank.data.dataset import Dataset
from reelrank.data.histories import Histories
from reelrank.models.factors import FactorScores, dot
from reelrank.models.likes import Likes, all_likes, liked_count, likes_of
from reelrank.models.strategy import Size, Strategy
from reelrank.progress import progress_bar
from reelrank.threads import in_threads, kernel, one_blas_thread, reordering_kernel
from reelrank.values import Between, SearchSpace, seed_setting, setting

_STEPS, _STEPS_FROM_ZERO = 2, 12  # of conjugate gradients
_BLOCK_ROWS, _PARTS = 4096, 64
_MOST_TRIED = 256


@dataclass(frozen=True)
class Als(Strategy):
    """A like is a one that weighs `alpha`, and every other cell a zero that weighs 1."""

    factors: int = setting(64, 1, 2048)
    ridge: float = setting(30.0, 1e-3)
    alpha: float = setting(5.0, 1, 10_000)
    iterations: int = setting(15, 1, 1000)
    seed: int = seed_setting()

    family = "als"
    search_space: ClassVar[SearchSpace] = {
        "factors": Between(16, _MOST_TRIED, log=True),
        "ridge": Between(1.0, 300.0, log=True),
        "alpha": Between(1.0, 100.0, log=True),
    }

    def fit(self, train: Dataset) -> "AlsScores":
        return AlsScores(train.learned("als", self)["vectors"], self.alpha)

    def learn(self, train: Dataset) -> Arrays:
        count, by_user, threads = liked_count(train), all_likes(train), train.budget.threads
        by_movie = train.while_learning("likes by movie", lambda: by_user.transposed(count))
        users = np.zeros((len(by_user.starts) - 1, self.factors), np.float32)
        movies = np.random.default_rng(self.seed).standard_normal((count, self.factors), np.float32) / 10
        back: Floats = np.eye(self.factors)  # to the first basis, for the side that was fixed last
        with one_blas_thread(), progress_bar("als", self.iterations) as advance:
            for _ in range(self.iterations):
                for likes, solved, fixed in ((by_user, users, movies), (by_movie, movies, users)):
                    lower = self._whiten(fixed, threads)
                    _turn(solved, back @ lower, threads)
                    _solve(likes, fixed, self.alpha, _STEPS, solved, threads)
                    _turn(solved, np.linalg.inv(lower), threads)
                    back = lower.T
                advance(1)
            self._whiten(movies, threads)
        return {"vectors": movies}

    def memory(self, size: Size) -> float:
        factors = max(self.factors, _MOST_TRIED * size.has_trials)
        return 10 * size.likes + 4 * factors * (size.users + 3 * size.movies) + size.range_bytes

    def _whiten(self, vectors: Floats, threads: int) -> Floats:
        """Turn them to the new basis, and return what turns the other side's."""
        lower = np.linalg.cholesky(
            (vectors.T @ vectors).astype(np.float64) + self.ridge * np.eye(self.factors)
        )
        _turn(vectors, np.linalg.inv(lower).T, threads)
        return lower


class AlsScores(FactorScores):
    def __init__(self, vectors: Floats, alpha: float) -> None:
        super().__init__(vectors)
        self._alpha = alpha

    def queries(self, batch: Histories) -> Floats:
        users, likes = (
            np.zeros((len(batch), self.vectors.shape[1]), np.float32),
            likes_of(batch, len(self.vectors)),
        )
        _solve(likes, self.vectors, self._alpha, _STEPS_FROM_ZERO, users, batch.catalogue.threads)
        return users


def _turn(vectors: Floats, matrix: Floats, threads: int) -> None:
    """In place, in blocks that are the same for any number of threads."""

    def run(first: int, last: int) -> None:
        for block in range(first, last):
            rows = vectors[block * _BLOCK_ROWS : (block + 1) * _BLOCK_ROWS]
            rows[:] = rows @ matrix.astype(np.float32)

    in_threads(run, -(-len(vectors) // _BLOCK_ROWS), threads, 1)


def _solve(likes: Likes, fixed: Floats, alpha: float, steps: int, solved: Floats, threads: int) -> None:
    edges = np.searchsorted(
        likes.starts, np.linspace(0, likes.starts[-1], _PARTS + 1)
    )  # with as many likes each
    given = (likes.starts, likes.columns, fixed, np.float32(alpha), steps, solved)
    threads = threads if len(solved) > 1 else 1
    in_threads(lambda first, last: _solve_rows(edges[first], edges[last], *given), _PARTS, threads, 1)


@kernel
def _solve_rows(
    first: int,
    last: int,
    starts: Ints,
    columns: Ints,
    fixed: Floats,
    alpha: np.float32,
    steps: int,
    solved: Floats,
) -> None:
    """Move each x toward the solution of x + (alpha - 1) Σ (y·x) y = alpha Σ y, over the y of its likes."""
    width, extra = fixed.shape[1], alpha - np.float32(1)
    residual, direction, image = (
        np.empty(width, np.float32),
        np.empty(width, np.float32),
        np.empty(width, np.float32),
    )
    for row in range(first, last):
        x, liked = solved[row], columns[starts[row] : starts[row + 1]]
        for i in range(width):
            residual[i], direction[i] = -x[i], 0
        _add_likes(residual, fixed, liked, alpha, -extra, x)
        before = np.float32(1)
        for _ in range(steps):
            squares = dot(residual, residual)
            if squares < 1e-20:
                break
            for i in range(width):
                direction[i] = image[i] = residual[i] + squares / before * direction[i]
            _add_likes(image, fixed, liked, np.float32(0), extra, direction)
            length, before = squares / dot(direction, image), squares
            for i in range(width):
                x[i] += length * direction[i]
                residual[i] -= length * image[i]


@reordering_kernel
def _add_likes(
    sums: Floats, fixed: Floats, liked: Ints, base: np.float32, slope: np.float32, x: Floats
) -> None:
    """Add Σ (base + slope y·x) y. Four at a time, so that their loads from memory overlap."""
    last = len(liked) - 1
    for at in range(0, len(liked), 4):
        a, b = np.uint32(liked[at]), np.uint32(liked[min(at + 1, last)])
        c, d = np.uint32(liked[min(at + 2, last)]), np.uint32(liked[min(at + 3, last)])
        for_a = for_b = for_c = for_d = np.float32(0)
        for i in range(len(x)):
            for_a, for_b = for_a + fixed[a, i] * x[i], for_b + fixed[b, i] * x[i]
            for_c, for_d = for_c + fixed[c, i] * x[i], for_d + fixed[d, i] * x[i]
        for_a, for_b = base + slope * for_a, (base + slope * for_b) * np.float32(at + 1 <= last)
        for_c = (base + slope * for_c) * np.float32(at + 2 <= last)
        for_d = (base + slope * for_d) * np.float32(at + 3 <= last)
        for i in range(len(x)):
            sums[i] += for_a * fixed[a, i] + for_b * fixed[b, i] + for_c * fixed[c, i] + for_d * fixed[d, i]

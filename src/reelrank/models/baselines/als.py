"""ALS for implicit feedback (Hu, Koren and Volinsky, 2008), with conjugate gradients (Takács et al., 2011).

Before one side is solved for, both change to the basis in which the other's Gram matrix plus the ridge is the
identity. That changes no score. It leaves a row's equations with only its own likes, and well conditioned.
"""

import math
from dataclasses import dataclass
from itertools import pairwise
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

_FROM_ZERO = 6  # times the steps, for a history that has no vector from an earlier iteration
_BLOCK_ROWS, _BLOCK_USERS = 4096, 64
_MOVIE_BLOCKS = 4  # with as many likes each. Every one goes through all users.
_TINY = np.float32(1e-20)  # A residual whose square is smaller is done.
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

    def fit(self, train: Dataset) -> AlsScores:
        return AlsScores(train.learned("als", self)["vectors"], self.alpha)

    def learn(self, train: Dataset) -> Arrays:
        count, likes, threads = liked_count(train), all_likes(train), train.budget.threads
        reached = train.catalogue.movies["like_count"].head(count).cum_sum().to_numpy()
        by_likes = np.searchsorted(reached, np.linspace(0, reached[-1], _MOVIE_BLOCKS + 1), "right")
        users, movies = (_aligned(rows, self.factors) for rows in (len(likes.starts) - 1, count))
        np.random.default_rng(self.seed).standard_normal(dtype=np.float32, out=movies)
        sides = (_user_blocks(len(users)), users, movies), (by_likes, movies, users)
        back: Floats = np.eye(self.factors)  # to the first basis, for the side that was fixed last
        with one_blas_thread(), progress_bar("als", self.iterations) as advance:
            for _ in range(self.iterations):
                for edges, solved, fixed in sides:
                    lower = self._whiten(fixed, threads)
                    _turn(solved, back @ lower, threads)
                    _solve(
                        likes, edges, fixed, self.alpha, _steps(self.alpha), solved, solved is movies, threads
                    )
                    _turn(solved, np.linalg.inv(lower), threads)
                    back = lower.T
                advance(1)
            self._whiten(movies, threads)
        return {"vectors": movies}

    def memory(self, size: Size) -> float:
        factors = max(self.factors, _MOST_TRIED * size.has_trials)
        return 8 * size.likes + 4 * factors * (size.users + 4 * size.movies) + size.range_bytes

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
        _solve(
            likes,
            _user_blocks(len(users)),
            self.vectors,
            self._alpha,
            _FROM_ZERO * _steps(self._alpha),
            users,
            False,
            batch.catalogue.threads,
        )
        return users


def _steps(alpha: float) -> int:
    """Of conjugate gradients, which need them as the root of the condition number. That is below alpha."""
    return math.ceil(math.sqrt(alpha / 5))


def _aligned(rows: int, width: int) -> Floats:
    """Zeros that start on a cache line, so that a row spans no more lines than it must."""
    room = np.zeros(rows * width + 16, np.float32)
    return room[-room.ctypes.data % 64 // 4 :][: rows * width].reshape(rows, width)


def _turn(vectors: Floats, matrix: Floats, threads: int) -> None:
    """In place, in blocks that are the same for any number of threads."""

    def run(first: int, last: int) -> None:
        for block in range(first, last):
            rows = vectors[block * _BLOCK_ROWS : (block + 1) * _BLOCK_ROWS]
            rows[:] = rows @ matrix.astype(np.float32)

    in_threads(run, -(-len(vectors) // _BLOCK_ROWS), threads, 1)


def _solve(
    likes: Likes,
    edges: Ints,
    fixed: Floats,
    alpha: float,
    steps: int,
    solved: Floats,
    for_movies: bool,
    threads: int,
) -> None:
    """The rows of `solved`, in blocks between those edges. That of rare movies is slowest, so it goes first."""
    blocks = list(pairwise(edges))[::-1]

    def run(first: int, last: int) -> None:
        for one, beyond in blocks[first:last]:
            _solve_block(likes, one, for_movies, fixed, np.float32(alpha), steps, solved[one:beyond])

    in_threads(run, len(blocks), threads, 1)


def _user_blocks(count: int) -> Ints:
    return np.append(np.arange(0, count, _BLOCK_USERS), count)


@kernel
def _solve_block(
    likes: Likes, first: int, for_movies: bool, fixed: Floats, alpha: np.float32, steps: int, xs: Floats
) -> None:
    """Move each x toward the solution of x + (alpha - 1) Σ (y·x) y = alpha Σ y, over the y of its likes."""
    residuals, directions, images = np.empty_like(xs), np.zeros_like(xs), np.empty_like(xs)
    squares, extra = np.ones(len(xs), np.float32), alpha - np.float32(1)
    for row in range(len(xs)):
        for i in range(xs.shape[1]):
            residuals[row, i] = -xs[row, i]
    _add_likes(likes, first, for_movies, fixed, alpha, -extra, xs, residuals)
    for _ in range(steps):
        for row in range(len(xs)):
            before, squares[row] = squares[row], max(dot(residuals[row], residuals[row]), _TINY)
            kept = squares[row] / before
            for i in range(xs.shape[1]):
                directions[row, i] = images[row, i] = residuals[row, i] + kept * directions[row, i]
        _add_likes(likes, first, for_movies, fixed, np.float32(0), extra, directions, images)
        for row in range(len(xs)):
            length = (
                squares[row] / dot(directions[row], images[row]) if squares[row] > _TINY else np.float32(0)
            )
            for i in range(xs.shape[1]):
                xs[row, i] += length * directions[row, i]
                residuals[row, i] -= length * images[row, i]


@reordering_kernel
def _add_likes(
    likes: Likes,
    first: int,
    for_movies: bool,
    fixed: Floats,
    base: np.float32,
    slope: np.float32,
    xs: Floats,
    sums: Floats,
) -> None:
    """Add Σ (base + slope y·x) y to each row's sum.

    For movies too it goes user by user: the much liked movies then stay in the cache, where users would not.
    """
    starts, movies = likes
    for user in range(len(fixed)) if for_movies else range(first, first + len(xs)):
        liked = movies[starts[user] : starts[user + 1]]
        if for_movies:
            liked = liked[np.searchsorted(liked, first) : np.searchsorted(liked, first + len(xs))]
        for movie in liked:
            row, other = (
                np.uint32((movie if for_movies else user) - first),
                np.uint32(user if for_movies else movie),
            )
            product = np.float32(0)
            for i in range(xs.shape[1]):
                product += fixed[other, i] * xs[row, i]
            weight = base + slope * product
            for i in range(xs.shape[1]):
                sums[row, i] += weight * fixed[other, i]

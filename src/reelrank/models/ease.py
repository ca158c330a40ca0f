"""EASE (Steck, 2019): a ridge regression of each movie on all the others, solved in closed form."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from reelrank.data.arrays import Arrays, Floats
from reelrank.data.dataset import Dataset
from reelrank.errors import ReelrankError
from reelrank.models.gram import likes_gram, mirror
from reelrank.models.head_movies import HeadMovies, dense_memory, head_setting
from reelrank.models.linear import WeightSums, in_16_bits
from reelrank.models.strategy import Size, Strategy
from reelrank.threads import one_blas_thread
from reelrank.values import Between, SearchSpace, setting


@dataclass(frozen=True)
class Ease(Strategy):
    movies: int = head_setting()
    ridge: float = setting(300.0, shared="ease_ridge")

    family = "flagship"
    search_space: ClassVar[SearchSpace] = {"ridge": Between(1.0, 100_000.0, log=True)}

    def fit(self, train: Dataset) -> WeightSums:
        return WeightSums(
            HeadMovies.of(train, self.movies), **train.learned("ease_weights", self, is_bulky=True)
        )

    def learn(self, train: Dataset) -> Arrays:
        head = HeadMovies.of(train, self.movies)
        return in_16_bits(ease_weights(likes_gram(train, head), self.ridge))

    def memory(self, size: Size) -> float:
        return dense_memory(size, self.movies)


def ease_weights(gram: Floats, ridge: float) -> Floats:
    """All the work is done in `gram`."""
    from scipy.linalg import lapack

    gram[np.diag_indices_from(gram)] += ridge
    with one_blas_thread():
        # Our lower triangle is the upper one of the transpose, which LAPACK takes as it is.
        factor, failure = lapack.spotrf(gram.T, overwrite_a=True, clean=False)
        if failure:
            raise ReelrankError(
                f"EASE has no stable solution with a ridge of {ridge:g}. Raise the setting ease_ridge."
            )
        weights: Floats = lapack.spotri(factor, overwrite_c=True)[0].T
    mirror(weights)
    weights /= -weights.diagonal().copy()
    np.fill_diagonal(weights, 0)
    return weights

"""EASE (Steck, 2019): a ridge regression of each movie on all the others, solved in closed form."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from reelrank.data.arrays import Arrays, Flags, Floats, Ints, collect, let_go
from reelrank.data.dataset import Dataset
from reelrank.data.histories import Histories
from reelrank.errors import ReelrankError
from reelrank.models.fitted import because
from reelrank.models.head_movies import DenseScores, HeadMovies, dense_memory, head_setting
from reelrank.models.strategy import Size, Strategy
from reelrank.threads import in_threads, kernel, one_blas_thread
from reelrank.values import setting

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True)
class Ease(Strategy):
    movies: int = head_setting()
    ridge: float = setting(300.0, shared="ease_ridge")

    family = "flagship"

    def fit(self, train: Dataset) -> "EaseScores":
        return EaseScores(
            HeadMovies.of(train, self.movies), train.learned("ease_weights", self, is_bulky=True)["weights"]
        )

    def learn(self, train: Dataset) -> Arrays:
        head = HeadMovies.of(train, self.movies)
        return {"weights": ease_weights(_likes(train, head), len(head), self.ridge, train.budget.threads)}

    def memory(self, size: Size) -> float:
        return dense_memory(size, self.movies)


class EaseScores(DenseScores):
    """The sum of the weights from a user's likes. `weights` lead from a liked movie (row) to a candidate."""

    def __init__(self, head: HeadMovies, weights: Floats) -> None:
        self.head, self._weights = head, weights

    def counted(self, batch: Histories) -> Flags:
        return batch.liked

    def compute_scores(self, batch: Histories) -> Floats:
        scores = np.zeros((len(batch), len(self.head)), np.float32)
        given = (batch.starts, self._liked_slots(batch), self._weights, scores)
        in_threads(lambda first, last: _sum_rows(first, last, *given), len(batch), batch.catalogue.threads)
        let_go(self._weights, len(batch))
        return scores

    def explain(self, batch: Histories, rows: Ints, movies: Ints) -> pl.Series:
        heaviest = _heaviest(
            rows, self.head.slots[movies], batch.starts, self._liked_slots(batch), self._weights
        )
        return because(batch, heaviest, "liked by people with your taste")

    def _liked_slots(self, batch: Histories) -> Ints:
        return np.where(batch.liked, self.head.slots_of(batch), np.int32(-1))


def ease_weights(blocks: Iterable["csr_array"], size: int, ridge: float, threads: int) -> Floats:
    """From blocks of a users × slots matrix. All the work is done in one array."""
    from scipy.linalg import lapack

    gram = np.zeros((size, size), np.float32)
    for block in blocks:
        _add_block(block, gram, threads)
    gram[np.diag_indices(size)] += ridge
    with one_blas_thread():
        # Our lower triangle is the upper one of the transpose, which LAPACK takes as it is.
        factor, failure = lapack.spotrf(gram.T, overwrite_a=True, clean=False)
        if failure:
            raise ReelrankError(
                f"EASE has no stable solution with a ridge of {ridge:g}. Raise the setting ease_ridge."
            )
        weights: Floats = lapack.spotri(factor, overwrite_c=True)[0].T
    _mirror(weights)
    weights /= -weights.diagonal().copy()
    np.fill_diagonal(weights, 0)
    return weights


def by_slots(rows: Ints, slots: Ints, values: Floats, head: HeadMovies) -> "csr_array":
    from scipy.sparse import csr_array

    inside, shape = slots >= 0, (int(rows.max(initial=0)) + 1, len(head))
    return csr_array(
        (values[inside].astype(np.float32), (rows[inside].astype(np.int32), slots[inside])), shape
    )


def _likes(train: Dataset, head: HeadMovies) -> Iterator["csr_array"]:
    catalogue = train.catalogue
    for part in train.parts():
        liked = catalogue.numbered(part.filter(pl.col("rating") >= catalogue.like_threshold))
        likes = collect(liked.select("movie", row=pl.col("user_id").rank("dense")))
        yield by_slots(
            likes["row"].to_numpy(), head.slots[likes["movie"].to_numpy()], np.ones(len(likes)), head
        )


def _add_block(by_user: "csr_array", gram: Floats, threads: int) -> None:
    by_movie = by_user.tocsc()
    given = (
        by_user.indptr,
        by_user.indices,
        by_user.data,
        by_movie.indptr,
        by_movie.indices,
        by_movie.data,
        gram,
    )
    in_threads(lambda first, last: _add_products(first, last, *given), len(gram), threads)


@kernel
def _add_products(
    first: int, last: int, user_starts: Ints, movies: Ints, user_values: Floats,
    movie_starts: Ints, users: Ints, movie_values: Floats, gram: Floats,
) -> None:  # fmt: skip
    """Add to the lower triangle. Each cell is summed in order of user, however the rows are shared out."""
    for movie in range(first, last):
        sums = gram[movie]
        for entry in range(movie_starts[movie], movie_starts[movie + 1]):
            value, at = movie_values[entry], np.uint64(user_starts[users[entry]])
            while movies[at] != movie:
                sums[np.uint32(movies[at])] += value * user_values[at]
                at += np.uint64(1)
            sums[movie] += value * value


@kernel
def _mirror(square: Floats) -> None:
    for row in range(len(square)):
        for column in range(row):
            square[column, row] = square[row, column]


@kernel
def _sum_rows(first: int, last: int, starts: Ints, slots: Ints, weights: Floats, scores: Floats) -> None:
    for user in range(first, last):
        sums = scores[user]
        for slot in slots[starts[user] : starts[user + 1]]:
            if slot >= 0:
                row = weights[slot]
                for column in range(len(sums)):
                    sums[column] += row[column]


@kernel
def _heaviest(rows: Ints, targets: Ints, starts: Ints, slots: Ints, weights: Floats) -> Ints:
    """The position of the like that adds most to each target's score, or -1."""
    best = np.full(len(rows), -1, np.int64)
    for pair in range(len(rows)):
        most = 0.0
        for position in range(starts[rows[pair]], starts[rows[pair] + 1]):
            if min(slots[position], targets[pair]) >= 0 and weights[slots[position], targets[pair]] > most:
                most, best[pair] = weights[slots[position], targets[pair]], position
    return best

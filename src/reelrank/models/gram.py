"""The products of the head movies' columns with each other, from which EASE and SLIM are solved."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from reelrank.data.arrays import Floats, Ints
from reelrank.data.dataset import Dataset
from reelrank.models.head_movies import HeadMovies
from reelrank.models.likes import like_blocks
from reelrank.threads import in_threads, kernel

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def likes_gram(train: Dataset, head: HeadMovies) -> Floats:
    """The caller may overwrite it. Trials get copies of one."""

    def counted() -> Floats:
        return gram_of(
            (block[:, head.movies] for block in like_blocks(train)), len(head), train.budget.threads
        )

    return train.while_learning(f"gram of {len(head)}", counted).copy() if train.is_for_trials else counted()


def gram_of(blocks: Iterable[csr_array], size: int, threads: int) -> Floats:
    """From blocks of a users × slots matrix. Only the lower triangle is filled."""
    gram = np.zeros((size, size), np.float32)
    for block in blocks:
        _add_block(block, gram, threads)
    return gram


def by_slots(rows: Ints, slots: Ints, values: Floats, head: HeadMovies) -> csr_array:
    from scipy.sparse import csr_array

    inside, shape = slots >= 0, (int(rows.max(initial=0)) + 1, len(head))
    return csr_array(
        (values[inside].astype(np.float32), (rows[inside].astype(np.int32), slots[inside])), shape
    )


def _add_block(by_user: csr_array, gram: Floats, threads: int) -> None:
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
def mirror(square: Floats) -> None:
    for row in range(len(square)):
        for column in range(row):
            square[column, row] = square[row, column]

"""Who liked what, as a matrix of ones: all that the matrix models learn from."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from reelrank.data.arrays import Flags, Ints, collect, offsets, pair_keys
from reelrank.data.dataset import Dataset
from reelrank.data.histories import Histories
from reelrank.errors import UnsuitedError

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Likes(NamedTuple):
    """In CSR form, with rising columns."""

    starts: Ints
    columns: Ints


def liked_count(train: Dataset) -> int:
    """How many movies somebody likes. They come first."""
    if not (count := int((train.catalogue.movies["like_count"] > 0).sum())):
        raise UnsuitedError("there is too little data: its cut leaves no like to learn from")
    return count


def like_blocks(train: Dataset) -> Iterator[csr_array]:
    """Users × movies, a range of users at a time. Users without a like have no row."""
    from scipy.sparse import csr_array

    catalogue = train.catalogue
    for part in train.parts():
        liked = catalogue.numbered(part.filter(pl.col("rating") >= catalogue.like_threshold))
        likes = collect(liked.select("movie", row=pl.col("user_id").rank("dense").cast(pl.Int32) - 1))
        rows, movies = likes["row"].to_numpy(), likes["movie"].to_numpy().astype(np.int32)
        shape = rows.max(initial=-1) + 1, len(catalogue.movies)
        yield csr_array((np.ones(len(likes), np.float32), (rows, movies)), shape)


def all_likes(train: Dataset) -> Likes:
    def gathered() -> Likes:
        sizes, columns = zip(
            *((np.diff(block.indptr), block.indices) for block in like_blocks(train)), strict=True
        )
        return Likes(np.cumsum(np.concatenate([[0], *sizes]), dtype=np.int64), np.concatenate(columns))

    return train.while_learning("likes", gathered)


def is_known_like(batch: Histories, movie_count: int) -> Flags:
    return batch.liked & (batch.movies < movie_count)


def likes_of(batch: Histories, movie_count: int) -> Likes:
    """Those among so many first movies."""
    known = is_known_like(batch, movie_count)
    pairs = np.sort(pair_keys(batch.rows[known], batch.movies[known]))
    return Likes(offsets(batch.rows[known], len(batch)), pairs.astype(np.int32))

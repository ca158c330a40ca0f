"""Pairs of movies that share more likers than chance would give them.

Someone who likes a thousand movies is a shared liker of half a million pairs, and says little about any. So users
are sorted into bands by their number of likes, and a pair's count is set against what is expected within each band:
the Cochran–Mantel–Haenszel test.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from reelrank.data.arrays import Arrays, Floats, Ints, offsets, pair_keys
from reelrank.data.dataset import Dataset
from reelrank.models.likes import all_likes
from reelrank.models.lists import EMPTY, Lists, empty_heaps, movie_of, offer, pack, score_of
from reelrank.models.strategy import Size
from reelrank.parts import Part
from reelrank.threads import in_threads, reordering_kernel
from reelrank.workspace.budget import MB

FEWEST_SHARED = 4
_LEAST_DEVIATIONS = 3.0  # above the expected count
_DOUBT = 1.5  # deviations that are taken off the excess, so that luck does not put a rare movie first
_KEPT = 50  # pairs for each movie, and those that other movies keep
_ABOUT = f"""One row per pair of movies that share far more likers than chance would give, in both directions.
  shared_likes: the users who liked both; at least {FEWEST_SHARED}
  strength: their excess over chance, less {_DOUBT} deviations, over the geometric mean of the movies' likes"""


class Affinities(Part):
    """In CSR form: by movie, its partners in rising order."""

    def __init__(self, starts: Ints, partners: Ints, shared_likes: Ints, strengths: Floats) -> None:
        self.starts, self.partners, self.shared_likes, self.strengths = (
            starts,
            partners,
            shared_likes,
            strengths,
        )


@dataclass(frozen=True)
class SharedLikers:
    def fit(self, train: Dataset) -> Affinities:
        pairs = Affinities(**train.learned("affinity_arrays", self))
        train.write_table("movie_affinities", _ABOUT, self, _table(train.catalogue.movies["movie_id"], pairs))
        return pairs

    def learn(self, train: Dataset) -> Arrays:
        from scipy.sparse import csr_array

        movie_count, (starts, movies) = len(train.catalogue.movies), all_likes(train)
        count = int((train.catalogue.movies["like_count"] >= FEWEST_SHARED).sum())  # They come first.
        bands = np.log2(np.diff(starts)).astype(np.int32)
        likes = csr_array((np.ones(len(movies), np.int8), movies, starts), (len(bands), movie_count))[
            :, :count
        ]
        train.finish_learning()
        del movies
        likers, sizes = likes.tocsc(), np.bincount(bands, minlength=1).clip(1).astype(np.float64)
        by_band = np.column_stack([(bands == band).astype(np.int32) @ likers for band in range(len(sizes))])
        # The products of two movies' rows of these are the mean and the variance of their count.
        means = (by_band / np.sqrt(sizes)).astype(np.float32)
        variances = (by_band * (1 - by_band / sizes) / np.sqrt((sizes - 1).clip(1))).astype(np.float32)
        heaps, shared = empty_heaps(count, _KEPT), np.zeros((count, _KEPT), np.int32)
        given = (likes.indptr, likes.indices, likers.indptr, likers.indices, means, variances, heaps, shared)
        turns = 8 * train.budget.threads
        in_threads(
            lambda first, last: [_best_pairs(turn, turns, *given) for turn in range(first, last)],
            turns, train.budget.threads, 1,
        )  # fmt: skip
        return _both_ways(Lists.from_heaps(heaps), shared, movie_count)

    def memory(self, size: Size) -> float:
        return 18 * size.likes + 30 * _KEPT * size.movies + min(100 * MB, 60 * size.ratings)


def _both_ways(best: Lists, shared: Ints, movie_count: int) -> Arrays:
    owners, places = np.nonzero(best.movies >= 0)
    partners = best.movies[owners, places]
    pairs, firsts = np.unique(
        np.append(pair_keys(owners, partners), pair_keys(partners, owners)), return_index=True
    )
    firsts %= max(len(owners), 1)
    return {
        "starts": offsets(pairs >> 32, movie_count),
        "partners": pairs.astype(np.int32),
        "shared_likes": shared[owners, places][firsts],
        "strengths": best.scores[owners, places][firsts].astype(np.float32),
    }


def _table(ids: pl.Series, pairs: Affinities) -> Iterator[pl.DataFrame]:
    owners = np.repeat(np.arange(len(ids)), np.diff(pairs.starts))
    columns = {"shared_likes": pairs.shared_likes, "strength": pairs.strengths}
    yield pl.DataFrame({"movie_id": ids.gather(owners), "partner_id": ids.gather(pairs.partners)} | columns)


@reordering_kernel
def _best_pairs(
    first: int, stride: int, user_starts: Ints, movies: Ints, movie_starts: Ints, users: Ints,
    means: Floats, variances: Floats, heaps: Ints, shared: Ints,
) -> None:  # fmt: skip
    counts = np.zeros(len(heaps), np.int32)
    scales = (1 / np.sqrt(movie_starts[1:] - movie_starts[:-1] + FEWEST_SHARED)).astype(np.float32)
    for movie in range(first, len(heaps), stride):
        for user in users[movie_starts[movie] : movie_starts[movie + 1]]:
            for other in movies[user_starts[user] : user_starts[user + 1]]:
                counts[np.uint32(other)] += 1
        counts[movie], floor = 0, np.float32(0)
        for other in range(len(counts)):
            scale = scales[movie] * scales[other]
            if counts[other] >= FEWEST_SHARED and counts[other] * scale > floor:
                excess, variance = np.float32(counts[other]), np.float32(1)
                for band in range(means.shape[1]):
                    excess -= means[movie, band] * means[other, band]
                    variance += variances[movie, band] * variances[other, band]
                if excess >= _LEAST_DEVIATIONS * np.sqrt(variance):
                    offer(heaps, movie, pack((excess - _DOUBT * np.sqrt(variance)) * scale, other))
                    floor = max(score_of(heaps[movie, 0]), np.float32(0))
        for place, key in enumerate(np.sort(heaps[movie])[::-1]):
            shared[movie, place] = 0 if key == EMPTY else counts[movie_of(key)]
        counts[:] = 0

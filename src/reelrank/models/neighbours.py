"""Each movie's most cosine-similar others, over the ratings that are likes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from reelrank.data.arrays import Arrays, Floats, Ints, collect, to_array
from reelrank.data.dataset import Dataset
from reelrank.data.histories import row_numbers
from reelrank.errors import ReelrankError
from reelrank.models.cosines import END, lay_out, likes_by_movie, merge, offer_pairs
from reelrank.models.lists import Lists, empty_heaps
from reelrank.models.strategy import Size
from reelrank.threads import in_threads
from reelrank.values import Value, setting
from reelrank.workspace.budget import MB
from reelrank.workspace.cache import Stored

_ABOUT = """One row per movie and each of its nearest neighbours, 50 by default.
  similarity: the cosine over a movie × user matrix that holds the rating where it is a train like"""
_MOVIES_AT_ONCE = 10_000
_FAINTEST_LIKE = (
    0.01  # of the scale's top. Under --like all a rating of zero or less is a like, and counts as this.
)


def most_likes_setting() -> Any:
    return setting(20_000, shared="max_user_likes", changes_results=False)


@dataclass(frozen=True)
class Neighbours(Value):
    neighbours: int = setting(50, 1, 500, shared="neighbours")
    max_user_likes: int = most_likes_setting()

    def fit(self, train: Dataset) -> Arrays:
        """`movies` and `scores`, by movie index and place. The table `movie_neighbours` holds the same."""
        arrays = train.learned("neighbour_arrays", self)
        if not train.is_for_trials:
            self.table(train)
        return arrays

    def table(self, train: Dataset) -> Stored:
        ids, arrays = train.catalogue.movies["movie_id"], train.learned("neighbour_arrays", self)
        return train.write_table("movie_neighbours", _ABOUT, self, _pairs(ids, arrays))

    def learn(self, train: Dataset) -> Arrays:
        refuse_bots(train, self.max_user_likes)
        rating = pl.col("rating")
        weight = pl.when(rating > 0).then(rating).otherwise(_FAINTEST_LIKE * train.catalogue.scale_top)
        return nearest(train, self.neighbours, weight)

    def memory(self, size: Size) -> float:
        return nearest_memory(size, self.neighbours)


def refuse_bots(train: Dataset, most_likes: int) -> None:
    """A user costs the square of their likes, so one account can cost more than all the others together."""
    users = train.tables.scan("user_stats").select("user_id", "like_count").collect()
    work, is_over = users["like_count"].cast(pl.Float64) ** 2, users["like_count"] > most_likes
    if work.filter(is_over).sum() > work.filter(~is_over).sum():
        user, likes = users.row(users["like_count"].arg_max() or 0)
        raise ReelrankError(
            f"User {user} has {likes:,} likes, over the limit of {most_likes:,}, and would take most of "
            "the time that neighbours need. Remove such accounts from the data, raise the setting "
            "max_user_likes, or choose strategies without neighbours, such as popularity and ease."
        )


def nearest_memory(size: Size, count: int) -> float:
    return _bytes_held(size.likes, size.movies, count) + min(100 * MB, 60 * size.ratings)


def nearest(train: Dataset, count: int, weight: pl.Expr, scales: Floats | None = None) -> Arrays:
    """The largest products of two movies' likes, each with that `weight`, times both their scales.

    The scales that make cosines are the default.
    """
    heaps = _heaps(train, count, weight, scales)
    movies, scores = np.empty(heaps.shape, np.int32), np.empty(heaps.shape, np.float32)
    for first in range(0, len(heaps), _MOVIES_AT_ONCE):
        part = slice(first, first + _MOVIES_AT_ONCE)
        lists = Lists.from_heaps(heaps[part])
        movies[part], scores[part] = lists.movies, lists.scores
    return {"movies": movies, "scores": scores}


def _bytes_held(like_count: int, movie_count: int, neighbours: int) -> int:
    return 12 * like_count + 16 * movie_count * neighbours


def _pairs(ids: pl.Series, arrays: Arrays) -> Iterator[pl.DataFrame]:
    for first in range(0, max(len(arrays["movies"]), 1), _MOVIES_AT_ONCE):
        movies, scores = (arrays[name][first : first + _MOVIES_AT_ONCE] for name in ("movies", "scores"))
        found = movies >= 0
        owners = np.nonzero(found)[0] + first
        yield pl.DataFrame(
            {
                "movie_id": ids.gather(owners),
                "neighbour_id": ids.gather(movies[found]),
                "similarity": scores[found],
            }
        )


def _heaps(train: Dataset, count: int, weight: pl.Expr, scales: Floats | None) -> Ints:
    like_counts = to_array(train.catalogue.movies.filter(pl.col("like_count") > 0)["like_count"], np.int64)
    movies, values = _likes_by_user(train, int(like_counts.sum()), weight)
    starts = np.concatenate([[0], np.cumsum(like_counts)])
    positions, to_unit_length = likes_by_movie(movies, values, starts)
    scales = to_unit_length if scales is None else scales

    # A pair is computed once and offered to both its movies, so each worker needs heaps of its own.
    shape = len(like_counts), count
    room = train.budget.spare - _bytes_held(len(movies), *shape)
    workers = int(np.clip(1 + room // 2 // max(8 * shape[0] * shape[1], 1), 1, train.budget.threads))
    heaps = [empty_heaps(*shape) for _ in range(workers)]

    def work(first: int, last: int) -> None:
        for worker in range(first, last):
            offer_pairs(worker, workers, movies, values, starts, positions, scales, heaps[worker])

    in_threads(work, workers, workers, least=1)
    while len(heaps) > 1:
        merge(heaps[0], heaps.pop())
    return heaps[0]


def _likes_by_user(train: Dataset, like_count: int, weight: pl.Expr) -> tuple[Ints, Floats]:
    """Every user's likes in a row, from the highest index down, each user followed by an end mark."""
    size = like_count + train.tables.scan("user_stats").select(pl.len()).collect().item()
    movies, values = np.full(size, END, np.int32), np.zeros(size, np.float32)
    filled, catalogue, rating = 0, train.catalogue, pl.col("rating")
    for part in train.parts():
        likes = catalogue.numbered(part.filter(rating >= catalogue.like_threshold))
        found = likes.select("user_id", "movie", weight=weight).collect()
        users = found["user_id"].unique().sort()
        found = collect(found.lazy().join(row_numbers(users), on="user_id"))
        rows, liked = (to_array(found[name], np.int32) for name in ("row", "movie"))
        weights = to_array(found["weight"], np.float32)
        lay_out(rows, liked, weights, len(users), len(catalogue.movies), movies[filled:], values[filled:])
        filled += len(found) + len(users)
    return movies, values

"""Each movie's most cosine-similar others, over the ratings that are likes."""

import numpy as np
import polars as pl

from reelrank.retrieve.arrays import Floats, Ints, to_array
from reelrank.retrieve.cosines import END, likes_by_movie, merge, offer_pairs
from reelrank.retrieve.history import History
from reelrank.retrieve.lists import Lists, empty_heaps
from reelrank.threads import in_threads
from reelrank.workspace.step import Output

_ABOUT = """One row per movie and each of its nearest neighbours, 50 by default.
  similarity: the cosine over a movie × user matrix that holds the rating where it is a train like"""
_MOVIES_PER_PART = 10_000


def bytes_needed(like_count: int, movie_count: int, neighbours: int) -> int:
    return 12 * like_count + 16 * movie_count * neighbours


def build_neighbours(history: History) -> str:
    """Store the neighbours, as a table and as arrays, and return the name of the arrays."""
    model, table = history.scope.prefix + "neighbour_arrays", history.scope.prefix + "movie_neighbours"
    if model not in history.store or table not in history.store:
        needs = [*history.needs, history.scope.table("user_stats")]
        with history.store.step(table, needs, ["neighbours"]) as step:
            heaps = _nearest(history)
            movies, scores = np.empty(heaps.shape, np.int32), np.empty(heaps.shape, np.float32)
            output = step.table(table, f"{history.scope.note} {_ABOUT}".lstrip())
            for first in range(0, max(len(heaps), 1), _MOVIES_PER_PART):
                part = slice(first, first + _MOVIES_PER_PART)
                lists = Lists.from_heaps(heaps[part])
                movies[part], scores[part] = lists.movies, lists.scores
                _write_part(output, history.movies["movie_id"], first, lists)
            folder = step.model(model, "movie_neighbours, by movie index.")
            np.save(folder / "movies", movies)
            np.save(folder / "scores", scores)
    return model


def _write_part(output: Output, ids: pl.Series, first: int, lists: Lists) -> None:
    pairs = lists.frame()
    columns = {"movie_id": ids.gather(pairs["row"] + first), "neighbour_id": ids.gather(pairs["movie"])}
    output.append(pl.DataFrame({**columns, "similarity": pairs["score"].cast(pl.Float32)}))


def _nearest(history: History) -> Ints:
    like_counts = to_array(history.movies["like_count"].filter(history.movies["like_count"] > 0), np.int64)
    movies, values = _likes_by_user(history, int(like_counts.sum()))
    starts = np.concatenate([[0], np.cumsum(like_counts)])
    positions, scales = likes_by_movie(movies, values, starts)

    # A pair is computed once and offered to both its movies, so each worker needs heaps of its own.
    shape = len(like_counts), history.settings.neighbours
    room = history.store.budget.spare - bytes_needed(len(movies), *shape)
    workers = int(np.clip(1 + room // 2 // max(8 * shape[0] * shape[1], 1), 1, history.threads))
    heaps = [empty_heaps(*shape) for _ in range(workers)]

    def work(first: int, last: int) -> None:
        for worker in range(first, last):
            offer_pairs(worker, workers, movies, values, starts, positions, scales, heaps[worker])

    in_threads(work, workers, workers, least=1)
    while len(heaps) > 1:
        merge(heaps[0], heaps.pop())
    return heaps[0]


def _likes_by_user(history: History, like_count: int) -> tuple[Ints, Floats]:
    """Every user's likes in a row, from the highest index down, each user followed by an end mark."""
    size = like_count + history.scope.scan("user_stats").select(pl.len()).collect().item()
    movies, values = np.full(size, END, np.int32), np.zeros(size, np.float32)
    filled = 0
    for part in history.parts():
        likes = (
            history.numbered(part.filter(pl.col("rating") >= history.like_threshold))
            .sort("user_id")
            .select("movie", "rating", user=pl.col("user_id").rle_id().cast(pl.Int64))
            .sort(pl.col("user") * 2**31 - pl.col("movie"))
            .collect()
        )
        if len(likes):
            places = filled + np.arange(len(likes)) + likes["user"].to_numpy()
            movies[places], values[places] = likes["movie"].to_numpy(), likes["rating"].to_numpy()
            filled = places[-1] + 2
    return movies, values

"""Ranked lists, and picking the best few from many scores.

A score and a movie's index are packed into one integer whose order is the ranking: by score, then by
lower index, which is the tie rule. Kernels keep the best keys of each user in a small heap.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from reelrank.data.arrays import Flags, Floats, Ints
from reelrank.threads import inlined, kernel

EMPTY = np.iinfo(np.int64).min
_LOW_BITS = 0x7FFFFFFF
_NEVER = np.iinfo(np.int32).max


@dataclass(frozen=True)
class Lists:
    """One row per user, best first; -1 pads a short list."""

    movies: Ints
    scores: Floats
    own: Ints  # by user: how many leading entries are the strategy's own, not its fallback's

    @classmethod
    def from_heaps(cls, heaps: Ints) -> Lists:
        return cls(*_unpacked(np.sort(np.ascontiguousarray(heaps), axis=1)))

    @classmethod
    def joined(cls, parts: Sequence[Lists]) -> Lists:
        return cls(
            *(np.concatenate([vars(part)[name] for part in parts]) for name in ("movies", "scores", "own"))
        )

    def levelled(self) -> Lists:
        """Fillers score 0, as an empty sum does, or else as low as the strategy's own last entry."""
        own = self.own[:, None]
        lowest = np.minimum(np.take_along_axis(self.scores, np.maximum(own - 1, 0), 1), 0)
        is_filler = (own > 0) & (np.arange(self.movies.shape[1]) >= own)
        return Lists(self.movies, np.where(is_filler, lowest, self.scores), self.own)

    def only_for(self, served: Flags) -> Lists:
        return Lists(np.where(served[:, None], self.movies, np.int32(-1)), self.scores, self.own * served)

    def filled_from(self, other: Lists, movie_count: int) -> Lists:
        movies, scores = self.movies.copy(), self.scores.copy()
        _fill(movies, scores, self.own, other.movies, other.scores, movie_count)
        return Lists(movies, scores, self.own)

    def frame(self) -> pl.DataFrame:
        """One row per entry: row, movie, rank (from 1) and score."""
        present = self.movies >= 0
        rows, places = (index.astype(np.int32) for index in np.nonzero(present))
        return pl.DataFrame(
            {"row": rows, "movie": self.movies[present], "rank": places + 1, "score": self.scores[present]}
        )


def empty_heaps(count: int, size: int) -> Ints:
    return np.full((count, size), EMPTY, np.int64)


@inlined
def pack(score: float, movie: int) -> int:
    bits = np.int64(np.float32(score + 0.0).view(np.int32))  # Adding zero turns -0.0 into 0.0.
    return ((bits ^ _LOW_BITS if bits < 0 else bits) << 32) | (_LOW_BITS - movie)  # type: ignore[return-value]


@inlined
def score_of(key: int) -> np.float32:
    bits = np.int32(key >> 32)
    return (
        np.float32(-np.inf)
        if key == EMPTY
        else np.int32(bits ^ _LOW_BITS if bits < 0 else bits).view(np.float32)
    )


@inlined
def movie_of(key: int) -> int:
    return _LOW_BITS - (key & _LOW_BITS)


@inlined
def offer(heaps: Ints, row: int, key: int) -> bool:
    """Put the key in a min-heap if it beats the worst one there."""
    if key <= heaps[row, 0]:
        return False
    place, child, size = 0, 1, heaps.shape[1]
    while child < size:
        child += heaps[row, min(child + 1, size - 1)] < heaps[row, child]
        if heaps[row, child] >= key:
            break
        heaps[row, place] = heaps[row, child]
        place, child = child, 2 * child + 1
    heaps[row, place] = key
    return True


@kernel
def _unpacked(rising: Ints) -> tuple[Ints, Floats, Ints]:
    movies, scores = np.full(rising.shape, -1, np.int32), np.zeros(rising.shape)
    sizes = np.zeros(len(rising), np.int64)
    for user in range(len(rising)):
        for place in range(rising.shape[1]):
            key = rising[user, -1 - place]
            if key == EMPTY:
                break
            movies[user, place] = movie_of(key)
            scores[user, place] = score_of(key)
            sizes[user] += 1
    return movies, scores, sizes


@kernel
def closed_movies(allowed: Flags) -> Ints:
    """Marks for going through users in rising order: movie m is open to user u while `marks[m] < u`."""
    marks = np.empty(len(allowed), np.int32)
    for movie in range(len(allowed)):
        marks[movie] = -1 if allowed[movie] else _NEVER
    return marks


@inlined
def close_seen(marks: Ints, user: int, starts: Ints, movies: Ints) -> None:
    for position in range(starts[user], starts[user + 1]):
        marks[movies[position]] = max(marks[movies[position]], user)


@inlined
def offer_sums(heaps: Ints, user: int, marks: Ints, touched: Ints, sums: Floats | Ints) -> None:
    """Offer a user the open ones of the touched movies, and clear their sums for the next user."""
    for movie in touched:
        if marks[movie] < user:
            offer(heaps, user, pack(sums[movie], movie))
        sums[movie] = 0


@kernel
def best_of_dense(
    first: int,
    last: int,
    starts: Ints,
    movies: Ints,
    allowed: Flags,
    scores: Floats,
    columns: Ints,
    heaps: Ints,
) -> None:
    """Offer each user the open movies of their row of scores; column c is the movie `columns[c]`."""
    marks = closed_movies(allowed)
    for user in range(first, last):
        close_seen(marks, user, starts, movies)
        for column in range(scores.shape[1]):
            key = pack(scores[user, column], columns[column])
            if key > heaps[user, 0] and marks[columns[column]] < user and scores[user, column] > -np.inf:
                offer(heaps, user, key)


@kernel
def best_of_pairs(rows: Ints, movies: Ints, scores: Floats, heaps: Ints) -> None:
    for pair in range(len(rows)):
        offer(heaps, rows[pair], pack(scores[pair], movies[pair]))


@kernel
def _fill(
    movies: Ints, scores: Floats, own: Ints, extra: Ints, extra_scores: Floats, movie_count: int
) -> None:
    listed_for = np.full(movie_count, -1, np.int32)
    for user in range(len(movies)):
        size = own[user]
        for place in range(size):
            listed_for[movies[user, place]] = user
        for place in range(extra.shape[1]):
            if size == movies.shape[1] or extra[user, place] < 0:
                break
            if listed_for[extra[user, place]] != user:
                movies[user, size] = extra[user, place]
                # Two scales do not mix, so a filler just scores one less than the entry above it.
                scores[user, size] = scores[user, size - 1] - 1 if own[user] else extra_scores[user, place]
                size += 1

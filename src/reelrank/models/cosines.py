"""The kernels behind neighbours.py.

`movies` and `values` hold every user's likes in a row, from the highest movie index down, with an end mark
after each user. Walking on from a like therefore meets exactly the more liked movies of the same user.
"""

import numpy as np

from reelrank.data.arrays import Floats, Ints
from reelrank.models.lists import offer, pack
from reelrank.threads import inlined, kernel

END = -1
_GROUP = 32  # movies that are summed together, so that each stretch of likes is fetched from memory once
_STRETCH = 1 << 17
_SCAN = 512
_SLACK = 1.00001  # lets the float32 screening pass everything that the exact comparison might take


@kernel
def lay_out(
    users: Ints, liked: Ints, weights: Floats, user_count: int, movie_count: int, movies: Ints, values: Floats
) -> None:
    """Write these likes into those rows, with two counting sorts: by movie, and then by user."""
    by_movie, by_user = np.zeros(movie_count + 1, np.int64), np.ones(user_count + 1, np.int64)
    for like in range(len(users)):
        by_movie[liked[like] + 1] += 1
        by_user[users[like] + 1] += 1
    by_movie, by_user, order = by_movie.cumsum(), by_user.cumsum() - 1, np.empty(len(users), np.int32)
    for like in range(len(users)):
        order[by_movie[liked[like]]] = like
        by_movie[liked[like]] += 1
    for like in order[::-1]:
        movies[by_user[users[like]]], values[by_user[users[like]]] = liked[like], weights[like]
        by_user[users[like]] += 1


@kernel
def likes_by_movie(movies: Ints, values: Floats, starts: Ints) -> tuple[Ints, Floats]:
    """Where each movie's likes lie in those rows, and one over the length of its vector."""
    positions, free, squares = np.empty(starts[-1], np.uint32), starts.copy(), np.zeros(len(starts) - 1)
    for position in range(len(movies)):
        movie = movies[position]
        if movie != END:
            positions[free[movie]] = position
            free[movie] += 1
            squares[movie] += np.float64(values[position]) ** 2
    for movie in range(len(squares)):
        squares[movie] = 1 / np.sqrt(squares[movie])
    return positions, squares


@kernel
def offer_pairs(
    first: int,
    stride: int,
    movies: Ints,
    values: Floats,
    starts: Ints,
    positions: Ints,
    scales: Floats,
    heaps: Ints,
) -> None:
    """Compute the cosines of every `stride`-th movie, and offer each to the heaps of both its movies."""
    dots = np.zeros((_GROUP, len(scales)), np.float32)
    floors = np.full(len(scales), 1e-30, np.float32)  # the worst similarity in each heap, once it is full
    rough_scales, cursors = (scales * _SLACK).astype(np.float32), starts.copy()
    for base in range(first, len(scales), _GROUP * stride):
        group = np.arange(base, min(base + _GROUP * stride, len(scales)), stride)
        steps = np.zeros(len(group), np.int64)
        for limit in range(_STRETCH, len(movies) + _STRETCH, _STRETCH):
            for member, movie in enumerate(group):
                sums, cursor = dots[member], cursors[movie]
                while cursor < starts[movie + 1] and positions[cursor] < limit:
                    value, at = values[positions[cursor]], np.uint64(positions[cursor] + 1)
                    while movies[at] != END:
                        sums[np.uint32(movies[at])] += value * values[at]
                        at += np.uint64(1)
                    steps[member] += np.int64(at) - positions[cursor]
                    cursor += 1
                cursors[movie] = cursor
        for member in range(len(group)):
            movie = group[member]
            if 32 * steps[member] > movie:
                _scan(movie, dots[member], scales, rough_scales, floors, heaps)
            else:
                _retrace(
                    movie,
                    dots[member],
                    movies,
                    positions[starts[movie] : starts[movie + 1]],
                    scales,
                    floors,
                    heaps,
                )


@kernel
def merge(heaps: Ints, others: Ints) -> None:
    for movie in range(len(heaps)):
        for key in others[movie]:
            offer(heaps, movie, key)


@kernel
def _scan(
    movie: int, sums: Floats, scales: Floats, rough_scales: Floats, floors: Floats, heaps: Ints
) -> None:
    """Few pairs beat a floor, so screen them with vector instructions and skip eight misses at a time."""
    flags = np.zeros(_SCAN, np.uint8)
    words = flags.view(np.uint64)
    for start in range(
        (movie - 1) // _SCAN * _SCAN, -1, -_SCAN
    ):  # Rarer movies tend to be closer, so they go first.
        block, own_floor, own_scale = (
            sums[start : min(start + _SCAN, movie)],
            floors[movie],
            rough_scales[movie],
        )
        block_scales, block_floors = rough_scales[start:], floors[start:]
        for i in range(len(block)):
            flags[i] = block[i] * block_scales[i] * own_scale >= min(own_floor, block_floors[i])
        for word in range((len(block) + 7) // 8):
            if words[word]:
                for i in range(8 * word, min(8 * word + 8, len(block))):
                    if flags[i]:
                        _settle(movie, start + i, block[i], scales, floors, heaps)
        block[:] = 0


@kernel
def _retrace(
    movie: int, sums: Floats, movies: Ints, likes: Ints, scales: Floats, floors: Floats, heaps: Ints
) -> None:
    """For a movie with few pairs, visiting them again beats a scan."""
    for position in likes:
        at = position + 1
        while movies[at] != END:
            if sums[movies[at]] > 0:
                _settle(movie, movies[at], sums[movies[at]], scales, floors, heaps)
                sums[movies[at]] = 0
            at += 1


@inlined
def _settle(movie: int, other: int, dot: float, scales: Floats, floors: Floats, heaps: Ints) -> None:
    similarity = dot * scales[other] * scales[movie]
    _keep(movie, other, similarity, floors, heaps)
    _keep(other, movie, similarity, floors, heaps)


@inlined
def _keep(owner: int, neighbour: int, similarity: float, floors: Floats, heaps: Ints) -> None:
    kept = similarity * _SLACK >= floors[owner] and offer(heaps, owner, pack(similarity, neighbour))
    if kept and heaps[owner, 0] > 0:
        floors[owner] = np.int32(heaps[owner, 0] >> 32).view(np.float32)

"""Running a trained network over the ends of some histories."""

from collections.abc import Callable

import numpy as np

from reelrank.data.arrays import Floats, Ints
from reelrank.models.timelines import FIRST, Timelines
from reelrank.threads import in_threads, one_blas_thread

_ROWS = 1024  # are worked on at once, which stay in the cache


def after_latest(
    lines: Timelines,
    length: int,
    read: Callable[[Ints, Ints, Ints, Ints], Floats],
    queries: Floats,
    threads: int,
) -> None:
    """Fill the `queries` of those who have ratings, from up to `length` of their latest.

    `read` gets the movies, grades and pauses of some windows, end to end, and the last row of each.
    """
    users = np.flatnonzero(np.diff(lines.starts))
    sizes = np.minimum(np.diff(lines.starts)[users], length)
    starts = np.concatenate([[0], np.cumsum(sizes)])
    kept = np.arange(starts[-1]) + np.repeat(lines.starts[users + 1] - starts[1:], sizes)
    movies, grades, pauses = lines.movies[kept], lines.grades[kept], lines.pauses[kept]
    pauses[starts[:-1]] = FIRST
    edges = np.unique(np.searchsorted(starts, [*range(0, starts[-1], _ROWS), starts[-1]]))

    def run(first: int, last: int) -> None:
        for one, beyond in zip(edges[first:last], edges[first + 1 : last + 1], strict=True):
            rows, lasts = slice(starts[one], starts[beyond]), starts[one + 1 : beyond + 1] - 1 - starts[one]
            queries[users[one:beyond]] = read(movies[rows], grades[rows], pauses[rows], lasts)

    with one_blas_thread():
        in_threads(run, len(edges) - 1, threads, 1)

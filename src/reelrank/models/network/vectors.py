"""The movies' vectors while they are learned. A step touches only the rows that it uses, however many there are."""

import numpy as np

from reelrank.data.arrays import Flags, Floats, Ints
from reelrank.models.network.content import Content
from reelrank.models.network.trunk import WIDTH
from reelrank.threads import inlined, kernel, reordering_kernel

_FIRST_DEVIATION = 0.1
_MEMORY = 0.99  # of a row's mean square gradient


class Vectors:
    """A movie's vector is the sum of its content's terms and its own row. The table has the terms first."""

    def __init__(self, content: Content, random: np.random.Generator) -> None:
        self._content, self._terms = content, np.arange(content.terms.max(initial=-1) + 1, dtype=np.int32)
        self.movie_count, self.rated_count = len(content.own), int(np.count_nonzero(content.own))
        shape = (len(self._terms) + self.rated_count, WIDTH)
        self._table = random.standard_normal(shape, np.float32) * np.float32(_FIRST_DEVIATION)
        self._gradient, self._touched = np.zeros(shape, np.float32), np.zeros(shape[0], np.bool_)
        self._squares = np.zeros((shape[0], 2))

    def of(self, movies: Ints) -> Floats:
        return _compose(self._table, self._content, len(self._terms), movies)

    def term_slopes(self, movies: Ints, slopes: Floats) -> Floats:
        """What the gradients of these movies' vectors mean for the terms."""
        return _spread(self._content, movies, slopes, len(self._terms))

    def add_gradient(self, movies: Ints, slopes: Floats, term_slopes: Floats) -> None:
        """An own row's weight is left out of its gradient, as the step would divide it out again."""
        for rows, values in ((len(self._terms) + movies, slopes), (self._terms, term_slopes)):
            add_rows(self._gradient, rows, values)
            self._touched[rows] = True

    def step(self, rate: float, decay: float) -> None:
        _rms_prop(self._table, self._gradient, self._touched, self._squares, rate, decay)


@kernel
def slots_for(movie_count: int, first: Ints, second: Ints, third: Ints) -> tuple[Ints, Ints]:
    """The distinct movies in order of appearance, and each movie's place among them or -1."""
    slots = np.full(movie_count, -1, np.int32)
    movies, count = np.empty(len(first) + len(second) + len(third), np.int32), 0
    for some in (first, second, third):
        for movie in some:
            if movie >= 0 and slots[movie] < 0:
                slots[movie], movies[count], count = count, movie, count + 1
    return movies[:count], slots


@inlined
def add_row(target: Floats, to: int, source: Floats, of: int, weight: float) -> None:
    for i in range(WIDTH):
        target[np.uint32(to), i] += np.float32(weight) * source[np.uint32(of), i]


@kernel
def add_rows(target: Floats, places: Ints, rows: Floats) -> None:
    for row in range(len(rows)):
        add_row(target, places[row], rows, row, 1)


@kernel
def _compose(table: Floats, content: Content, term_count: int, movies: Ints) -> Floats:
    vectors, (starts, terms, weights, own) = np.zeros((len(movies), WIDTH), np.float32), content
    for row, movie in enumerate(movies):
        if own[movie]:
            add_row(vectors, row, table, term_count + movie, own[movie])
        for entry in range(starts[movie], starts[movie + 1]):
            add_row(vectors, row, table, terms[entry], weights[entry])
    return vectors


@kernel
def _spread(content: Content, movies: Ints, slopes: Floats, term_count: int) -> Floats:
    sums, (starts, terms, weights, _) = np.zeros((term_count, WIDTH), np.float32), content
    for row, movie in enumerate(movies):
        for entry in range(starts[movie], starts[movie + 1]):
            add_row(sums, terms[entry], slopes, row, weights[entry])
    return sums


@reordering_kernel
def _rms_prop(
    table: Floats, gradient: Floats, touched: Flags, squares: Floats, rate: float, decay: float
) -> None:
    """With one mean square for a whole row. It clears the gradient."""
    kept = np.float32(1 - rate * decay)
    for row in range(len(table)):
        if touched[row]:
            weights, slope, total = table[row], gradient[row], np.float32(0)
            for i in range(len(slope)):
                total += slope[i] * slope[i]
            squares[row, 0] = _MEMORY * squares[row, 0] + total / len(slope)
            squares[row, 1] = _MEMORY * squares[row, 1] + 1
            size = np.float32(rate / (np.sqrt(squares[row, 0] / squares[row, 1]) + 1e-6))
            for i in range(len(slope)):
                weights[i], slope[i] = kept * weights[i] - size * slope[i], 0
            touched[row] = False

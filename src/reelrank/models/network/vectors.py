"""The movies' vectors while they are learned. A step touches only the rows that it uses, however many there are."""

import numpy as np

from reelrank.data.arrays import Flags, Floats, Ints
from reelrank.models.network.content import Content
from reelrank.models.network.trunk import WIDTH
from reelrank.threads import kernel, reordering_kernel

_FIRST_DEVIATION = 0.1
_MEMORY = 0.99  # of a row's mean square gradient


class Vectors:
    """A movie's vector is its own row of the table, plus those of its content's terms, which follow the movies."""

    def __init__(self, content: Content, random: np.random.Generator) -> None:
        self._content, self.movie_count = content, len(content.starts) - 1
        shape = (self.movie_count + int(content.terms.max()) + 1, WIDTH)
        self._table = random.standard_normal(shape, np.float32) * np.float32(_FIRST_DEVIATION)
        self._gradient, self._touched = np.zeros(shape, np.float32), np.zeros(shape[0], np.bool_)
        self._squares = np.zeros((shape[0], 2))

    def of(self, movies: Ints) -> Floats:
        return _compose(self._table, self._content, movies)

    def add_gradient(self, movies: Ints, slopes: Floats) -> None:
        _spread(self._gradient, self._touched, self._content, movies, slopes)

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


@kernel
def add_rows(target: Floats, places: Ints, rows: Floats) -> None:
    for row in range(len(rows)):
        _add(target[places[row]], rows[row], np.float32(1))


@kernel
def _add(target: Floats, source: Floats, weight: np.float32) -> None:
    for i in range(len(target)):
        target[i] += weight * source[i]


@kernel
def _compose(table: Floats, content: Content, movies: Ints) -> Floats:
    vectors, first_term = np.zeros((len(movies), table.shape[1]), np.float32), len(content.starts) - 1
    for row, movie in enumerate(movies):
        _add(vectors[row], table[movie], np.float32(1))
        for entry in range(content.starts[movie], content.starts[movie + 1]):
            _add(vectors[row], table[first_term + content.terms[entry]], content.weights[entry])
    return vectors


@kernel
def _spread(gradient: Floats, touched: Flags, content: Content, movies: Ints, slopes: Floats) -> None:
    first_term = len(content.starts) - 1
    for row, movie in enumerate(movies):
        touched[movie] = True
        _add(gradient[movie], slopes[row], np.float32(1))
        for entry in range(content.starts[movie], content.starts[movie + 1]):
            touched[first_term + content.terms[entry]] = True
            _add(gradient[first_term + content.terms[entry]], slopes[row], content.weights[entry])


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

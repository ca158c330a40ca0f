"""The network's input."""

import numpy as np

from reelrank.data.arrays import Flags, Floats, Ints
from reelrank.models.recency import fade
from reelrank.threads import kernel

# Four bags fade at these rates, in ratings. The fifth weighs each movie by its rating less the user's mean.
_HALF_LIVES = (0.7, 3.0, 12.0, 1000.0)
BAGS = len(_HALF_LIVES) + 1
WIDTH, HIDDEN = 96, 384  # of a movie's vector, and of the hidden layer
INPUTS = BAGS * WIDTH
_NEGLIGIBLE = 0.02  # of a bag's largest weight


@kernel
def bag_entries(
    firsts: Ints, lasts: Ints, undated: Flags, slots: Ints, stars: Floats, seconds: Ints
) -> tuple[Ints, Ints, Floats]:
    """The bag, position and weight of each entry, for the histories `firsts[row]:lasts[row]`.

    Bags are numbered row by row, and each has weights of unit length.
    """
    room = (lasts - firsts).sum() * BAGS
    bags, positions, weights = np.empty(room, np.int32), np.empty(room, np.int64), np.empty(room, np.float32)
    count = 0
    for row in range(len(firsts)):
        first, last = firsts[row], lasts[row]
        raw = np.empty(last - first)
        for bag in range(BAGS if last > first else 0):
            if bag == BAGS - 1:
                mean = stars[first:last].sum() / len(raw)
                for place in range(len(raw)):
                    raw[place] = stars[first + place] - mean
            elif undated[row]:
                raw[:] = 1
            else:
                fade(seconds[first:last], _HALF_LIVES[bag], raw)
            squares = largest = 0.0
            for value in raw:
                squares, largest = squares + value * value, max(largest, abs(value))
            scale = 1 / (np.sqrt(squares) + 1e-6)
            for place in range(len(raw)):
                if abs(raw[place]) > _NEGLIGIBLE * largest and slots[first + place] >= 0:
                    bags[count], positions[count], weights[count] = (
                        row * BAGS + bag,
                        first + place,
                        raw[place] * scale,
                    )
                    count += 1
    return bags[:count], positions[:count], weights[:count]


@kernel
def add_rows(target: Floats, to: Ints, source: Floats, of: Ints, weights: Floats) -> None:
    """target[to[i]] += weights[i] * source[of[i]]"""
    for entry in range(len(weights)):
        sums, vector, weight = target[to[entry]], source[of[entry]], weights[entry]
        for column in range(len(sums)):
            sums[column] += weight * vector[column]

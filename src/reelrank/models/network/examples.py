"""What the network learns from: windows of histories, and for their ratings some of those that came after."""

from typing import NamedTuple

import numpy as np

from reelrank.data.arrays import Floats, Ints
from reelrank.models.network.prior import PERIODS
from reelrank.models.network.trunk import LATER, NEXT, SOON
from reelrank.models.timelines import FIRST, NEW_SITTING, TIED, Timelines
from reelrank.threads import inlined, kernel

_DATED, _UNDATED, _LIKES_ONLY = range(3)
_LONGEST, _SHORTEST = 256, 8  # windows, in ratings
_FEW = (2, 32)  # ratings in a window that stands for someone naming a few movies
_USUAL_FEW = 11  # their mean, rounded up
_LATE = 1.0  # Most lists are for the end of a history, so windows lean toward it by so many lengths.
_TARGETS = 6  # drawn for a question
_ASKED = (1.0, 0.4, 0.2)  # by head: the share of ratings after which it is asked
_AMID_TIE = 0.5  # the same for the first head, before the last rating of a second
_SOON_RATINGS = 6  # how far ahead that head looks, on average
_NON_LIKE = 0.5  # the worth of a next rating that is no like. The other heads are asked for likes only.


class Questions(NamedTuple):
    """Some windows end to end, as rows. A question asks one head what follows a row."""

    movies: Ints
    grades: Ints
    pauses: Ints
    rows: Ints  # by question, rising
    heads: Ints
    periods: Ints
    targets: Ints  # questions × movies; -1 for none
    weights: Floats
    seen: Ints  # the movies rated up to each row, window by window
    seen_spans: Ints  # by question: its part of `seen`


def window_length(lines: Timelines, most_rows: float) -> int:
    """The longest with which every user has a turn within so many rows."""
    sizes, lengths = np.diff(lines.starts), np.arange(_SHORTEST, _LONGEST + 1, _SHORTEST)
    rows = [np.minimum(sizes, length).sum() + np.minimum(sizes, _USUAL_FEW).sum() for length in lengths]
    return int(lengths[np.array(rows) <= most_rows].max(initial=_SHORTEST))


def windows(lines: Timelines, random: np.random.Generator, length: int) -> Ints:
    """Rows of (user, first rating, size, manner). Each user has a long window, and a short one without dates."""
    users = np.flatnonzero(np.diff(lines.starts) > 1)
    sizes, is_dated = np.diff(lines.starts)[users] - 1, lines.is_dated[users]
    spare = np.maximum(sizes - length, 0)
    firsts = np.clip(random.uniform(-length / 4, spare + _LATE * length), 0, spare) * is_dated
    long = [users, firsts, sizes - spare, np.where(is_dated, _DATED, _UNDATED)]
    few = np.minimum(
        np.exp(random.uniform(np.log(_FEW[0]), np.log(_FEW[1]), len(users))), np.minimum(sizes, length)
    )
    short = [users, 0 * users, few, random.choice([_UNDATED, _LIKES_ONLY], len(users))]
    return random.permutation(np.hstack([long, short]).T.astype(np.int32))


def dated_windows(lines: Timelines, random: np.random.Generator, length: int) -> Ints:
    chosen = windows(lines, random, length)
    dated: Ints = chosen[chosen[:, 3] == _DATED]
    return dated


@kernel
def questions(lines: Timelines, edges: Ints, chosen: Ints, head_count: int, seed: int) -> Questions:
    np.random.seed(seed)  # Numba keeps one generator for each thread.
    count = earlier = 0
    for window in range(len(chosen)):
        count, earlier = count + chosen[window, 2], earlier + chosen[window, 1]
    most = count * head_count
    movies, grades, pauses = np.empty(count, np.int32), np.empty(count, np.uint8), np.empty(count, np.uint8)
    rows, heads, periods = np.empty(most, np.int32), np.empty(most, np.int32), np.empty(most, np.int32)
    targets, weights = np.full((most, _TARGETS), -1, np.int32), np.empty(most, np.float32)
    seen, spans = np.empty(earlier + count, np.int32), np.empty((most, 2), np.int32)
    row = asked = seen_count = tied = 0
    for window in range(len(chosen)):
        user, first, size, manner = chosen[window, 0], chosen[window, 1], chosen[window, 2], chosen[window, 3]
        start, order, seen_from, is_dated = (
            lines.starts[user],
            _order(lines, user, manner),
            seen_count,
            manner == _DATED,
        )
        for place in range(min(first + size, len(order) - 1)):
            seen[seen_count] = lines.movies[order[place]]
            seen_count += 1
            if place < first:
                continue
            movies[row], grades[row] = lines.movies[order[place]], lines.grades[order[place]]
            pauses[row] = FIRST if place == first else lines.pauses[start + place] if is_dated else TIED
            ends_sitting = lines.pauses[start + place + 1] >= NEW_SITTING
            is_amid_tie = is_dated and not lines.is_ordered and lines.pauses[start + place + 1] == TIED
            tied = tied + 1 if pauses[row] == TIED and not lines.is_ordered else 1
            for head in range(head_count):
                if np.random.random() >= _chance(head, is_dated, is_amid_tie, tied, ends_sitting):
                    continue
                found, period = 0, PERIODS
                for _ in range(1 if head == NEXT else _TARGETS):
                    target = order[place + 1 + _ahead(head, len(order) - place - 1)]
                    is_like = lines.grades[target] % 2
                    then = np.searchsorted(edges, lines.minutes[target]) if is_dated else PERIODS
                    if (is_like or head == NEXT) and (
                        found == 0 or then == period
                    ):  # One prior serves them all.
                        targets[asked, found], period, found = lines.movies[target], then, found + 1
                        weights[asked] = 1.0 if is_like else _NON_LIKE
                if found:
                    rows[asked], heads[asked], periods[asked] = row, head, period
                    spans[asked, 0], spans[asked, 1] = seen_from, seen_count
                    asked += 1
            row += 1
    return Questions(
        movies[:row], grades[:row], pauses[:row], rows[:asked], heads[:asked], periods[:asked],
        targets[:asked], weights[:asked], seen, spans[:asked],
    )  # fmt: skip


@inlined
def _chance(head: int, is_dated: bool, is_amid_tie: bool, tied: int, ends_sitting: bool) -> float:
    """Of a question. A history seldom ends amid the ratings of one second, so theirs wait for the last of them."""
    if head == LATER and (ends_sitting or not is_dated):
        return 1.0
    if is_amid_tie:
        return _AMID_TIE * (head == NEXT)
    return _ASKED[head] * tied * is_dated


@inlined
def _ahead(head: int, left: int) -> int:
    """How many of the ratings that are left to skip."""
    lot = np.random.random()
    if head == SOON:
        return int(-_SOON_RATINGS * np.log(1 - lot)) % left
    return int(lot * left) if head == LATER else 0


@kernel
def _order(lines: Timelines, user: int, manner: int) -> Ints:
    """A user's positions, shuffled wherever their order is not known."""
    order, count, tie = np.empty(lines.starts[user + 1] - lines.starts[user], np.int64), 0, 0
    for at in range(lines.starts[user], lines.starts[user + 1]):
        if manner == _DATED and (lines.is_ordered or lines.pauses[at] != TIED):
            tie = count
        if manner != _LIKES_ONLY or lines.grades[at] % 2:
            other = tie + int(np.random.random() * (count + 1 - tie))
            order[count] = order[other]
            order[other] = at
            count += 1
    return order[:count]

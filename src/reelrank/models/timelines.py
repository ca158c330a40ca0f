"""Histories in ten bytes a rating, so that a model can hold every user's at once."""

from typing import NamedTuple

import numpy as np

from reelrank.data.arrays import Flags, Ints, scramble
from reelrank.data.catalogue import STARS
from reelrank.data.dataset import Dataset
from reelrank.data.histories import Histories
from reelrank.errors import UnsuitedError
from reelrank.models.strategy import Size
from reelrank.threads import kernel

GRADES = 2 * (2 * STARS + 1)
FIRST, TIED = 0, 1  # The other pauses are those from 1, 4, 16… seconds up.
PAUSES = 15
NEW_SITTING = TIED + 7  # a pause of about an hour, or more
_MOST_MINUTES = 2**31 - 1


class Timelines(NamedTuple):
    """As in Histories, but ratings of one second whose order is not known lie in a scrambled one.

    It is a tuple, which kernels take whole.
    """

    starts: Ints
    movies: Ints
    grades: Ints  # twice the rating in half stars, plus one for a like
    pauses: Ints  # since the rating before
    minutes: Ints  # before the end of the data; for an undated user, as many as can be
    is_dated: Flags
    is_ordered: bool

    def only(self, kept: Flags) -> Timelines:
        """Without the other ratings. Of pauses it keeps only what is first, and what is tied."""
        places = np.flatnonzero(kept).astype(np.int32)
        starts, moments = (
            np.searchsorted(places, self.starts),
            np.cumsum(self.pauses != TIED, dtype=np.int32)[places],
        )
        pauses = np.where(np.diff(moments, prepend=0) > 0, np.uint8(TIED + 1), np.uint8(TIED))
        pauses[starts[:-1][np.diff(starts) > 0]] = FIRST
        by_rating = {name: getattr(self, name)[places] for name in ("movies", "grades", "minutes")}
        return self._replace(starts=starts, pauses=pauses, **by_rating)


def timelines(batch: Histories) -> Timelines:
    return batch.once(timelines, lambda: _timelines(batch))


def all_timelines(train: Dataset) -> Timelines:
    return train.while_learning("timelines", lambda: _all_timelines(train))


def timelines_memory(size: Size) -> float:
    return 10 * size.ratings + size.range_bytes


def time_edges(lines: Timelines, count: int, sample_size: int) -> Ints:
    """In minutes before the end, rising: those between so many spans with equally many dated ratings."""
    sample = np.sort(lines.minutes[:: len(lines.minutes) // sample_size + 1])
    edges: Ints = sample[np.arange(1, count) * np.searchsorted(sample, _MOST_MINUTES) // count]
    return edges


def minutes_left(batch: Histories, seconds: Ints) -> Ints:
    minutes: Ints = np.maximum(batch.catalogue.end_second - seconds, 0) // 60
    return np.minimum(minutes, _MOST_MINUTES).astype(np.int32)


def _timelines(batch: Histories) -> Timelines:
    half_stars = np.clip(np.rint(2 * batch.catalogue.stars(batch.ratings)), 0, 2 * STARS).astype(np.uint8)
    movies, grades, pauses = (
        batch.movies.copy(),
        2 * half_stars + batch.liked,
        _pauses(batch.starts, batch.seconds),
    )
    if not batch.is_ordered:
        lots = scramble(movies.astype(np.uint64) | batch.sizes[batch.rows].astype(np.uint64) << np.uint64(32))
        _shuffle_ties(pauses, lots, movies, grades)
    minutes = np.where(
        batch.is_dated[batch.rows], minutes_left(batch, batch.seconds), np.int32(_MOST_MINUTES)
    )
    return Timelines(batch.starts, movies, grades, pauses, minutes, batch.is_dated, batch.is_ordered)


def _all_timelines(train: Dataset) -> Timelines:
    users = train.tables.scan("user_stats").select("user_id", "rating_count").sort("user_id").collect()
    if users.is_empty():
        raise UnsuitedError("there is too little data: its cut leaves no rating to learn from")
    starts = np.concatenate([[0], np.cumsum(users["rating_count"].to_numpy(), dtype=np.int64)])
    by_rating = [np.empty(starts[-1], kind) for kind in (np.int32, np.uint8, np.uint8, np.int32)]
    is_dated, is_ordered, user = np.empty(len(users), np.bool_), False, 0
    for batch in train.batches(users["user_id"]):
        part, beyond = _timelines(batch), user + len(batch)
        for whole, values in zip(
            by_rating, (part.movies, part.grades, part.pauses, part.minutes), strict=True
        ):
            whole[starts[user] : starts[beyond]] = values
        is_dated[user:beyond], is_ordered, user = batch.is_dated, batch.is_ordered, beyond
    movies, grades, pauses, minutes = by_rating
    return Timelines(starts, movies, grades, pauses, minutes, is_dated, is_ordered)


@kernel
def _pauses(starts: Ints, seconds: Ints) -> Ints:
    pauses = np.full(len(seconds), FIRST, np.uint8)
    for user in range(len(starts) - 1):
        for at in range(starts[user] + 1, starts[user + 1]):
            pause, left = TIED, seconds[at] - seconds[at - 1]
            while left > 0 and pause < PAUSES - 1:
                pause, left = pause + 1, left >> 2
            pauses[at] = pause
    return pauses


@kernel
def _shuffle_ties(pauses: Ints, lots: Ints, movies: Ints, grades: Ints) -> None:
    tie = 0
    for at in range(len(pauses)):
        tie = tie if pauses[at] == TIED else at
        other = tie + np.int64(lots[at] % np.uint64(at + 1 - tie))
        movies[at], movies[other], grades[at], grades[other] = (
            movies[other],
            movies[at],
            grades[other],
            grades[at],
        )

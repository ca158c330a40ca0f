"""Whose list is wanted. However they say it, it becomes a history, and from there on all are alike."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from reelrank.data.arrays import Floats, Ints
from reelrank.data.catalogue import Catalogue
from reelrank.data.histories import Histories
from reelrank.recommend.ids import Id

NO_TIME = np.iinfo(np.int64).min
_STRANGER = -(2**31)


def _empty(kind: type) -> Any:
    return field(default_factory=lambda: np.empty(0, kind))


@dataclass(frozen=True)
class Person:
    movies: Ints = _empty(np.int32)
    ratings: Floats = _empty(np.float64)
    seconds: Ints = _empty(np.int64)  # or NO_TIME
    watched: Ints = _empty(np.int32)  # further movies, which stay off their list
    disliked: Ints = _empty(
        np.int32
    )  # by name. A model would take them for a sign of what this person watches.
    user_id: Id | None = None  # if they are a user of the data
    name: str = ""  # within a group

    def then(self, later: Person, now: int) -> Person:
        """With further ratings, which replace any of the same movies. After dated ones, undated ones are the latest."""
        if not len(later.movies) + len(later.watched) + len(later.disliked):
            return self
        is_new = (later.seconds == NO_TIME) & (self.seconds != NO_TIME).any()
        seconds, kept = (
            np.where(is_new, self.seconds.max(initial=now), later.seconds),
            ~np.isin(self.movies, np.append(later.movies, later.disliked)),
        )
        return replace(
            self,
            movies=np.append(self.movies[kept], later.movies),
            ratings=np.append(self.ratings[kept], later.ratings),
            seconds=np.append(self.seconds[kept], seconds),
            watched=np.concatenate([self.watched, later.watched, later.disliked]),
            disliked=np.append(self.disliked, later.disliked),
        )

    def with_dislikes_as(self, rating: float, now: int) -> Person:
        count = len(self.disliked)
        return self.then(Person(self.disliked, np.full(count, rating), np.full(count, NO_TIME)), now)


def as_batch(catalogue: Catalogue, people: Sequence[Person], has_text_ids: bool) -> Histories:
    """Undated ratings count as one sitting, with the earliest dated one. Undated data makes them all so."""
    is_dated = [catalogue.end_second != 0 and bool((one.seconds != NO_TIME).any()) for one in people]
    seconds = np.concatenate(
        [
            np.maximum(one.seconds, one.seconds[one.seconds != NO_TIME].min())
            if dated
            else np.full(len(one.seconds), catalogue.end_second)
            for one, dated in zip(people, is_dated, strict=True)
        ]
    )
    movies, sizes = np.concatenate([one.movies for one in people]), [len(one.movies) for one in people]
    order = np.lexsort((movies, seconds, np.repeat(np.arange(len(people)), sizes)))
    ratings = np.concatenate([one.ratings for one in people])[order]
    # Someone's own model may go by ids, so a stranger needs one that is nobody's.
    ids = [_STRANGER + row if one.user_id is None else one.user_id for row, one in enumerate(people)]
    user_ids = pl.Series("user_id", list(map(str, ids)) if has_text_ids else ids)
    return Histories.of_arrays(
        catalogue,
        user_ids,
        np.cumsum([0, *sizes]),
        movies[order],
        ratings,
        seconds[order],
        np.array(is_dated),
    )

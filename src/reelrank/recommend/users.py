"""The histories of the data's own users: in a workspace's tables, or packed for a model folder."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from reelrank.data.arrays import Floats, Ints
from reelrank.data.catalogue import Catalogue
from reelrank.data.dataset import Dataset
from reelrank.data.histories import Histories
from reelrank.parts import Part
from reelrank.recommend.ids import Id, Ids
from reelrank.recommend.people import NO_TIME, Person


class DatasetUsers:
    def __init__(self, ratings: Dataset) -> None:
        self._ratings = ratings
        self.ids = ratings.tables.scan("user_stats").select("user_id").sort("user_id").collect().to_series()
        self._places = Ids(self.ids)

    def find(self, user_id: Id) -> Person | None:
        [place] = self._places.places([user_id]).tolist()
        return None if place < 0 else _person(self._ratings.users([self.ids[place]]))

    def batches(self, bytes_per_user: int) -> Iterator[Histories]:
        return self._ratings.batches(self.ids, bytes_per_user)

    def packed(self) -> PackedUsers:
        movies, catalogue = self._ratings.catalogue.movies, self._ratings.catalogue
        count, first = (
            int(movies["rating_count"].sum()),
            movies.select(pl.min("first_rated_at").dt.epoch("s")).item(),
        )
        scale = (
            self._ratings.tables.scan("train").select(pl.col("rating").unique().sort()).collect()["rating"]
        )
        tops = len(movies), len(scale), catalogue.end_second - (first or 0)
        arrays, sizes, at = (
            [np.empty(count, np.min_scalar_type(top)) for top in tops],
            list[Ints](),
            0,
        )
        for batch in self.batches(1):
            values = batch.movies, np.searchsorted(scale, batch.ratings), catalogue.end_second - batch.seconds
            for whole, part in zip(arrays, values, strict=True):
                whole[at : at + len(part)] = part
            sizes.append(batch.sizes)
            at += len(batch.movies)
        for whole in arrays:
            whole.setflags(write=False)
        starts = np.cumsum(np.concatenate([[0], *sizes]))
        return PackedUsers(catalogue, self.ids, scale.to_numpy().astype(np.float64), starts, *arrays)


class PackedUsers(Part):
    """In a few bytes a rating: `grades` are places in `scale`, and `ages` seconds before the end."""

    def __init__(
        self,
        catalogue: Catalogue,
        ids: pl.Series,
        scale: Floats,
        starts: Ints,
        movies: Ints,
        grades: Ints,
        ages: Ints,
    ) -> None:
        self._catalogue, self.ids, self._places, self._scale = catalogue, ids, Ids(ids), scale
        self._starts, self._movies, self._grades, self._ages = starts, movies, grades, ages

    def find(self, user_id: Id) -> Person | None:
        [place] = self._places.places([user_id]).tolist()
        return None if place < 0 else _person(self.between(place, place + 1))

    def batches(self, bytes_per_user: int) -> Iterator[Histories]:
        size = self._catalogue.budget.block_users(bytes_per_user)
        return (self.between(first, first + size) for first in range(0, len(self.ids), size))

    def between(self, first: int, last: int) -> Histories:
        starts, end = self._starts[first : last + 1], self._catalogue.end_second
        own, is_dated = slice(starts[0], starts[-1]), np.full(len(starts) - 1, end != 0)
        ratings = self._movies[own], self._scale[self._grades[own]], end - self._ages[own].astype(np.int64)
        return Histories.of_arrays(
            self._catalogue, self.ids[first:last], starts - starts[0], *ratings, is_dated
        )


def _person(user: Histories) -> Person:
    return Person(
        user.movies, user.ratings, np.where(user.is_dated[0], user.seconds, NO_TIME), user_id=user.user_ids[0]
    )

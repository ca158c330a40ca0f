"""What the dense models share: the most rated movies, which they cover."""

from typing import Any

import numpy as np

from reelrank.data.arrays import Ints, to_array
from reelrank.data.dataset import Dataset
from reelrank.data.histories import Histories
from reelrank.errors import UnsuitedError
from reelrank.models.strategy import Size
from reelrank.parts import Part
from reelrank.values import setting
from reelrank.workspace.budget import MB


def head_setting() -> Any:
    return setting(4000, 2, 40_000, shared="ease_movies")


class HeadMovies(Part):
    """Dense models number these movies by slot: `movies[slot]` is the movie, `slots[movie]` the slot or -1."""

    def __init__(self, rating_counts: Ints, limit: int) -> None:
        if not rating_counts.any():
            raise UnsuitedError("there is too little data: its cut leaves no rating to learn from")
        most_rated = np.argsort(-rating_counts, kind="stable")[: min(limit, (rating_counts > 0).sum())]
        self.movies = np.sort(most_rated).astype(np.int32)
        self.slots = np.full(len(rating_counts), -1, np.int32)
        self.slots[self.movies] = np.arange(len(self.movies))

    @classmethod
    def of(cls, train: Dataset, limit: int) -> HeadMovies:
        counts = train.catalogue.movies["rating_count"]
        return train.once(["head movies", limit], lambda: cls(to_array(counts, np.int64), limit))

    def __len__(self) -> int:
        return len(self.movies)

    def slots_of(self, batch: Histories) -> Ints:
        return batch.once((self, "slots"), lambda: self.slots[batch.movies])


def dense_memory(size: Size, movies: int, matrices: int = 1) -> float:
    """Square matrices of the head movies, beside the range of users that is being added to one."""
    return 4 * (matrices + size.has_trials) * min(size.movies, movies) ** 2 + size.range_bytes + 100 * MB

"""What the dense models share: the most rated movies, which they cover."""

from abc import abstractmethod
from typing import Any

import numpy as np

from reelrank.data.arrays import Flags, Floats, Ints, to_array
from reelrank.data.dataset import Dataset
from reelrank.data.histories import Histories
from reelrank.errors import UnsuitedError
from reelrank.models.fitted import Fitted
from reelrank.models.lists import Lists, best_of_dense, empty_heaps
from reelrank.models.strategy import Size
from reelrank.threads import in_threads
from reelrank.values import setting
from reelrank.workspace.budget import MB


def head_setting() -> Any:
    return setting(4000, 2, 40_000, shared="ease_movies")


class HeadMovies:
    """Dense models number these movies by slot: `movies[slot]` is the movie, `slots[movie]` the slot or -1."""

    def __init__(self, rating_counts: Ints, limit: int) -> None:
        if not rating_counts.any():
            raise UnsuitedError("there is too little data: its cut leaves no rating to learn from")
        most_rated = np.argsort(-rating_counts, kind="stable")[: min(limit, (rating_counts > 0).sum())]
        self.movies = np.sort(most_rated).astype(np.int32)
        self.slots = np.full(len(rating_counts), -1, np.int32)
        self.slots[self.movies] = np.arange(len(self.movies))

    @classmethod
    def of(cls, train: Dataset, limit: int) -> "HeadMovies":
        counts = train.catalogue.movies["rating_count"]
        return train.once(["head movies", limit], lambda: cls(to_array(counts, np.int64), limit))

    def __len__(self) -> int:
        return len(self.movies)

    def slots_of(self, batch: Histories) -> Ints:
        return batch.once((self, "slots"), lambda: self.slots[batch.movies])


def dense_memory(size: Size, movies: int) -> float:
    """A square matrix of the head movies, beside the range of users that is being added to it."""
    return 4 * min(size.movies, movies) ** 2 + size.range_bytes + 100 * MB


class DenseScores(Fitted):
    """A model that scores every head movie. Its fallback reaches the others."""

    head: HeadMovies

    @abstractmethod
    def compute_scores(self, batch: Histories) -> Floats:
        """Users × slots."""

    @abstractmethod
    def counted(self, batch: Histories) -> Flags:
        """Which ratings its scores can rest on, if their movie is in the head."""

    def scores(self, batch: Histories) -> Floats:
        return batch.once((self, "scores"), lambda: self.compute_scores(batch))

    def serves(self, batch: Histories) -> Flags:
        known = self.counted(batch) & (self.head.slots_of(batch) >= 0)
        return np.bincount(batch.rows[known], minlength=len(batch)) > 0

    def rank(self, batch: Histories, n: int) -> Lists:
        heaps = empty_heaps(len(batch), n)
        given = (batch.starts, batch.movies, batch.allowed, self.scores(batch), self.head.movies, heaps)
        in_threads(
            lambda first, last: best_of_dense(first, last, *given), len(batch), batch.catalogue.threads
        )
        return Lists.from_heaps(heaps)

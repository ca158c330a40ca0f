"""The easy way to write a fitted model: score every movie, and leave the ranking to reelrank."""

from abc import abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from reelrank.data.arrays import Flags
from reelrank.data.histories import Histories
from reelrank.errors import ReelrankError
from reelrank.models.fitted import Fitted
from reelrank.models.lists import Lists, best_of_dense, empty_heaps

_BYTES_PER_SCORE = 16  # as a double, with two float32 copies


class Scores(Fitted):
    @abstractmethod
    def score(self, users: Histories) -> ArrayLike:
        """Users × movies, or one row for everybody. Higher is better; NaN and -inf mean never."""

    def serves(self, batch: Histories) -> Flags:
        return batch.sizes > 0

    def bytes_per_user(self, movie_count: int, n: int) -> int:
        return super().bytes_per_user(movie_count, n) + _BYTES_PER_SCORE * movie_count

    def among(self, batch: Histories, allowed: Flags, n: int) -> Lists:
        """A benchmark fills a short list, but for people never means never."""
        return Lists.joined([self.rank(users, n) for users in batch.limited_to(allowed)])

    def rank(self, batch: Histories, n: int) -> Lists:
        given, shape = self.score(batch), (len(batch), len(batch.allowed))
        scores = np.asarray(given.toarray() if hasattr(given, "toarray") else given, np.float32)
        if scores.shape not in (shape, shape[1:], (1, shape[1])):
            raise ReelrankError(f"score() must return the shape {shape}, not {scores.shape}.")
        scores = np.require(np.broadcast_to(scores, shape), requirements=["C", "W"])
        heaps, columns = empty_heaps(len(batch), n), np.arange(shape[1], dtype=np.int32)
        best_of_dense(0, len(batch), batch.starts, batch.movies, batch.allowed, scores, columns, heaps)
        return Lists.from_heaps(heaps)

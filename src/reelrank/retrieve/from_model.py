"""A researcher's Python class as a strategy."""

from abc import ABC, abstractmethod

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from reelrank.errors import ReelrankError
from reelrank.retrieve.arrays import Flags, Ints
from reelrank.retrieve.histories import Histories
from reelrank.retrieve.lists import Lists, best_of_dense, empty_heaps
from reelrank.retrieve.strategy import Strategy


class Model(ABC):
    """Subclass this to join the leaderboard. reelrank removes seen movies, breaks ties and fills short lists."""

    name: str = ""  # on the leaderboard; the class name if empty

    @abstractmethod
    def fit(self, train: Histories, movies: pl.DataFrame) -> None:
        """Learn from every user's train ratings. Row i of `movies` describes movie i."""

    @abstractmethod
    def score(self, users: Histories) -> ArrayLike:
        """Users × movies, or one row for everybody. Higher is better; NaN and -inf mean never."""


class ModelStrategy(Strategy):
    def __init__(self, name: str, model: Model, fallback: Strategy) -> None:
        history = fallback.history
        super().__init__(history, fallback)
        self._name, self._model = name, model
        everyone = history.scope.read("user_stats")["user_id"].sort()
        model.fit(history.histories(everyone, history.scope.scan("train")), history.movies)

    def serves(self, batch: Histories) -> Flags:
        return batch.sizes > 0

    def rank(self, batch: Histories, n: int) -> Lists:
        heaps, columns = empty_heaps(len(batch), n), np.arange(len(batch.allowed), dtype=np.int32)
        size = self.history.store.budget.block_users(16 * len(columns))
        for first in range(0, len(batch), size):
            block = batch.slice(first, first + size)
            scores = self._scores(block)
            best_of_dense(
                0, len(block), block.starts, block.movies, block.allowed, scores, columns, heaps[first:]
            )
        return Lists.from_heaps(heaps)

    def explain(self, batch: Histories, rows: Ints, movies: Ints) -> pl.Series:
        return pl.Series([f"ranked by {self._name}"] * len(rows))

    def _scores(self, block: Histories) -> np.ndarray[tuple[int, ...], np.dtype[np.float32]]:
        given, shape = self._model.score(block), (len(block), len(block.allowed))
        scores = np.asarray(given.toarray() if hasattr(given, "toarray") else given, np.float32)
        if scores.shape not in (shape, shape[1:], (1, shape[1])):
            raise ReelrankError(f"{self._name}: score() must return the shape {shape}, not {scores.shape}.")
        return np.require(np.broadcast_to(scores, shape), requirements=["C", "W"])

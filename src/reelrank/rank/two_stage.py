"""Retrieve, then rerank: retrievers fill a pool, features describe each candidate, and boosted trees order them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import polars as pl

from reelrank.data.arrays import Flags, Floats, Ints, to_array
from reelrank.data.dataset import Dataset
from reelrank.data.histories import Histories
from reelrank.data.validation import Validation
from reelrank.models.charts import Popularity
from reelrank.models.fitted import Fitted
from reelrank.models.lists import Lists, best_of_pairs, empty_heaps
from reelrank.models.strategy import Size, Strategy
from reelrank.parts import Part
from reelrank.rank.forest import Forest, sigmoid
from reelrank.rank.pool import Pool, Retrieval, are_allowed
from reelrank.values import Value, setting

_LEADERS = 20


class Describer(Part, ABC):
    """Features, fitted to one Dataset."""

    pool: Pool
    names: list[str]

    @abstractmethod
    def added_to(self, batch: Histories, candidates: pl.DataFrame) -> pl.DataFrame:
        """For some of the pool, or all of it and further movies, sorted by `row`."""

    def of(self, batch: Histories) -> pl.DataFrame:
        """One row per candidate, sorted by `row` and `movie`."""
        return batch.once(self, lambda: self.added_to(batch, self.pool.candidates(batch)))

    def margins(self, batch: Histories, forest: Forest) -> Floats:
        return batch.once((self, forest), lambda: forest.margins(self.of(batch), batch.catalogue.threads))


class Features(Value, ABC):
    table: ClassVar[str]  # where a benchmark stores them
    about: ClassVar[str]

    @abstractmethod
    def fit(self, train: Dataset, retrieval: Retrieval, validation: Validation) -> Describer:
        """`validation` is for features that are themselves a ranker's output."""

    def fitted(self, train: Dataset, retrieval: Retrieval, validation: Validation) -> Describer:
        return train.once([self, retrieval, validation.key], lambda: self.fit(train, retrieval, validation))


class Ranker(Value, ABC):
    name: ClassVar[str]

    @abstractmethod
    def trained_on(self, train: Dataset, retrieval: Retrieval, features: Features) -> Forest:
        """From the validation cuts of `train`."""

    @abstractmethod
    def memory(self, size: Size, retrieval: Retrieval) -> float:
        """For its training set."""


class OneCutRanker(Ranker):
    @abstractmethod
    def learn(self, validation: Validation, describer: Describer) -> Mapping[str, Any]:
        """The files of a Forest."""

    def trained_on(self, train: Dataset, retrieval: Retrieval, features: Features) -> Forest:
        return self.trained(retrieval, features, train.validation())

    def trained(self, retrieval: Retrieval, features: Features, validation: Validation) -> Forest:
        train, recipe = validation.train, [self, retrieval, features, validation.key]

        def learn() -> Mapping[str, Any]:
            return self.learn(validation, features.fitted(train, retrieval, validation))

        return train.once(recipe, lambda: Forest.of_arrays(train.cached(f"{self.name}_model", recipe, learn)))


@dataclass(frozen=True)
class TwoStage(Strategy):
    """Users with fewer than `min_likes` get the fallback's list."""

    retrievers: Retrieval
    features: Features
    ranker: Ranker
    fallback: Strategy = Popularity()
    min_likes: int = setting(1, 0)

    @property
    def retrieval(self) -> Retrieval:
        return self.retrievers

    def fit(self, train: Dataset) -> Reranker:
        forest = self.ranker.trained_on(train, self.retrieval, self.features)
        describer = self.features.fitted(train, self.retrieval, train.validation())
        return self.reranker()(describer, forest, train.fitted(self.fallback), self.min_likes)

    def reranker(self) -> type[Reranker]:
        return Reranker

    def memory(self, size: Size) -> float:
        retrievers = [self.fallback, *(offer.retriever for offer in self.retrieval.offers)]
        return max(
            self.ranker.memory(size, self.retrieval), *(retriever.memory(size) for retriever in retrievers)
        )


class Reranker(Fitted):
    fallback: Fitted

    def __init__(self, describer: Describer, forest: Forest, fallback: Fitted, min_likes: int) -> None:
        self.describer, self.forest, self.fallback, self._min_likes = describer, forest, fallback, min_likes

    def serves(self, batch: Histories) -> Flags:
        return batch.like_counts >= self._min_likes

    def bytes_per_user(self, movie_count: int, n: int) -> int:
        return max(super().bytes_per_user(movie_count, n), self.describer.pool.bytes_per_user(movie_count))

    def rank(self, batch: Histories, n: int) -> Lists:
        rows = self.describer.of(batch)
        log_odds = self.log_odds(batch, rows, self.describer.margins(batch, self.forest))
        return _best(
            len(batch), to_array(rows["row"], np.int32), to_array(rows["movie"], np.int32), log_odds, n
        )

    def among(self, batch: Histories, allowed: Flags, n: int) -> Lists:
        """Any movie is scored beside the user's usual pool, so its score does not depend on what else is allowed."""
        candidates = self.describer.pool.widened(batch, allowed, n, self.fallback)
        rows = self.describer.added_to(batch, candidates)
        log_odds = self.log_odds(
            batch, rows, self.forest.margins(rows, batch.catalogue.threads), is_served=True
        )
        log_odds = _behind_leaders(rows, log_odds, len(batch))
        is_allowed = are_allowed(allowed, rows)
        users, movies = (to_array(rows[name], np.int32)[is_allowed] for name in ("row", "movie"))
        lists = _best(len(batch), users, movies, log_odds[is_allowed], n)
        if (served := self.serves(batch)).all():
            return lists
        return lists.only_for(served).filled_from(self.fallback.among(batch, allowed, n), len(batch.allowed))

    def log_odds(
        self, batch: Histories, rows: pl.DataFrame, margins: Floats, is_served: bool = False
    ) -> Floats:
        """From the forest's margins for these described candidates. `is_served`: to people, not in a benchmark."""
        return margins


def _behind_leaders(rows: pl.DataFrame, log_odds: Floats, users: int) -> Floats:
    """A movie from outside the pool passes none of its leaders, so that a longer list begins as a short one does."""
    is_outside = rows["retrievers"].to_numpy() == 0
    if not is_outside.any():
        return log_odds
    owners, heaps = to_array(rows["row"], np.int32), empty_heaps(users, _LEADERS)
    best_of_pairs(
        owners[~is_outside], to_array(rows["movie"], np.int32)[~is_outside], log_odds[~is_outside], heaps
    )
    leaders = Lists.from_heaps(heaps)
    bars = np.where(leaders.own == _LEADERS, leaders.scores[:, -1], np.inf)[owners]
    # They keep their order among themselves.
    held = bars - 0.01 / (1 + np.maximum(log_odds - bars, 0))
    return np.where(is_outside, np.minimum(log_odds, held), log_odds).astype(np.float32)


def _best(users: int, rows: Ints, movies: Ints, log_odds: Floats, n: int) -> Lists:
    heaps = empty_heaps(users, n)
    best_of_pairs(rows, movies, log_odds, heaps)
    lists = Lists.from_heaps(heaps)
    return Lists(lists.movies, sigmoid(lists.scores), lists.own)

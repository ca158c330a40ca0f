"""`reelrank.Model`: a strategy and its scores in one class, which changes itself when it is fitted."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, ClassVar

import polars as pl
from numpy.typing import ArrayLike

from reelrank.data.dataset import Dataset
from reelrank.data.histories import Histories
from reelrank.errors import ReelrankError
from reelrank.models.scores import Scores
from reelrank.models.strategy import Strategy
from reelrank.parts import argument_names
from reelrank.values import SearchSpace


class Model(ABC):
    """Subclass this to join the leaderboard. reelrank removes seen movies, breaks ties and fills short lists."""

    name: str = ""  # on the leaderboard; the class name if empty
    search_space: ClassVar[SearchSpace] = {}  # the arguments of its constructor that --tune varies

    @abstractmethod
    def fit(self, train: Histories, movies: pl.DataFrame) -> None:
        """Learn from every user's train ratings. Row i of `movies` describes movie i."""

    @abstractmethod
    def score(self, users: Histories) -> ArrayLike:
        """Users × movies, or one row for everybody. Higher is better; NaN and -inf mean never."""


@dataclass(frozen=True)
class FromModel(Strategy):
    """The model itself is fitted first, for its owner to look into. Further folds and cuts get unfitted copies."""

    model: Model
    _unfitted: list[Model] = field(default_factory=list, compare=False, repr=False)

    @property
    def search_space(self) -> SearchSpace:  # type: ignore[override]
        return self.model.search_space

    @property
    def unfitted(self) -> Model | None:
        """As it was before its first fit, if it could be copied."""
        return next(iter(self._unfitted), None)

    def arguments(self) -> dict[str, Any]:
        """As in scikit-learn, a model that is to be tuned keeps each argument in an attribute of the same name."""
        kind = type(self.model)
        names = argument_names(kind) if self.search_space else []
        if missing := [name for name in names if not hasattr(self.model, name)]:
            raise ReelrankError(
                f"To be tuned, {kind.__name__} must keep its argument {missing[0]} as self.{missing[0]}."
            )
        return {name: getattr(self.model, name) for name in names}

    def with_arguments(self, settings: Mapping[str, Any]) -> Strategy:
        return FromModel(type(self.model)(**self.arguments() | dict(settings))) if settings else self

    def fit(self, train: Dataset) -> Scores:
        if self._unfitted:
            model = deepcopy(self._unfitted[0])
        else:
            model = self.model
            with suppress(
                TypeError
            ):  # One that cannot be copied, as it holds a lock or the like, is fitted again.
                self._unfitted.append(deepcopy(model))
        model.fit(train.users(), train.catalogue.movies)
        return ModelScores(model)


class ModelScores(Scores):
    def __init__(self, model: Model) -> None:
        self._model = model

    def score(self, users: Histories) -> ArrayLike:
        return self._model.score(users)


def as_strategy(model: Strategy | Model) -> Strategy:
    return FromModel(model) if isinstance(model, Model) else model

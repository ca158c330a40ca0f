"""Strategies that rank by one score, the same for everyone."""

from dataclasses import dataclass
from typing import ClassVar

import polars as pl

from reelrank.data.dataset import Dataset
from reelrank.models.fitted import Chart, popular
from reelrank.models.strategy import Strategy


@dataclass(frozen=True)
class Popularity(Strategy):
    family = "classic"

    def fit(self, train: Dataset) -> Chart:
        return popular(train.catalogue)


@dataclass(frozen=True)
class MeanRating(Strategy):
    family = "classic"
    column: ClassVar[str] = "mean_rating"

    def fit(self, train: Dataset) -> Chart:
        return Chart.by(train.catalogue, pl.col(self.column))


@dataclass(frozen=True)
class DampedMean(MeanRating):
    column = "damped_mean"


@dataclass(frozen=True)
class Bayesian(MeanRating):
    column = "bayesian_score"

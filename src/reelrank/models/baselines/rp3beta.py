"""RP3beta (Paudel et al., 2017): a random walk from a like, by way of a user, to one of their likes."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl

from reelrank.data.arrays import Arrays, to_array
from reelrank.data.dataset import Dataset
from reelrank.models.item_cf import NeighbourSums
from reelrank.models.likes import liked_count
from reelrank.models.neighbours import most_likes_setting, nearest, nearest_memory, refuse_bots
from reelrank.models.strategy import Size, Strategy
from reelrank.values import Between, SearchSpace, setting

_MOST_TRIED = 500


@dataclass(frozen=True)
class Rp3beta(Strategy):
    """Each step's chance is raised to `alpha`, and the sum is divided by the last movie's likes to `beta`."""

    neighbours: int = setting(100, 1, 2000)
    alpha: float = setting(0.6, 0, 2)
    beta: float = setting(0.4, 0, 2)
    normalised: bool = setting(True)  # so that the weights from each movie add up to one
    max_user_likes: int = most_likes_setting()

    family = "rp3beta"
    search_space: ClassVar[SearchSpace] = {
        "neighbours": Between(10, _MOST_TRIED, log=True),
        "alpha": Between(0.0, 1.5),
        "beta": Between(0.0, 1.0),
        "normalised": [True, False],
    }

    def fit(self, train: Dataset) -> NeighbourSums:
        return NeighbourSums(train.learned("rp3beta", self), None)

    def learn(self, train: Dataset) -> Arrays:
        """With `beta` at both ends the walk is symmetric, and each pair is computed once. The rows are then mended."""
        refuse_bots(train, self.max_user_likes)
        likes = to_array(train.catalogue.movies["like_count"].head(liked_count(train)), np.float64)
        by_user = pl.len().over("user_id").cast(pl.Float64) ** (-self.alpha / 2)
        walks = nearest(train, self.neighbours, by_user, likes**-self.beta)
        totals = (
            walks["scores"].sum(axis=1).clip(1e-30) if self.normalised else likes ** (self.alpha - self.beta)
        )
        walks["scores"] /= totals[:, None]
        return walks

    def memory(self, size: Size) -> float:
        return nearest_memory(size, max(self.neighbours, _MOST_TRIED * size.has_trials))

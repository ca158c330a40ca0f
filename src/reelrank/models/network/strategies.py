"""The network's settings, and its two outputs as strategies."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl

from reelrank.data.arrays import Arrays, Floats
from reelrank.data.dataset import Dataset
from reelrank.models.genre_sets import GenreSets
from reelrank.models.head_movies import HeadMovies, dense_memory, head_setting, sample_users
from reelrank.models.network.examples import LATER, SOON, Task
from reelrank.models.network.scoring import OutputScores, TrainedNetwork
from reelrank.models.network.training import Trainer
from reelrank.models.strategy import Size, Strategy
from reelrank.values import Value, seed_setting, setting

_CONTENT_GENRES = 64  # the most common
_BANDS = 8  # overlapping ones, over the quantile of each trait


@dataclass(frozen=True)
class Network(Value):
    movies: int = head_setting()
    steps: int = setting(1400, shared="network_steps")
    seed: int = seed_setting()

    def fit(self, train: Dataset) -> TrainedNetwork:
        return TrainedNetwork(HeadMovies.of(train, self.movies), train.learned("network", self))

    def learn(self, train: Dataset) -> Arrays:
        head = HeadMovies.of(train, self.movies)
        return Trainer(
            head, _content(train, head), sample_users(train), train.catalogue.has_times, self.seed
        ).train(self.steps)


@dataclass(frozen=True)
class LongTerm(Strategy):
    network: Network = Network()

    family = "flagship"
    task: ClassVar[Task] = LATER

    def fit(self, train: Dataset) -> OutputScores:
        return OutputScores(train.fitted(self.network), self.task.name)

    def memory(self, size: Size) -> float:
        return dense_memory(size, self.network.movies)


@dataclass(frozen=True)
class Sequence(LongTerm):
    task = SOON

    def unsuited(self, train: Dataset) -> str:
        return "" if train.is_dated else "the data has no times"


def _content(train: Dataset, head: HeadMovies) -> Floats:
    """Each head movie's genres and traits, centred."""
    genres = GenreSets.of(train).unit_vectors(head.movies, _CONTENT_GENRES)
    quantiles = train.catalogue.traits[head.movies].select((pl.all().rank("min") - 1) / pl.len()).to_numpy().T
    bands = [
        np.maximum(0, 1 - abs((_BANDS - 1) * quantile[:, None] - np.arange(_BANDS))) for quantile in quantiles
    ]
    content = np.hstack([genres, *bands])
    centred: Floats = (content - content.mean(axis=0)).astype(np.float32)
    return centred

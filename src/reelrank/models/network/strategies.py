"""The network's settings, and its heads as strategies."""

from dataclasses import dataclass
from typing import ClassVar

from reelrank.data.arrays import Arrays
from reelrank.data.dataset import Dataset
from reelrank.models.network.content import content
from reelrank.models.network.ensemble import train_networks
from reelrank.models.network.scoring import HeadScores, TrainedNetwork
from reelrank.models.network.training import effort_setting
from reelrank.models.network.trunk import LATER, NEXT, SOON
from reelrank.models.strategy import Size, Strategy
from reelrank.models.timelines import all_timelines, timelines_memory
from reelrank.values import Value, seed_setting, setting

_BYTES_PER_MOVIE = 2500  # vectors, their gradients, and the priors


@dataclass(frozen=True)
class Network(Value):
    steps: int = setting(5000, shared="network_steps")
    effort: float = effort_setting()
    seed: int = seed_setting()

    def fit(self, train: Dataset) -> TrainedNetwork:
        return TrainedNetwork(train.learned("network", self))

    def learn(self, train: Dataset) -> Arrays:
        lines, threads = all_timelines(train), train.budget.threads
        return train_networks(lines, content(train), self.seed, self.steps, self.effort, threads)


@dataclass(frozen=True)
class LongTerm(Strategy):
    network: Network = Network()

    family = "flagship"
    head: ClassVar[int] = LATER
    only_tail: ClassVar[bool] = False

    def fit(self, train: Dataset) -> HeadScores:
        return HeadScores(train.fitted(self.network), self.head, self.only_tail)

    def memory(self, size: Size) -> float:
        return timelines_memory(size) + _BYTES_PER_MOVIE * size.movies


@dataclass(frozen=True)
class LongTail(LongTerm):
    """The same, without the most liked movies."""

    only_tail = True


@dataclass(frozen=True)
class Sequence(LongTerm):
    head = SOON

    def unsuited(self, train: Dataset) -> str:
        return "" if train.is_dated else "the data has no times"


@dataclass(frozen=True)
class NextRating(Sequence):
    head = NEXT

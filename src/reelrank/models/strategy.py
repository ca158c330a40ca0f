"""The model interface: a `Strategy` is fitted on a `Dataset`, and the `Fitted` result ranks `Histories`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from reelrank.data.dataset import Dataset
from reelrank.models.fitted import Fitted
from reelrank.values import Value
from reelrank.workspace.budget import MB


@dataclass(frozen=True)
class Size:
    """Of a ratings log."""

    ratings: int
    likes: int
    users: int
    movies: int

    @property
    def range_bytes(self) -> int:
        """What reading one range of its users takes."""
        return min(100 * self.ratings, 200 * MB)


class Strategy(Value, ABC):
    """A model's settings. Its version is that of the module which defines it, with all that the module imports."""

    family: ClassVar[str] = ""  # Strategies of a family share fitted parts, so they are scored in one pass.

    @abstractmethod
    def fit(self, train: Dataset) -> Fitted:
        """Slow work belongs in `train.learned`, which stores it: this is called in every run."""

    def memory(self, size: Size) -> float:
        """The most bytes that fitting and scoring hold at once, so that too small a budget is refused early."""
        return 0

    def unsuited(self, train: Dataset) -> str:
        """Why it should stay off the leaderboard of this data, if it should. It may still fill a pool."""
        return ""

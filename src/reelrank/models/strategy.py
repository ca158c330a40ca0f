"""The model interface: a `Strategy` is fitted on a `Dataset`, and the `Fitted` result ranks `Histories`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, ClassVar

from reelrank.data.dataset import Dataset
from reelrank.models.fitted import Fitted
from reelrank.values import SearchSpace, Value, own_settings, shared_settings, with_shared
from reelrank.workspace.budget import MB


@dataclass(frozen=True)
class Size:
    """Of a ratings log."""

    ratings: int
    likes: int
    users: int
    movies: int
    has_trials: bool = False  # which keep what they share in memory

    @property
    def range_bytes(self) -> int:
        """What reading one range of its users takes."""
        return min(100 * self.ratings, 200 * MB)


class Strategy(Value, ABC):
    """A model's settings. Its version is that of the module which defines it, with all that the module imports."""

    family: ClassVar[str] = ""  # Strategies of a family share fitted parts, so they are scored in one pass.
    search_space: ClassVar[SearchSpace] = {}  # the settings that --tune varies

    @abstractmethod
    def fit(self, train: Dataset) -> Fitted:
        """Slow work belongs in `train.learned`, which stores it: this is called in every run."""

    def arguments(self) -> dict[str, Any]:
        """The settings that can be given by name: its own, and any inside it that have a shared name."""
        own = own_settings(self)
        if is_dataclass(self):  # Someone's own strategy has plain fields for those that it wants tuned.
            own |= {
                item.name: getattr(self, item.name) for item in fields(self) if item.name in self.search_space
            }
        return own | shared_settings(self)

    def with_arguments(self, settings: Mapping[str, Any]) -> Strategy:
        strategy = with_shared(self, settings)
        if not is_dataclass(strategy):
            return strategy
        return replace(
            strategy, **{item.name: settings[item.name] for item in fields(strategy) if item.name in settings}
        )

    def memory(self, size: Size) -> float:
        """The most bytes that fitting and scoring hold at once, so that too small a budget is refused early."""
        return 0

    def unsuited(self, train: Dataset) -> str:
        """Why it should stay off the leaderboard of this data, if it should. It may still fill a pool."""
        return ""

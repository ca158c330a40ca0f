"""A movie recommender and benchmark for laptops, with every table open to SQL."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from reelrank.api.calls import benchmark, dataset, fit, load, strategy, top
    from reelrank.api.model import FittedModel
    from reelrank.api.workspace import Workspace
    from reelrank.data.dataset import Dataset
    from reelrank.data.histories import Histories
    from reelrank.errors import ReelrankError
    from reelrank.models.from_model import Model
    from reelrank.models.scores import Scores
    from reelrank.models.strategy import Strategy
    from reelrank.rank.pool import Offer, Retrieval
    from reelrank.values import Between

__all__ = [
    "Between",
    "Dataset",
    "FittedModel",
    "Histories",
    "Model",
    "Offer",
    "ReelrankError",
    "Retrieval",
    "Scores",
    "Strategy",
    "Workspace",
    "benchmark",
    "dataset",
    "fit",
    "load",
    "strategy",
    "top",
]
_HOMES = {
    "Between": "values",
    "Dataset": "data.dataset",
    "FittedModel": "api.model",
    "Workspace": "api.workspace",
    "Histories": "data.histories",
    "Model": "models.from_model",
    "Offer": "rank.pool",
    "ReelrankError": "errors",
    "Retrieval": "rank.pool",
    "Scores": "models.scores",
    "Strategy": "models.strategy",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `reelrank --help` loads no numerical library."""
    if name not in __all__:
        raise AttributeError(f"module 'reelrank' has no attribute {name!r}")
    return getattr(import_module(f"reelrank.{_HOMES.get(name, 'api.calls')}"), name)


def __dir__() -> list[str]:
    return __all__

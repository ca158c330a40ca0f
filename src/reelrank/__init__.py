"""A movie recommender and benchmark for laptops, with every table open to SQL."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from reelrank.api import Workspace, benchmark, top
    from reelrank.errors import ReelrankError
    from reelrank.retrieve.from_model import Model
    from reelrank.retrieve.histories import Histories

__all__ = ["Histories", "Model", "ReelrankError", "Workspace", "benchmark", "top"]
_HOMES = {"Histories": "retrieve.histories", "Model": "retrieve.from_model", "ReelrankError": "errors"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `reelrank --help` loads no numerical library."""
    if name not in __all__:
        raise AttributeError(f"module 'reelrank' has no attribute {name!r}")
    return getattr(import_module(f"reelrank.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__

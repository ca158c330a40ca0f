"""A model folder, opened."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from reelrank.api.recommending import Recommending
from reelrank.errors import plain_errors
from reelrank.workspace.budget import Budget

if TYPE_CHECKING:
    from reelrank.recommend.recommender import Recommender


class FittedModel(Recommending):
    """It stays as it was loaded, whatever then happens to the folder. `about` is what model.json said."""

    def __init__(self, path: Path, budget: Budget, trust_code: bool) -> None:
        budget.bind_libraries()
        with plain_errors():
            from reelrank.recommend.folder.loading import load_kit
            from reelrank.recommend.recommender import Recommender

            self.path, (self.about, kit) = path, load_kit(path, budget, trust_code)
        self._loaded, self._one_at_a_time = Recommender(kit), threading.Lock()

    def __repr__(self) -> str:
        return f"FittedModel({str(self.path)!r}: {self.about.strategy} on {self.about.data_name})"

    @property
    def synthetic(self) -> bool:
        return self.about.synthetic

    @property
    def input_paths(self) -> list[str]:
        return []

    @contextmanager
    def _recommender(self) -> Iterator[Recommender]:
        with self._one_at_a_time, plain_errors():
            yield self._loaded

"""Where things lie in a model folder.

Each fit has a folder of its own, and model.json names the current one. So a refit is one rename, and a reader
never meets a mixture.
"""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from reelrank.errors import ReelrankError

FORMAT = 1
MANIFEST, GRAPH, FITS = "model.json", "parts.json", "fit-*"


@dataclass(frozen=True)
class About:
    """What model.json says."""

    fit: str
    fitted_at: str  # in UTC
    strategy: str
    settings: dict[str, Any]
    data_name: str
    synthetic: bool
    ratings: int
    users: int
    movies: int
    has_histories: bool
    reelrank_version: str
    reelrank_model_format: int = FORMAT

    @classmethod
    def read(cls, root: Path) -> About:
        if not (root / MANIFEST).is_file():
            raise ReelrankError(
                f"There is no model at {root}. `reelrank fit DATA --output FOLDER` makes one."
            )
        try:
            stored = json.loads((root / MANIFEST).read_bytes())
            if stored["reelrank_model_format"] > FORMAT:
                raise ReelrankError(f"{root} was written by a newer reelrank. Upgrade to open it.")
            return cls(**stored)
        except (ValueError, KeyError, TypeError) as error:
            raise ReelrankError(f"{root / MANIFEST} is damaged, or is not reelrank's.") from error

    def as_json(self) -> str:
        return json.dumps(asdict(self), indent=1, default=str)

"""The forms in which the API takes paths, filters and lengths."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reelrank.errors import ReelrankError
from reelrank.values import checked

if TYPE_CHECKING:
    from reelrank.recommend.filters import MovieFilter

PathLike = str | Path
FileOrFrame = Any  # a path, or a Polars, pandas or Arrow frame; for data, also a dict of frames
Genres = str | Sequence[str] | None
Years = str | int | None


def as_path(given: PathLike) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise ReelrankError(f"Expected a path, not a {type(given).__name__}.")
    return Path(given).expanduser()


def as_filter(genre: Genres, year: Years) -> MovieFilter:
    from reelrank.recommend.filters import MovieFilter

    return MovieFilter.of(genre, year)


def as_length(n: int) -> int:
    return min(int(checked("n", n, int, 1, 2**63)), 2**31 - 1)

"""Data frames in place of files: each becomes a temporary Parquet file, and is read as any other."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from reelrank.errors import ReelrankError

_ROLES = ("ratings", "movies", "tags", "links")


@contextmanager
def as_file(given: Any, stem: str) -> Iterator[Any]:
    """None and paths pass as they are. A Polars, pandas or Arrow frame gives a file, and a dict of them a folder."""
    if given is None or isinstance(given, str | os.PathLike):
        yield given
        return
    with tempfile.TemporaryDirectory(prefix="reelrank-", ignore_cleanup_errors=True) as temporary:
        (folder := Path(temporary) / "data frame").mkdir()
        if not isinstance(given, Mapping):
            yield _written(given, folder / f"{stem}.parquet")
        elif "ratings" in given and set(given) <= set(_ROLES):
            for role, frame in given.items():
                _written(frame, folder / f"{role}.parquet")
            yield folder
        else:
            raise ReelrankError(
                f"A dict of frames needs the key ratings, and may have {', '.join(_ROLES[1:])}."
            )


def _written(frame: Any, path: Path) -> Path:
    import polars as pl
    import pyarrow as pa
    import pyarrow.parquet as pq

    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        frame.lazy().sink_parquet(path)
        return path
    try:
        table = pa.table(frame)
    except (TypeError, ValueError, pa.ArrowException) as error:
        raise ReelrankError(
            f"Expected a path or a Polars, pandas or Arrow frame. This {type(frame).__name__} gave: {error}"
        ) from error
    pq.write_table(table, path)
    return path

"""Refusing a budget that is too small before the work starts. Steps run one after another, so the largest decides."""

from collections.abc import Sequence
from typing import Protocol

import polars as pl

from reelrank.data.log import Log
from reelrank.models.strategy import Size
from reelrank.sources.locate import Source
from reelrank.workspace.budget import MB, Budget

# As measured, rounded up.
_SQL_STEPS = 250 * MB  # the most that reading and the per-user queries take, however large the data
_SQL_BYTES_PER_RATING, _BYTES_PER_USER = 60, 150


class Demanding(Protocol):
    def memory(self, size: Size) -> float: ...


def require_memory_to_read(budget: Budget, source: Source, strategies: Sequence[Demanding]) -> None:
    """Before the data is counted, refuse only a budget that even reading would break, with a generous guess."""
    file = source.files["ratings"]
    ratings = file.stat().st_size // (5 if file.suffix.lower() in (".zip", ".gz", ".parquet") else 20)
    if not budget.fits(_sql_steps(ratings)):
        guesses = (
            Size(ratings, ratings * 2 // 3, ratings // each + 1, int(30 * ratings**0.5)) for each in (50, 200)
        )
        budget.require(max(_peak(guess, strategies) for guess in guesses), "this data")


def require_memory(log: Log, strategies: Sequence[Demanding], has_trials: bool = False) -> None:
    tables = log.tables
    counts, threshold = tables.read("rating_counts"), tables.read("log_scale")["like_threshold"].item()
    size = Size(
        ratings=int(counts["row_count"].sum()),
        likes=int(counts.filter(pl.col("rating") >= threshold)["row_count"].sum()),
        users=int(tables.read("user_ranges")["user_count"].sum()),
        movies=len(tables.read("movie_totals")),
        has_trials=has_trials,
    )
    tables.cache.budget.require(_peak(size, strategies), f"{size.ratings:,} ratings with these strategies")


def _sql_steps(ratings: int) -> int:
    return min(_SQL_STEPS, _SQL_BYTES_PER_RATING * ratings)


def _peak(size: Size, strategies: Sequence[Demanding]) -> float:
    return max(
        [_sql_steps(size.ratings) + _BYTES_PER_USER * size.users, *(one.memory(size) for one in strategies)]
    )

"""How much memory a job needs, so that a budget too small for it is refused before the work starts.

The figures are measured ones, rounded up. Steps run one after another, so the largest decides.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from reelrank.listings import Listing
from reelrank.retrieve.core import SAMPLE_RATINGS
from reelrank.retrieve.neighbours import bytes_needed
from reelrank.settings import Settings
from reelrank.sources.locate import Source
from reelrank.workspace.budget import MB
from reelrank.workspace.scope import Scope
from reelrank.workspace.store import Store

_SQL_STEPS = 250 * MB  # the most that reading and the per-user queries take, however large the data
_RANKERS = {"lightgbm", "ensemble_xgboost", "ensemble_lightgbm"}


@dataclass(frozen=True)
class Size:
    ratings: int
    likes: int
    users: int
    movies: int


def require_memory_to_read(
    store: Store, source: Source, settings: Settings, listings: Sequence[Listing]
) -> None:
    """Before the data is counted, refuse only a budget that even reading would break, with a generous guess."""
    file = source.files["ratings"]
    ratings = file.stat().st_size // (20 if file.suffix.lower() in (".csv", ".tsv", ".dat", ".data") else 5)
    if not store.budget.fits(_sql_steps(ratings)):
        guesses = (
            Size(ratings, ratings * 2 // 3, ratings // each + 1, int(30 * ratings**0.5)) for each in (50, 200)
        )
        store.budget.require(max(_peak(guess, settings, listings) for guess in guesses), "this data")


def require_memory(store: Store, listings: Sequence[Listing]) -> None:
    if not listings:
        return
    ratings, like_threshold = (
        store.scan("ratings"),
        Scope(store).read("rating_scale")["like_threshold"].item(),
    )
    likes = ratings.select((pl.col("rating") >= like_threshold).sum()).collect().item()
    totals, ranges = store.scan("movie_totals").collect(), store.scan("user_ranges").collect()
    size = Size(int(ranges["rating_count"].sum()), likes, int(ranges["user_count"].sum()), len(totals))
    store.budget.require(
        _peak(size, store.settings, listings), f"{size.ratings:,} ratings with these strategies"
    )


def _sql_steps(ratings: int) -> int:
    return min(_SQL_STEPS, 60 * ratings)


def _peak(size: Size, settings: Settings, listings: Sequence[Listing]) -> float:
    names, learners = {listing.name for listing in listings}, min(size.users, settings.ranker_users)
    neighbours = bytes_needed(size.likes, size.movies, settings.neighbours) + min(100 * MB, 60 * size.ratings)
    steps: list[float] = [_sql_steps(size.ratings) + 150 * size.users]
    if names & {"item_cf", *_RANKERS}:
        steps.append(neighbours)
    if names & _RANKERS:
        examples = learners * min(
            size.likes / size.users * (1 + settings.base_negatives), 4 * settings.pool_size
        )
        steps.append(100 * examples + 130 * MB)
    if any(listing.family == "flagship" for listing in listings):
        matrices = 4 * min(size.movies, settings.ease_movies) ** 2 * (3 if "flagship" in names else 1)
        fitting = max(70 * min(size.ratings, SAMPLE_RATINGS), 30 * size.likes, neighbours)
        steps.append(matrices + max(fitting, 40_000 * learners) + 150 * MB)
    return max(steps)

"""Is a win beyond noise? Each strategy against the winner, on the same users."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from reelrank.data.arrays import Floats
from reelrank.evaluate.verdict import FEWEST_USERS, why_no_winner
from reelrank.versions import version
from reelrank.workspace.cache import Stored
from reelrank.workspace.tables import Tables

_ABOUT = f"""One row per strategy, k and cohort: its NDCG against the best one's, paired by user.
  winner: the strategy with the highest NDCG; null in a tie, at zero, or with under {FEWEST_USERS} users
  gap: the highest NDCG less this strategy's
  gap_low, gap_high: a 95% percentile interval, from resampling users
  within_noise: the interval reaches zero or users are too few, so the gap may be chance"""
_DRAWS_AT_ONCE = 2_000_000


def build_comparisons(tables: Tables) -> None:
    leaderboard, metrics = tables.stored("leaderboard"), tables.stored("user_metrics")
    samples, seed = tables.variables["bootstrap_samples"], tables.variables["seed"]

    parts = (_compared(board, metrics, samples, seed) for board in leaderboard.read().partition_by("cohort"))
    recipe = [leaderboard.key, samples, seed, version(__name__)]
    tables.show("comparisons", tables.cache.written("comparisons", "comparisons", recipe, parts), _ABOUT)


def of_cohort(metrics: pl.LazyFrame, cohort: str) -> pl.LazyFrame:
    return metrics.filter(cohort == "all" or pl.col("is_warm") == (cohort == "warm"))


def _compared(board: pl.DataFrame, metrics: Stored, samples: int, seed: int) -> pl.DataFrame:
    users, by_length = of_cohort(metrics.scan(), board["cohort"][0]), board.partition_by("k")
    gaps = np.hstack([_gaps(users.filter(k=rows["k"][0]), rows) for rows in by_length])
    low, high = interval([draws @ gaps / len(gaps) for draws in resamples(len(gaps), samples, seed)])
    winners = {
        rows["k"][0]: None if why_no_winner(rows.to_dicts()) else rows["strategy"][0] for rows in by_length
    }
    return board.select(
        "strategy",
        "k",
        "cohort",
        winner=pl.col("k").replace_strict(winners, return_dtype=pl.String),
        gap=gaps.mean(axis=0),
        gap_low=low,
        gap_high=high,
        within_noise=(low <= 0) | (len(gaps) < FEWEST_USERS),
    )


def _gaps(metrics: pl.LazyFrame, board: pl.DataFrame) -> Floats:
    """Users × strategies, in the order of the board, whose first row is the best."""
    by_strategy = metrics.sort("user_id").group_by("strategy").agg("ndcg").collect()
    ndcg = board.select("strategy").join(by_strategy, on="strategy", maintain_order="left")["ndcg"].explode()
    by_user = ndcg.to_numpy().reshape(len(board), -1).T
    gaps: Floats = by_user[:, :1] - by_user
    return gaps


def resamples(users: int, samples: int, seed: int) -> Iterator[Floats]:
    """Blocks of samples × users: how often each user is drawn."""
    random, at_once = np.random.default_rng(seed), max(1, _DRAWS_AT_ONCE // users)
    for done in range(0, samples, at_once):
        picks = random.integers(users, size=(min(at_once, samples - done), users), dtype=np.int32)
        yield np.array([np.bincount(pick, minlength=users) for pick in picks], np.float64)


def interval(blocks: list[Floats]) -> Floats:
    """The 95% percentile interval of each column."""
    ends: Floats = np.quantile(np.concatenate(blocks), [0.025, 0.975], axis=0).round(12)
    return ends

"""Is a win beyond noise? Each strategy against the winner, on the same users."""

import numpy as np
import polars as pl

from reelrank.retrieve.arrays import Floats
from reelrank.workspace.scope import Scope

_ABOUT = """One row per strategy, k and cohort: its NDCG against the winner's, paired by user.
  winner: the strategy with the highest NDCG for this k and cohort
  gap: the winner's NDCG less this strategy's
  gap_low, gap_high: a 95% percentile interval, from resampling users
  within_noise: the interval reaches zero, so the win over this strategy may be chance"""
_DRAWS_AT_ONCE = 2_000_000


def build_comparisons(scope: Scope) -> None:
    store, settings = scope.store, scope.store.settings
    if "comparisons" in store:
        return
    with store.step("comparisons", [scope.table("leaderboard")], ["seed", "bootstrap_samples"]) as step:
        output = step.table("comparisons", _ABOUT)
        for (cohort,), board in scope.read("leaderboard").group_by("cohort", maintain_order=True):
            board = board.select("strategy", "k", "cohort", winner=pl.col("strategy").first().over("k"))
            metrics = scope.scan("user_metrics").filter(
                cohort == "all" or pl.col("is_warm") == (cohort == "warm")
            )
            gaps = np.hstack(
                [_gaps(metrics.filter(k=k), rows) for (k,), rows in board.group_by("k", maintain_order=True)]
            )
            low, high = _bootstrap(gaps, settings.bootstrap_samples, settings.seed)
            columns = {"gap": gaps.mean(axis=0), "gap_low": low, "gap_high": high}
            noisy = (pl.col("gap_low") <= 0) | (len(gaps) < 2)
            output.append(board.hstack(pl.DataFrame(columns)).with_columns(within_noise=noisy))


def _gaps(metrics: pl.LazyFrame, board: pl.DataFrame) -> Floats:
    """Users × strategies, in the order of the board, whose first row is the winner."""
    by_strategy = metrics.sort("user_id").group_by("strategy").agg("ndcg").collect()
    ndcg = board.join(by_strategy, on="strategy", maintain_order="left")["ndcg"].explode().to_numpy()
    ndcg = ndcg.reshape(len(board), -1).T
    gaps: Floats = ndcg[:, :1] - ndcg
    return gaps


def _bootstrap(gaps: Floats, samples: int, seed: int) -> Floats:
    random, users = np.random.default_rng(seed), len(gaps)
    at_once = max(1, _DRAWS_AT_ONCE // users)
    means = []
    for done in range(0, samples, at_once):
        picks = random.integers(users, size=(min(at_once, samples - done), users), dtype=np.int32)
        means.append(
            np.array([np.bincount(pick, minlength=users) for pick in picks], np.float64) @ gaps / users
        )
    interval: Floats = np.quantile(np.concatenate(means), [0.025, 0.975], axis=0).round(12)
    return interval

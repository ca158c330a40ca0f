"""From the stored lists to the leaderboard and the tables around it."""

import json
from collections.abc import Mapping, Sequence

import polars as pl

from reelrank.errors import ReelrankError
from reelrank.evaluate.comparisons import build_comparisons
from reelrank.listings import METRICS
from reelrank.sql_files import sql_files
from reelrank.workspace.cache import Stored
from reelrank.workspace.manifest import Run
from reelrank.workspace.relations import Query, Union
from reelrank.workspace.tables import Tables

Fold = tuple[Tables, Mapping[str, Stored]]  # a split's tables, and each strategy's lists
_STRATEGIES = """One row per strategy on the leaderboard.
  label: S1 to S7 for the classic strategies
  place: the order in which they were listed
  settings: as JSON
  is_tuned: whether --tune chose some of them"""
_COLUMNS = dict.fromkeys(("strategy", "label", "description", "settings"), pl.String) | {
    "is_tuned": pl.Boolean
}


def strategy_rows(rows: Sequence[tuple[str, str | None, str, Mapping[str, object], bool]]) -> pl.DataFrame:
    return pl.DataFrame(
        [(*row, json.dumps(settings, default=str), is_tuned) for *row, settings, is_tuned in rows],
        _COLUMNS,
        orient="row",
    )


def build_results(folds: Sequence[Fold], strategies: pl.DataFrame) -> Tables:
    """`user_metrics`, `leaderboard` and `comparisons` pool all the folds. The other tables describe the first."""
    first = folds[0][0]
    listed = first.show(
        "strategies", first.cache.rows("strategies", strategies.with_row_index("place")), _STRATEGIES
    )
    meanings = "".join(f"\n  {name}: {sql_files()[name].comment}" for name in METRICS)
    scored = []
    for number, (cut, lists) in enumerate(folds):
        tables = cut.child("evaluate").define(
            strategies=listed, lists=Union([lists[name] for name in strategies["strategy"]])
        )
        metrics, name = _metrics(tables), "fold1_" * (len(folds) > 1 and not number) + "user_metrics"
        scored.append(
            tables.define(user_metrics=tables.store(name, metrics, metrics.file.comment + meanings))
        )
    pooled = scored[0].child("evaluate").borrow(scored[0], "strategies", "user_metrics")
    if len(folds) > 1:
        means = pooled.query(
            "pooled_metrics", fold_metrics=Union([tables["user_metrics"] for tables in scored])
        )
        pooled.define(user_metrics=pooled.store("user_metrics", means, means.file.comment + meanings))
    for name in ("beyond_accuracy", "accuracy_by_activity"):
        scored[0].stored(name).ensure()
    build_comparisons(pooled)
    return scored[0]


def _metrics(tables: Tables) -> Query:
    outcomes = tables.query("outcomes")
    for name in METRICS:
        outcomes = tables.query(name, outcomes=outcomes)
    return tables.query("user_metrics", outcomes=outcomes)


def require_leaderboard(run: Run, one_fold_for: str = "") -> None:
    if "leaderboard" not in run.tables:
        raise ReelrankError("The workspace holds no finished benchmark. Run `reelrank benchmark` first.")
    if one_fold_for and run.settings.get("folds", 1) > 1:
        raise ReelrankError(
            f"{run.name} pools {run.settings['folds']} folds, and `{one_fold_for}` needs a single split. "
            "Benchmark without --folds, or pick such a run with --run."
        )


def explored(tables: Tables) -> Tables:
    """A finished run's tables, and those of sql/explore/ over them. The latter follow an upgrade."""
    explore = tables.child("explore")
    return explore.define(marked=lambda: explore.query("both_sides"))

"""From the stored lists to the leaderboard and the tables around it."""

import re
from collections.abc import Sequence

import polars as pl

from reelrank.errors import ReelrankError
from reelrank.evaluate.comparisons import build_comparisons
from reelrank.evaluate.records import record_steps
from reelrank.evaluate.scoring import lists_table
from reelrank.listings import Listing
from reelrank.rank.forest import FILE_NAME, Forest
from reelrank.workspace.scope import Scope
from reelrank.workspace.store import Store

EVALUATE_STEP = "evaluate"
_STRATEGIES = """One row per strategy on the leaderboard.
  label: S1 to S7 for the classic strategies
  place: the order in which they were listed"""
_IMPORTANCES = """One row per ranker and feature.
  gain: the total gain of the splits on the feature
  share: its part of the ranker's whole gain"""


def require_leaderboard(store: Store) -> None:
    if "leaderboard" not in store:
        raise ReelrankError(f"{store.root} holds no finished benchmark. Run `reelrank benchmark` first.")


def outside_strategies(store: Store) -> list[str]:
    tables = store.manifest.tables
    return sorted(name.removeprefix(lists_table("")) for name in tables if tables[name].step == EVALUATE_STEP)


def build_results(scope: Scope, listings: Sequence[Listing]) -> None:
    """Lists that `reelrank evaluate` brought in stay on the leaderboard for as long as the split is unchanged."""
    store = scope.store
    rows = {listing.name: (listing.label, listing.description) for listing in listings}
    rows |= dict.fromkeys(outside_strategies(store), (None, "lists made by another tool"))
    schema = dict.fromkeys(("strategy", "label", "description"), pl.String)
    strategies = pl.DataFrame([(name, *rest) for name, rest in rows.items()], schema, orient="row")
    lists = [lists_table(name) for name in rows]
    store.save_rows(
        "strategies", _STRATEGIES, strategies.with_row_index("place"), needs=lists, uses=["strategies"]
    )

    scope.table("recommendations", lists=lists)
    for name in ("leaderboard", "beyond_accuracy", "accuracy_by_activity"):
        scope.table(name)
    build_comparisons(scope)
    _describe_rankers(scope, list(rows))
    record_steps(store)


def _describe_rankers(scope: Scope, strategies: list[str]) -> None:
    store, entries = scope.store, scope.store.manifest.entries
    needs = {name: entries[lists_table(name)].needs for name in strategies}
    models = {
        name: need
        for name in strategies
        for need in needs[name]
        if re.fullmatch(f"(early_|sitting_|late_)?{name}_model", need) and FILE_NAME in entries[need].files
    }
    if not models:
        return
    forests = {name: Forest.load(store.folder(model)) for name, model in models.items()}
    gains = pl.concat(
        pl.DataFrame({"strategy": name, "feature": forest.features, "gain": forest.gains})
        .with_columns(share=(pl.col("gain") / pl.col("gain").sum()).fill_nan(0))
        .sort("gain", descending=True, maintain_order=True)
        for name, forest in forests.items()
    )
    store.save_rows("feature_importances", _IMPORTANCES, gains, needs=["strategies"])
    tables = {"features": "candidates", "flagship_features": "flagship_candidates"}
    pools = [pool for seen, pool in tables.items() if any(seen in names for names in needs.values())]
    scope.table("pool_recall", after=["strategies"], pools=pools)

"""Runs side by side: a line on each, and the difference between two."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl

from reelrank.data.arrays import Floats
from reelrank.errors import ReelrankError
from reelrank.evaluate.comparisons import interval, of_cohort, resamples
from reelrank.evaluate.results import require_leaderboard
from reelrank.evaluate.verdict import FEWEST_USERS, headline_cohort, why_no_winner
from reelrank.progress import log
from reelrank.workspace.manifest import Run
from reelrank.workspace.tables import Tables

_TEXT, _WHOLE = pl.String, pl.Int64
_RUN_COLUMNS = {"run": _TEXT, "finished_at": _TEXT, "data": _TEXT, "split": _TEXT, "strategies": _WHOLE}
_RUN_COLUMNS |= {"cohort": _TEXT, "users": _WHOLE, "k": _WHOLE, "winner": _TEXT}
_MOST_CHANGES = 6


def describe_runs(runs: Sequence[Run], tables_of: Callable[[Run], Tables]) -> pl.DataFrame:
    """Oldest first. `changed` names the settings that differ from those of the run before."""
    rows = []
    for before, run in zip([None, *runs], runs, strict=False):
        about = (
            run.name,
            run.finished_at,
            run.data_name + " (synthetic)" * run.synthetic,
            run.settings["split"],
        )
        rows.append((*about, *_headline(run, tables_of(run)), _changes(before, run) if before else ""))
    return pl.DataFrame(rows, {**_RUN_COLUMNS, "ndcg": pl.Float64, "changed": _TEXT}, orient="row")


def _headline(run: Run, tables: Tables) -> Sequence[object]:
    try:
        board = tables.read("leaderboard")
    except ReelrankError:
        log.warning("The leaderboard of %s is damaged.", run.name)
        return [None] * 6
    best = board.filter(cohort=headline_cohort(board.to_dicts()), k=board["k"].max()).to_dicts()
    winner = None if why_no_winner(best) else best[0]["strategy"]
    return len(best), best[0]["cohort"], best[0]["users"], best[0]["k"], winner, best[0]["ndcg"]


def compare_runs(first: Run, second: Run, tables_of: Callable[[Run], Tables]) -> pl.DataFrame:
    """One row per cohort, k and strategy that both have, and one for their two best if those differ."""
    for run in (first, second):
        require_leaderboard(run)
    tables = tables_of(first), tables_of(second)
    boards = [one.read("leaderboard").partition_by("cohort", "k", as_dict=True) for one in tables]
    parts = [
        _compared(cohort, k, board, boards[1][cohort, k], tables, second.settings)
        for (cohort, k), board in boards[0].items()
        if (cohort, k) in boards[1]
    ]
    if not parts:
        raise ReelrankError(f"{first.name} and {second.name} share no k, so their scores cannot be compared.")
    if changes := _changes(first, second):
        log.info("%s differs from %s in: %s", second.name, first.name, changes)
    if not _same_truth(*tables):
        log.warning(
            "The runs hold out different likes, so a difference may be in the question and not in the models."
        )
    return pl.concat(parts)


def _compared(
    cohort: str, k: int, a: pl.DataFrame, b: pl.DataFrame, tables: Sequence[Tables], settings: dict[str, Any]
) -> pl.DataFrame:
    """Users are resampled from all of either run. That pairs those in both, and leaves the others independent."""
    pairs = [(name, name) for name in a["strategy"] if name in b["strategy"]]
    pairs += [best] if (best := (a["strategy"][0], b["strategy"][0])) not in pairs else []
    metrics = [
        of_cohort(one.scan("user_metrics"), cohort)
        .filter(k=k)
        .select("strategy", pl.col("user_id").cast(_TEXT), "ndcg")
        .collect()
        for one in tables
    ]
    users = pl.concat(rows.select("user_id") for rows in metrics).unique().sort("user_id")
    before, after = (
        _by_user(rows, names, users) for rows, names in zip(metrics, zip(*pairs, strict=True), strict=True)
    )
    draws = resamples(len(users), settings["bootstrap_samples"], settings["seed"])
    low, high = interval([_means(block, after) - _means(block, before) for block in draws])
    counts = a["users"][0], b["users"][0]
    return pl.DataFrame(pairs, ["strategy_a", "strategy_b"], orient="row").with_columns(
        k=k,
        cohort=pl.lit(cohort),
        users_a=counts[0],
        users_b=counts[1],
        ndcg_a=np.nanmean(before, axis=0),
        ndcg_b=np.nanmean(after, axis=0),
        difference=np.nanmean(after, axis=0) - np.nanmean(before, axis=0),
        difference_low=low,
        difference_high=high,
        paired=counts[0] == counts[1] == len(users),
        within_noise=((low <= 0) & (high >= 0)) | (min(counts) < FEWEST_USERS),
    )


def _by_user(metrics: pl.DataFrame, strategies: Sequence[str], users: pl.DataFrame) -> Floats:
    """Users × strategies; NaN for a user whom the run did not score."""
    columns = (
        users.join(metrics.filter(strategy=name), "user_id", "left", maintain_order="left")
        for name in strategies
    )
    return np.column_stack([column["ndcg"].to_numpy() for column in columns])


def _means(draws: Floats, values: Floats) -> Floats:
    means: Floats = draws @ np.nan_to_num(values) / np.maximum(draws @ ~np.isnan(values), 1)
    return means


def _same_truth(*tables: Tables) -> bool:
    a, b = (
        one.scan("truth").select(pl.len(), pl.struct(pl.all().cast(_TEXT)).hash().sum()).collect()
        for one in tables
    )
    return a.equals(b)


def _changes(before: Run, after: Run) -> str:
    changed = [
        f"{name}={','.join(map(str, value)) or 'all' if isinstance(value, list) else value}"
        for name, value in after.settings.items()
        if before.settings.get(name, value) != value
    ]
    if {file["sha256"] for file in before.inputs.values()} != {
        file["sha256"] for file in after.inputs.values()
    }:
        changed.insert(0, "data")
    return " ".join(changed[:_MOST_CHANGES]) + " …" * (len(changed) > _MOST_CHANGES)

"""What the rankers could choose from, and what they relied on."""

import polars as pl

from reelrank.report import charts
from reelrank.report.cards import Card, Grid, Section
from reelrank.report.charts import axis
from reelrank.report.run import Run, highest
from reelrank.report.words import count, percent

_FEATURES_DRAWN = 12


def rankers(run: Run) -> Section | None:
    cards = []
    if "pool_recall" in run.record.tables:
        pools = run.read("pool_recall").drop_nans("recall")
        cards += [_pool(rows) for rows in pools.partition_by("pool")]
    if "feature_importances" in run.record.tables:
        cards += [_gains(run, rows) for rows in run.read("feature_importances").partition_by("strategy")]
    intro = (
        "Retrievers fill a pool of candidates, and a ranker orders it: "
        "a like outside the pool cannot be found. S5 to S7 share the classic pool, and the flagship has its own. "
        "A feature's gain is how much the ranker's splits on it lower its error in training. "
        "The manual's page Method describes each retriever and feature."
    )
    return Section("Rankers", cards, intro) if cards else None


def _pool(rows: pl.DataFrame) -> Card:
    whole, parts = rows.filter(retriever="all").row(0, named=True), rows.filter(pl.col("retriever") != "all")
    best = highest(parts, "recall")
    finding = (
        f"With {count(whole['mean_size'], 'candidate')} a user, the pool holds {percent(whole['recall'])} of "
        f"warm users' held-out likes; {best['retriever']} alone holds {percent(best['recall'])}."
    )
    series = {
        "Recall": [whole["recall"], *parts["recall"]],
        "Found by no other": [None, *parts["unique_recall"]],
    }
    figure = charts.ranking(["whole pool", *parts["retriever"]], "Retriever", series, axis("Recall", ".1%"))
    return Card(f"Recall of the {whole['pool']} pool", finding, ["pool_recall"], figure)


def _gains(run: Run, rows: pl.DataFrame) -> Card:
    best, drawn = highest(rows, "share"), rows.head(_FEATURES_DRAWN)
    finding = (
        f"{best['feature']} brings {percent(best['share'])} of the gain, "
        f"the most of {count(len(rows), 'feature')}."
    )
    if not best["share"]:
        finding = "This ranker made no split, so no feature has any gain."
    figure = charts.ranking(
        list(drawn["feature"]), "Feature", {"": drawn["share"]}, axis("Share of gain", ".1%")
    )
    cells = [(feature, percent(share)) for feature, share in rows["feature", "share"].rows()]
    rest = [Grid(["Feature", "Share of gain"], "wr", cells, folded=f"All {len(rows)} features")]
    title = f"Feature importance: {run.name(best['strategy'])}"
    return Card(title, finding, ["feature_importances"], figure, rest if len(rows) > len(drawn) else [])

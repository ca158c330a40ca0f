"""How ratings spread over movies."""

import numpy as np
import polars as pl

from reelrank.report import charts
from reelrank.report.cards import Card, Grid, Section
from reelrank.report.charts import ORANGE, axis, log_axis
from reelrank.report.run import Run
from reelrank.report.words import count, percent, title

_POINTS = 300


def popularity(run: Run) -> Section:
    ranks = run.read("movie_ranks")
    drawn = ranks[np.unique(np.geomspace(1, len(ranks), _POINTS).round().astype(int)) - 1]
    return Section(
        "Movies", [_long_tail(ranks, drawn), _concentration(run, drawn), _most_rated(ranks.head(10))]
    )


def _long_tail(ranks: pl.DataFrame, drawn: pl.DataFrame) -> Card:
    counts = ranks["rating_count"]
    figure = charts.figure(
        [charts.line(drawn["rank"], drawn["rating_count"])],
        log_axis("Movies, most rated first"),
        log_axis("Ratings"),
        400,
    )
    finding = (
        f"The most rated movie has {count(counts[0], 'rating')}, "
        f"and the middle one {counts[len(counts) // 2]:,}."
    )
    return Card("The long tail", finding, ["movie_ranks"], figure, width="third")


def _concentration(run: Run, drawn: pl.DataFrame) -> Card:
    levels = run.read("movie_concentration")
    labels = [
        f"{share:.0%}: {count(movies, 'movie')}" for share, movies in levels["rating_share", "movies"].rows()
    ]
    traces = [
        charts.line(drawn["rank"], drawn["cumulative_share"]),
        charts.dots(levels["movies"], levels["rating_share"], ORANGE, labels=labels),
    ]
    figure = charts.figure(
        traces, log_axis("Movies, most rated first"), axis("Share of all ratings", ".1%"), 400
    )
    half, most, nearly_all = map(percent, levels["movie_share"])
    finding = f"{half} of rated movies hold half of the ratings, {most} hold 80%, and {nearly_all} hold 95%."
    return Card("Concentration", finding, ["movie_ranks", "movie_concentration"], figure, width="third")


def _most_rated(top: pl.DataFrame) -> Card:
    cells = [
        (row["rank"], title(row), f"{row['rating_count']:,}", f"{row['mean_rating']:.2f}")
        for row in top.to_dicts()
    ]
    finding = f"These {len(top)} hold {percent(top['cumulative_share'][-1])} of all ratings."
    grid = Grid(["#", "Movie", "Ratings", "Mean"], "rwrr", cells)
    return Card("The most rated", finding, ["movie_ranks"], grids=[grid], width="third")

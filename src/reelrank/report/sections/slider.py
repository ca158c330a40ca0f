"""The two cards that follow the λ control, and what they show at each of its stops."""

from typing import Any

import polars as pl

from reelrank.report import charts
from reelrank.report.cards import Card, Grid
from reelrank.report.charts import GREY, axis
from reelrank.report.run import Row, Run, highest, lowest
from reelrank.report.words import count, title

_TOP = 10


def cards(run: Run) -> list[Card]:
    """assets/slider.js fills in whatever depends on λ."""
    grid = Grid(["#", "Movie", "Damped", "Plain", "Ratings"], "rwrrr", [])
    note = "Not stored: reelrank top runs this query for any λ."
    return [_pulls(run), Card("The top ten", "", ["top_movies"], grids=[grid], note=note, key="top")]


def _pulls(run: Run) -> Card:
    examples = run.read("damping_examples")
    rows = examples.filter(damping=examples["damping"][0])
    names = [f"{title(row)}, {count(row['rating_count'], 'rating')}" for row in rows.to_dicts()]
    hover = {"hovertext": names, "hovertemplate": "%{hovertext}: %{y}"}
    places, means = rows["place", "mean_rating"]
    traces = [
        charts.line([], [], "#9ca3af", mode="lines", hoverinfo="skip"),
        charts.dots(places, means, GREY, {"size": 7, "symbol": "circle-open"}, name="Plain") | hover,
        charts.dots(places, means, marker={"size": 7}, name="Damped") | hover,
    ]
    ticks = rows.gather_every(12)
    x = axis("Ratings of the movie, fewest first", tickvals=list(ticks["place"]), zeroline=False)
    x["ticktext"] = [f"{number:,}" for number in ticks["rating_count"]]
    shapes = [charts.rule(run.snapshot["mean_rating"], "μ", "y")]
    figure = charts.figure(traces, x, axis("Mean rating", ".3f"), 340, shapes=shapes)
    name = f"Plain against damped, {count(len(rows), 'movie')}"
    return Card(name, "", ["damping_examples"], figure, key="pull")


def stops(run: Run) -> list[dict[str, Any]]:
    """The lists come from the very query that `reelrank top` runs, so the two cannot differ."""
    grid, chosen = run.read("damping_errors")["damping"], run.read("damping_choice")["damping"].item()
    start = min(grid, key=lambda damping: abs(damping - (run.settings.damping if chosen is None else chosen)))
    tops = [run.tables.run(run.tables.query("top_movies", damping=damping), _TOP) for damping in grid]
    examples = run.read("damping_examples")
    return [
        _stop(damping, top, examples.filter(damping=damping)) | {"isStart": damping == start}
        for damping, top in zip(grid, tops, strict=True)
    ]


def _stop(damping: float, top: pl.DataFrame, examples: pl.DataFrame) -> dict[str, Any]:
    movies, fewest = top.to_dicts(), lowest(top, "rating_count")["rating_count"]
    most = highest(examples.with_columns(shift=abs(pl.col("damped_mean") - pl.col("mean_rating"))), "shift")
    return {
        "damping": f"{damping:g}",
        "rows": [[rank, *_cells(movie)] for rank, movie in enumerate(movies, 1)],
        "topFinding": f"At λ = {damping:g}, {title(movies[0])} comes first, "
        f"and the least rated movie here has {count(fewest, 'rating')}.",
        "damped": examples["damped_mean"].round(4).to_list(),
        "pullFinding": f"At λ = {damping:g}, the largest move is {most['shift']:.2f}, "
        f"by a movie with {count(most['rating_count'], 'rating')}.",
    }


def _cells(movie: Row) -> list[str]:
    score, mean, ratings = movie["score"], movie["mean_rating"], movie["rating_count"]
    return [title(movie), f"{score:.4f}", f"{mean:.2f}", f"{ratings:,}"]

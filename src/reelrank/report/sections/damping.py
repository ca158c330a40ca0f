"""Why a plain mean ranks badly, and what λ does about it."""

import polars as pl

from reelrank.report import charts
from reelrank.report.cards import Card, Grid, Section
from reelrank.report.charts import ORANGE, axis, log_axis
from reelrank.report.run import Run, highest
from reelrank.report.sections import slider
from reelrank.report.words import count, title


def damped_means(run: Run) -> Section:
    cards = [
        _histogram(run, "movie"),
        _histogram(run, "user"),
        _against_count(run),
        _naive_top(run),
        *slider.cards(run),
        _errors(run),
    ]
    intro = (
        "A damped mean is (sum + λ·μ) / (count + λ): "
        "each movie gets λ imaginary ratings at the overall mean, "
        f"μ = {run.snapshot['mean_rating']:.4f}. Rarely rated movies move a lot, "
        "and much rated ones hardly at all."
    )
    if run.snapshot["lowest_rating"] == run.snapshot["highest_rating"]:
        return Section(
            "Damped means", [], "Every rating in this data is the same, so damping changes nothing."
        )
    return Section("Damped means", cards, intro)


def _histogram(run: Run, kind: str) -> Card:
    rows = run.read("mean_histograms").filter(kind=kind)
    peak = highest(rows, "members")
    figure = charts.figure(
        [charts.bars(rows["mean_rating"], rows["members"], width=0.9 * peak["band_width"])],
        axis(f"The {kind}'s mean rating"),
        axis(f"{kind.capitalize()}s", ","),
    )
    finding = f"The commonest mean is about {peak['mean_rating']:g}, with {count(peak['members'], kind)}."
    return Card(f"Mean rating per {kind}", finding, ["mean_histograms"], figure)


def _against_count(run: Run) -> Card:
    cells = run.read("mean_by_count")
    marker = charts.shaded_by_count(cells["movies"], "Movies")
    hover = {
        "customdata": list(cells["movies"]),
        "hovertemplate": "%{customdata:,} near %{x} ratings, mean %{y}",
    }
    figure = charts.figure(
        [charts.dots(cells["rating_count"], cells["mean_rating"], marker=marker, **hover)],
        log_axis("Ratings of the movie"),
        axis("Plain mean"),
        380,
    )
    counts = pl.col("rating_count")
    spans = [
        "{:g} to {:g}".format(*cells.filter(among)["mean_rating"].sort().gather([0, -1]))
        for among in (counts <= 2 * counts.min(), 2 * counts >= counts.max())
    ]
    finding = (
        f"Means run from about {spans[0]} among the least rated movies, and {spans[1]} among the most rated."
    )
    return Card("Mean against count", finding, ["mean_by_count"], figure)


def _naive_top(run: Run) -> Card:
    best, *_ = movies = run.read("naive_top").to_dicts()
    finding = (
        f"One movie has the best mean, {best['mean_rating']:.2f}, on {count(best['rating_count'], 'rating')}."
    )
    if best["tied_movies"] > 1:
        finding = (
            f"{best['tied_movies']:,} movies tie at a plain mean of {best['mean_rating']:.2f}, "
            "with a median of "
            f"{count(best['tied_median_count'], 'rating')} each."
        )
    cells = [(title(row), f"{row['mean_rating']:.2f}", f"{row['rating_count']:,}") for row in movies]
    grid = Grid(["Movie", "Plain mean", "Ratings"], "wrr", cells)
    return Card(
        "The naive top list",
        finding,
        ["naive_top"],
        grids=[grid],
        note="The same as λ = 0.",
    )


def _errors(run: Run) -> Card:
    name, tables = "Held-out error against λ", ["damping_errors", "damping_choice"]
    errors, choice = run.read("damping_errors"), run.read("damping_choice").row(0, named=True)
    if choice["damping"] is None:
        return Card(
            name, "There are too few ratings on one side of the split to choose λ.", tables, width="full"
        )
    steps, chosen = [f"{damping:g}" for damping in errors["damping"]], f"{choice['damping']:g}"
    traces = [
        charts.line(steps, errors["rmse"]),
        charts.dots([chosen], [choice["rmse"]], ORANGE, {"size": 14}),
    ]
    # On an axis of categories, Plotly takes a number for a position.
    place = steps.index(chosen)
    pointer = {
        "text": f"least error: λ = {chosen}",
        "x": place,
        "y": choice["rmse"],
        "arrowhead": 0,
        "standoff": 8,
    }
    pointer |= {
        "ax": 40 * ((place < 3) - (place > len(steps) - 4)),
        "ay": -45,
        "arrowwidth": 1,
        "bgcolor": "#fff",
    }
    x, y = charts.category_axis("λ, in uneven steps"), axis("RMSE on test ratings", ".4f")
    figure = charts.figure(traces, x, y, annotations=[pointer])
    finding = (
        f"λ = {chosen} predicts test ratings best: RMSE {choice['rmse']:.4f}, "
        f"against {errors['rmse'][0]:.4f} undamped"
    )
    if choice["empirical_bayes"] is not None:
        finding += f"; empirical Bayes estimates λ = {choice['empirical_bayes']:.1f}"
    return Card(name, finding + ".", tables, figure, width="full")

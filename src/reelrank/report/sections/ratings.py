"""The ratings as a whole: how many, how high, and when."""

import polars as pl

from reelrank.report import charts
from reelrank.report.cards import Card, Section
from reelrank.report.charts import axis
from reelrank.report.run import Run, highest, lowest
from reelrank.report.words import band, count, percent


def overview(run: Run) -> Section:
    data = run.snapshot
    tiles = [
        (f"{data['ratings']:,}", "ratings"),
        (f"{data['users']:,}", "users"),
        (f"{data['rated_movies']:,}", f"movies rated, of {data['movies']:,}"),
        (f"{data['tags']:,}", "tags"),
        *((f"{data[f'{end}_day']}", f"{end} rating") for end in ("first", "last") if run.is_dated),
        (
            f"{data['mean_rating']:.3f}",
            f"mean, of ratings from {data['lowest_rating']:g} to {data['highest_rating']:g}",
        ),
        (percent(data["sparsity"]), "sparsity: user and movie pairs unrated"),
    ]
    intro = "Over all ratings, train and test. These figures are in the table data_snapshot."
    return Section("The data", _distribution(run), intro, tiles)


def _distribution(run: Run) -> list[Card]:
    rows, threshold = run.read("rating_distribution"), run.snapshot["like_threshold"]
    values, likes, peak = (
        [f"{value:g}" for value in rows["rating"]],
        rows["rating"] >= threshold,
        highest(rows, "share"),
    )
    shares = charts.figure(
        [charts.bars(values, rows["share"], charts.accent(likes))],
        charts.category_axis("Rating (likes in orange)"),
        axis("Share of ratings", ".1%"),
    )
    at_least = charts.figure(
        [charts.bars(values, rows["share_at_least"], charts.accent(likes.cum_sum() == 1))],
        charts.category_axis("Threshold (this run's in orange)"),
        axis("Share of ratings that are likes", ".1%"),
    )
    commonest = f"The commonest rating is {peak['rating']:g}, with {percent(peak['share'])} of all."
    liked = f"In this run {run.likes}: {percent(run.snapshot['like_share'])} of all ratings."
    return [
        Card("Rating distribution", commonest, ["rating_distribution"], shares),
        Card("Likes at each threshold", liked, ["rating_distribution", "data_snapshot"], at_least),
    ]


def timeline(run: Run) -> Section | None:
    return Section("Time", [*_years(run), _months(run), _seconds(run)]) if run.is_dated else None


def _years(run: Run) -> list[Card]:
    rows = run.read("ratings_by_year")
    years = axis("Year", "d", tickformat="d", **({"dtick": 1} if len(rows) < 8 else {}))
    busiest, high, low = (
        highest(rows, "rating_count"),
        highest(rows, "mean_rating"),
        lowest(rows, "mean_rating"),
    )
    volume = charts.figure([charts.bars(rows["year"], rows["rating_count"])], years, axis("Ratings", ","))
    means = charts.figure([charts.line(rows["year"], rows["mean_rating"])], years, axis("Mean rating", ".3f"))
    on_volume = f"The busiest year is {busiest['year']}, with {count(busiest['rating_count'], 'rating')}."
    on_means = (
        f"The yearly mean runs from {low['mean_rating']:.2f} in {low['year']} "
        f"to {high['mean_rating']:.2f} in {high['year']}."
    )
    if high == low:
        on_means = f"The mean is {high['mean_rating']:.2f} in every year that has ratings."
    return [
        Card("Ratings by year", on_volume, ["ratings_by_year"], volume),
        Card("Mean rating by year", on_means, ["ratings_by_year"], means),
    ]


def _months(run: Run) -> Card:
    rows = run.read("ratings_by_month")
    peak = highest(rows, "rating_count")
    filled = rows.upsample("month", every="1mo").with_columns(pl.col("rating_count").fill_null(0))
    figure = charts.figure(
        [charts.line(filled["month"], filled["rating_count"], fill="tozeroy")],
        axis("Month", "%b %Y", type="date", nticks=5),
        axis("Ratings", ","),
    )
    finding = f"The busiest month is {peak['month']:%B %Y}, with {count(peak['rating_count'], 'rating')}."
    return Card("Ratings by month", finding, ["ratings_by_month"], figure)


def _seconds(run: Run) -> Card:
    rows = run.read("shared_seconds")
    sizes = [band(*limits) for limits in rows["min_size", "max_size"].rows()]
    figure = charts.figure(
        [charts.bars(sizes, rows["share"], charts.accent(rows["min_size"] > 1))],
        charts.category_axis("Ratings by one user in the same second"),
        axis("Share of ratings", ".1%"),
    )
    finding = (
        f"{percent(1 - rows['share'][0])} of ratings share their second with another by the same user, "
        "which leaves their order unknown."
    )
    return Card("Ratings that share a second", finding, ["shared_seconds"], figure)

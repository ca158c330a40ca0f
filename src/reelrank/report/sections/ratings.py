"""The ratings as a whole: how many, and how high."""

from reelrank.report import charts
from reelrank.report.cards import Card, Section
from reelrank.report.charts import axis
from reelrank.report.run import Run, highest
from reelrank.report.words import percent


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

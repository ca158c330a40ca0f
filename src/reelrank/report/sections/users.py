"""How much users rate, how kindly, and how many are too new to know."""

from reelrank.report import charts
from reelrank.report.cards import Card, Grid, Section
from reelrank.report.charts import ORANGE, axis, log_axis
from reelrank.report.run import Run, highest, lowest
from reelrank.report.words import band, count, percent


def activity(run: Run) -> Section:
    return Section("Users", [_histogram(run), _tail(run), _segments(run), _extremes(run)])


def _histogram(run: Run) -> Card:
    rows, data = run.read("activity_histogram"), run.snapshot
    edges = [*rows["min_ratings"], rows["next_ratings"][-1]]
    marks = {data[f"p{level}_ratings"]: f"p{level}" for level in (99, 90, 50)}
    figure = charts.figure(
        [charts.line(edges, [*rows["users"], 0], shape="hv", fill="tozeroy", fillcolor="#cfe6f5")],
        log_axis("Ratings by the user"),
        axis("Users in the band", ","),
        shapes=[charts.rule(at, text) for at, text in marks.items()],
        margin={"t": 22},
    )
    finding = (
        f"The median user gave {count(data['p50_ratings'], 'rating')}; the 90th percentile is "
        f"{data['p90_ratings']:,.0f} and the 99th is {data['p99_ratings']:,.0f}."
    )
    return Card("Ratings per user", finding, ["activity_histogram", "data_snapshot"], figure)


def _tail(run: Run) -> Card:
    rows = run.read("activity_histogram")
    figure = charts.figure(
        [charts.line(rows["min_ratings"], rows["share_at_least"])],
        log_axis("Ratings by the user"),
        log_axis("Users with at least as many", ".3%"),
    )
    finding = f"The most active 1% of users gave {percent(run.snapshot['top_share'])} of all ratings."
    return Card("The tail of heavy raters", finding, ["activity_histogram", "data_snapshot"], figure)


def _segments(run: Run) -> Card:
    rows = run.read("user_segments")
    names = [band(*limits) for limits in rows["min_ratings", "max_ratings"].rows()]
    series = {"Of users": rows["user_share"], "Of ratings": rows["rating_share"]}
    most = highest(rows, "rating_share")
    finding = (
        f"Users with {band(most['min_ratings'], most['max_ratings'])} ratings are "
        f"{percent(most['user_share'])} of users and gave {percent(most['rating_share'])} of the ratings."
    )
    figure = charts.ranking(names, "Ratings by the user", series, axis("Share", ".1%"))
    return Card("Segments", finding, ["user_segments"], figure)


def _extremes(run: Run) -> Card:
    rows = run.read("extreme_raters")
    grids = [
        Grid(
            ["Most lenient" if kind == "lenient" else "Strictest", "Mean", "Ratings"],
            "wrr",
            [
                (f"User {row['user_id']}", f"{row['mean_rating']:.2f}", f"{row['rating_count']:,}")
                for row in some.to_dicts()
            ],
        )
        for (kind,), some in rows.group_by("kind", maintain_order=True)
    ]
    low, high = lowest(rows, "mean_rating"), highest(rows, "mean_rating")
    finding = (
        f"Among users with at least {count(low['min_ratings'], 'rating')}, means run from "
        f"{low['mean_rating']:.2f} to {high['mean_rating']:.2f}."
    )
    return Card("The most lenient and the strictest", finding, ["extreme_raters"], grids=grids, key="pair")


def cold_start(run: Run) -> Section:
    every, threshold = run.read("likes_per_user"), run.settings.warm_likes
    rows = every.head(max(50, 2 * threshold) + 1)
    warm = every["warm_share"][threshold] if threshold < len(every) else 0
    median = every.filter(every["warm_share"] >= 0.5)["likes"][-1]
    beyond = f" (to {len(rows) - 1}, of {len(every) - 1:,})" if len(every) > len(rows) else ""
    histogram = charts.figure(
        [charts.bars(rows["likes"], rows["users"], charts.accent(rows["likes"] < threshold))],
        axis(f"Train likes{beyond}; cold in orange"),
        axis("Users", ","),
    )
    shares = charts.figure(
        [
            charts.line(rows["likes"], rows["warm_share"]),
            charts.dots([threshold], [warm], ORANGE, labels=[f"this run: {threshold}"]),
        ],
        axis("Train likes needed to be warm"),
        axis("Share of users who are warm", ".1%", rangemode="tozero"),
    )
    without = f" Users with none: {rows['users'][0]:,}." * bool(rows["users"][0])
    on_likes = f"Half of users have at least {count(median, 'train like')}.{without}"
    on_share = f"At this run's threshold of {count(threshold, 'like')}, {percent(warm)} of users are warm."
    cards = [
        Card("Likes per user", on_likes, ["likes_per_user"], histogram),
        Card("Warm share at each threshold", on_share, ["likes_per_user"], shares),
    ]
    return Section("Cold start", cards, "Only likes in train count here, as they are all that a model knows.")

"""The leaderboard, and the charts that read it from different sides."""

from typing import Any

import polars as pl

from reelrank.evaluate.verdict import FEWEST_USERS, why_no_winner
from reelrank.report import charts
from reelrank.report.cards import Card, Grid, Section
from reelrank.report.charts import axis
from reelrank.report.run import Row, Run, highest
from reelrank.report.words import METRICS, band, count, interval, percent

_COLUMNS = {name: METRICS[name] for name in ("precision", "recall", "f1", "hit_rate", "composite")}
_COLUMNS |= {"mrr": "MRR", "map": "MAP", "tail_ndcg": "Tail NDCG"}
_BANDS = {0: 19, 20: 49, 50: 99, 100: 199, 200: 499, 500: None}  # those of accuracy_by_activity.sql
_INSTANT = 0.01  # seconds; a logarithmic axis has no zero


def results(run: Run) -> Section:
    cards = [
        *(_board(run, k) for k in reversed(run.settings.k)),
        *_other_cohorts(run),
        *(_metric(run, metric) for metric in METRICS),
        _against_hit_rate(run),
        _against_coverage(run),
        *([_against_time(run)] if "fit_times" in run.record.tables else []),
        *([_cohorts(run)] if run.winner["users"] >= FEWEST_USERS else []),
        _by_activity(run),
    ]
    intro = (
        f"Means over {run.cohort} users of the eval fold, unless a card says otherwise. Precision is the share of "
        "a list that are hits, and recall the share of held-out likes that it finds; F1 combines the two. The "
        "composite is the mean of precision, recall, NDCG and hit rate. MRR is 1 over the rank of the first hit, "
        "MAP the precision at each hit over the number of held-out likes, "
        "and tail NDCG leaves out the most liked movies."
    )
    return Section("Results", cards, intro)


def _grid(run: Run, rows: list[Row], **more: Any) -> Grid:
    metrics = [metric for metric in _COLUMNS if metric in rows[0]]
    cells = [
        [
            run.name(row["strategy"]) + " †" * (row["strategy"] in run.settings.tuned),
            f"{row['ndcg']:.4f}",
            "–" if row is rows[0] else "≈ " * row["within_noise"] + f"{row['gap']:.4f}",
            interval(row["ndcg_low"], row["ndcg_high"]),
            *("–" if row[metric] is None else f"{row[metric]:.4f}" for metric in metrics),
        ]
        for row in rows
    ]
    header = ["Strategy", "NDCG", "Gap", "NDCG, 95% interval", *(_COLUMNS[metric] for metric in metrics)]
    return Grid(header, "l" + "r" * (len(header) - 1), cells, () if why_no_winner(rows) else {0}, **more)


def _other_cohorts(run: Run) -> list[Card]:
    """A cohort that is everybody is not repeated. Shorter lists, and a cohort too small to judge by, are folded."""
    sizes, cards = dict(run.standings["cohort", "users"].rows()), []
    for cohort in ("warm", "cold", "all"):
        if cohort not in sizes or cohort == run.cohort or len(sizes) < 3:
            continue
        boards = {k: run.standings.filter(cohort=cohort, k=k).to_dicts() for k in reversed(run.settings.k)}
        best, reason = boards[run.k][0], why_no_winner(boards[run.k])
        is_open = cohort != "all" and sizes[cohort] >= FEWEST_USERS
        grids = [
            _grid(run, rows, folded="" if is_open and k == run.k else f"At k = {k}")
            for k, rows in boards.items()
        ]
        outcome = (
            f"No winner: {reason}"
            if reason
            else f"{run.name(best['strategy'])} scores NDCG {best['ndcg']:.4f}"
        )
        part = f" They are {sizes[cohort]:,} of the {count(sizes['all'], 'user')} scored." * (cohort != "all")
        finding = f"{outcome}.{part}"
        title = f"{cohort.capitalize()} users, k = {run.k}"
        cards.append(
            Card(title, finding, ["leaderboard", "comparisons"], None, grids, "full", key=f"cohort-{cohort}")
        )
    return cards


def _board(run: Run, k: int) -> Card:
    first, *others = rows = run.standings.filter(cohort=run.cohort, k=k).to_dicts()
    finding = (
        f"{run.name(first['strategy'])} scores NDCG {first['ndcg']:.4f} on {count(first['users'], 'user')}"
    )
    close = [run.name(row["strategy"]) for row in others if row["within_noise"]]
    if others:
        finding += (
            f"; within noise of it: {', '.join(close)}" if close else ", ahead of all others beyond noise"
        )
    about = dict(run.read("strategies")["strategy", "description"].rows())
    grids = [_grid(run, rows, remarks=[about[row["strategy"]] for row in rows] * (k == run.k))]
    note = "Gap: the best NDCG less this one; ≈ where a paired 95% bootstrap interval reaches zero."
    note = note * bool(others) + " † Tuned on a validation cut." * bool(run.settings.tuned)
    tables = ["leaderboard", "comparisons"]
    return Card(f"Leaderboard at k = {k}", finding + ".", tables, None, grids, "full", note.strip())


def _metric(run: Run, metric: str) -> Card:
    name, rows = f"{METRICS[metric]}@{run.k}", run.headline
    best = highest(rows, metric)
    leader = run.name(best["strategy"])
    finding = f"{leader} scores {best[metric]:.4f}"
    if len(rows) > 1:
        second = rows[metric].sort()[-2]
        finding += ", in a tie for first" if second == best[metric] else f"; the next best has {second:.4f}"
    figure = charts.ranking(run.names(rows), "Strategy", {"": rows[metric]}, axis(name, ".3f"), leader)
    return Card(name, finding + ".", ["leaderboard"], figure, width="third")


def _strategy_dots(run: Run, x: pl.Series, rows: pl.DataFrame) -> charts.Part:
    names = run.names(rows)
    colours = charts.in_turn(rows["strategy"] == run.winner["strategy"])
    hover = "%{hovertext}: %{x}, NDCG %{y}"
    return charts.dots(
        x,
        rows["ndcg"],
        colours,
        labels=list(map(charts.shortened, names)),
        hovertext=names,
        hovertemplate=hover,
    )


def _height(rows: pl.DataFrame) -> int:
    """Room for each one's label."""
    return max(420, 90 + 16 * len(rows))


def _against_hit_rate(run: Run) -> Card:
    rows, winner = run.headline, run.winner
    errors = {
        "array": (rows["ndcg_high"] - rows["ndcg"]).to_list(),
        "arrayminus": (rows["ndcg"] - rows["ndcg_low"]).to_list(),
        "color": "#9ca3af",
        "thickness": 1.2,
        "width": 0,
    }
    figure = charts.figure(
        [_strategy_dots(run, rows["hit_rate"], rows) | {"error_y": errors}],
        axis(f"Hit rate@{run.k}", ".1%", rangemode="tozero", nticks=4),
        axis(f"NDCG@{run.k}, with 95% interval", ".4f", rangemode="tozero"),
        _height(rows),
    )
    finding = (
        f"{run.name(winner['strategy'])} finds a held-out like for {percent(winner['hit_rate'])} of users"
    )
    if winner["ndcg_low"] is not None:
        finding += f", and the interval of its NDCG is {interval(winner['ndcg_low'], winner['ndcg_high'])}"
    return Card("NDCG against hit rate", finding + ".", ["leaderboard"], figure)


def _against_coverage(run: Run) -> Card:
    reach = run.read("beyond_accuracy").select("strategy", "k", "coverage")
    rows = run.headline.join(reach, ["strategy", "k"], "left", maintain_order="left")
    rows = rows.with_columns(pl.col("coverage").fill_null(0))  # a strategy that listed nothing
    figure = charts.figure(
        [_strategy_dots(run, rows["coverage"], rows)],
        axis("Coverage of movies", ".2%", rangemode="tozero", nticks=4),
        axis(f"NDCG@{run.k}", ".4f", rangemode="tozero"),
        _height(rows),
    )
    widest = highest(rows, "coverage")
    finding = (
        f"The lists of {run.names(rows)[0]} draw on "
        f"{percent(rows['coverage'][0])} of the movies rated in train"
    )
    if widest["strategy"] != run.winner["strategy"]:
        finding += f"; {run.name(widest['strategy'])} reaches furthest, with {percent(widest['coverage'])}"
    return Card(
        "Accuracy against coverage",
        finding + ".",
        ["beyond_accuracy", "leaderboard"],
        figure,
        note="Coverage is the share of movies that are in some list.",
    )


def _against_time(run: Run) -> Card:
    rows = run.headline.join(run.read("fit_times"), "strategy", maintain_order="left")
    seconds = rows["seconds"].clip(_INSTANT)
    figure = charts.figure(
        [_strategy_dots(run, seconds, rows)],
        charts.log_axis("Seconds to fit", ",.2f") | {"dtick": 1, "tickformat": "~g"},
        axis(f"NDCG@{run.k}", ".4f", rangemode="tozero"),
        _height(rows),
    )
    names = run.names(rows)
    finding = f"{names[0]} takes {seconds[0]:,.2f} s to fit"
    if quicker := next((row for row in range(len(rows)) if seconds[row] < seconds[0] / 10), 0):
        finding += f"; in under a tenth of that, {names[quicker]} scores {rows['ndcg'][quicker]:.4f}"
    note = f"Without trials and scoring. Those with nothing to learn stand at {_INSTANT} s."
    return Card(
        "Accuracy against fitting time", finding + ".", ["fit_times", "leaderboard"], figure, note=note
    )


def _cohorts(run: Run) -> Card:
    series, parts = {}, []
    for cohort in ("warm", "cold"):
        rows = run.standings.filter(cohort=cohort, k=run.k)
        if rows.is_empty():
            parts.append(f"no scored user is {cohort}")
            continue
        best, ndcg = rows.row(0, named=True), dict(rows["strategy", "ndcg"].rows())
        users = count(best["users"], f"{cohort} user")
        if best["users"] < FEWEST_USERS:  # Their luck would set the axis.
            parts.append(f"with only {users}, that cohort is not drawn")
            continue
        series[users] = [ndcg.get(strategy) for strategy in run.headline["strategy"]]
        who = why_no_winner(rows.to_dicts()) or run.name(best["strategy"])
        parts.append(f"the best NDCG on {users} is {best['ndcg']:.4f} ({who})")
    x, finding = axis(f"NDCG@{run.k}", ".3f"), "; ".join(parts)
    figure = charts.ranking(run.names(run.headline), "Strategy", series, x) if series else None
    note = "Compare within a cohort: users with more held-out likes, as new ones often have, score higher."
    return Card(
        "Warm against cold",
        f"{finding[0].upper()}{finding[1:]}.",
        ["leaderboard"],
        figure,
        note=note * (len(series) > 1),
        key="cohorts",
    )


def _by_activity(run: Run) -> Card:
    name, tables = "Accuracy by user activity", ["accuracy_by_activity"]
    every = run.read("accuracy_by_activity").filter(k=run.k)
    rows = every.filter(pl.col("users") >= FEWEST_USERS).sort("min_ratings")
    if rows.is_empty():
        return Card(
            name,
            f"No band of activity holds the {FEWEST_USERS} users that it takes to judge by.",
            tables,
            key="activity",
        )
    bands = {low: band(low, high) for low, high in _BANDS.items() if low in rows["min_ratings"]}
    cells = {
        (bands[edge], run.name(name)): ndcg
        for edge, name, ndcg in rows["min_ratings", "strategy", "ndcg"].rows()
    }
    titles = ("Train ratings", "Strategy", f"NDCG@{run.k}")
    figure = charts.heatmap(list(bands.values()), run.names(run.headline), cells, titles, ".4f")
    is_winner = pl.col("strategy") == run.winner["strategy"]
    leaders = rows.sort("ndcg", is_winner, "strategy", descending=True).unique("min_ratings", keep="first")
    upsets = leaders.filter(~is_winner).sort("min_ratings").to_dicts()
    winner = run.name(run.winner["strategy"])
    finding = f"{winner} is highest in {len(bands) - len(upsets)} of {count(len(bands), 'band')}"
    finding += "".join(
        f"; {run.name(row['strategy'])} at {bands[row['min_ratings']]} ratings ({count(row['users'], 'user')})"
        for row in upsets
    )
    left_out = sum(every.filter(is_winner & (pl.col("users") < FEWEST_USERS))["users"])
    rest = f" Bands of under {FEWEST_USERS} users are left out: {count(left_out, 'user')} in all."
    note = "Warm and cold users." + rest * bool(left_out)
    return Card(name, finding + ".", tables, figure, note=note, key="activity")

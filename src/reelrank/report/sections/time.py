"""When the ratings were made."""

import polars as pl

from reelrank.report import charts
from reelrank.report.cards import Card, Section
from reelrank.report.charts import axis
from reelrank.report.run import Run, highest, lowest
from reelrank.report.words import band, count, percent

_UNITS = {"year": ("1y", "%Y", "M12"), "month": ("1mo", "%b %Y", "M1"), "day": ("1d", "%d %b %Y", 86_400_000)}
_FEWEST_PERIODS, _MOST_TICKS = 3, 7
_PER_DAY = "A period that the data covers only in part counts just those days."


def timeline(run: Run) -> Section | None:
    """Bars for the longest unit of time of which the data spans several, and a line for the next."""
    if not run.is_dated:
        return None
    run.tables.stored("ratings_by_year").ensure()  # for queries
    days = run.read("ratings_by_day").upsample("day", every="1d").fill_null(0)
    by_unit = [(unit, rows) for unit in _UNITS if len(rows := _periods(days, unit)) >= _FEWEST_PERIODS]
    cards = [*_coarse(*by_unit[0]), *(_fine(*finer) for finer in by_unit[1:2])] if by_unit else []
    intro = "" if by_unit else f"All ratings were made within {count(len(days), 'day')}."
    return Section("Time", [*cards, _seconds(run)], intro)


def _periods(days: pl.DataFrame, unit: str) -> pl.DataFrame:
    ratings = pl.sum("rating_count")
    return days.group_by(start=pl.col("day").dt.truncate(_UNITS[unit][0]), maintain_order=True).agg(
        ratings, per_day=ratings / pl.len(), mean_rating=(pl.sum("rating_sum") / ratings).fill_nan(None)
    )


def _axis(unit: str, rows: pl.DataFrame) -> charts.Part:
    _, form, step = _UNITS[unit]
    ticks = {"dtick": step, "tickangle": "auto"} if len(rows) <= _MOST_TICKS else {"nticks": 5}
    return axis(unit.capitalize(), form, type="date", **ticks) | (
        {"tickformat": form} if "dtick" in ticks else {}
    )


def _busiest(unit: str, rows: pl.DataFrame) -> str:
    peak = highest(rows, "per_day")
    rate = f", or {peak['per_day']:,.1f} a day" * (unit != "day")
    name = format(peak["start"], _UNITS[unit][1])
    return f"The busiest {unit} is {name}, with {count(peak['rating_count'], 'rating')}{rate}."


def _coarse(unit: str, rows: pl.DataFrame) -> list[Card]:
    x, form, tables = _axis(unit, rows), _UNITS[unit][1], ["ratings_by_day"]
    volume = charts.figure([charts.bars(rows["start"], rows["per_day"])], x, axis("Ratings a day", ",.1f"))
    means = charts.figure([charts.line(rows["start"], rows["mean_rating"])], x, axis("Mean rating", ".3f"))
    high, low = highest(rows, "mean_rating"), lowest(rows, "mean_rating")
    on_means = (
        f"The mean runs from {low['mean_rating']:.2f} in {low['start']:{form}} "
        f"to {high['mean_rating']:.2f} in {high['start']:{form}}."
    )
    if high == low:
        on_means = f"The mean is {high['mean_rating']:.2f} in every {unit} that has ratings."
    note = _PER_DAY * (unit != "day")
    return [
        Card(f"Ratings by {unit}", _busiest(unit, rows), tables, volume, note=note, key="volume"),
        Card(f"Mean rating by {unit}", on_means, tables, means),
    ]


def _fine(unit: str, rows: pl.DataFrame) -> Card:
    trace = charts.line(rows["start"], rows["per_day"], fill="tozeroy")
    figure, note = (
        charts.figure([trace], _axis(unit, rows), axis("Ratings a day", ",.1f")),
        _PER_DAY * (unit != "day"),
    )
    return Card(f"Ratings by {unit}", _busiest(unit, rows), ["ratings_by_day"], figure, note=note)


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

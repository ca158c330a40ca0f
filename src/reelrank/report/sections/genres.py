"""The size and standing of each genre, and which go together."""

import polars as pl

from reelrank.report import charts
from reelrank.report.cards import Card, Section
from reelrank.report.charts import ORANGE, axis
from reelrank.report.run import Run, highest, lowest
from reelrank.report.words import count

_GENRES_DRAWN = 24


def genres(run: Run) -> Section:
    every = run.read("genre_totals").drop_nulls("mean_rating")
    if every.is_empty():
        return Section("Genres", [], "No rated movie in this data has a genre.")
    rows = every.head(_GENRES_DRAWN)
    cards = [
        _sizes(rows, "movies", "movie", "Movies per genre"),
        _sizes(rows, "rating_count", "rating", "Ratings per genre"),
        _standing(rows),
        *_pairs(run, list(rows["genre"])),
    ]
    intro = "A movie counts toward each of its genres."
    if len(every) > len(rows):
        intro += f" These are the {len(rows)} most rated of {len(every):,} genres."
    return Section("Genres", cards, intro)


def _sizes(rows: pl.DataFrame, column: str, noun: str, title: str) -> Card:
    most = highest(rows, column)
    x = axis(f"{noun.capitalize()}s", ".3~s" if most[column] >= 100_000 else ",")
    figure = charts.ranking(list(rows["genre"]), "Genre", {"": rows[column]}, x, most["genre"])
    finding = f"{most['genre']} has the most, with {count(most[column], noun)}."
    return Card(title, finding, ["genre_totals"], figure, width="third")


def _standing(rows: pl.DataFrame) -> Card:
    places, high, low = range(len(rows)), highest(rows, "mean_rating"), lowest(rows, "mean_rating")
    traces = [
        charts.dots(rows["median_rating"], places, ORANGE, {"symbol": "diamond", "size": 9}, name="Median"),
        charts.dots(rows["mean_rating"], places, marker={"size": 8}, name="Mean"),
    ]
    figure = charts.rows_figure(list(rows["genre"]), "Genre", traces, axis("Rating", ".2f"))
    figure["layout"]["yaxis"]["showgrid"] = True
    finding = (
        f"Means run from {low['mean_rating']:.2f} ({low['genre']}) "
        f"to {high['mean_rating']:.2f} ({high['genre']})."
    )
    return Card("Mean and median rating", finding, ["genre_totals"], figure, width="third")


def _pairs(run: Run, names: list[str]) -> list[Card]:
    pairs = run.read("genre_pairs").filter(pl.col("genre").is_in(names), pl.col("other_genre").is_in(names))
    if pairs.is_empty():
        return []

    def card(column: str, unit: str, form: str, claim: str) -> Card:
        cells = {(one, other): value for one, other, value in pairs["genre", "other_genre", column].rows()}
        best = highest(pairs, column)
        finding = f"{best['genre']} and {best['other_genre']} {claim}: {best[column]:{form}}."
        figure = charts.heatmap(names, names, cells, ("Genre", "Genre", unit), form)
        return Card(f"Co-occurrence: {unit}", finding, ["genre_pairs"], figure)

    return [
        card("movies", "movies in both", ",", "share the most movies"),
        card("jaccard", "Jaccard index", ".3f", "overlap most for their size"),
    ]

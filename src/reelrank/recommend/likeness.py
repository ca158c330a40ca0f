"""How alike two movies are by what is known of them without a rating: genres, tags and year."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from reelrank.data.arrays import Arrays, Floats, Ints, collect, offsets, to_array
from reelrank.data.dataset import Dataset
from reelrank.parts import Part
from reelrank.threads import inlined, kernel

_GENRES, _TAGS, _ERA = 0.6, 0.2, 0.2  # shares of a perfect match
_TAGS_PER_MOVIE = 10
_ERA_YEARS = 10


class Likeness(Part):
    """Movies × terms, in CSR form with rising terms. The product of two rows is from 0 to 1."""

    def __init__(self, starts: Ints, terms: Ints, weights: Floats) -> None:
        self.rows = starts, terms, weights

    def of(self, movie: int, others: Ints) -> Floats:
        return _of_some(int(movie), others.astype(np.int32), *self.rows)

    def to(self, movies: Ints) -> Floats:
        """By movie: its mean likeness to these."""
        return _to_all(movies.astype(np.int32), *self.rows) / max(len(movies), 1)


@dataclass(frozen=True)
class Terms:
    def fit(self, train: Dataset) -> Likeness:
        return Likeness(**train.learned("likeness", self))

    def learn(self, train: Dataset) -> Arrays:
        catalogue = train.catalogue
        genres = catalogue.numbered(train.tables.scan("movie_genres")).select("movie", word="genre")
        tags = (
            catalogue.numbered(train.tables.scan("movie_tags"))
            .filter(pl.len().over("tag") > 1)
            .sort("uses", "tag", descending=True)
            .group_by("movie")
            .head(_TAGS_PER_MOVIE)
            .select("movie", word="tag")
        )
        rarity = (1 + len(catalogue.movies) / pl.len().over("word")).log()
        # A year lies in two overlapping eras, so that likeness fades with the gap.
        place, years = pl.col("year") / _ERA_YEARS, catalogue.movies.lazy().drop_nulls("year")
        eras = pl.concat(
            years.select(
                movie="movie_index",
                word=(place.floor() + side).cast(pl.String),
                weight=1 - (place.floor() + side - place).abs(),
            )
            for side in (0, 1)
        )
        kinds = [
            (genres.with_columns(weight=rarity), _GENRES),
            (tags.with_columns(weight=rarity), _TAGS),
            (eras, _ERA),
        ]
        weight = pl.col("weight")
        entries = collect(
            pl.concat(
                rows.sort("movie", "word").with_columns(
                    weight * (share / (weight**2).sum().over("movie")).sqrt(), kind=kind
                )
                for kind, (rows, share) in enumerate(kinds)
            )
            .with_columns(term=pl.struct("kind", "word").rank("dense") - 1)
            .sort("movie", "term")
        )
        return {
            "starts": offsets(to_array(entries["movie"], np.int32), len(catalogue.movies)),
            "terms": to_array(entries["term"], np.int32),
            "weights": to_array(entries["weight"], np.float32),
        }


@inlined
def likeness_of(one: int, other: int, starts: Ints, terms: Ints, weights: Floats) -> float:
    total, at, there = 0.0, starts[one], starts[other]
    while at < starts[one + 1] and there < starts[other + 1]:
        own, theirs = terms[at], terms[there]
        total += weights[at] * weights[there] * (own == theirs)
        at, there = at + (own <= theirs), there + (own >= theirs)
    return total


@kernel
def _of_some(movie: int, others: Ints, starts: Ints, terms: Ints, weights: Floats) -> Floats:
    found = np.empty(len(others))
    for place, other in enumerate(others):
        found[place] = likeness_of(movie, other, starts, terms, weights)
    return found


@kernel
def _to_all(movies: Ints, starts: Ints, terms: Ints, weights: Floats) -> Floats:
    taste, sums = np.zeros(terms.max() + 1 if len(terms) else 0), np.zeros(len(starts) - 1)
    for movie in movies:
        for at in range(starts[movie], starts[movie + 1]):
            taste[terms[at]] += weights[at]
    for movie in range(len(sums)):
        for at in range(starts[movie], starts[movie + 1]):
            sums[movie] += taste[terms[at]] * weights[at]
    return sums

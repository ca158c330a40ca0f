"""What is known of a movie besides who rated it. Rarely rated movies get most of their vector from this."""

from typing import NamedTuple

import numpy as np
import polars as pl

from reelrank.data.arrays import Floats, Ints, collect, offsets, to_array
from reelrank.data.dataset import Dataset

_BANDS = 8  # overlapping ones, over the range of each trait
_DOUBT = 3  # ratings, with which a movie's own vector counts half
_WORDS = 1000  # of genres, and of tags: those on the most movies
_WORDS_PER_MOVIE = 6
_FEWEST_MOVIES = 3  # A word on fewer says no more than the movies' own vectors do.


class Content(NamedTuple):
    """Movies × terms, in CSR form."""

    starts: Ints
    terms: Ints
    weights: Floats
    own: Floats  # by movie: the weight of a vector of its own, which grows with its ratings


def content(train: Dataset) -> Content:
    """Only rated movies decide the terms. The others may be there because of rows that are held out."""
    catalogue, counts = train.catalogue, train.catalogue.movies["rating_count"].to_numpy()
    movies = catalogue.traits.with_columns(ratings=counts).with_row_index("movie").lazy()
    is_rated = pl.col("movie") < catalogue.rated_count
    tags = train.tables.scan("train_tags").select("movie_id", word=pl.col("tag").str.to_lowercase())
    genres = train.tables.scan("movie_genres").select("movie_id", word="genre")
    kinds = [_words(catalogue.numbered(words), is_rated) for words in (genres, tags)]
    kinds += [_bands(movies, trait) for trait in catalogue.traits.columns]
    uses = pl.concat(
        (rows.select("movie", "term", "weight", kind=kind) for kind, rows in enumerate(kinds)),
        how="vertical_relaxed",
    )
    entries = collect(
        uses.filter(is_rated.any().over("kind", "term"))
        .with_columns(term=pl.struct("kind", "term").rank("dense") - 1)
        .sort("movie", "term")
    )
    return Content(
        offsets(to_array(entries["movie"], np.int32), len(catalogue.movies)),
        to_array(entries["term"], np.int32),
        to_array(entries["weight"], np.float32),
        (counts / (counts + _DOUBT)).astype(np.float32),
    )


def _words(uses: pl.LazyFrame, is_rated: pl.Expr) -> pl.LazyFrame:
    """Each movie's commonest words, as a vector of unit length."""
    pairs = uses.drop_nulls("word").group_by("movie", "word").agg(uses=pl.len())
    words = pairs.group_by("word").agg(movies=is_rated.sum()).filter(pl.col("movies") >= _FEWEST_MOVIES)
    terms = words.sort("movies", "word", descending=True).head(_WORDS).with_row_index("term")
    return (
        pairs.join(terms, on="word")
        .sort("uses", "term", descending=[True, False])
        .group_by("movie")
        .head(_WORDS_PER_MOVIE)
        .with_columns(weight=1 / pl.len().over("movie").sqrt())
    )


def _bands(traits: pl.LazyFrame, trait: str) -> pl.LazyFrame:
    """Two neighbouring bands share each movie. They are spaced by the movies' ratings, not by their number."""
    ratings = pl.col("ratings")
    below = (ratings.cum_sum() - ratings).min().over(trait) / ratings.sum()
    places = traits.sort(trait).select("movie", place=below * (_BANDS - 1))
    return pl.concat(
        places.with_columns(term=pl.col("place").floor().cast(pl.Int32) + side).with_columns(
            weight=(1 - (pl.col("place") - pl.col("term")).abs()) / 2
        )
        for side in (0, 1)
    )

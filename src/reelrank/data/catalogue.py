"""The movies as models number them, and the scale on which they were rated."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from reelrank.data.arrays import Flags, Floats, to_array
from reelrank.parts import Part
from reelrank.workspace.budget import Budget

STARS = 5  # The models' constants assume a scale with this top.


@dataclass(frozen=True, eq=False)
class Catalogue(Part):
    movies: pl.DataFrame  # `movie_stats` and `movies` side by side; row i is movie i
    like_threshold: float
    scale_top: float
    is_for_now: bool  # Is every list for the end of the data? If not, each is for its user's last rating.
    budget: Budget

    @property
    def threads(self) -> int:
        """That scoring may use."""
        return self.budget.threads

    @cached_property
    def rated(self) -> Flags:
        """A benchmark's lists hold only movies that somebody has rated. They come first."""
        return to_array(self.movies["rating_count"] > 0, np.bool_)

    @cached_property
    def rated_count(self) -> int:
        return int(self.rated.sum())

    @cached_property
    def is_head(self) -> Flags:
        """The most liked movies, which hold a third of the likes, and which `tail_ndcg` leaves out."""
        likes = pl.col("like_count")
        return to_array(self.movies.select(3 * (likes.cum_sum() - likes) < likes.sum()).to_series(), np.bool_)

    @cached_property
    def end_second(self) -> int:
        """The time of the last rating; 0 if there are no times."""
        return int(self.movies.select(pl.max("last_rated_at").dt.epoch("s")).item() or 0)

    @cached_property
    def traits(self) -> pl.DataFrame:
        """Each movie's popularity, mean in stars, and year."""
        rated_years = pl.col("year").filter(pl.col("rating_count") > 0)
        return self.movies.select(
            popularity="log_count",
            mean=pl.col("damped_mean") * (STARS / self.scale_top),
            year=pl.col("year").cast(pl.Float64).fill_null(rated_years.median()).fill_null(0),
        )

    @cached_property
    def means(self) -> Floats:
        return self.traits["mean"].to_numpy()

    def stars(self, ratings: Floats) -> Floats:
        return ratings * (STARS / self.scale_top)

    def numbered(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        """Add each movie's index, as `movie`."""
        return rows.join(self.movies.lazy().select("movie_id", movie="movie_index"), on="movie_id")

"""The features of the classic rankers: 11 for the base model, and 19 for the meta-rankers."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from reelrank.data.arrays import Floats, collect, to_array
from reelrank.data.catalogue import Catalogue
from reelrank.data.dataset import Dataset
from reelrank.data.histories import Histories
from reelrank.data.profiles import Profile
from reelrank.data.validation import Validation
from reelrank.models.genre import GenreMatch, RecentGenre
from reelrank.rank.forest import Forest, sigmoid
from reelrank.rank.pool import Pool, Retrieval, by
from reelrank.rank.two_stage import Describer, Features, OneCutRanker

_USER = {
    "user_rating_count": "rating_count",
    "user_mean_rating": "mean_rating",
    "user_ratings_per_day": "ratings_per_day",
    "user_rating_deviation": "rating_deviation",
}
_MOVIE = {
    "movie_rating_count": "rating_count",
    "movie_log_count": "log_count",
    "movie_mean_rating": "mean_rating",
    "movie_bayesian_score": "bayesian_score",
    "movie_rating_variance": "rating_variance",
    "movie_log_tag_count": "log_tag_count",
}


@dataclass(frozen=True)
class BaseFeatures(Features):
    """They describe any user and movie, in a pool or not."""

    taste: RecentGenre = RecentGenre()

    table = "features"
    about = """One row per eval user and candidate: what S5 to S7 saw, mostly from user_stats and movie_stats.
          taste_cosine: the S4 score
          in_genre, in_item_cf, in_recent_genre: 1 if that retriever offered the movie
          genre_rank, item_cf_rank, recent_genre_rank: from 0; if absent, the pool size for S6 and S7
          retrievers: how many of the three offered it
          base_probability: the base model's output, which is the S5 score"""

    def fit(self, train: Dataset, retrieval: Retrieval, validation: Validation) -> Describer:
        pool, taste = train.fitted(retrieval), train.fitted(self.taste)
        return BaseDescriber(pool, taste, train.profile("user_stats"), train.catalogue)


@dataclass(frozen=True)
class StackedFeatures(Features):
    """The base features, each retriever's say, and the output of a ranker that has seen only the former."""

    base_ranker: OneCutRanker
    base: Features = BaseFeatures()

    table, about = BaseFeatures.table, BaseFeatures.about

    def fit(self, train: Dataset, retrieval: Retrieval, validation: Validation) -> Describer:
        forest = self.base_ranker.trained(retrieval, self.base, validation)
        return StackedDescriber(self.base.fitted(train, retrieval, validation), forest)


class BaseDescriber(Describer):
    def __init__(self, pool: Pool, taste: GenreMatch, users: Profile, catalogue: Catalogue) -> None:
        self.pool, self.names = pool, [*_USER, *_MOVIE, "taste_cosine"]
        self._taste, self._users = taste, users
        self._movies = catalogue.movies.select(**_MOVIE).cast(pl.Float32)

    def added_to(self, batch: Histories, candidates: pl.DataFrame) -> pl.DataFrame:
        everyone = pl.DataFrame({"row": np.arange(len(batch), dtype=np.int32)})
        stats = everyone.join(self._users.of(batch), on="row", how="left", maintain_order="left")
        users = stats.select(**_USER).cast(pl.Float32).fill_null(0)
        rows, movies = to_array(candidates["row"], np.int32), to_array(candidates["movie"], np.int32)
        return collect(
            candidates.lazy().with_columns(
                *(by("row", column) for column in users),
                *(by("movie", column) for column in self._movies),
                pl.Series("taste_cosine", self._taste.cosines(batch, rows, movies)),
            )
        )


class StackedDescriber(Describer):
    def __init__(self, base: Describer, forest: Forest) -> None:
        self.pool, self._base, self._forest = base.pool, base, forest
        says = [column for name in base.pool.retrievers for column in (f"in_{name}", f"{name}_rank")]
        self.names = [*base.names, *says, "retrievers", "base_probability"]

    def of(self, batch: Histories) -> pl.DataFrame:
        """The base ranker may be on the leaderboard too, so its work on the whole pool is shared."""
        return batch.once(
            self, lambda: self._completed(self._base.of(batch), self._base.margins(batch, self._forest))
        )

    def added_to(self, batch: Histories, candidates: pl.DataFrame) -> pl.DataFrame:
        rows = self._base.added_to(batch, candidates)
        return self._completed(rows, self._forest.margins(rows, batch.catalogue.threads))

    def _completed(self, rows: pl.DataFrame, base_margins: Floats) -> pl.DataFrame:
        sizes = {name: size for name, (_, size) in self.pool.retrievers.items()}
        return collect(
            rows.lazy()
            .with_columns(
                *(pl.col(f"{name}_rank").is_not_null().cast(pl.Int8).alias(f"in_{name}") for name in sizes),
                *(pl.col(f"{name}_rank").fill_null(size) for name, size in sizes.items()),
                pl.Series("base_probability", sigmoid(base_margins), pl.Float32),
            )
            .select(pl.exclude(self.names), *self.names)
        )

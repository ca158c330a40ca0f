"""The 19 features of the classic rankers, S5 to S7."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from reelrank.rank.forest import Forest, sigmoid
from reelrank.rank.pool import Pool, by
from reelrank.rank.retrievers import Retrievers
from reelrank.retrieve.arrays import Floats, collect, to_array
from reelrank.retrieve.histories import Histories
from reelrank.retrieve.strategy import Strategy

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
_RETRIEVERS = ("genre", "item_cf", "recent_genre")
BASE_FEATURES = [*_USER, *_MOVIE, "taste_cosine"]
META_FEATURES = [
    *BASE_FEATURES,
    *(feature for name in _RETRIEVERS for feature in (f"in_{name}", f"{name}_rank")),
    "retrievers",
    "base_probability",
]


class BaseFeatures:
    """The pool of S2, S3 and S4, and the 11 features that describe any user and movie."""

    def __init__(self, retrievers: Retrievers) -> None:
        self.history, self.retrievers = retrievers.history, retrievers
        size = self.history.settings.pool_size
        self.pool = Pool(
            "classic", "candidates", {name: (getattr(retrievers, name), size) for name in _RETRIEVERS}
        )
        self._movies = self.history.movies.select(**_MOVIE).cast(pl.Float32)

    def added_to(self, batch: Histories, pairs: pl.DataFrame) -> pl.DataFrame:
        everyone = pl.DataFrame({"row": np.arange(len(batch), dtype=np.int32)})
        stats = everyone.join(
            self.history.profile("user_stats", batch), on="row", how="left", maintain_order="left"
        )
        users = stats.select(**_USER).cast(pl.Float32).fill_null(0)
        rows, movies = to_array(pairs["row"], np.int32), to_array(pairs["movie"], np.int32)
        return collect(
            pairs.lazy().with_columns(
                *(by("row", column) for column in users),
                *(by("movie", column) for column in self._movies),
                pl.Series("taste_cosine", self.retrievers.recent_genre.cosines(batch, rows, movies)),
            )
        )


class ClassicFeatures:
    table = "features"
    about = """One row per eval user and candidate: what S5 to S7 saw, mostly from user_stats and movie_stats.
          taste_cosine: the S4 score
          in_genre, in_item_cf, in_recent_genre: 1 if that retriever offered the movie
          genre_rank, item_cf_rank, recent_genre_rank: from 0; the pool size if absent
          retrievers: how many of the three offered it
          base_probability: the base model's output, which is the S5 score"""

    def __init__(self, base: BaseFeatures, base_model: str) -> None:
        self.pool, self._base, self._model = base.pool, base, base_model
        self.uses = ["pool_size"]
        self.needs = [*base.pool.needs, base_model]
        self._forest = Forest.load(base.history.store.folder(base_model))
        self.voices: Mapping[Strategy, list[str]] = {
            base.retrievers.popularity: list(_MOVIE),
            base.retrievers.item_cf: ["in_item_cf", "item_cf_rank"],
            base.retrievers.genre: ["in_genre", "genre_rank"],
            base.retrievers.recent_genre: ["in_recent_genre", "recent_genre_rank", "taste_cosine"],
        }

    def of(self, batch: Histories) -> pl.DataFrame:
        def compute() -> pl.DataFrame:
            rows = self._base.added_to(batch, self.pool.candidates(batch))
            return self._completed(rows, batch.once(self._model, lambda: self._margins(rows)))

        return batch.once(self, compute)

    def added_to(self, batch: Histories, candidates: pl.DataFrame) -> pl.DataFrame:
        """The same for just some of the pool."""
        rows = self._base.added_to(batch, candidates)
        return self._completed(rows, self._margins(rows))

    def _margins(self, rows: pl.DataFrame) -> Floats:
        return self._forest.margins(rows, self._base.history.threads)

    def _completed(self, rows: pl.DataFrame, base_margins: Floats) -> pl.DataFrame:
        absent = self._base.history.settings.pool_size
        return collect(
            rows.lazy()
            .with_columns(
                *(
                    pl.col(f"{name}_rank").is_not_null().cast(pl.Int8).alias(f"in_{name}")
                    for name in _RETRIEVERS
                ),
                *(pl.col(f"{name}_rank").fill_null(absent) for name in _RETRIEVERS),
                pl.Series("base_probability", sigmoid(base_margins), pl.Float32),
            )
            .select(pl.exclude(META_FEATURES), *META_FEATURES)
        )

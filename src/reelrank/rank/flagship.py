"""The flagship, and the training of its ranker."""

import numpy as np
import polars as pl

from reelrank.rank import boosting
from reelrank.rank.flagship_features import FlagshipFeatures
from reelrank.rank.lessons import Lesson
from reelrank.rank.reranker import Reranker
from reelrank.rank.retrievers import Retrievers
from reelrank.retrieve.arrays import Flags, Floats, to_array
from reelrank.retrieve.histories import Histories
from reelrank.workspace.scope import Scope

_FEWEST_WITH_SITTINGS = 30
_PATIENCE = 40
_RANDOM_SPLITS_BELOW_USERS = 1000  # The best threshold for so few is mostly noise.
_THEME_WEIGHT = 3.0  # in log-odds, for a full match of genres
_THEME_RATINGS = 20  # at which that has faded to nothing
_REFIT_BELOW_USERS = 6000  # With fewer, the final trees learn from the held-out users too.


class Flagship(Reranker):
    """Its fallback is the neighbours, which reach movies that are too rarely rated for the dense models."""

    def __init__(self, retrievers: Retrievers, model: str) -> None:
        super().__init__(FlagshipFeatures(retrievers), model, retrievers.neighbours, min_likes=0)
        self._genres, self._network = retrievers.genre_sets, retrievers.long_term

    def serves(self, batch: Histories) -> Flags:
        return self._network.serves(batch)

    def margins(self, batch: Histories) -> Floats:
        """A handful of undated likes states a theme, and is nothing like the histories that the trees learn from.

        Left alone they answer it with all-time favourites, so such a list leans toward its own genres.
        """
        sizes = batch.sizes
        lean = _THEME_WEIGHT * np.maximum(1 - sizes / _THEME_RATINGS, 0) * (batch.spans == 0)
        if not lean[batch.rows].any():
            return super().margins(batch)
        pool, weights = (
            self.features.of(batch),
            batch.liked * (lean / np.maximum(batch.like_counts, 1))[batch.rows],
        )
        rows, movies = to_array(pool["row"], np.int32), to_array(pool["movie"], np.int32)
        return super().margins(batch) + self._genres.matches(batch, weights, rows, movies)


def ahead_scope(scope: Scope) -> Scope:
    """Where to learn what people like in later sittings: or, if few come back, at the end of their only one."""
    sittings = scope.cut_by_sitting()
    returning = sittings.scan("cutoffs").filter(pl.col("cutoff").cast(pl.Int64) < np.iinfo(np.int64).max)
    return sittings if len(returning.collect()) >= _FEWEST_WITH_SITTINGS else scope.cut_by_user()


def train_flagship(retrievers: Retrievers, ahead: bool) -> str:
    """Returns the model's stored name. With `ahead`, it also learns from each history without its dates."""
    history = retrievers.history
    name, store, settings = history.scope.prefix + "flagship_model", history.store, history.settings
    if name in store:
        return name
    features = FlagshipFeatures(retrievers)
    lesson = Lesson(history, settings.ranker_users // (1 + ahead), with_truth=True)
    # A list counts less for each further positive in it, as it does in a mean over users.
    weight = (3 / pl.col("label").cast(pl.Int32).sum().over("row")) ** (1 if ahead else 0.5)

    def truth_against_pool(batch: Histories) -> pl.DataFrame:
        views = [batch, batch.undated(history.end_second)] if ahead else [batch]
        lists = [lesson.labelled(view, features.of(view)).with_columns(weight=weight) for view in views]
        return pl.concat(lists).sort("row", maintain_order=True)

    options = {
        "metric": "binary_logloss",
        "learning_rate": 0.04,
        "num_leaves": int(np.clip(len(lesson.users) * (1 + ahead) // 128, 8, 32)),
        "min_data_in_leaf": int(np.clip(len(lesson.users), 20, 200)),
        "extra_trees": len(lesson.users) < _RANDOM_SPLITS_BELOW_USERS,
        "feature_fraction": 0.4,
        "lambda_l2": 20,
        "max_bin": 63,
        "seed": settings.seed,
    }
    uses = [*Lesson.uses, *features.uses, "ranker_users", "flagship_rounds"]
    with store.step(name, [*lesson.needs, *features.needs], uses) as step:
        boosting.grow_lightgbm(
            lesson.examples("flagship", features.names, truth_against_pool),
            options,
            settings.flagship_rounds,
            _PATIENCE,
            history.threads,
            step.model(name, "The flagship's ranker."),
            refit=len(lesson.users) < _REFIT_BELOW_USERS,
        )
    return name

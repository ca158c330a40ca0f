"""Training the classic rankers: the base model (S5) and the two meta-rankers (S6, S7)."""

from functools import cached_property
from typing import Any

import polars as pl

from reelrank.rank import boosting
from reelrank.rank.classic_features import BASE_FEATURES, META_FEATURES, BaseFeatures, ClassicFeatures
from reelrank.rank.lessons import Examples, Lesson
from reelrank.rank.retrievers import Retrievers
from reelrank.retrieve.histories import Histories

_SHARED = [*Lesson.uses, "ranker_users", "pool_size", "sample_share"]
_META = [*_SHARED, "meta_negatives", "meta_rate", "meta_patience"]


class ClassicTrainer:
    """Each method trains a model on the given history if it is missing, and returns its stored name."""

    def __init__(self, retrievers: Retrievers) -> None:
        self._retrievers, self._history = retrievers, retrievers.history
        self._store, self._settings = self._history.store, self._history.settings

    @cached_property
    def features(self) -> BaseFeatures:
        return BaseFeatures(self._retrievers)

    def base(self) -> str:
        name, settings = self._history.scope.prefix + "lightgbm_model", self._settings
        if name in self._store:
            return name
        lesson, features = Lesson(self._history, settings.ranker_users, with_truth=False), self.features

        def likes_against_pool(batch: Histories) -> pl.DataFrame:
            likes = pl.DataFrame({"row": batch.rows[batch.liked], "movie": batch.movies[batch.liked]})
            pool = features.pool.candidates(batch).select("row", "movie")
            pairs = pl.concat([likes.with_columns(label=1), pool.with_columns(label=0)]).sort("row", "movie")
            return features.added_to(batch, lesson.sampled(batch, pairs, settings.base_negatives))

        uses = [*_SHARED, "leaves", "base_negatives", "base_rate", "base_rounds", "base_patience"]
        with self._store.step(name, [*lesson.needs, *features.pool.needs], uses) as step:
            boosting.grow_lightgbm(
                lesson.examples("lightgbm", BASE_FEATURES, likes_against_pool),
                self._lightgbm_options(settings.base_rate),
                settings.base_rounds,
                settings.base_patience,
                self._history.threads,
                step.model(name, "The base model: a user's likes against their pool."),
            )
        return name

    def meta_lightgbm(self) -> str:
        name, settings = self._history.scope.prefix + "ensemble_lightgbm_model", self._settings
        if name not in self._store:
            with self._store.step(name, self._meta_needs(), [*_META, "leaves", "meta_rounds"]) as step:
                boosting.grow_lightgbm(
                    self._meta_examples,
                    self._lightgbm_options(settings.meta_rate),
                    settings.meta_rounds,
                    settings.meta_patience,
                    self._history.threads,
                    step.model(name, "The LightGBM meta-ranker."),
                )
        return name

    def meta_xgboost(self) -> str:
        name, settings = self._history.scope.prefix + "ensemble_xgboost_model", self._settings
        if name not in self._store:
            options = {
                "eta": settings.meta_rate,
                "max_depth": settings.xgboost_depth,
                "subsample": settings.sample_share,
                "colsample_bytree": settings.sample_share,
                "seed": settings.seed,
            }
            with self._store.step(
                name, self._meta_needs(), [*_META, "xgboost_rounds", "xgboost_depth"]
            ) as step:
                folder = step.model(name, "The XGBoost meta-ranker.")
                boosting.grow_xgboost(
                    self._meta_examples, options, settings.xgboost_rounds, settings.meta_patience, folder
                )
        return name

    def _meta_needs(self) -> list[str]:
        return [self.base(), *self.features.pool.needs]

    @cached_property
    def _meta_examples(self) -> Examples:
        lesson = Lesson(self._history, self._settings.ranker_users, with_truth=True)
        features = ClassicFeatures(self.features, self.base())

        def truth_against_pool(batch: Histories) -> pl.DataFrame:
            pool = lesson.labelled(batch, features.pool.candidates(batch))
            return features.added_to(batch, lesson.sampled(batch, pool, self._settings.meta_negatives))

        return lesson.examples("the meta-rankers", META_FEATURES, truth_against_pool)

    def _lightgbm_options(self, rate: float) -> dict[str, Any]:
        settings = self._settings
        return {
            "learning_rate": rate,
            "num_leaves": settings.leaves,
            "feature_fraction": settings.sample_share,
            "bagging_fraction": settings.sample_share,
            "bagging_freq": 5,
            "seed": settings.seed,
        }

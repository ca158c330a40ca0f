"""The classic rankers: the base model (S5), and the two meta-rankers (S6, S7) that build on its output."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from reelrank.data.histories import Histories
from reelrank.data.validation import Validation
from reelrank.models.genre import Genre, RecentGenre
from reelrank.models.item_cf import ItemCf
from reelrank.models.strategy import Size
from reelrank.rank import boosting
from reelrank.rank.classic_features import BaseFeatures, StackedFeatures
from reelrank.rank.pool import MOST_CANDIDATES, Offer, Retrieval
from reelrank.rank.training_set import Examples, Sampling, TrainingSet
from reelrank.rank.two_stage import Describer, Features, OneCutRanker, Ranker, TwoStage
from reelrank.values import seed_setting, setting, warm_likes_setting
from reelrank.workspace.budget import MB

_BAGGING_EVERY = 5  # rounds, as in the published study


@dataclass(frozen=True)
class _Trees(OneCutRanker):
    sampling: Sampling = Sampling()
    sample_share: float = setting(0.8, 0.05, 1, shared="sample_share")
    seed: int = seed_setting()
    negatives: int = setting(5, shared="meta_negatives")
    rate: float = setting(0.06, 1e-4, 1, shared="meta_rate")
    patience: int = setting(30, shared="meta_patience")

    def examples(self, validation: Validation, describer: Describer) -> Examples:
        """Pool movies in a user's truth against others of their pool. Rankers that would draw the same share them."""
        users = TrainingSet(validation, self.sampling, with_truth=True)

        def truth_against_pool(batch: Histories) -> pl.DataFrame:
            pool = users.labelled(batch, describer.pool.candidates(batch))
            return describer.added_to(batch, users.sampled(batch, pool, self.negatives))

        recipe = [describer, self.sampling, self.negatives]
        return validation.train.once(recipe, lambda: users.examples(describer, truth_against_pool))

    def memory(self, size: Size, retrieval: Retrieval) -> float:
        """As measured, rounded up."""
        per_user = min(size.likes / size.users * (1 + self.negatives), 4 * retrieval.offers[0].size)
        return 100 * min(size.users, self.sampling.users) * per_user + 130 * MB


@dataclass(frozen=True)
class LightgbmRanker(_Trees):
    leaves: int = setting(31, 2, 127, shared="leaves")
    rounds: int = setting(200, shared="meta_rounds")

    name = "ensemble_lightgbm"

    def learn(self, validation: Validation, describer: Describer) -> Mapping[str, Any]:
        options = {
            "learning_rate": self.rate,
            "num_leaves": self.leaves,
            "feature_fraction": self.sample_share,
            "bagging_fraction": self.sample_share,
            "bagging_freq": _BAGGING_EVERY,
            "seed": self.seed,
        }
        examples, threads = self.examples(validation, describer), validation.train.budget.threads
        return boosting.grow_lightgbm(examples, options, self.rounds, self.patience, threads)


@dataclass(frozen=True)
class BaseRanker(LightgbmRanker):
    negatives: int = setting(4, shared="base_negatives")
    rate: float = setting(0.09, 1e-4, 1, shared="base_rate")
    patience: int = setting(20, shared="base_patience")
    rounds: int = setting(100, shared="base_rounds")
    most_examples: int = setting(400_000, 1000, shared="base_examples")

    name = "lightgbm"

    def examples(self, validation: Validation, describer: Describer) -> Examples:
        users = TrainingSet(validation, self.sampling, with_truth=False)
        users.thin(
            self.most_examples, self.negatives, sum(size for _, size in describer.pool.retrievers.values())
        )

        def likes_against_pool(batch: Histories) -> pl.DataFrame:
            likes = pl.DataFrame({"row": batch.rows[batch.liked], "movie": batch.movies[batch.liked]})
            pool = describer.pool.candidates(batch).select("row", "movie")
            pairs = pl.concat([likes.with_columns(label=1), pool.with_columns(label=0)]).sort("row", "movie")
            return describer.added_to(batch, users.sampled(batch, pairs, self.negatives))

        return users.examples(describer, likes_against_pool)


@dataclass(frozen=True)
class XgboostRanker(_Trees):
    depth: int = setting(6, 1, 7, shared="xgboost_depth")
    rate: float = setting(0.03, 1e-4, 1, shared="xgboost_rate")
    rounds: int = setting(100, shared="xgboost_rounds")

    name = "ensemble_xgboost"

    def learn(self, validation: Validation, describer: Describer) -> Mapping[str, Any]:
        options = {
            "eta": self.rate,
            "max_depth": self.depth,
            "subsample": self.sample_share,
            "colsample_bytree": self.sample_share,
            "seed": self.seed,
        }
        return boosting.grow_xgboost(
            self.examples(validation, describer), options, self.rounds, self.patience
        )


@dataclass(frozen=True)
class _ClassicOffer(Offer):
    size: int = setting(200, 1, MOST_CANDIDATES, shared="pool_size")


_OFFERS = {"genre": Genre(), "item_cf": ItemCf(), "recent_genre": RecentGenre()}


@dataclass(frozen=True)
class Lightgbm(TwoStage):
    retrievers: Retrieval = Retrieval("classic", tuple(_ClassicOffer(*offer) for offer in _OFFERS.items()))
    features: Features = BaseFeatures()
    ranker: Ranker = BaseRanker()

    family = "classic"


@dataclass(frozen=True)
class EnsembleLightgbm(Lightgbm):
    features: Features = StackedFeatures(BaseRanker())
    ranker: Ranker = LightgbmRanker()
    min_likes: int = warm_likes_setting()


@dataclass(frozen=True)
class EnsembleXgboost(EnsembleLightgbm):
    ranker: Ranker = XgboostRanker()

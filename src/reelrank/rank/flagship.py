"""The flagship: its pool, and the training of its ranker."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from reelrank.data.arrays import Flags, Floats, to_array
from reelrank.data.dataset import Dataset
from reelrank.data.histories import Histories
from reelrank.data.validation import Validation
from reelrank.models.momentum import Momentum
from reelrank.models.transitions import Transitions
from reelrank.models.ease import Ease
from reelrank.models.fitted import Fitted
from reelrank.models.genre_sets import GenreSets
from reelrank.models.head_movies import dense_memory
from reelrank.models.item_cf import ItemCf
from reelrank.models.network.strategies import LongTerm, NextRating, Sequence
from reelrank.models.strategy import Size, Strategy
from reelrank.models.trending import Trending
from reelrank.rank import boosting
from reelrank.rank.flagship_features import FlagshipFeatures
from reelrank.rank.forest import Forest
from reelrank.rank.pool import Offer, Retrieval
from reelrank.rank.training_set import Sampling, TrainingSet
from reelrank.rank.two_stage import Describer, Ranker, Reranker, TwoStage
from reelrank.values import seed_setting, setting

_OFFERS = (
    Offer("next", NextRating(), 50),
    Offer("sequence", Sequence(), 60),
    Offer("long_term", LongTerm(), 60),
    Offer("ease", Ease(), 30),
    Offer("transitions", Transitions(), 50),
    Offer("trending", Momentum(), 40),
)
_LEAVE_WITH = {"network": ("sequence", "long_term"), "ease": ("ease",), "trending": ("trending",)}
# Labels are few and noisy, so the trees are slow, coarse and much restrained.
_TREES = {
    "metric": "binary_logloss",
    "learning_rate": 0.04,
    "feature_fraction": 0.4,
    "lambda_l2": 20,
    "max_bin": 63,
}
_PATIENCE = 40
_LISTS_PER_LEAF, _LEAVES = 128, (8, 32)  # More users to learn from can fill more leaves,
_ROWS_PER_LEAF = (20, 200)  # and larger ones.
_USUAL_POSITIVES = 3  # A list with so many has the weight 1.
_RANDOM_SPLITS_BELOW_USERS = 1000  # The best threshold for so few is mostly noise.
_REFIT_BELOW_USERS = 6000  # With fewer, the final trees learn from the held-out users too.
_THEME_WEIGHT = 3.0  # in log-odds, for a full match of genres
_THEME_RATINGS = 20  # at which that has faded to nothing


@dataclass(frozen=True)
class FlagshipRanker(Ranker):
    sampling: Sampling = Sampling()
    rounds: int = setting(400, shared="flagship_rounds")
    seed: int = seed_setting()

    name = "flagship"
    looks_ahead = True

    def learn(self, validation: Validation, describer: Describer) -> Mapping[str, Any]:
        """When it looks ahead, it also learns from each history without its dates."""
        ahead = validation.looks_ahead
        users = TrainingSet(validation, self.sampling, with_truth=True, views=1 + ahead)
        # A list counts less for each further positive in it, as it does in a mean over users.
        weight = (_USUAL_POSITIVES / pl.col("label").cast(pl.Int32).sum().over("row")) ** (
            1 if ahead else 0.5
        )

        def truth_against_pool(batch: Histories) -> pl.DataFrame:
            views = [batch, batch.undated()] if ahead else [batch]
            lists = [users.labelled(view, describer.of(view)).with_columns(weight=weight) for view in views]
            return pl.concat(lists).sort("row", maintain_order=True)

        count = len(users.users)
        options = _TREES | {
            "num_leaves": int(np.clip(count * (1 + ahead) // _LISTS_PER_LEAF, *_LEAVES)),
            "min_data_in_leaf": int(np.clip(count, *_ROWS_PER_LEAF)),
            "extra_trees": count < _RANDOM_SPLITS_BELOW_USERS,
            "seed": self.seed,
        }
        examples, threads = users.examples(describer, truth_against_pool), validation.train.budget.threads
        return boosting.grow_lightgbm(
            examples, options, self.rounds, _PATIENCE, threads, count < _REFIT_BELOW_USERS
        )

    def memory(self, size: Size, retrieval: Retrieval) -> float:
        return 40_000 * min(size.users, self.sampling.users)


@dataclass(frozen=True)
class Flagship(TwoStage):
    """Its fallback is the neighbours, which reach movies that are too rarely rated for the dense models.

    Someone who likes nothing yet gets what is trending.
    """

    retrievers: Retrieval = Retrieval("flagship", _OFFERS)
    features: FlagshipFeatures = FlagshipFeatures()
    ranker: Ranker = FlagshipRanker()
    fallback: Strategy = ItemCf(filler=Trending())

    family = "flagship"

    @property
    def retrieval(self) -> Retrieval:
        gone = _LEAVE_WITH.get(self.features.left_out or "", ())
        return replace(self.retrievers, offers=tuple(o for o in self.retrievers.offers if o.name not in gone))

    def fit(self, train: Dataset) -> Reranker:
        fallback = train.fitted(self.fallback)  # first, as it may refuse the data
        describer, forest, _ = self.fitted_parts(train)
        return _Themed(
            describer, forest, fallback, train.fitted(self.features.long_term), GenreSets.of(train)
        )

    def memory(self, size: Size) -> float:
        other_work = max(self.fallback.memory(size), self.ranker.memory(size, self.retrieval))
        return dense_memory(size, self.features.ease.movies, matrices=3, other_work=other_work)


class _Themed(Reranker):
    def __init__(
        self, describer: Describer, forest: Forest, fallback: Fitted, network: Fitted, genres: GenreSets
    ) -> None:
        super().__init__(describer, forest, fallback, min_likes=0)
        self._network, self._genres = network, genres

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
            self.describer.of(batch),
            batch.liked * (lean / np.maximum(batch.like_counts, 1))[batch.rows],
        )
        rows, movies = to_array(pool["row"], np.int32), to_array(pool["movie"], np.int32)
        return super().margins(batch) + self._genres.matches(batch, weights, rows, movies)

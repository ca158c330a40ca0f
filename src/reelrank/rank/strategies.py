"""Making any built-in strategy for a history, with whatever must be fitted or trained first."""

from functools import cached_property

from reelrank.rank.classic import ClassicTrainer
from reelrank.rank.classic_features import BaseFeatures, ClassicFeatures
from reelrank.rank.flagship import Flagship, ahead_scope, train_flagship
from reelrank.rank.reranker import Reranker
from reelrank.rank.retrievers import Retrievers
from reelrank.retrieve import charts
from reelrank.retrieve.history import History
from reelrank.retrieve.strategy import Strategy

_MEANS = {"mean_rating": "mean_rating", "damped_mean": "damped_mean", "bayesian": "bayesian_score"}


class Strategies:
    """With `inner_cut`, rankers learn from an earlier cut of the history, not from its own held-out likes."""

    def __init__(self, history: History, inner_cut: bool) -> None:
        self.history, self._inner_cut = history, inner_cut
        self.retrievers = Retrievers(history)
        self._made: dict[str, Strategy] = {}

    def __getitem__(self, name: str) -> Strategy:
        if name not in self._made:
            self._made[name] = self._make(name)
        return self._made[name]

    def _make(self, name: str) -> Strategy:
        if name in _MEANS:
            return charts.best_rated(self.history, _MEANS[name])
        if name == "lightgbm":
            return self._classic(self._trainer.base(), min_likes=1)
        if name == "ensemble_xgboost":
            return self._classic(self._trainer.meta_xgboost(), self.history.settings.warm_likes)
        if name == "ensemble_lightgbm":
            return self._classic(self._trainer.meta_lightgbm(), self.history.settings.warm_likes)
        if name == "flagship":
            return Flagship(self.retrievers, train_flagship(self._flagship_teachers(), ahead=self._inner_cut))
        retriever: Strategy = getattr(self.retrievers, name)
        return retriever

    def _flagship_teachers(self) -> Retrievers:
        return Retrievers(History(ahead_scope(self.history.scope))) if self._inner_cut else self.retrievers

    def _classic(self, model: str, min_likes: int) -> Reranker:
        return Reranker(self._classic_features, model, self.retrievers.popularity, min_likes)

    @cached_property
    def _classic_features(self) -> ClassicFeatures:
        return ClassicFeatures(BaseFeatures(self.retrievers), self._trainer.base())

    @cached_property
    def _trainer(self) -> ClassicTrainer:
        if self._inner_cut:
            return ClassicTrainer(Retrievers(History(self.history.scope.cut_by_date())))
        return ClassicTrainer(self.retrievers)

"""The flagship: its pool, and how its ranker's scores become a list."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from reelrank.data.arrays import Floats
from reelrank.data.histories import Histories
from reelrank.models.ease import Ease
from reelrank.models.momentum import Momentum
from reelrank.models.network.strategies import LongTail, LongTerm, NextRating, Sequence
from reelrank.models.strategy import Size, Strategy
from reelrank.models.transitions import Transitions
from reelrank.rank.flagship_features import FlagshipFeatures
from reelrank.rank.flagship_ranker import BlendedForest, FlagshipRanker
from reelrank.rank.novelty import novelties, obviousness, within_taste
from reelrank.rank.pool import Offer, Retrieval
from reelrank.rank.two_stage import Reranker, TwoStage
from reelrank.values import setting

_OFFERS = (
    Offer("next", NextRating(), 50),
    Offer("sequence", Sequence(), 60),
    Offer("long_term", LongTerm(), 60),
    Offer("long_tail", LongTail(), 25),
    Offer("ease", Ease(), 30),
    Offer("transitions", Transitions(), 50),
    Offer("trending", Momentum(), 40),
)


@dataclass(frozen=True)
class Flagship(TwoStage):
    """It serves everyone. Beyond its pool, a list goes on with the network's."""

    retrievers: Retrieval = Retrieval("flagship", _OFFERS)
    features: FlagshipFeatures = FlagshipFeatures()
    ranker: FlagshipRanker = FlagshipRanker()
    fallback: Strategy = LongTerm()
    min_likes: int = setting(0, 0)

    family = "flagship"

    @property
    def retrieval(self) -> Retrieval:
        def signal(offer: Offer) -> str:
            return "network" if isinstance(offer.retriever, LongTerm) else offer.name

        offers = tuple(offer for offer in self.retrievers.offers if signal(offer) != self.features.left_out)
        return replace(self.retrievers, offers=offers)

    def reranker(self) -> type[Reranker]:
        return FlagshipReranker

    def memory(self, size: Size) -> float:
        """While a cut's retrievers are fitted, the earlier cuts' examples wait, at a third of their later size."""
        examples = self.ranker.memory(size, self.retrieval)
        fitting = max(offer.retriever.memory(size) for offer in self.retrievers.offers)
        return max(examples / 3 + fitting, examples + self.features.ease.memory(size))


class FlagshipReranker(Reranker):
    forest: BlendedForest
    knows_content = True

    @property
    def novelty(self) -> float:
        return float(self.forest.novelty)

    def log_odds(
        self, batch: Histories, rows: pl.DataFrame, margins: Floats, is_served: bool = False
    ) -> Floats:
        """Of each candidate's share of a softmax over itself and the pool."""
        users, in_pool = rows["row"].to_numpy(), rows["retrievers"].to_numpy() > 0
        if (wanted := novelties(batch, self.novelty)).any():
            margins = margins - wanted[users] * obviousness(batch.catalogue, rows)
        if is_served and batch.novelty is None and batch.names_a_few.any():
            margins = within_taste(batch, rows, margins)
        tops = np.full(len(batch), -np.inf, np.float32)
        np.maximum.at(tops, users[in_pool], margins[in_pool])
        leads = margins - np.nan_to_num(tops, neginf=0)[users]
        odds = np.exp(leads.astype(np.float64)) * in_pool
        rivals = np.bincount(users, odds, len(batch))[users] - odds
        shares: Floats = (leads - np.log(rivals + 1e-9)).astype(np.float32)
        return shares

"""Trading familiar movies for novel ones.

The likeliest likes of someone who names a few movies are everybody's favourites, which they know already.
"""

import numpy as np
import polars as pl

from reelrank.data.arrays import Flags, Floats
from reelrank.data.catalogue import Catalogue
from reelrank.data.histories import Histories
from reelrank.models.choosing import DEPTH, ideal_gains

_FEW = 20  # undated ratings, up to which a history is taken for naming a few movies
_TRIED = np.arange(41) / 80
_HEAD_COST, _POPULARITY_COST = 3.0, 0.3  # in log-odds, at a novelty of 1
_TAIL_LEAD = 1.2


def fame(catalogue: Catalogue) -> Floats:
    """By movie: what a novelty of 1 takes off its score."""
    popularity = catalogue.traits["popularity"].to_numpy()
    fames: Floats = (_HEAD_COST * catalogue.is_head + _POPULARITY_COST * popularity).astype(np.float32)
    return fames


def names_a_few(batch: Histories) -> Flags:
    return ~batch.is_dated & (batch.sizes > 0) & (batch.sizes <= _FEW)


def novelties(batch: Histories, of_newcomers: float) -> Floats:
    """By user: the one that was asked for, or else the one chosen for those who name a few movies."""
    if batch.novelty is not None:
        return np.full(len(batch), batch.novelty, np.float32)
    return np.float32(of_newcomers) * names_a_few(batch)


def choose(lists: pl.DataFrame) -> float:
    """The least at which newcomers' lists clearly pass EASE's in tail_ndcg, short of falling below them in NDCG.

    EASE is the yardstick because it answers a movie with more like it, and with little else.
    """
    if lists.is_empty() or "ease_rank" not in lists:
        return 0.0
    ndcg, tail_ndcg = _accuracy(lists, -pl.col("ease_rank").cast(pl.Float32).fill_null(np.inf))
    chosen = 0.0
    for novelty in _TRIED:
        ours, our_tail = _accuracy(lists, pl.col("score") - novelty * pl.col("fame"))
        if ours < ndcg:
            break
        chosen = float(novelty)
        if our_tail >= _TAIL_LEAD * tail_ndcg:
            break
    return chosen


def _accuracy(lists: pl.DataFrame, score: pl.Expr) -> tuple[float, float]:
    """The sums of NDCG and of tail_ndcg over the lists."""
    rank = score.rank("ordinal", descending=True).over("place")
    hits = lists.with_columns(rank=rank).filter("is_hit", pl.col("rank") <= DEPTH)
    gains, is_tail = 1 / np.log2(hits["rank"].to_numpy() + 1), ~hits["is_head"].to_numpy()
    whole, tail = (ideal_gains(hits[size].to_numpy()) for size in ("truth_size", "tail_size"))
    return float((gains / whole).sum()), float((gains / tail)[is_tail].sum())

"""Trading familiar movies for novel ones.

The likeliest likes of someone who names a few movies are everybody's favourites, which they know already.
"""

import numpy as np
import polars as pl

from reelrank.data.arrays import Floats, offsets
from reelrank.data.catalogue import Catalogue
from reelrank.data.histories import Histories
from reelrank.models.choosing import DEPTH, ideal_gains

_TRIED = np.arange(41) / 80
_HEAD_COST, _POPULARITY_COST, _TASTE_GAIN = 3.0, 0.3, 3.0  # in log-odds, at a novelty of 1
_TAIL_LEAD = 1.2
_FEWEST_FAMOUS, _CLEARLY = 3, 1e-3
RIVALS = ("ease", "long_term")


def obviousness(catalogue: Catalogue, pool: pl.DataFrame) -> Floats:
    """By candidate, what a novelty of 1 takes off its score: more for fame, less for being this user's own taste."""
    movies = pool["movie"].to_numpy()
    fame = (
        _HEAD_COST * catalogue.is_head[movies]
        + _POPULARITY_COST * catalogue.traits["popularity"].to_numpy()[movies]
    )
    taste = sum(pool[name].to_numpy() for name in ("long_term_taste", "usual_genres") if name in pool)
    costs: Floats = (fame - _TASTE_GAIN * taste).astype(np.float32)
    return costs


def novelties(batch: Histories, of_newcomers: float) -> Floats:
    """By user: the one that was asked for, or else the one chosen for those who name a few movies."""
    if batch.novelty is not None:
        return np.full(len(batch), batch.novelty, np.float32)
    return np.float32(of_newcomers) * batch.names_a_few


def within_taste(batch: Histories, pool: pl.DataFrame, margins: Floats) -> Floats:
    """For those who name a few movies, lower the head movies until their first ten are no more famous than they are.

    Someone who names no head movie gets up to three, and someone who names nothing else any number.
    """
    starts, is_head = offsets(pool["row"].to_numpy(), len(batch)), batch.catalogue.is_head
    shares = batch.sum_by_user(is_head[batch.movies] & batch.liked) / np.maximum(batch.like_counts, 1)
    is_famous, in_pool, margins = (
        is_head[pool["movie"].to_numpy()],
        pool["retrievers"].to_numpy() > 0,
        margins.copy(),
    )
    for user in np.flatnonzero(batch.names_a_few & (batch.like_counts > 0) & (shares < 1)):
        own, most = (
            slice(*starts[user : user + 2]),
            _FEWEST_FAMOUS + int((DEPTH - _FEWEST_FAMOUS) * shares[user]),
        )
        famous, others = (
            np.sort(margins[own][in_pool[own] & (is_famous[own] == kind)])[::-1] for kind in (True, False)
        )
        if len(famous) > most and len(others) >= DEPTH - most:
            margins[own] -= is_famous[own] * max(famous[most] - others[DEPTH - most - 1] + _CLEARLY, 0)
    return margins


def choose(lists: pl.DataFrame) -> float:
    """For newcomers' lists: as much as the ranker's lead in NDCG over its retrievers will pay for.

    If that leaves its tail_ndcg short of a clear lead over EASE, which answers a movie with more like it, then it
    goes on until it has one, or until its NDCG would fall below EASE's.
    """
    rivals = {
        name: _accuracy(lists, -pl.col(f"{name}_rank").cast(pl.Float32).fill_null(np.inf))
        for name in RIVALS
        if f"{name}_rank" in lists
    }
    best, (ease, ease_tail) = max(rivals.values())[0], rivals.get("ease", (0, 0))
    chosen, tail_so_far = 0.0, 0.0
    for novelty in _TRIED:
        ndcg, tail_ndcg = _accuracy(lists, pl.col("score") - novelty * pl.col("obviousness"))
        if ndcg < (best if tail_so_far >= _TAIL_LEAD * ease_tail else ease):
            break
        chosen, tail_so_far = float(novelty), tail_ndcg
    return chosen


def _accuracy(lists: pl.DataFrame, score: pl.Expr) -> tuple[float, float]:
    """The sums of NDCG and of tail_ndcg over the lists."""
    rank = score.rank("ordinal", descending=True).over("place")
    hits = lists.with_columns(rank=rank).filter("is_hit", pl.col("rank") <= DEPTH)
    gains, is_tail = 1 / np.log2(hits["rank"].to_numpy() + 1), ~hits["is_head"].to_numpy()
    whole, tail = (ideal_gains(hits[size].to_numpy()) for size in ("truth_size", "tail_size"))
    return float((gains / whole).sum()), float((gains / tail)[is_tail].sum())

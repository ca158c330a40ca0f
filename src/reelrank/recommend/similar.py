"""The movies that go with one movie."""

import numpy as np
import polars as pl

from reelrank.data.arrays import Flags
from reelrank.recommend.choosing import best_of
from reelrank.recommend.recommender import Recommender

_FAME = 0.03  # likeness that a stand-in gains for each e-fold of its likes
_ACCLAIM = 0.1  # and for each star of its mean


def similar(recommender: Recommender, movie: int, allowed: Flags, n: int) -> pl.DataFrame:
    """First those that far more of its likers like than chance would have it. Then stand-ins, which score 0."""
    reasons, catalogue = recommender.kit.reasons, recommender.catalogue
    pairs, (partners, worths) = reasons.affinities, reasons.ties(movie)
    scores, shared, is_open = np.zeros(len(allowed)), np.zeros(len(allowed), np.int32), allowed.copy()
    scores[partners], shared[partners] = (
        worths,
        pairs.shared_likes[pairs.starts[movie] : pairs.starts[movie + 1]],
    )
    is_open[movie] = False
    movies = best_of(scores, is_open & (shared > 0), n)
    if len(movies) < n:
        merit = _FAME * np.log1p(catalogue.movies["like_count"].to_numpy()) + _ACCLAIM * catalogue.means
        merit += reasons.likeness.to(np.array([movie]))
        movies = np.append(movies, best_of(merit, is_open & (shared == 0), n - len(movies)))
    texts = reasons.from_likes(movies, np.full(len(movies), movie), shared[movies])
    marks = pl.Series(np.where(shared[movies] > 0, "", "a stand-in: "), dtype=pl.String)
    return recommender.shown(
        movies, np.arange(len(movies)) + 1, scores[movies], (marks + texts).alias("reason")
    )

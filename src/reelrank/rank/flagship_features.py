"""The flagship's pool, and what its ranker knows about each candidate."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from reelrank.rank.pool import Pool, by
from reelrank.rank.retrievers import Retrievers
from reelrank.retrieve.arrays import Floats, Ints, collect, to_array
from reelrank.retrieve.histories import Histories
from reelrank.retrieve.recency import recent_shares
from reelrank.retrieve.strategy import Strategy
from reelrank.retrieve.trending import DAY, MONTH_DAYS

_POOL_SIZES = {"sequence": 70, "long_term": 60, "ease": 30, "trending": 15}
_c = pl.col


def _user_top(column: str) -> pl.Expr:
    """The mean of a user's ten highest values, which puts users on one scale."""
    return _c(column).cast(pl.Float64).top_k(10).mean().over("row")


_like_chance = -((_c("like_edge") - _c("predicted_rating")) * 2 / _c("rating_spread")).exp().log1p()

# Features by signal. The columns they read are made in FlagshipFeatures._measures.
SIGNALS: Mapping[str, Mapping[str, pl.Expr]] = {
    "network": {
        "sequence": _c("sequence"),
        "sequence_gap": _c("sequence") - _user_top("sequence"),
        "sequence_place": _c("sequence").rank("min", descending=True).over("row"),
        "long_term": _c("long_term"),
        "long_term_gap": _c("long_term") - _user_top("long_term"),
        "both_heads": _c("sequence") + _c("long_term"),
        "soon_not_later": _c("sequence") - _c("long_term"),
        "seen_and_liked": (_c("sequence") + _c("long_term")) / 2 + _like_chance,
    },
    "ease": {"ease": _c("ease"), "ease_ratio": _c("ease") / (_user_top("ease").abs() + 1e-9)},
    "opinion": {name: _c(name) for name in ("predicted_residual", "predicted_rating")},
    "transitions": {
        "follows_last": _c("follows_last") / (_c("follows_last").max().over("row") + 1e-9),
        "follows_log": _c("follows_log") - _c("follows_log").cast(pl.Float64).mean().over("row"),
        "direction": (_c("follows_recent") + 1e-4) / (_c("precedes_recent") + 1e-4),
        **{name: _c(name) for name in ("follows_recent", "direction_log")},
    },
    "trending": {
        "week_share": _c("week_likes") / (_c("all_week_likes") + 50),
        "month_lift": (_c("month_likes") + 1) / (_c("all_month_likes") * _c("like_share") + 1),
        "days_known": (_c("today") - _c("first_day")).clip(0),
        "years_old": 1970 + _c("today") / 365.25 - _c("year"),
    },
    "content": {
        **{name: _c(name) for name in ("popularity", "mean", "year", "recent_genres", "usual_genres")},
        "popularity_against_usual": _c("popularity") - _c("usual_popularity"),
        "mean_against_last": _c("mean") - _c("last_mean"),
        "mean_against_usual": _c("mean") - _c("usual_mean"),
        "year_against_recent": _c("year") - _c("recent_year"),
    },
    "activity": {name: _c(name) for name in ("history_size", "recent_like_rate", "history_days")},
}


class FlagshipFeatures:
    table = "flagship_features"
    about = "One row per eval user and candidate: what the flagship's ranker saw. docs/method.md describes the signals."

    def __init__(self, retrievers: Retrievers) -> None:
        self._retrievers, self._history = retrievers, retrievers.history
        left_out = None if self._history.scope.is_for_serving else self._history.settings.left_out
        sizes = {
            name: size for name, size in _POOL_SIZES.items() if not left_out or name not in _members(left_out)
        }
        self.pool = Pool(
            "flagship", "flagship_candidates", {n: (getattr(retrievers, n), s) for n, s in sizes.items()}
        )
        self.needs = [*self.pool.needs, retrievers.opinion.stored, retrievers.transitions.stored]
        self.uses = ["left_out"]
        self._features = {
            name: e for signal, group in SIGNALS.items() if signal != left_out for name, e in group.items()
        }
        self.names = list(self._features)
        self._movies = retrievers.core.traits.hstack(
            self._history.movies.select(
                like_share=_c("like_count") / _c("like_count").sum().clip(1),
                first_day=_c("first_rated_at").dt.epoch("s") // DAY,
            )
        )
        voices = {
            retrievers.long_term: ["network", "transitions", "opinion"],
            retrievers.ease: ["ease"],
            retrievers.trending: ["trending"],
        }
        self.voices: Mapping[Strategy, list[str]] = {
            voice: names
            for voice, signals in voices.items()
            if (names := [name for signal in signals for name in SIGNALS[signal] if signal != left_out])
        }

    def of(self, batch: Histories) -> pl.DataFrame:
        return batch.once(self, lambda: self._compute(batch))

    def _compute(self, batch: Histories) -> pl.DataFrame:
        candidates = self.pool.candidates(batch)
        rows, movies = to_array(candidates["row"], np.int32), to_array(candidates["movie"], np.int32)
        return collect(
            candidates.lazy()
            .with_columns(
                *(pl.Series(name, values) for name, values in self._measures(batch, rows, movies).items()),
                *(by("row", pl.Series(name, values)) for name, values in self._habits(batch).items()),
                *(by("movie", column) for column in self._movies),
                like_edge=0.875 * 5 * self._history.like_threshold / self._history.scale_top,
            )
            .select(
                "row", "movie", **{name: value.cast(pl.Float32) for name, value in self._features.items()}
            )
        )

    def _measures(self, batch: Histories, rows: Ints, movies: Ints) -> dict[str, Floats]:
        """By candidate."""
        of, slots = self._retrievers, self._retrievers.core.slots[movies]
        evenly = 1 / batch.sizes[batch.rows]
        return {
            "sequence": of.sequence.log_chances(batch, rows, movies),
            "long_term": of.long_term.log_chances(batch, rows, movies),
            "ease": np.where(slots >= 0, of.ease.scores(batch)[rows, slots], 0),
            **of.opinion.signals(batch, rows, movies),
            **of.transitions.signals(batch, rows, movies),
            "week_likes": of.trending.likes(batch, rows, movies, 7),
            "month_likes": of.trending.likes(batch, rows, movies, MONTH_DAYS),
            "recent_genres": of.genre_sets.matches(batch, recent_shares(batch, 3.0), rows, movies),
            "usual_genres": of.genre_sets.matches(batch, evenly, rows, movies),
        }

    def _habits(self, batch: Histories) -> dict[str, Floats | Ints]:
        """By user."""
        trending, sizes = self._retrievers.trending, batch.sizes
        popularity, mean, year = (trait.to_numpy()[batch.movies] for trait in self._retrievers.core.traits)
        return {
            "today": trending.today(batch),
            "all_week_likes": trending.all_likes(batch, 7),
            "all_month_likes": trending.all_likes(batch, MONTH_DAYS),
            "usual_popularity": batch.sum_by_user(popularity) / np.maximum(sizes, 1),
            "usual_mean": batch.sum_by_user(mean) / np.maximum(sizes, 1),
            "last_mean": batch.sum_by_user(mean * recent_shares(batch, 0.7)),
            "recent_year": batch.sum_by_user(year * recent_shares(batch, 3.0)),
            "history_size": sizes,
            "recent_like_rate": batch.sum_by_user(batch.liked * recent_shares(batch, 3.0)),
            "history_days": batch.spans / DAY,
        }


def _members(signal: str) -> tuple[str, ...]:
    """The retrievers that leave the pool with a signal."""
    return ("sequence", "long_term") if signal == "network" else (signal,)

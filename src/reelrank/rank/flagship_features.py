"""What the flagship's ranker knows about each candidate."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from reelrank.data.arrays import Floats, Ints, collect, to_array
from reelrank.data.catalogue import STARS
from reelrank.data.dataset import Dataset
from reelrank.data.histories import Histories
from reelrank.data.validation import Validation
from reelrank.models.daily_likes import DAY, MONTH_DAYS, WEEK_DAYS, DailyLikes
from reelrank.models.ease import Ease
from reelrank.models.genre_sets import GenreSets
from reelrank.models.network.strategies import LongTerm, Sequence
from reelrank.models.rating_predictor import RatingPredictor
from reelrank.models.recency import LAST, RECENT, recent_shares
from reelrank.models.transitions import Transitions
from reelrank.rank.pool import Retrieval, by
from reelrank.rank.two_stage import Describer, Features
from reelrank.values import setting

_LIKE_EDGE = 0.875  # of the threshold: midway between a like and the whole star below it
_LIKE_STEEPNESS = 2  # makes a logistic curve about as steep as the normal one of the user's spread
_QUIET_WEEK = 50  # imaginary likes, so that one like in an empty week is no trend
_CHANCE_TRANSITIONS = 1e-4  # A ratio of smaller counts is noise.
_c = pl.col


def _user_top(column: str) -> pl.Expr:
    """The mean of a user's ten highest values, which puts users on one scale."""
    return _c(column).cast(pl.Float64).top_k(10).mean().over("row")


_like_chance = (
    -((_c("like_edge") - _c("predicted_rating")) * _LIKE_STEEPNESS / _c("rating_spread")).exp().log1p()
)

# Features by signal. The columns they read are made in _FlagshipDescriber.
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
        "direction": (_c("follows_recent") + _CHANCE_TRANSITIONS)
        / (_c("precedes_recent") + _CHANCE_TRANSITIONS),
        **{name: _c(name) for name in ("follows_recent", "direction_log")},
    },
    "trending": {
        "week_share": _c("week_likes") / (_c("all_week_likes") + _QUIET_WEEK),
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


@dataclass(frozen=True)
class FlagshipFeatures(Features):
    left_out: str | None = setting(None, kind=str, choices=tuple(SIGNALS), shared="left_out")
    sequence: Sequence = Sequence()
    long_term: LongTerm = LongTerm()
    ease: Ease = Ease()
    trending: DailyLikes = DailyLikes()
    predictor: RatingPredictor = RatingPredictor()
    transitions: Transitions = Transitions()

    table = "flagship_features"
    about = "One row per eval user and candidate: what the flagship's ranker saw. docs/method.md describes the signals."

    def fit(self, train: Dataset, retrieval: Retrieval, validation: Validation) -> Describer:
        return _FlagshipDescriber(self, train, retrieval)


class _FlagshipDescriber(Describer):
    def __init__(self, of: FlagshipFeatures, train: Dataset, retrieval: Retrieval) -> None:
        self.pool, self._genres = train.fitted(retrieval), GenreSets.of(train)
        self._sequence, self._long_term = train.fitted(of.sequence), train.fitted(of.long_term)
        self._ease, self._trending = train.fitted(of.ease), train.fitted(of.trending)
        self._predictor, self._transitions = train.fitted(of.predictor), train.fitted(of.transitions)
        signals = {signal: group for signal, group in SIGNALS.items() if signal != of.left_out}
        self._features = {name: value for group in signals.values() for name, value in group.items()}
        self.names = list(self._features)
        self._movies = train.catalogue.traits.hstack(
            train.catalogue.movies.select(
                like_share=_c("like_count") / _c("like_count").sum().clip(1),
                first_day=_c("first_rated_at").dt.epoch("s").fill_null(train.catalogue.end_second) // DAY,
            )
        )
        speakers = {
            self._long_term: ["network", "transitions", "opinion"],
            self._ease: ["ease"],
            self._trending: ["trending"],
        }
        self.groups = {
            model: names
            for model, spoken_for in speakers.items()
            if (names := [name for signal in spoken_for for name in signals.get(signal, ())])
        }

    def added_to(self, batch: Histories, candidates: pl.DataFrame) -> pl.DataFrame:
        rows, movies = to_array(candidates["row"], np.int32), to_array(candidates["movie"], np.int32)
        return collect(
            candidates.lazy()
            .with_columns(
                *(pl.Series(name, values) for name, values in self._measures(batch, rows, movies).items()),
                *(by("row", pl.Series(name, values)) for name, values in self._habits(batch).items()),
                *(by("movie", column) for column in self._movies),
                like_edge=_LIKE_EDGE * STARS * batch.catalogue.like_threshold / batch.catalogue.scale_top,
            )
            .select(
                "row", "movie", **{name: value.cast(pl.Float32) for name, value in self._features.items()}
            )
        )

    def _measures(self, batch: Histories, rows: Ints, movies: Ints) -> dict[str, Floats]:
        """By candidate."""
        slots = self._ease.head.slots[movies]
        evenly = 1 / batch.sizes[batch.rows]
        return {
            "sequence": self._sequence.log_chances(batch, rows, movies),
            "long_term": self._long_term.log_chances(batch, rows, movies),
            "ease": np.where(slots >= 0, self._ease.scores(batch)[rows, slots], 0),
            **self._predictor.signals(batch, rows, movies),
            **self._transitions.signals(batch, rows, movies),
            "week_likes": self._trending.likes(batch, rows, movies, WEEK_DAYS),
            "month_likes": self._trending.likes(batch, rows, movies, MONTH_DAYS),
            "recent_genres": self._genres.matches(batch, recent_shares(batch, RECENT), rows, movies),
            "usual_genres": self._genres.matches(batch, evenly, rows, movies),
        }

    def _habits(self, batch: Histories) -> dict[str, Floats | Ints]:
        """By user."""
        trending, sizes = self._trending, batch.sizes
        popularity, mean, year = (trait.to_numpy()[batch.movies] for trait in batch.catalogue.traits)
        return {
            "today": trending.today(batch),
            "all_week_likes": trending.all_likes(batch, WEEK_DAYS),
            "all_month_likes": trending.all_likes(batch, MONTH_DAYS),
            "usual_popularity": batch.sum_by_user(popularity) / np.maximum(sizes, 1),
            "usual_mean": batch.sum_by_user(mean) / np.maximum(sizes, 1),
            "last_mean": batch.sum_by_user(mean * recent_shares(batch, LAST)),
            "recent_year": batch.sum_by_user(year * recent_shares(batch, RECENT)),
            "history_size": sizes,
            "recent_like_rate": batch.sum_by_user(batch.liked * recent_shares(batch, RECENT)),
            "history_days": batch.spans / DAY,
        }

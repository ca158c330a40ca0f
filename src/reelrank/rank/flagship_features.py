"""What the flagship's ranker knows about each candidate."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from reelrank.data.arrays import Flags, Floats, Ints, collect, offsets, to_array
from reelrank.data.catalogue import STARS, Catalogue
from reelrank.data.dataset import Dataset
from reelrank.data.histories import Histories
from reelrank.data.validation import Validation
from reelrank.models.ease import Ease
from reelrank.models.genre_sets import GenreSets
from reelrank.models.linear import WeightSums
from reelrank.models.momentum import HALF_LIVES, TICKS, Momentum, RecentRatings
from reelrank.models.network.scoring import HeadScores
from reelrank.models.network.strategies import LongTerm, NextRating, Sequence
from reelrank.models.rating_predictor import PredictedRatings, RatingPredictor
from reelrank.models.recency import LAST, LATELY, RECENT, SITTING_SECONDS, recent_shares
from reelrank.models.transitions import SIGNALS as TRANSITIONS
from reelrank.models.transitions import Transitions, TransitionSums
from reelrank.rank.pool import Pool, Retrieval
from reelrank.rank.two_stage import Describer, Features
from reelrank.threads import kernel
from reelrank.values import setting

_LIKE_EDGE = 0.875  # of the threshold: midway between a like and the whole star below it
_LIKE_STEEPNESS = 2  # makes a logistic curve about as steep as the normal one of the user's spread
_QUIET = 0.2  # imaginary likes, so that none at all has a logarithm
_CHANCE_TRANSITIONS = 1e-3  # Smaller sums are noise.
_YEAR = 365.25 * 86_400
_SCALES = range(len(HALF_LIVES))
_TOP = 10
_c = pl.col


def _share(kind: str, scale: int) -> pl.Expr:
    return ((_c(f"{kind}_{scale}") + _QUIET) / (_c(f"all_{kind}_{scale}") + 1)).log()


def _gap(name: str) -> pl.Expr:
    return _c(name) - _c(f"{name}_top")


def _rise(scale: int) -> pl.Expr:
    return _c(f"rating_share_{scale}") - _c(f"rating_share_{scale + 1}")


_like_odds = (_c("predicted_rating") - _c("like_edge")) * _LIKE_STEEPNESS / _c("rating_spread")
# What several features have in common.
_TERMS = {
    **{
        f"{kind}_share_{scale}": _share(f"{kind}s", scale) for kind in ("like", "rating") for scale in _SCALES
    },
    **{f"liking_now_{scale}": _c("long_term_taste") + _share("likes", scale) for scale in (1, 3)},
    **{name: (_c(name) + _CHANCE_TRANSITIONS).log() for name in TRANSITIONS},
    "like_chance": -(-_like_odds).exp().log1p(),
    # Zero for a movie whose first rating lies a sixteenth of all ratings back.
    "known_for": (16 * ((_c("first_tick") - _c("now_tick")).clip(0) / TICKS + 0.001)).log(),
    "years_old": (1970 + _c("moment") / _YEAR - _c("year")).floor().clip(0),
}
_HEADS, _LEVELLED_TRANSITIONS = (
    ("next", "sequence", "long_term"),
    ("follows_last", "near_recent", "fresh_lately"),
)
# Each has a `_top`: the mean of the user's ten highest values in their pool, which puts users on one scale.
_LEVELLED = (*_HEADS, *_LEVELLED_TRANSITIONS, "ease", "like_share_1", "liking_now_1", "liking_now_3")

# Features by the signals that they rest on. They read the terms, and the columns of FlagshipDescriber.
_FEATURES: Mapping[tuple[str, ...], Mapping[str, pl.Expr]] = {
    ("network",): {
        **{name: _c(name) for name in (*_HEADS, "sequence_taste", "long_term_taste")},
        **{f"{name}_gap": _gap(name) for name in _HEADS},
        "root_long_term": (_c("long_term") / 2).exp(),
        "next_not_soon": _c("next") - _c("sequence"),
        "soon_not_later": _c("sequence") - _c("long_term"),
    },
    ("network", "opinion"): {"seen_and_liked": (_c("sequence") + _c("long_term")) / 2 + _c("like_chance")},
    ("network", "trending"): {f"taste_now_{scale}": _gap(f"liking_now_{scale}") for scale in (1, 3)},
    ("ease",): {
        "ease": _c("ease"),
        "ease_ratio": (_c("ease") / (_c("ease_top").abs() + 1e-9)).clip(-1),
    },
    ("opinion",): {name: _c(name) for name in ("predicted_residual", "like_chance")},
    ("transitions",): {
        **{name: _c(name) for name in TRANSITIONS},
        **{f"{name}_gap": _gap(name) for name in _LEVELLED_TRANSITIONS},
        "direction": _c("follows_recent") - _c("precedes_recent"),
    },
    ("trending",): {
        **{f"like_share_{scale}": _c(f"like_share_{scale}") for scale in _SCALES},
        **{f"rating_share_{scale}": _c(f"rating_share_{scale}") for scale in (0, 1, 2)},
        **{f"rise_{scale}": _rise(scale) for scale in _SCALES[:-1]},
        # The top of a list turns on the ratios of the largest shares, which their logarithms squeeze.
        **{f"root_share_{scale}": (_c(f"like_share_{scale}") / 2).exp() for scale in _SCALES[:-1]},
        "root_rating_share": (_c("rating_share_1") / 2).exp(),
        # A rise means one thing for a new movie, and another for an old one.
        **{f"rise_{scale}_by_age": _rise(scale) * _c("known_for") for scale in (0, 1, 2)},
        "share_by_age": _gap("like_share_1") * _c("known_for"),
        **{f"known_beyond_{number}": _c("known_for").clip(edge) for number, edge in enumerate((-2, 0, 1.5))},
        "of_this_year": _c("years_old") < 1,
        "liked_lately": (_c("likes_3") + 1) / (_c("ratings_3") + 2),
        "known_for": _c("known_for"),
        "new_since_visit": _c("first_tick") < _c("last_tick"),
        "years_old": _c("years_old").log1p(),
    },
    ("content",): {
        **{name: _c(name) for name in ("popularity", "mean", "recent_genres", "usual_genres")},
        "year": _c("year") - 2000,
        "popularity_against_usual": _c("popularity") - _c("usual_popularity"),
        "mean_against_last": _c("mean") - _c("last_mean"),
        "mean_against_usual": _c("mean") - _c("usual_mean"),
        "year_against_recent": _c("year") - _c("recent_year"),
    },
    ("activity",): {
        **{
            name: _c(name).log1p()
            for name in ("history_size", "history_seconds", "sitting_size", "last_pause")
        },
        **{name: _c(name) for name in ("recent_like_rate", "is_dated", "usual_popularity", "usual_novelty")},
        "time_away": (_c("last_tick") - _c("now_tick")).log1p(),
        "few_ratings": 1 / (_c("history_size") + 1).sqrt(),
    },
}
CONTEXTS = ("few_ratings", "time_away", "is_dated")  # of the linear blend
SIGNALS = tuple(dict.fromkeys(signals[0] for signals in _FEATURES))


@dataclass(frozen=True)
class FlagshipFeatures(Features):
    left_out: str | None = setting(None, kind=str, choices=SIGNALS, shared="left_out")
    next_rating: NextRating = NextRating()
    sequence: Sequence = Sequence()
    long_term: LongTerm = LongTerm()
    ease: Ease = Ease()
    momentum: Momentum = Momentum()
    predictor: RatingPredictor = RatingPredictor()
    transitions: Transitions = Transitions()

    table = "flagship_features"
    about = "One row per eval user and candidate: what the flagship's ranker saw. docs/method.md describes the signals."

    def fit(self, train: Dataset, retrieval: Retrieval, validation: Validation) -> Describer:
        networks = {"next": self.next_rating, "sequence": self.sequence, "long_term": self.long_term}
        heads = {name: train.fitted(head) for name, head in networks.items()}
        by_time = train.fitted(self.momentum), train.fitted(self.transitions)
        train.finish_learning()
        dense = train.fitted(self.ease), train.fitted(self.predictor)
        pool, genres = train.fitted(retrieval), GenreSets.of(train)
        return FlagshipDescriber(pool, heads, *by_time, *dense, genres, train.catalogue, self.left_out)


class FlagshipDescriber(Describer):
    def __init__(
        self, pool: Pool, heads: Mapping[str, HeadScores], momentum: RecentRatings, transitions: TransitionSums,
        ease: WeightSums, predictor: PredictedRatings, genres: GenreSets, catalogue: Catalogue, left_out: str | None,
    ) -> None:  # fmt: skip
        self.pool, self._heads, self._momentum, self._transitions = pool, heads, momentum, transitions
        self._ease, self._predictor, self._genres = ease, predictor, genres
        kept = (group for signals, group in _FEATURES.items() if left_out not in signals)
        features = {
            name: value.cast(pl.Float32).alias(name) for group in kept for name, value in group.items()
        }
        self.names, self._features = list(features), [_c("row", "movie", "retrievers"), *features.values()]
        self._movies = {trait.name: trait.to_numpy() for trait in catalogue.traits}
        self._movies["first_tick"] = momentum.first_ticks()

    def added_to(self, batch: Histories, candidates: pl.DataFrame) -> pl.DataFrame:
        rows, movies = to_array(candidates["row"], np.int32), to_array(candidates["movie"], np.int32)
        columns = {
            "row": rows,
            "movie": movies,
            "retrievers": candidates["retrievers"],
            **self._measures(batch, rows, movies),
            **{name: values[rows] for name, values in self._habits(batch).items()},
            **{name: values[movies] for name, values in self._movies.items()},
        }
        frame = pl.LazyFrame([pl.Series(name, values) for name, values in columns.items()])
        terms = collect(frame.with_columns(**_TERMS), as_written=True)
        values = np.array([terms.get_column(name).to_numpy() for name in _LEVELLED], np.float64)
        tops = _tops(offsets(rows, len(batch)), candidates["retrievers"].to_numpy() > 0, values)
        terms.hstack(
            [pl.Series(f"{name}_top", top) for name, top in zip(_LEVELLED, tops, strict=True)], in_place=True
        )
        return collect(terms.lazy().select(self._features), as_written=True)

    def _measures(self, batch: Histories, rows: Ints, movies: Ints) -> dict[str, Floats]:
        """By candidate."""
        slots = self._ease.head.slots[movies]
        measures = {
            "ease": np.where(slots >= 0, self._ease.scores(batch)[rows, slots], 0),
            **self._predictor.signals(batch, rows, movies),
            **self._transitions.signals(batch, rows, movies),
            "recent_genres": self._genres.matches(batch, recent_shares(batch, RECENT), rows, movies),
            "usual_genres": self._genres.matches(batch, 1 / batch.sizes[batch.rows], rows, movies),
        }
        for name, head in self._heads.items():
            measures[name], measures[f"{name}_taste"] = head.signals(batch, rows, movies)
        for prefix, sums in zip(("", "all_"), self._momentum.faded(batch, rows, movies), strict=True):
            for scale in _SCALES:
                measures[f"{prefix}likes_{scale}"] = sums[:, 1, scale]
                measures[f"{prefix}ratings_{scale}"] = sums[:, 0, scale] + sums[:, 1, scale]
        return measures

    def _habits(self, batch: Histories) -> dict[str, Floats | Ints]:
        """By user."""
        sizes, ticks, catalogue = batch.sizes, self._momentum.ticks, batch.catalogue
        popularity, mean, year, first_tick = (trait[batch.movies] for trait in self._movies.values())
        ages = batch.last_seconds[batch.rows] - batch.seconds
        known_for = np.log1p(np.maximum(first_tick - ticks(batch, batch.seconds), 0))
        return {
            "like_edge": np.full(
                len(batch), _LIKE_EDGE * STARS * catalogue.like_threshold / catalogue.scale_top
            ),
            "moment": batch.moments,
            "now_tick": ticks(batch, batch.moments),
            "last_tick": ticks(batch, np.where(sizes > 0, batch.last_seconds, batch.moments)),
            "usual_popularity": batch.sum_by_user(popularity) / np.maximum(sizes, 1),
            "usual_mean": batch.sum_by_user(mean) / np.maximum(sizes, 1),
            "usual_novelty": -batch.sum_by_user(known_for * recent_shares(batch, LATELY)),
            "last_mean": batch.sum_by_user(mean * recent_shares(batch, LAST)),
            "recent_year": batch.sum_by_user(year * recent_shares(batch, RECENT)),
            "history_size": sizes,
            "history_seconds": batch.spans,
            "sitting_size": batch.sum_by_user(ages <= SITTING_SECONDS),
            "last_pause": np.where(sizes > 1, np.append(ages, [0, 0])[batch.starts[1:] - 2], 0),
            "recent_like_rate": batch.sum_by_user(batch.liked * recent_shares(batch, RECENT)),
            "is_dated": batch.is_dated * 1,
        }


@kernel
def _tops(starts: Ints, in_pool: Flags, values: Floats) -> Floats:
    """For each row of values, beside each candidate, the mean of its user's highest."""
    tops, highest = np.empty_like(values), np.empty(_TOP + 1)
    for kind in range(len(values)):
        for user in range(len(starts) - 1):
            count = 0
            for candidate in range(starts[user], starts[user + 1]):
                if in_pool[candidate]:
                    place, value = count, values[kind, candidate]
                    while place and highest[place - 1] < value:
                        highest[place], place = highest[place - 1], place - 1
                    highest[place], count = value, min(count + 1, _TOP)
            tops[kind, starts[user] : starts[user + 1]] = highest[:count].sum() / count
    return tops

"""The rating that a user would give a movie. It is shown in lists, and is a signal for the flagship.

A rating is the movie's mean, plus the user's leniency, plus a residual. EASE predicts that residual from
the user's other residuals, so dislikes count as well as likes.
"""

from dataclasses import dataclass

import numpy as np

from reelrank.data.arrays import Arrays, Floats, Ints, offsets
from reelrank.data.catalogue import STARS
from reelrank.data.dataset import Dataset
from reelrank.data.histories import Histories
from reelrank.models.ease import ease_weights
from reelrank.models.gram import by_slots, gram_of
from reelrank.models.head_movies import HeadMovies, dense_memory, head_setting
from reelrank.models.linear import in_16_bits
from reelrank.models.recency import LATELY, recent_shares
from reelrank.models.strategy import Size
from reelrank.parts import Part
from reelrank.threads import in_threads, kernel
from reelrank.values import Value

_RIDGE = 800.0  # Residuals are noisier than likes, so this is above that of `ease`.
_LENIENCY_DAMPING = 5  # imaginary ratings at the movies' means
_MOOD_WEIGHT = 0.7  # how much of a user's recent residuals carries over to their next rating
_LASTING_MOOD = 0.3  # and to a rating on some later day
# A user's spread starts from so many imaginary ratings with this much squared error between them.
_PRIOR_RATINGS, _PRIOR_SQUARES = 5, 4


@dataclass(frozen=True)
class RatingPredictor(Value):
    movies: int = head_setting()

    def memory(self, size: Size) -> float:
        return dense_memory(size, self.movies)

    def fit(self, train: Dataset) -> PredictedRatings:
        return PredictedRatings(
            HeadMovies.of(train, self.movies),
            **train.learned("residual_weights", self, is_bulky=True),
        )

    def learn(self, train: Dataset) -> Arrays:
        head, users = (
            HeadMovies.of(train, self.movies),
            train.tables.scan("user_stats").select("user_id").collect(),
        )
        residuals = (
            by_slots(batch.rows, head.slots_of(batch), _residuals(batch)[0], head)
            for batch in train.batches(users["user_id"])
        )
        return in_16_bits(ease_weights(gram_of(residuals, len(head), train.budget.threads), _RIDGE))


class PredictedRatings(Part):
    def __init__(self, head: HeadMovies, weights: Ints, units: Floats) -> None:
        self._head, self._weights = head, (weights, units)

    def ratings(self, batch: Histories, rows: Ints, movies: Ints) -> Floats:
        """On the data's scale. Someone who names a few favourites has not shown that they rate everything highly."""
        predicted, residuals, leniency = self._residuals_at(batch, rows, movies)
        mood = leniency + _LASTING_MOOD * batch.sum_by_user(residuals * recent_shares(batch, LATELY))
        catalogue = batch.catalogue
        stars = catalogue.means[movies] + predicted + np.where(batch.names_a_few, 0, mood)[rows]
        ratings: Floats = np.minimum(stars, STARS) * (catalogue.scale_top / STARS)
        return ratings

    def signals(self, batch: Histories, rows: Ints, movies: Ints) -> dict[str, Floats]:
        """For candidates sorted by row: the predicted residual and rating, and how far the user's ratings stray."""
        predicted, residuals, leniency = self._residuals_at(batch, rows, movies)
        mood = leniency + _MOOD_WEIGHT * batch.sum_by_user(residuals * recent_shares(batch, LATELY))
        spread = np.sqrt((batch.sum_by_user(residuals**2) + _PRIOR_SQUARES) / (batch.sizes + _PRIOR_RATINGS))
        rating = batch.catalogue.means[movies] + mood[rows] + predicted
        return {"predicted_residual": predicted, "predicted_rating": rating, "rating_spread": spread[rows]}

    def _residuals_at(self, batch: Histories, rows: Ints, movies: Ints) -> tuple[Floats, Floats, Floats]:
        """The predicted ones, those of the history, and each user's leniency."""
        head, (residuals, leniency) = self._head, _residuals(batch)
        predicted = np.zeros(len(rows))
        given = (batch.starts, head.slots_of(batch), residuals, offsets(rows, len(batch)), head.slots[movies])
        in_threads(
            lambda first, last: _predict(first, last, *given, *self._weights, predicted),
            len(batch),
            batch.catalogue.threads,
        )
        return predicted, residuals, leniency


def _residuals(batch: Histories) -> tuple[Floats, Floats]:
    errors = batch.catalogue.stars(batch.ratings) - batch.catalogue.means[batch.movies]
    leniency = batch.sum_by_user(errors) / (batch.sizes + _LENIENCY_DAMPING)
    return errors - leniency[batch.rows], leniency


@kernel
def _predict(
    first: int, last: int, starts: Ints, slots: Ints, residuals: Floats,
    candidate_starts: Ints, candidates: Ints, weights: Ints, units: Floats, predicted: Floats,
) -> None:  # fmt: skip
    for user in range(first, last):
        for position in range(starts[user], starts[user + 1]):
            if slots[position] >= 0:
                row, residual = weights[slots[position]], residuals[position] * units[slots[position]]
                for pair in range(candidate_starts[user], candidate_starts[user + 1]):
                    if candidates[pair] >= 0:
                        predicted[pair] += residual * row[candidates[pair]]

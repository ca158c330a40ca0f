"""The rating that a user would give a movie. It is a signal for the flagship, not a strategy.

A rating is the movie's mean, plus the user's leniency, plus a residual. EASE predicts that residual from
the user's other residuals, so dislikes count as well as likes.
"""

import numpy as np

from reelrank.retrieve.arrays import Floats, Ints, let_go, offsets
from reelrank.retrieve.core import Core
from reelrank.retrieve.ease import by_slots, ease_weights
from reelrank.retrieve.histories import Histories
from reelrank.retrieve.history import Arrays
from reelrank.retrieve.recency import recent_shares
from reelrank.threads import in_threads, kernel

_RIDGE = 800.0
_LENIENCY_DAMPING = 5


class Opinion:
    def __init__(self, core: Core) -> None:
        def fit() -> Arrays:
            """EASE weights over rating residuals."""
            sample = core.sample()
            residuals = by_slots(sample.rows, core.slots_of(sample), self._residuals(sample)[0], core)
            return {"weights": ease_weights([residuals], core, _RIDGE)}

        self._core, self._means = core, core.traits["mean"].to_numpy()
        self.stored, arrays = core.history.fitted("opinion_weights", fit, core.sample_needs, core.uses)
        self._weights = arrays["weights"]

    def signals(self, batch: Histories, rows: Ints, movies: Ints) -> dict[str, Floats]:
        """For candidates sorted by row: the predicted residual and rating, and how far the user's ratings stray."""
        core, (residuals, leniency) = self._core, self._residuals(batch)
        predicted = np.zeros(len(rows))
        given = (batch.starts, core.slots_of(batch), residuals, offsets(rows, len(batch)), core.slots[movies])
        in_threads(
            lambda first, last: _predict(first, last, *given, self._weights, predicted),
            len(batch),
            core.history.threads,
        )
        let_go(self._weights, len(batch))
        mood = leniency + 0.7 * batch.sum_by_user(residuals * recent_shares(batch, 10.0))
        spread = np.sqrt((batch.sum_by_user(residuals**2) + 4) / (batch.sizes + 5))
        rating = self._means[movies] + mood[rows] + predicted
        return {"predicted_residual": predicted, "predicted_rating": rating, "rating_spread": spread[rows]}

    def _residuals(self, batch: Histories) -> tuple[Floats, Floats]:
        errors = self._core.stars(batch.ratings) - self._means[batch.movies]
        leniency = batch.sum_by_user(errors) / (batch.sizes + _LENIENCY_DAMPING)
        return errors - leniency[batch.rows], leniency


@kernel
def _predict(
    first: int, last: int, starts: Ints, slots: Ints, residuals: Floats,
    candidate_starts: Ints, candidates: Ints, weights: Floats, predicted: Floats,
) -> None:  # fmt: skip
    for user in range(first, last):
        for position in range(starts[user], starts[user + 1]):
            if slots[position] >= 0:
                row = weights[slots[position]]
                for pair in range(candidate_starts[user], candidate_starts[user + 1]):
                    if candidates[pair] >= 0:
                        predicted[pair] += residuals[position] * row[candidates[pair]]

"""What the dense models share: the most rated movies, which they cover, and a sample of histories."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl

from reelrank.errors import ReelrankError
from reelrank.retrieve.arrays import Flags, Floats, Ints, to_array
from reelrank.retrieve.histories import Histories
from reelrank.retrieve.history import History
from reelrank.retrieve.lists import Lists, best_of_dense, empty_heaps
from reelrank.retrieve.strategy import Strategy
from reelrank.threads import in_threads

SAMPLE_RATINGS = 6_000_000


class Core:
    """Dense models number these movies by slot: `movies[slot]` is the movie, `slots[movie]` the slot or -1."""

    uses = ("ease_movies",)

    def __init__(self, history: History) -> None:
        self.history = history
        counts = to_array(history.movies["rating_count"], np.int64)
        if not counts.any():
            raise ReelrankError(
                "Too little data to train on: no user has rated movies at two different times."
            )
        most_rated = np.argsort(-counts, kind="stable")[
            : min(history.settings.ease_movies, (counts > 0).sum())
        ]
        self.movies = np.sort(most_rated).astype(np.int32)
        self.slots = np.full(len(counts), -1, np.int32)
        self.slots[self.movies] = np.arange(len(self.movies))

    def __len__(self) -> int:
        return len(self.movies)

    def slots_of(self, batch: Histories) -> Ints:
        return batch.once((self, "slots"), lambda: self.slots[batch.movies])

    def stars(self, values: Floats) -> Floats:
        """Ratings on a scale up to 5, which is what the models' constants assume."""
        return values * (5 / self.history.scale_top)

    @cached_property
    def traits(self) -> pl.DataFrame:
        """Each movie's popularity, mean and year; row i is movie i."""
        rated_years = pl.col("year").filter(pl.col("rating_count") > 0)
        return self.history.movies.select(
            popularity="log_count",
            mean=pl.col("damped_mean") * (5 / self.history.scale_top),
            year=pl.col("year").cast(pl.Float64).fill_null(rated_years.median()).fill_null(0),
        )

    @property
    def sample_needs(self) -> list[str]:
        return [self.history.scope.table("user_stats")]

    def sample(self) -> Histories:
        """Evenly spaced users with a few million ratings between them, or everybody if that is fewer."""
        users = (
            self.history.scope.scan("user_stats").select("user_id", "rating_count").sort("user_id").collect()
        )
        share = min(SAMPLE_RATINGS / int(users["rating_count"].sum()), 1)
        places = (np.arange(max(int(len(users) * share), 1)) / share).astype(np.int64)
        return Histories.joined(list(self.history.batches(users["user_id"].gather(places))))


class DenseStrategy(Strategy):
    """A strategy that scores every movie of the core. Its fallback reaches the others."""

    def __init__(self, core: Core, fallback: Strategy, needs: Sequence[str]) -> None:
        super().__init__(core.history, fallback, needs)
        self.core = core

    @abstractmethod
    def compute_scores(self, batch: Histories) -> Floats:
        """Users × slots."""

    @abstractmethod
    def counted(self, batch: Histories) -> Flags:
        """Which ratings its scores can rest on, if their movie is in the core."""

    def scores(self, batch: Histories) -> Floats:
        return batch.once((self, "scores"), lambda: self.compute_scores(batch))

    def serves(self, batch: Histories) -> Flags:
        known = self.counted(batch) & (self.core.slots_of(batch) >= 0)
        return np.bincount(batch.rows[known], minlength=len(batch)) > 0

    def rank(self, batch: Histories, n: int) -> Lists:
        heaps = empty_heaps(len(batch), n)
        given = (batch.starts, batch.movies, batch.allowed, self.scores(batch), self.core.movies, heaps)
        in_threads(lambda first, last: best_of_dense(first, last, *given), len(batch), self.history.threads)
        return Lists.from_heaps(heaps)

"""What every strategy has in common: it turns a batch of histories into full lists, and can say why."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
import polars as pl

from reelrank.retrieve.arrays import Flags, Ints, pair_keys
from reelrank.retrieve.histories import Histories
from reelrank.retrieve.history import History
from reelrank.retrieve.lists import Lists


class Strategy(ABC):
    """`needs` names the stored tables and models behind its lists, and `uses` the settings."""

    def __init__(
        self,
        history: History,
        fallback: "Strategy | None",
        needs: Sequence[str] = (),
        uses: Sequence[str] = (),
    ) -> None:
        self.history, self.fallback = history, fallback
        self.needs: list[str] = [*history.needs, *needs, *(fallback.needs if fallback else [])]
        self.uses: list[str] = [*uses, *(fallback.uses if fallback else [])]

    @abstractmethod
    def rank(self, batch: Histories, n: int) -> Lists:
        """Up to n unseen, allowed movies for each user."""

    @abstractmethod
    def explain(self, batch: Histories, rows: Ints, movies: Ints) -> pl.Series:
        """Why it ranks each of these movies high for the user in the same position."""

    def serves(self, batch: Histories) -> Flags:
        """The users it has something to say to. The others get the fallback's list."""
        return batch.like_counts > 0

    def top(self, batch: Histories, n: int) -> Lists:
        """Its ranking, made full from the fallback's."""
        return batch.once((self, n), lambda: self._full(batch, n))

    def reasons(self, batch: Histories, n: int, rows: Ints, movies: Ints) -> pl.Series:
        """A reason for some entries of `top(batch, n)`, from whichever strategy put each there."""
        lists, reasons = self.top(batch, n), pl.Series("reason", [None] * len(rows), pl.String)
        own_rows, places = np.nonzero(np.arange(n) < lists.own[:, None])
        own = np.isin(
            pair_keys(rows, movies), pair_keys(own_rows, lists.movies[own_rows, places]), kind="sort"
        )
        if own.any():
            reasons.scatter(np.flatnonzero(own), self.explain(batch, rows[own], movies[own]))
        if self.fallback and not own.all():
            reasons.scatter(np.flatnonzero(~own), self.fallback.reasons(batch, n, rows[~own], movies[~own]))
        return reasons

    def because(self, batch: Histories, positions: Ints, otherwise: str) -> pl.Series:
        """Name the like at each position of the batch as the reason; -1 gives `otherwise`."""
        if not len(batch.movies):
            return pl.Series([otherwise] * len(positions), dtype=pl.String)
        sources = self.history.movies.select("movie_id", "title")[batch.movies[positions]]
        title = pl.coalesce("title", pl.format("movie {}", "movie_id"))
        named = pl.when(pl.Series(positions >= 0)).then(pl.format("because you liked {}", title))
        return sources.select(named.otherwise(pl.lit(otherwise))).to_series()

    def _full(self, batch: Histories, n: int) -> Lists:
        lists = self.rank(batch, n).only_for(self.serves(batch))
        if self.fallback is None or (lists.own == n).all():
            return lists
        return lists.filled_from(self.fallback.top(batch, n), len(batch.allowed))

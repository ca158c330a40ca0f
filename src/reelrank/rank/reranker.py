"""A strategy that orders a pool of candidates with boosted trees."""

from collections.abc import Mapping
from typing import Protocol

import numpy as np
import polars as pl

from reelrank.rank.forest import Forest, sigmoid
from reelrank.rank.pool import Pool
from reelrank.retrieve.arrays import Flags, Floats, Ints, collect, pair_keys, to_array
from reelrank.retrieve.histories import Histories
from reelrank.retrieve.lists import Lists, best_of_pairs, empty_heaps
from reelrank.retrieve.strategy import Strategy


class Features(Protocol):
    pool: Pool
    table: str
    about: str
    needs: list[str]
    uses: list[str]
    # The features that speak for each strategy, whose reason is given when they count most.
    voices: Mapping[Strategy, list[str]]

    def of(self, batch: Histories) -> pl.DataFrame:
        """One row per candidate, sorted by `row` and `movie`."""


class Reranker(Strategy):
    """Users with fewer than `min_likes` get the fallback's list."""

    def __init__(self, features: Features, model: str, fallback: Strategy, min_likes: int) -> None:
        super().__init__(fallback.history, fallback, [*features.needs, model], [*features.uses, "warm_likes"])
        self.features, self.model, self._min_likes = features, model, min_likes
        self.forest = Forest.load(self.history.store.folder(model))

    def serves(self, batch: Histories) -> Flags:
        return batch.like_counts >= self._min_likes

    def margins(self, batch: Histories) -> Floats:
        """By candidate."""
        return batch.once(
            self.model, lambda: self.forest.margins(self.features.of(batch), self.history.threads)
        )

    def rank(self, batch: Histories, n: int) -> Lists:
        rows, heaps = self.features.of(batch), empty_heaps(len(batch), n)
        best_of_pairs(
            to_array(rows["row"], np.int32), to_array(rows["movie"], np.int32), self.margins(batch), heaps
        )
        lists = Lists.from_heaps(heaps)
        return Lists(lists.movies, sigmoid(lists.scores), lists.own)

    def explain(self, batch: Histories, rows: Ints, movies: Ints) -> pl.Series:
        """Ask the strategy whose features, swapped for those of an average candidate, cost the most score."""
        pool = self.features.of(batch)
        pairs = pair_keys(pool["row"].to_numpy(), pool["movie"].to_numpy())
        chosen = pool[np.searchsorted(pairs, pair_keys(rows, movies))]
        typical = collect(
            pool.lazy().group_by("row", maintain_order=True).agg(pl.all().cast(pl.Float32).median())
        )
        typical = typical[np.searchsorted(typical["row"].to_numpy(), rows)]
        voices = self.features.voices
        swapped = [
            chosen.with_columns(typical[names].cast(chosen[names].schema)) for names in voices.values()
        ]
        margins = self.forest.margins(pl.concat(swapped), self.history.threads)
        loudest = margins.reshape(len(voices), -1).argmin(axis=0)
        reasons = pl.Series([None] * len(rows), dtype=pl.String)
        for number, voice in enumerate(voices):
            if len(places := np.flatnonzero(loudest == number)):
                reasons.scatter(places, voice.explain(batch, rows[places], movies[places]))
        return reasons

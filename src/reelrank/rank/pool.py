"""The union of several retrievers' lists: the candidates that a ranker orders."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from reelrank.data.arrays import Flags, collect
from reelrank.data.dataset import Dataset
from reelrank.data.histories import Histories
from reelrank.models.fitted import Chart, Fitted
from reelrank.models.strategy import Strategy
from reelrank.parts import Part
from reelrank.values import Value, setting

MOST_CANDIDATES = 2000
_QUICKER_TO_SCORE = 300  # allowed movies, than to retrieve among them


@dataclass(frozen=True)
class Offer(Value):
    """A retriever, and how many movies it gives the pool."""

    name: str
    retriever: Strategy
    size: int = setting(200, 1, MOST_CANDIDATES)


@dataclass(frozen=True)
class Retrieval(Value):
    name: str
    offers: tuple[Offer, ...]

    def fit(self, train: Dataset) -> "Pool":
        return Pool(
            self.name, {offer.name: (train.fitted(offer.retriever), offer.size) for offer in self.offers}
        )


class Pool(Part):
    def __init__(self, name: str, retrievers: Mapping[str, tuple[Fitted, int]]) -> None:
        self.name, self.retrievers = name, retrievers

    def bytes_per_user(self, movie_count: int) -> int:
        return max(
            retriever.bytes_per_user(movie_count, size) for retriever, size in self.retrievers.values()
        )

    def candidates(self, batch: Histories) -> pl.DataFrame:
        """Sorted by row and movie, with each retriever's rank (from 0; null if absent) and their number."""
        return batch.once(self, lambda: collect(self._union(batch)))

    def widened(self, batch: Histories, allowed: Flags, n: int, last_resort: Fitted) -> pl.DataFrame:
        """The candidates and, where too few of a user's are `allowed`, further movies that no retriever offered."""
        pool = self.candidates(batch)
        rows = pool["row"].to_numpy()
        kept, sizes = (np.bincount(rows, w, len(batch)) for w in (are_allowed(allowed, pool), None))
        if not (is_short := (kept < n) | (2 * kept < sizes)).any():
            return pool
        further = []
        for first, users in enumerate(batch.limited_to(allowed)):
            if is_short[first : first + len(users)].any():
                pairs = self._further(users, n, last_resort)
                further.append(pairs.with_columns(pl.col("row") + first, retrievers=pl.lit(0, pl.Int8)))
        wanted = pl.concat(further).filter(by("row", pl.Series(is_short)))
        both = pl.concat([pool.lazy(), wanted.lazy()], how="diagonal")
        return collect(both.unique(["row", "movie"], keep="first").sort("row", "movie"))

    def _further(self, users: Histories, n: int, last_resort: Fitted) -> pl.DataFrame:
        count = int(users.allowed.sum())
        if count <= max(n, _QUICKER_TO_SCORE):
            lists = [Chart(np.zeros(len(users.allowed))).rank(users, max(count, 1))]
        else:
            offers = [*self.retrievers.values(), (last_resort, n)]
            lists = [retriever.top(users, size) for retriever, size in offers]
        return pl.concat(one.frame().select("row", "movie") for one in lists)

    def _union(self, batch: Histories) -> pl.LazyFrame:
        pair = pl.col("row").cast(pl.Int64) * 2**32 + pl.col("movie")
        ranks = [f"{name}_rank" for name in self.retrievers]
        offers = [
            retriever.top(batch, size)
            .frame()
            .lazy()
            .select(pair, (pl.col("rank") - 1).cast(pl.Int16).alias(rank))
            for rank, (retriever, size) in zip(ranks, self.retrievers.values(), strict=True)
        ]
        return (
            pl.concat(offers, how="diagonal")
            .sort("row")
            .group_by("row", maintain_order=True)
            .agg(pl.col(ranks).min(), retrievers=pl.len().cast(pl.Int8))
            .select(
                (pl.col("row") // 2**32).cast(pl.Int32),
                (pl.col("row") % 2**32).cast(pl.Int32).alias("movie"),
                *ranks,
                "retrievers",
            )
        )


def are_allowed(allowed: Flags, pairs: pl.DataFrame) -> Flags:
    """By pair of `row` and `movie`. `allowed` has a row for each user, or one for all."""
    found: Flags = allowed[pairs["row"].to_numpy() % len(allowed), pairs["movie"].to_numpy()]
    return found


def by(key: str, column: pl.Series) -> pl.Expr:
    """Look a value up for each candidate, in a column that is indexed by `row` or by `movie`."""
    return pl.lit(column).gather(pl.col(key)).alias(column.name)

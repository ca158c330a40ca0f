"""The union of several retrievers' lists: the candidates that a ranker orders."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from reelrank.data.arrays import collect
from reelrank.data.dataset import Dataset
from reelrank.data.histories import Histories
from reelrank.models.fitted import Fitted
from reelrank.models.strategy import Strategy
from reelrank.values import Value, setting

MOST_CANDIDATES = 2000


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


class Pool:
    def __init__(self, name: str, retrievers: Mapping[str, tuple[Fitted, int]]) -> None:
        self.name, self.retrievers = name, retrievers

    def bytes_per_user(self, movie_count: int) -> int:
        return max(
            retriever.bytes_per_user(movie_count, size) for retriever, size in self.retrievers.values()
        )

    def candidates(self, batch: Histories) -> pl.DataFrame:
        """Sorted by row and movie, with each retriever's rank (from 0; null if absent) and their number."""
        return batch.once(self, lambda: collect(self._union(batch)))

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


def by(key: str, column: pl.Series) -> pl.Expr:
    """Look a value up for each candidate, in a column that is indexed by `row` or by `movie`."""
    return pl.lit(column).gather(pl.col(key)).alias(column.name)

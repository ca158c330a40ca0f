"""The union of several retrievers' lists: the candidates that a ranker orders."""

from collections.abc import Mapping

import polars as pl

from reelrank.retrieve.arrays import collect
from reelrank.retrieve.histories import Histories
from reelrank.retrieve.strategy import Strategy


class Pool:
    """`retrievers` gives each by name, with how many movies it contributes."""

    def __init__(self, name: str, table: str, retrievers: Mapping[str, tuple[Strategy, int]]) -> None:
        self.name, self.table, self.retrievers = name, table, retrievers
        self.needs = [need for retriever, _ in retrievers.values() for need in retriever.needs]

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

"""The union of several retrievers' lists: the candidates that a ranker orders."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl

from reelrank.data.arrays import Flags, Ints, collect, pair_keys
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

    def fit(self, train: Dataset) -> Pool:
        return Pool(
            self.name, {offer.name: (train.fitted(offer.retriever), offer.size) for offer in self.offers}
        )


class Pool(Part):
    def __init__(self, name: str, retrievers: Mapping[str, tuple[Fitted, int]]) -> None:
        self.name, self.retrievers = name, retrievers
        self._ranks, pair = [f"{name}_rank" for name in retrievers], pl.col("pair")
        ranks = pl.col(self._ranks)
        self._combined = ranks.min(), pl.len().cast(pl.Int8).alias("retrievers")
        self._columns = (
            (pair // 2**32).cast(pl.Int32).alias("row"),
            (pair % 2**32).cast(pl.Int32).alias("movie"),
            pl.when(ranks < MOST_CANDIDATES).then(ranks),
            pl.col("retrievers"),
        )

    def bytes_per_user(self, movie_count: int) -> int:
        return max(
            retriever.bytes_per_user(movie_count, size) for retriever, size in self.retrievers.values()
        )

    def candidates(self, batch: Histories) -> pl.DataFrame:
        """Sorted by row and movie, with each retriever's rank (from 0; null if absent) and their number."""
        return batch.once(self, lambda: collect(self._union(batch), as_written=True))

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
        lists = [retriever.top(batch, size).movies for retriever, size in self.retrievers.values()]
        movies, sizes = np.hstack(lists), tuple(one.shape[1] for one in lists)
        rows, places = np.nonzero(movies >= 0)
        offers = map(pl.Series, self._ranks, _ranks_side_by_side(sizes).take(places, axis=1), strict=True)
        return (
            pl.LazyFrame([pl.Series("pair", pair_keys(rows, movies[rows, places])), *offers])
            .group_by("pair")
            .agg(*self._combined)
            .sort("pair")
            .select(*self._columns)
        )


@cache
def _ranks_side_by_side(sizes: tuple[int, ...]) -> Ints:
    """Lists × the places of all those lists: the rank where a place is that list's own."""
    ranks = np.full((len(sizes), sum(sizes)), MOST_CANDIDATES, np.int16)
    owners = np.repeat(np.arange(len(sizes)), sizes)
    ranks[owners, np.arange(sum(sizes))] = np.concatenate([*map(np.arange, sizes)])
    return ranks


def are_allowed(allowed: Flags, pairs: pl.DataFrame) -> Flags:
    """By pair of `row` and `movie`. `allowed` has a row for each user, or one for all."""
    found: Flags = allowed[pairs["row"].to_numpy() % len(allowed), pairs["movie"].to_numpy()]
    return found


def by(key: str, column: pl.Series) -> pl.Expr:
    """Look a value up for each candidate, in a column that is indexed by `row` or by `movie`."""
    return pl.lit(column).gather(pl.col(key)).alias(column.name)

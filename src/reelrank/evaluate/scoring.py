"""One pass over the eval users, which stores each strategy's lists and what its ranker saw."""

from collections.abc import Mapping

import polars as pl

from reelrank.progress import progress_bar
from reelrank.rank.reranker import Reranker
from reelrank.retrieve.history import History
from reelrank.retrieve.strategy import Strategy

_CANDIDATES = """One row per eval user and movie in the {} pool. Each retriever has a _rank column: the movie's
place in its list, from 0, or null.
  retrievers: how many of them offered the movie"""


def lists_table(strategy: str) -> str:
    return f"lists_{strategy}"


def as_lists(strategy: str, rows: pl.DataFrame) -> pl.DataFrame:
    """The columns of `recommendations`."""
    rank, score = pl.col("rank").cast(pl.Int32), pl.col("score").cast(pl.Float64)
    return rows.select(pl.lit(strategy).alias("strategy"), "user_id", rank, "movie_id", score)


def score_eval_users(history: History, label: str, strategies: Mapping[str, Strategy]) -> dict[str, float]:
    """Returns the share of each strategy's places that it filled itself."""
    store, depth = history.store, max(history.settings.k)
    users = history.scope.read("eval_users")["user_id"]
    seen_by = {name: ranker.features for name, ranker in strategies.items() if isinstance(ranker, Reranker)}

    own_shares = dict.fromkeys(strategies, 0.0)
    with store.step(label, [history.scope.table("eval_users")]) as step:
        pools, features = {}, {}
        for seen in dict.fromkeys(seen_by.values()):
            if seen.table not in store or seen.pool.table not in store:
                about = _CANDIDATES.format(seen.pool.name)
                pools[seen.pool] = step.table(seen.pool.table, about, seen.pool.needs, seen.uses)
                features[seen] = step.table(seen.table, seen.about, [seen.pool.table, *seen.needs], seen.uses)
        lists = {
            name: step.table(
                lists_table(name),
                f"One row per eval user and rank: the part of recommendations that {name} made.",
                strategy.needs + ([seen_by[name].table] if name in seen_by else []),
                ["k", *strategy.uses],
            )
            for name, strategy in strategies.items()
        }
        with progress_bar(label, len(users), " users") as advance:
            for batch in history.batches(users, depth):
                for pool, output in pools.items():
                    output.append(
                        history.with_ids(batch, pool.candidates(batch).with_columns(pool=pl.lit(pool.name)))
                    )
                for seen, output in features.items():
                    output.append(history.with_ids(batch, seen.of(batch)))
                for name, output in lists.items():
                    top = strategies[name].top(batch, depth)
                    output.append(as_lists(name, history.with_ids(batch, top.frame())))
                    own_shares[name] += top.own.sum() / (len(users) * depth)
                advance(len(batch))
    return own_shares

"""Fitting strategies, and one pass over the eval users that stores their lists and what their rankers saw."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

import polars as pl

from reelrank.data.cut import Cut
from reelrank.data.histories import Histories
from reelrank.errors import ReelrankError, UnsuitedError
from reelrank.evaluate.entrants import Entrant
from reelrank.models.fitted import Fitted
from reelrank.progress import log, progress_bar
from reelrank.rank.forest import Forest
from reelrank.rank.pool import Pool
from reelrank.rank.two_stage import Describer, Reranker, TwoStage
from reelrank.versions import own_version
from reelrank.workspace import layout
from reelrank.workspace.cache import Stored
from reelrank.workspace.keys import is_repeatable

_CANDIDATES = """One row per eval user and movie in the {} pool. Each retriever has a _rank column: the movie's
place in its list, from 0, or null.
  retrievers: how many of them offered the movie"""
_FILLED_QUIETLY = 0.01  # of someone's own strategy's places
_Rows = Callable[[Histories], pl.DataFrame]


@dataclass(frozen=True)
class Scored:
    lists: Stored
    forest: Forest | None = None
    pool: Stored | None = None
    fit_seconds: float = 0


def lists_table(strategy: str) -> str:
    return f"lists_{strategy}"


def score(cut: Cut, entrants: Sequence[Entrant], left_out: dict[str, str]) -> dict[str, Scored]:
    """Adds to `left_out` the names of those that the data does not suit, with the reason."""
    scored: dict[str, Scored] = {}
    for family, group in groupby(entrants, lambda entrant: entrant.strategy.family or entrant.name):
        members = [entrant for entrant in group if entrant.name not in left_out]
        try:
            fitted, seconds = _fitted(cut, members, left_out)
            lists = _Pass(cut, fitted).run(f"{family} lists")
            scored |= {name: replace(one, fit_seconds=seconds[name]) for name, one in lists.items()}
            del fitted
        except ReelrankError as error:
            if members[0].strategy.family:
                raise
            raise ReelrankError(f"{family}: {error}") from error
        cut.train.forget()  # One family's models leave memory before the next one's arrive.
    return scored


def _fitted(
    cut: Cut, entrants: Sequence[Entrant], left_out: dict[str, str]
) -> tuple[list[tuple[Entrant, Fitted]], dict[str, float]]:
    """With the seconds that each took, now or in the run that stored it."""
    fitted, seconds = [], {}
    for entrant in entrants:
        try:
            if reason := entrant.strategy.unsuited(cut.train):
                raise UnsuitedError(reason)
            with cut.tables.cache.bill() as stored:
                start = time.perf_counter()
                fitted.append((entrant, cut.train.fitted(entrant.strategy)))
            unstored = 0 if is_repeatable(entrant.strategy) else time.perf_counter() - start
            seconds[entrant.name] = max(sum(stored.values()), unstored)
        except UnsuitedError as error:
            left_out[entrant.name] = str(error)
    return fitted, seconds


class _Pass:
    def __init__(self, cut: Cut, fitted: Sequence[tuple[Entrant, Fitted]]) -> None:
        self._train, self._tables, self._fitted = cut.train, cut.tables, fitted
        self._users, self._depth = cut.tables.stored("eval_users"), max(cut.tables.variables["k"])
        self._wanted: dict[Stored, _Rows] = {}
        self._own_places = {entrant.name: 0 for entrant, _ in fitted}

    def run(self, label: str) -> dict[str, Scored]:
        pools = self._what_rankers_saw()
        scored = {}
        for entrant, model in self._fitted:
            # Someone's own model may hold any state, and their query may read any file. Those are scored afresh.
            recipe = (
                [self._train.key_of(entrant.strategy), self._depth]
                if is_repeatable(entrant.strategy)
                else None
            )
            lists = self._want(lists_table(entrant.name), recipe, partial(self._lists, entrant.name, model))
            scored[entrant.name] = Scored(lists, getattr(model, "forest", None), pools.get(entrant.name))
        if missing := {table: rows for table, rows in self._wanted.items() if not table.exists}:
            self._write(label, missing)
        for entrant, _ in self._fitted:
            about = f"One row per eval user and rank: the part of recommendations that {entrant.name} made."
            self._tables.show(lists_table(entrant.name), scored[entrant.name].lists, about)
            if not is_repeatable(entrant.strategy):
                self._check_own_share(entrant.name)
        return scored

    def _what_rankers_saw(self) -> dict[str, Stored]:
        """Rankers that share a pool share its table, and the one with the most features gives theirs."""
        pools: dict[str, Stored] = {}
        widest: dict[Stored, tuple[TwoStage, Describer]] = {}
        for entrant, model in self._fitted:
            if isinstance(stages := entrant.strategy, TwoStage) and isinstance(model, Reranker):
                pool, name = model.describer.pool, stages.features.table.replace("features", "candidates")
                table = self._want(name, self._train.key_of(stages.retrieval), partial(_candidates, pool))
                pools[entrant.name] = self._tables.show(
                    name, table, _CANDIDATES.format(pool.name), is_kept=False
                )
                if table not in widest or len(model.describer.names) > len(widest[table][1].names):
                    widest[table] = stages, model.describer
        for table, (stages, describer) in widest.items():
            recipe = [table.key, stages.features, self._train.validation().key]
            features = self._want(stages.features.table, recipe, partial(_features, describer))
            self._tables.show(stages.features.table, features, stages.features.about, is_kept=False)
        return pools

    def _want(self, name: str, recipe: object, rows: _Rows) -> Stored:
        whole_recipe = recipe and [recipe, self._users.key, own_version(__name__)]
        table = self._tables.cache.stored(layout.TABLES, name, whole_recipe)
        self._wanted[table] = rows
        return table

    def _lists(self, name: str, model: Fitted, batch: Histories) -> pl.DataFrame:
        top = model.top(batch, self._depth)
        self._own_places[name] += int(top.own.sum())
        return batch.with_ids(top.frame()).select(
            pl.lit(name).alias("strategy"), "user_id", "rank", "movie_id", "score"
        )

    def _write(self, label: str, missing: Mapping[Stored, _Rows]) -> None:
        users, movie_count = self._users.read()["user_id"], len(self._train.catalogue.movies)
        user_bytes = max(model.bytes_per_user(movie_count, self._depth) for _, model in self._fitted)
        label = self._tables.label(label)
        with self._tables.cache.step(label) as step, progress_bar(label, len(users), " users") as advance:
            outputs = [(step.output(table), rows) for table, rows in missing.items()]
            for batch in self._train.batches(users, user_bytes):
                for output, rows in outputs:
                    output.append(rows(batch))
                advance(len(batch))

    def _check_own_share(self, name: str) -> None:
        filled = 1 - self._own_places[name] / (len(self._users.read()) * self._depth)
        if filled == 1:
            raise ReelrankError(
                "it scores no unseen movie for any eval user. Check its ids, and for null scores."
            )
        if filled > _FILLED_QUIETLY:
            log.warning(
                "%s left %.0f%% of its places empty; they were filled from popularity.", name, 100 * filled
            )


def _candidates(pool: Pool, batch: Histories) -> pl.DataFrame:
    return batch.with_ids(pool.candidates(batch).with_columns(pool=pl.lit(pool.name)))


def _features(describer: Describer, batch: Histories) -> pl.DataFrame:
    return batch.with_ids(describer.of(batch))

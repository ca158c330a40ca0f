"""A workspace, opened."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb

from reelrank import defaults
from reelrank.api.arguments import FileOrFrame, PathLike, as_path
from reelrank.api.model import FittedModel
from reelrank.api.recommending import Recommending
from reelrank.errors import ReelrankError, plain_errors
from reelrank.files import check_not_input
from reelrank.frames import as_file
from reelrank.progress import log
from reelrank.settings import Settings
from reelrank.sql_files import sql_files
from reelrank.workspace import query, runs
from reelrank.workspace.budget import Budget
from reelrank.workspace.cache import Stored
from reelrank.workspace.manifest import Run
from reelrank.workspace.store import Store
from reelrank.workspace.tables import Tables, tables_of_run

if TYPE_CHECKING:
    import polars as pl
    import pyarrow as pa

    from reelrank.evaluate.outside import Evaluated
    from reelrank.recommend.built_kit import Choice
    from reelrank.recommend.recommender import Recommender

_CHANGED = (
    "%s has changed since %s read it, and this uses the old rows. "
    "For the new ones, benchmark it again, or run `reelrank fit DATA --output MODEL`."
)


class Workspace(Recommending):
    """The tables and models of one `run`, or else of whichever is the latest. It holds no lock between calls."""

    def __init__(
        self,
        path: PathLike = defaults.WORKSPACE,
        *,
        run: str | None = None,
        memory: str = defaults.MEMORY,
        threads: int | None = None,
    ) -> None:
        self._budget, self._name = Budget.parse(memory, threads), run
        with open_store(path, self._budget) as store:
            self.path = store.root
            if run is not None:
                store.run(run)
        self._loaded: tuple[Store, Run, Recommender] | None = None
        self._one_at_a_time = threading.Lock()

    def __repr__(self) -> str:
        return f"Workspace({str(self.path)!r}{f', run={self._name!r}' * bool(self._name)})"

    @property
    def record(self) -> Run:
        """What the manifest says of the run."""
        return Store(self.path, self._budget).run(self._name)

    @property
    def input_paths(self) -> list[str]:
        """The files that any of the runs read. No output may replace one."""
        return Store(self.path, self._budget).manifest.input_paths

    @property
    def run(self) -> str:
        return self.record.name

    @property
    def settings(self) -> Settings:
        return Settings.stored(self.record.settings)

    @property
    def data_name(self) -> str:
        return self.record.data_name

    @property
    def synthetic(self) -> bool:
        return self.record.synthetic

    def runs(self) -> pl.DataFrame:
        """One row for each run, oldest first."""
        with open_store(self.path, self._budget) as store:
            from reelrank.evaluate.between_runs import describe_runs

            return describe_runs(store.manifest.runs, partial(tables_of, store))

    def compare(self, a: str, b: str) -> pl.DataFrame:
        """Run b's NDCG less run a's, with an interval that is paired as far as their users are the same."""
        with open_store(self.path, self._budget) as store:
            from reelrank.evaluate.between_runs import compare_runs

            return compare_runs(store.run(a), store.run(b), partial(tables_of, store))

    def drop(self, *names: str) -> None:
        """Delete these runs, with the tables and models that no other run uses."""
        with open_store(self.path, self._budget) as store:
            runs.drop_runs(store, names)

    @contextmanager
    def session(self) -> Iterator[query.Session]:
        """For several statements that share state, or results too large to hold: `run` gives a DuckDB relation."""
        with self._open() as (store, run), query.session(store, run, partial(tables_of, store)) as session:
            try:
                yield session
            except duckdb.Error as error:
                with plain_errors():
                    if isinstance(error, duckdb.OutOfMemoryException | duckdb.IOException):
                        raise
                raise ReelrankError(str(error)) from error

    def sql(self, text: str) -> pl.DataFrame:
        import polars as pl

        return pl.DataFrame(self.arrow(text))

    def arrow(self, text: str) -> pa.Table:
        with self.session() as session:
            return session.rows(text).to_arrow_table()

    def leaderboard(self) -> pl.DataFrame:
        """The table `leaderboard`, with each strategy's gap to the winner."""
        if "leaderboard" not in self.record.tables:
            raise ReelrankError(f"{self.path} holds no finished benchmark. Run `reelrank benchmark` first.")
        return self.sql(sql_files()["standings"].text)

    def fit(
        self, output: PathLike, *, strategy: Choice = defaults.STRATEGY, histories: bool = True
    ) -> FittedModel:
        """Save a model of the run's ratings and settings."""
        with self._recommender() as recommender:
            from reelrank.recommend.built_kit import BuiltKit
            from reelrank.recommend.folder.saving import claimed, save_model

            assert isinstance(recommender.kit, BuiltKit)
            with claimed(as_path(output)):
                save_model(recommender.kit, strategy, as_path(output), self.data_name, histories)
        return FittedModel(as_path(output), self._budget, trust_code=True)

    def export(self, folder: PathLike) -> list[Path]:
        """Write train.csv, eval_users.csv, truth.qrels and a TREC run for each strategy."""
        with self._open() as (store, run):
            from reelrank.evaluate.export import export_split

            return export_split(run, tables_of(store, run), as_path(folder), store.manifest.input_paths)

    def evaluate(self, file: FileOrFrame, *, name: str | None = None) -> Evaluated:
        """Put another tool's lists on the leaderboard, and say what became of the file's rows."""
        with open_store(self.path, self._budget) as store, as_file(file, "lists") as path:
            from reelrank.evaluate.outside import evaluate_file

            store.lock()
            run = store.run(self._name)
            return evaluate_file(store, run, tables_of(store, run), as_path(path), name)

    def report(self, output: PathLike | None = None) -> Path:
        """Write the HTML report, by default into the workspace, and return its path."""
        if output:
            check_not_input(as_path(output), self.input_paths)
        with self._open() as (store, run):
            from reelrank.report.page import write_report

            path = write_report(store.root, run, tables_of(store, run), as_path(output) if output else None)
            store.extend(run)
            return path

    @contextmanager
    def _recommender(self) -> Iterator[Recommender]:
        """Models stay loaded between calls, until another command changes the workspace."""
        with self._one_at_a_time, plain_errors():
            self._budget.bind_libraries()
            from reelrank.data.inputs import changed_files
            from reelrank.recommend.built_kit import kit_of_run
            from reelrank.recommend.recommender import Recommender

            if self._loaded is None or not self._loaded[0].is_current:
                self._loaded = None
                with self._open() as (store, run):
                    self._loaded = store, run, Recommender(kit_of_run(run, tables_of(store, run)))
            store, run, recommender = self._loaded
            for path in changed_files(run.inputs):
                log.warning(_CHANGED, path, run.name)
            with store:
                yield recommender
                store.extend(run)

    @contextmanager
    def _open(self) -> Iterator[tuple[Store, Run]]:
        with open_store(self.path, self._budget) as store:
            yield store, store.run(self._name)


@contextmanager
def open_store(path: PathLike, budget: Budget, create: bool = False) -> Iterator[Store]:
    budget.bind_libraries()
    with plain_errors(), Store(path, budget, create) as store:
        yield store


def tables_of(store: Store, run: Run) -> Tables:
    def repair(damaged: Stored) -> None:
        from reelrank.evaluate.benchmark import rebuild

        rebuild(store, run, damaged.key)

    return tables_of_run(store.cache, run, Settings.stored(run.settings).variables, repair)

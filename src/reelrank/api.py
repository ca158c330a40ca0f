"""The Python API, which the command line uses too.

Heavy libraries are imported inside the functions that need them: after `--threads` has sized their
pools, and never for a quick query.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from reelrank import defaults
from reelrank.errors import ReelrankError, plain_errors
from reelrank.files import check_not_input, output_file
from reelrank.frames import as_file
from reelrank.settings import Settings, reading_of
from reelrank.sql_files import sql_files
from reelrank.values import checked
from reelrank.workspace import query, runs, saving
from reelrank.workspace.budget import Budget
from reelrank.workspace.cache import Cache, Stored
from reelrank.workspace.manifest import Run
from reelrank.workspace.store import Store
from reelrank.workspace.tables import Tables, tables_of_run

if TYPE_CHECKING:
    import polars as pl
    import pyarrow as pa

    from reelrank.data.dataset import Dataset
    from reelrank.evaluate.entrants import Models
    from reelrank.evaluate.outside import Evaluated
    from reelrank.models.from_model import Model
    from reelrank.models.strategy import Strategy
    from reelrank.recommend.filters import MovieFilter
    from reelrank.recommend.recommender import Choice, Recommender
    from reelrank.recommend.top import Top

PathLike = str | Path
FileOrFrame = Any  # a path, or a Polars, pandas or Arrow frame; for data, also a dict of frames
Genres = str | Sequence[str] | None
Years = str | int | None


def benchmark(
    data: FileOrFrame = None,
    *,
    workspace: PathLike = defaults.WORKSPACE,
    run: str | None = None,
    memory: str = defaults.MEMORY,
    threads: int | None = None,
    config: PathLike | None = None,
    models: Models = (),
    test: FileOrFrame = None,
    **settings: Any,
) -> Workspace:
    """Add a run to the workspace, reusing what others have made. Keywords override the `config` file."""
    if run is not None:
        runs.check_name(run)
    with (
        _store(workspace, Budget.parse(memory, threads), create=True) as store,
        as_file(data, "ratings") as place,
        as_file(test, "test") as test_file,
    ):
        from reelrank.evaluate.benchmark import run_benchmark

        run_benchmark(store, place, Settings.load(config, settings | {"test": test_file}), models, run or "")
    return Workspace(workspace, run=run, memory=memory, threads=threads)


def top(
    data: FileOrFrame = None,
    *,
    damping: float | str = "auto",
    n: int = defaults.LIST_LENGTH,
    genre: Genres = None,
    year: Years = None,
    workspace: PathLike = defaults.WORKSPACE,
    run: str | None = None,
    memory: str = defaults.MEMORY,
    threads: int | None = None,
    **reading: Any,
) -> Top:
    """Rank movies by their damped mean. Without `data`, it ranks what the workspace holds."""
    with (
        _store(workspace, Budget.parse(memory, threads), create=True) as store,
        as_file(data, "ratings") as place,
    ):
        from reelrank.recommend.top import top_movies

        held = store.run(run) if run or store.manifest.everything else None
        given = (place, reading_of(reading), damping, _length(n), _filter(genre, year))
        return top_movies(store, held, partial(_tables, store), *given)


def strategy(name: str | Model, /, **settings: Any) -> Strategy:
    """A built-in strategy with these settings, or a `Model` as a strategy."""
    from reelrank.evaluate.entrants import configured, from_text, from_value

    entrant = from_text(name, {}) if isinstance(name, str) else from_value(name)
    return configured(entrant.strategy, settings, entrant.name)


def dataset(
    data: FileOrFrame, *, memory: str = defaults.MEMORY, threads: int | None = None, **settings: Any
) -> Dataset:
    """All of the ratings, for a strategy to be fitted on. It needs no workspace: its tables go when it does."""
    budget = Budget.parse(memory, threads)
    budget.bind_libraries()
    with plain_errors(), as_file(data, "ratings") as place:
        from reelrank.data.cut import read_uncut

        chosen = Settings.load(None, settings)
        return read_uncut(Tables(Cache(budget), chosen.variables), place, chosen.reading)


class Workspace:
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
        with _store(path, self._budget) as store:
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
        with _store(self.path, self._budget) as store:
            from reelrank.evaluate.between_runs import describe_runs

            return describe_runs(store.manifest.runs, partial(_tables, store))

    def compare(self, a: str, b: str) -> pl.DataFrame:
        """Run b's NDCG less run a's, with an interval that is paired as far as their users are the same."""
        with _store(self.path, self._budget) as store:
            from reelrank.evaluate.between_runs import compare_runs

            return compare_runs(store.run(a), store.run(b), partial(_tables, store))

    def drop(self, *names: str) -> None:
        """Delete these runs, with the tables and models that no other run uses."""
        with _store(self.path, self._budget) as store:
            runs.drop_runs(store, names)

    @contextmanager
    def session(self) -> Iterator[query.Session]:
        """For several statements that share state, or results too large to hold: `run` gives a DuckDB relation."""
        with self._open() as (store, run), query.session(store, run, partial(_tables, store)) as session:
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

    def recommend(
        self,
        *,
        user: int | str | None = None,
        like: str | Sequence[str] = (),
        ratings: FileOrFrame = None,
        strategy: Choice = defaults.STRATEGY,
        n: int = defaults.LIST_LENGTH,
        genre: Genres = None,
        year: Years = None,
        novelty: float | None = None,
        rating_scale: float | None = None,
        date_order: str | None = None,
    ) -> pl.DataFrame:
        """Movies, with reasons, for a known `user`, someone who would `like` these titles, or a `ratings` file."""
        if (user is not None) + bool(like) + (ratings is not None) != 1:
            raise ReelrankError("Give exactly one of user, like and ratings.")
        with self._recommender() as recommender, as_file(ratings, "ratings") as file:
            if file is not None:
                person = recommender.people.from_file(_path(file), date_order, rating_scale)
            elif user is not None:
                person = recommender.people.known(user)
            else:
                person = recommender.people.who_likes([like] if isinstance(like, str) else like)
            return recommender.recommend(person, strategy, _length(n), _filter(genre, year), novelty)

    def similar(
        self, title: str, *, n: int = defaults.LIST_LENGTH, genre: Genres = None, year: Years = None
    ) -> pl.DataFrame:
        """The movies that the same people like; the score is the cosine."""
        with self._recommender() as recommender:
            return recommender.similar(title, _length(n), _filter(genre, year))

    def recommend_all(
        self,
        output: PathLike,
        *,
        form: str | None = None,
        strategy: Choice = defaults.STRATEGY,
        n: int = defaults.LIST_LENGTH,
        genre: Genres = None,
        year: Years = None,
        novelty: float | None = None,
    ) -> int:
        """Write every user's list as parquet, csv or json, by default as the name ends. Returns how many users."""
        form = form or Path(output).suffix.lower().lstrip(".")
        if form not in saving.FORMS:
            raise ReelrankError(f"The lists of all users go to a file ending in .{', .'.join(saving.FORMS)}.")
        check_not_input(_path(output), self.input_paths)
        with self._recommender() as recommender, output_file(_path(output)) as aside:
            return recommender.recommend_all(aside, form, strategy, _length(n), _filter(genre, year), novelty)

    def export(self, folder: PathLike) -> list[Path]:
        """Write train.csv, eval_users.csv, truth.qrels and a TREC run for each strategy."""
        with self._open() as (store, run):
            from reelrank.evaluate.export import export_split

            return export_split(run, _tables(store, run), _path(folder), store.manifest.input_paths)

    def evaluate(self, file: FileOrFrame, *, name: str | None = None) -> Evaluated:
        """Put another tool's lists on the leaderboard, and say what became of the file's rows."""
        with _store(self.path, self._budget) as store, as_file(file, "lists") as path:
            from reelrank.evaluate.outside import evaluate_file

            store.lock()
            run = store.run(self._name)
            return evaluate_file(store, run, _tables(store, run), _path(path), name)

    def report(self, output: PathLike | None = None) -> Path:
        """Write the HTML report, by default into the workspace, and return its path."""
        if output:
            check_not_input(_path(output), self.input_paths)
        with self._open() as (store, run):
            from reelrank.report.page import write_report

            path = write_report(store.root, run, _tables(store, run), _path(output) if output else None)
            store.extend(run)
            return path

    @contextmanager
    def _recommender(self) -> Iterator[Recommender]:
        """Models stay loaded between calls, until another command changes the workspace."""
        with self._one_at_a_time, plain_errors():
            self._budget.bind_libraries()
            from reelrank.recommend.recommender import Recommender

            if self._loaded is None or not self._loaded[0].is_current:
                self._loaded = None
                with self._open() as (store, run):
                    self._loaded = store, run, Recommender(run, _tables(store, run))
            store, run, recommender = self._loaded
            with store:
                yield recommender
                store.extend(run)

    @contextmanager
    def _open(self) -> Iterator[tuple[Store, Run]]:
        with _store(self.path, self._budget) as store:
            yield store, store.run(self._name)


@contextmanager
def _store(path: PathLike, budget: Budget, create: bool = False) -> Iterator[Store]:
    budget.bind_libraries()
    with plain_errors(), Store(path, budget, create) as store:
        yield store


def _tables(store: Store, run: Run) -> Tables:
    def repair(damaged: Stored) -> None:
        from reelrank.evaluate.benchmark import rebuild

        rebuild(store, run, damaged.key)

    return tables_of_run(store.cache, run, Settings.stored(run.settings).variables, repair)


def _path(given: PathLike) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise ReelrankError(f"Expected a path, not a {type(given).__name__}.")
    return Path(given).expanduser()


def _filter(genre: Genres, year: Years) -> MovieFilter:
    from reelrank.recommend.filters import MovieFilter

    return MovieFilter.of(genre, year)


def _length(n: int) -> int:
    return min(int(checked("n", n, int, 1, 2**63)), 2**31 - 1)

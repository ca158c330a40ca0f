"""The Python API, which the command line uses too.

Heavy libraries are imported inside the functions that need them: after `--threads` has sized their
pools, and never for a quick query.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from reelrank import defaults
from reelrank.errors import ReelrankError, plain_errors
from reelrank.files import output_file
from reelrank.settings import Settings
from reelrank.sources.reading import Reading
from reelrank.sql_files import sql_files
from reelrank.workspace import query, saving
from reelrank.workspace.budget import Budget
from reelrank.workspace.store import Store

if TYPE_CHECKING:
    import polars as pl
    import pyarrow as pa

    from reelrank.evaluate.outside import Evaluated
    from reelrank.recommend.filters import MovieFilter
    from reelrank.recommend.recommender import Recommender
    from reelrank.recommend.top import Top
    from reelrank.retrieve.from_model import Model

PathLike = str | Path
Genres = str | Sequence[str] | None
Years = str | int | None


def benchmark(
    data: PathLike | None = None,
    *,
    workspace: PathLike = defaults.WORKSPACE,
    memory: str = defaults.MEMORY,
    threads: int | None = None,
    config: PathLike | None = None,
    models: Sequence[Model] = (),
    **settings: Any,
) -> Workspace:
    """Run the benchmark, reusing what is still current. Keyword settings override those in the `config` file."""
    chosen, data = (
        Settings.load(config, settings),
        data if data is None or isinstance(data, str) else _path(data),
    )
    with _store(workspace, Budget.parse(memory, threads), create=True) as store:
        from reelrank.evaluate.benchmark import run_benchmark

        run_benchmark(store, data, chosen, models)
    return Workspace(workspace, memory=memory, threads=threads)


def top(
    data: PathLike | None = None,
    *,
    damping: float | str = "auto",
    n: int = defaults.LIST_LENGTH,
    genre: Genres = None,
    year: Years = None,
    workspace: PathLike = defaults.WORKSPACE,
    memory: str = defaults.MEMORY,
    threads: int | None = None,
    **reading: Any,
) -> Top:
    """Rank movies by their damped mean. Without `data`, it ranks what the workspace holds."""
    options: Reading = Settings.load(None, reading).reading
    with _store(workspace, Budget.parse(memory, threads), create=True) as store:
        from reelrank.recommend.top import top_movies

        return top_movies(store, data, options, damping, _length(n), _filter(genre, year))


class Workspace:
    """The tables and models of a run. It holds no lock between calls, and sees later runs."""

    def __init__(
        self,
        path: PathLike = defaults.WORKSPACE,
        *,
        memory: str = defaults.MEMORY,
        threads: int | None = None,
    ) -> None:
        self._budget = Budget.parse(memory, threads)
        with _store(path, self._budget) as store:
            self.path = store.root
        self._loaded: Recommender | None = None
        self._one_at_a_time = threading.Lock()

    def __repr__(self) -> str:
        return f"Workspace({str(self.path)!r})"

    @property
    def settings(self) -> Settings:
        return Store(self.path, self._budget).settings

    @property
    def data_name(self) -> str:
        return Store(self.path, self._budget).manifest.data_name

    @property
    def synthetic(self) -> bool:
        return Store(self.path, self._budget).manifest.synthetic

    @contextmanager
    def session(self) -> Iterator[query.Session]:
        """For several statements that share state, or results too large to hold: `run` gives a DuckDB relation."""
        with self._open() as store, query.session(store) as session:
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
        return self.sql(sql_files()["standings"].text)

    def recommend(
        self,
        *,
        user: int | str | None = None,
        like: str | Sequence[str] = (),
        ratings: PathLike | None = None,
        strategy: str = defaults.STRATEGY,
        n: int = defaults.LIST_LENGTH,
        genre: Genres = None,
        year: Years = None,
        rating_scale: float | None = None,
        date_order: str | None = None,
    ) -> pl.DataFrame:
        """Movies, with reasons, for a known `user`, someone who would `like` these titles, or a `ratings` file."""
        if (user is not None) + bool(like) + (ratings is not None) != 1:
            raise ReelrankError("Give exactly one of user, like and ratings.")
        with self._recommender() as recommender:
            if ratings is not None:
                person = recommender.people.from_file(_path(ratings), date_order, rating_scale)
            elif user is not None:
                person = recommender.people.known(user)
            else:
                person = recommender.people.who_likes([like] if isinstance(like, str) else like)
            return recommender.recommend(person, strategy, _length(n), _filter(genre, year))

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
        strategy: str = defaults.STRATEGY,
        n: int = defaults.LIST_LENGTH,
        genre: Genres = None,
        year: Years = None,
    ) -> int:
        """Write every user's list as parquet, csv or json, by default as the name ends. Returns how many users."""
        form = form or Path(output).suffix.lower().lstrip(".")
        if form not in saving.FORMS:
            raise ReelrankError(f"The lists of all users go to a file ending in .{', .'.join(saving.FORMS)}.")
        with self._recommender() as recommender, output_file(_path(output)) as aside:
            return recommender.recommend_all(aside, form, strategy, _length(n), _filter(genre, year))

    def export(self, folder: PathLike) -> list[Path]:
        """Write train.csv, eval_users.csv, truth.qrels and a TREC run for each strategy."""
        with self._open() as store:
            from reelrank.evaluate.export import export_split

            return export_split(store, _path(folder))

    def evaluate(self, file: PathLike, *, name: str | None = None) -> Evaluated:
        """Put another tool's lists on the leaderboard, and say what became of the file's rows."""
        with self._open() as store:
            from reelrank.evaluate.outside import evaluate_file

            return evaluate_file(store, _path(file), name)

    def report(self, output: PathLike | None = None) -> Path:
        """Write the HTML report, by default into the workspace, and return its path."""
        with self._open() as store:
            from reelrank.report.page import write_report

            return write_report(store, _path(output) if output else None)

    @contextmanager
    def _recommender(self) -> Iterator[Recommender]:
        """Models stay loaded between calls, until another command changes the workspace."""
        with self._one_at_a_time, plain_errors():
            self._budget.bind_libraries()
            from reelrank.recommend.recommender import Recommender

            if self._loaded is None or not self._loaded.store.is_current:
                with self._open() as store:
                    self._loaded = Recommender(store)
            with self._loaded.store:
                yield self._loaded

    def _open(self) -> AbstractContextManager[Store]:
        return _store(self.path, self._budget)


@contextmanager
def _store(path: PathLike, budget: Budget, create: bool = False) -> Iterator[Store]:
    budget.bind_libraries()
    with plain_errors(), Store(path, budget, create) as store:
        yield store


def _path(given: PathLike) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise ReelrankError(f"Expected a path, not a {type(given).__name__}. Write it to a file first.")
    return Path(given).expanduser()


def _filter(genre: Genres, year: Years) -> MovieFilter:
    from reelrank.recommend.filters import MovieFilter

    return MovieFilter.of(genre, year)


def _length(n: int) -> int:
    if n < 1:
        raise ReelrankError(f"n must be at least 1, not {n}.")
    return min(n, 2**31 - 1)

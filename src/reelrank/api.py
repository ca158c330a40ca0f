"""The Python API, which the command line uses too.

Heavy libraries are imported inside the functions that need them: after `--threads` has sized their
pools, and never for a quick query.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from reelrank import defaults
from reelrank.errors import ReelrankError, plain_errors
from reelrank.settings import Settings
from reelrank.sources.reading import Reading
from reelrank.sql_files import sql_files
from reelrank.workspace import query
from reelrank.workspace.budget import Budget
from reelrank.workspace.store import Store

if TYPE_CHECKING:
    import polars as pl
    import pyarrow as pa

    from reelrank.recommend.top import Top
    from reelrank.retrieve.from_model import Model

PathLike = str | Path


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
    chosen = Settings.load(config, settings)
    with _store(workspace, Budget.parse(memory, threads), create=True) as store:
        from reelrank.evaluate.benchmark import run_benchmark

        run_benchmark(store, data, chosen, models)
    return Workspace(workspace, memory=memory, threads=threads)


def top(
    data: PathLike | None = None,
    *,
    damping: float | str = "auto",
    n: int = defaults.LIST_LENGTH,
    genre: str | Sequence[str] | None = None,
    year: str | int | None = None,
    workspace: PathLike = defaults.WORKSPACE,
    memory: str = defaults.MEMORY,
    threads: int | None = None,
    **reading: Any,
) -> Top:
    """Rank movies by their damped mean. Without `data`, it ranks what the workspace holds."""
    options: Reading = Settings.load(None, reading).reading
    with _store(workspace, Budget.parse(memory, threads), create=True) as store:
        from reelrank.recommend.filters import MovieFilter
        from reelrank.recommend.top import top_movies

        return top_movies(store, data, options, damping, _length(n), MovieFilter.of(genre, year))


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

    def report(self, output: PathLike | None = None) -> Path:
        """Write the HTML report, by default into the workspace, and return its path."""
        with self._open() as store:
            from reelrank.report.page import write_report

            return write_report(store, Path(output) if output else None)

    def _open(self) -> AbstractContextManager[Store]:
        return _store(self.path, self._budget)


@contextmanager
def _store(path: PathLike, budget: Budget, create: bool = False) -> Iterator[Store]:
    budget.bind_libraries()
    with plain_errors(), Store(path, budget, create) as store:
        yield store


def _length(n: int) -> int:
    if n < 1:
        raise ReelrankError(f"n must be at least 1, not {n}.")
    return n

"""The run that the page describes: its tables, and the few facts that every section needs."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from reelrank.errors import ReelrankError
from reelrank.sql_files import sql_files
from reelrank.workspace import runner
from reelrank.workspace.scope import Scope
from reelrank.workspace.store import Store

Row = dict[str, Any]


class Run:
    def __init__(self, store: Store) -> None:
        if "comparisons" not in store:
            raise ReelrankError(
                f"{store.root} has no leaderboard to report on. Run `reelrank benchmark` first."
            )
        self.store, self.settings, self._scope = store, store.settings, Scope.of_split(store)
        self.read = self._scope.read
        self.snapshot: Row = self.read("data_snapshot").row(0, named=True)
        self._labels = dict(self.read("strategies").select("strategy", "label").rows())
        [self.standings] = self.query("standings", {})
        self.cohort: str = self.standings["cohort"][0]  # warm, unless nobody is
        self.k = max(self.settings.k)
        self.headline = self.standings.filter(cohort=self.cohort, k=self.k)
        self.winner: Row = self.headline.row(0, named=True)

    def query(self, name: str, *variables: Mapping[str, Any], limit: int = 10**9) -> list[pl.DataFrame]:
        """Run a file of sql/ that is not stored, once for each set of variables."""
        file, results = sql_files()[name], []
        bindings = {read: [self._scope.table(read)] for read in file.reads}
        with runner.connect(self.store) as con:
            runner.bind(con, self.store, bindings)
            for values in variables:
                runner.set_variables(con, file, values)
                results.append(con.sql(file.text).limit(limit).pl())
        return results

    def name(self, strategy: str) -> str:
        return f"{self._labels.get(strategy) or ''} {strategy}".strip()

    def names(self, rows: pl.DataFrame) -> list[str]:
        return [self.name(strategy) for strategy in rows["strategy"]]


def highest(rows: pl.DataFrame, column: str) -> Row:
    return rows.row(rows[column].arg_max() or 0, named=True)


def lowest(rows: pl.DataFrame, column: str) -> Row:
    return rows.row(rows[column].arg_min() or 0, named=True)

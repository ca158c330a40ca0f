"""The run that the page describes: its tables, and the few facts that every section needs."""

from typing import Any

import polars as pl

from reelrank.evaluate.results import explored, require_leaderboard
from reelrank.evaluate.verdict import full_name, headline_cohort, likes_in_words
from reelrank.settings import Settings
from reelrank.workspace import manifest
from reelrank.workspace.tables import Tables

Row = dict[str, Any]


class Run:
    def __init__(self, record: manifest.Run, tables: Tables) -> None:
        require_leaderboard(record)
        self.record, self.settings = record, Settings.stored(record.settings)
        self._labels = dict(tables.read("strategies").select("strategy", "label").rows())
        self.standings = tables.run(tables.query("standings"))
        self.cohort, self.k = headline_cohort(self.standings.to_dicts()), max(self.settings.k)
        self.headline = self.standings.filter(cohort=self.cohort, k=self.k)
        self.winner: Row = self.headline.row(0, named=True)

        tables = tables.child(cohort=self.cohort)
        if self.settings.folds > 1:  # Example lists come from the first fold, so their users must too.
            tables.define(user_metrics=tables["fold1_user_metrics"])
        self.tables = explored(tables)
        self.read = self.tables.read
        self.snapshot: Row = self.read("data_snapshot").row(0, named=True)
        has_one_value = self.snapshot["lowest_rating"] == self.snapshot["highest_rating"]
        self.likes = likes_in_words(self.snapshot["like_threshold"], has_one_value)
        self.is_dated = self.snapshot["first_day"] is not None

    def name(self, strategy: str) -> str:
        return full_name({"label": self._labels.get(strategy), "strategy": strategy})

    def names(self, rows: pl.DataFrame) -> list[str]:
        return [self.name(strategy) for strategy in rows["strategy"]]


def highest(rows: pl.DataFrame, column: str) -> Row:
    return rows.row(rows[column].arg_max() or 0, named=True)


def lowest(rows: pl.DataFrame, column: str) -> Row:
    return rows.row(rows[column].arg_min() or 0, named=True)

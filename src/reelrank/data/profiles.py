"""The per-user tables of sql/stats/, for any batch of histories."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import duckdb
import numpy as np
import polars as pl

from reelrank.data.histories import Histories
from reelrank.parts import Part
from reelrank.sql_files import sql_files
from reelrank.workspace.budget import Budget
from reelrank.workspace.connection import connect, set_variables


class Profiles(Part):
    """Runs the files on the batch itself, so that strangers are described as the data's own users are, and only
    those are described who are scored or learned from.
    """

    def __init__(self, fixed_tables: Mapping[str, pl.DataFrame], budget: Budget) -> None:
        self._fixed_tables, self._budget = fixed_tables, budget

    def compute(self, name: str, variables: Mapping[str, Any], batch: Histories) -> pl.DataFrame:
        file, con = sql_files()[name], self._connection
        rows = batch.once(
            self, lambda: batch.frame(pl.Series(np.arange(len(batch), dtype=np.int32))).to_arrow()
        )
        con.register("train", rows)
        con.execute(f"create or replace view user_stats as {sql_files()['user_stats'].text}")
        set_variables(con, variables)
        return pl.DataFrame(con.sql(file.text).to_arrow_table()).rename({"user_id": "row"})

    @cached_property
    def _connection(self) -> duckdb.DuckDBPyConnection:
        con = connect(self._budget)
        for name, rows in self._fixed_tables.items():
            con.from_arrow(rows.to_arrow()).create(name)
        return con


class Profile(Part):
    """One such table, with `row` in place of `user_id`."""

    def __init__(self, profiles: Profiles, name: str, variables: Mapping[str, Any]) -> None:
        self._profiles, self._name, self._variables = profiles, name, variables

    def of(self, batch: Histories) -> pl.DataFrame:
        return batch.once(self, lambda: self._profiles.compute(self._name, self._variables, batch))

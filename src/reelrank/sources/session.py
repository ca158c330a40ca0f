"""Running the queries of sql/staging, which hand views, tables and variables on to one another."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb

from reelrank.sql_files import PARQUET, constant, literal, sql_files


@dataclass(frozen=True)
class Session:
    """Wherever a query is left out, it is the file of the given name."""

    con: duckdb.DuckDBPyConnection

    def view(self, name: str, query: str | None = None) -> None:
        self.con.execute(f"create or replace temp view {name} as {query or sql_files()[name].text}")

    def table(self, name: str, query: str | None = None) -> int:
        """Returns the number of rows."""
        return int(self.value(f"create or replace temp table {name} as {query or sql_files()[name].text}"))

    def row(self, name: str) -> dict[str, Any]:
        result = self.con.execute(sql_files()[name].text)
        return dict(zip([column[0] for column in result.description], result.fetchall()[0], strict=True))

    def value(self, query: str) -> Any:
        return self.con.execute(query).fetchall()[0][0]

    def write(self, query: str, target: Path) -> None:
        self.con.execute(f"copy ({query}\n) to {literal(target)} ({PARQUET}, use_tmp_file false)")

    def set(self, **variables: object) -> None:
        for name, value in variables.items():
            self.con.execute(f"set variable {name} = {constant(value)}")

    def set_id_types(self, id_types: Mapping[str, str]) -> None:
        """Queries learn an id's type from a specimen value."""
        for name, kind in id_types.items():
            self.con.execute(f"set variable {name}_specimen = '0'::{kind}")

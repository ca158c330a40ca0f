"""What a name in a SQL file can stand for: a stored table, another file's rows, or several of those."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import duckdb

from reelrank.sql_files import VARIABLE, SqlFile, constant
from reelrank.workspace.connection import set_variables
from reelrank.workspace.keys import key_of


@dataclass(frozen=True)
class UserRange:
    """The users from `first` up to `beyond`. The outer ends are None, so that every id falls in some range."""

    ranges: str  # the key of the table that lists them
    number: int
    first: int | str | None
    beyond: int | str | None

    @property
    def condition(self) -> str:
        limits = {">=": self.first, "<": self.beyond}
        return " and ".join(
            f"user_id {test} {constant(edge)}" for test, edge in limits.items() if edge is not None
        )


class Table(ABC):
    key: str
    variables: Mapping[str, Any] = {}  # which must be set while it is read

    @abstractmethod
    def select(self, users: UserRange | None = None) -> str:
        """A SELECT for its rows, or for those of some users."""


class Query(Table):
    """A file of sql/, with a table for each name that it reads and a value for each variable."""

    def __init__(self, file: SqlFile, sources: Mapping[str, Table], variables: Mapping[str, Any]) -> None:
        self.file, self.sources = file, sources
        self.variables = _all_variables(list(sources.values())) | dict(variables)
        self.key = key_of([file.text, {name: table.key for name, table in sources.items()}, variables])

    def select(self, users: UserRange | None = None) -> str:
        named = ", ".join(
            f"{name} as not materialized ({table.select(users)})" for name, table in self.sources.items()
        )
        return f"{'with ' * bool(named)}{named} select * from ({self.file.text}\n)"

    @property
    def text(self) -> str:
        """The file's, with values in place of its variables."""
        return VARIABLE.sub(lambda found: constant(self.variables[found[1]]), self.file.text)

    def on(self, con: duckdb.DuckDBPyConnection, users: UserRange | None = None) -> str:
        """Make the connection ready for the file, and return its text. Run bare, its `order by` holds."""
        set_variables(con, self.variables)
        bind(con, self.sources, users)
        return self.file.text


class Union(Table):
    def __init__(self, tables: Sequence[Table]) -> None:
        self._tables, self.variables = tables, _all_variables(tables)
        self.key = key_of([table.key for table in tables])

    def select(self, users: UserRange | None = None) -> str:
        return " union all by name ".join(f"({table.select(users)})" for table in self._tables)


def bind(con: duckdb.DuckDBPyConnection, tables: Mapping[str, Table], users: UserRange | None = None) -> None:
    for name, table in tables.items():
        con.execute(f"create or replace view {name} as {table.select(users)}")


def _all_variables(tables: Sequence[Table]) -> dict[str, Any]:
    return {name: value for table in tables for name, value in table.variables.items()}

"""Users' own queries, on a connection that cannot change the workspace."""

import difflib
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import duckdb

from reelrank.errors import ReelrankError
from reelrank.workspace import layout, runner
from reelrank.workspace.store import Store
from reelrank.workspace.views import create_view, split_description

# None of these can write a file: the views, and any table a user makes, live in memory.
_HARMLESS = {"SELECT", "CREATE", "INSERT", "UPDATE", "DELETE", "DROP", "ALTER", "SET", "MULTI", "TRANSACTION"}
_EXPLAIN = re.compile(r"^.*?\bexplain\s+(analy[sz]e\s+)?(\(\s*(analy[sz]e|format)[^)]*\))?", re.I | re.S)
_LISTS_TABLES = re.compile(
    r"\b(show|information_schema|duckdb_\w+|sqlite_master|pg_catalog|pragma|query)\b", re.I
)


class Session:
    def __init__(self, store: Store, con: duckdb.DuckDBPyConnection) -> None:
        self._store, self._con = store, con
        self._tables = store.manifest.tables
        self._unbound = set(self._tables)

    def run(self, sql: str) -> duckdb.DuckDBPyRelation | None:
        """Run the statements in turn, and return the rows of the last if it has any."""
        self._check(sql)
        self._bind(sql)
        try:
            return self._con.sql(sql)
        except duckdb.CatalogException as error:  # DuckDB can suggest only the views that are bound so far.
            if missing := re.search(r"Table with name (\S+) does not exist", str(error)):
                raise self._no_table(missing[1]) from error
            raise

    def rows(self, sql: str) -> duckdb.DuckDBPyRelation:
        if (rows := self.run(sql)) is None:
            raise ReelrankError("The query gives no result. End it with a SELECT.")
        return rows

    def tables(self) -> list[tuple[str, int, str]]:
        """Each table's name, row count and meaning."""
        return [(name, self._stored(name).shape[0], self.meaning(name)) for name in sorted(self._tables)]

    def meaning(self, table: str) -> str:
        return split_description(self._tables[table].about)[0]

    def columns(self, table: str) -> list[tuple[str, str, str]]:
        """Each column's name, type and meaning."""
        if table not in self._tables:
            raise self._no_table(table)
        rows = self._stored(table)
        meanings = split_description(self._tables[table].about)[1]
        return [
            (name, str(kind), meanings.get(name, ""))
            for name, kind in zip(rows.columns, rows.types, strict=True)
        ]

    def _no_table(self, name: str) -> ReelrankError:
        near = "".join(
            f" Did you mean {table}?" for table in difflib.get_close_matches(name, self._tables, 1, 0.8)
        )
        return ReelrankError(f"There is no table {name!r}.{near} `reelrank tables` lists them.")

    def _stored(self, table: str) -> duckdb.DuckDBPyRelation:
        return self._con.sql(layout.table_query(self._store.root, table))

    def _check(self, sql: str) -> None:
        for statement in self._con.extract_statements(sql):
            kind = statement.type.name
            if kind == "EXPLAIN":  # `explain analyze` runs what follows it
                self._check(_EXPLAIN.sub("", statement.query, count=1))
            elif kind not in _HARMLESS or re.search(r"\bpersistent\s+secret\b", statement.query, re.I):
                raise ReelrankError(
                    f"Queries only read the workspace, so {kind} is not allowed. To save rows, use --output."
                )

    def _bind(self, sql: str) -> None:
        """Create views only for the tables that are mentioned: each costs a look at its files."""
        words = set(re.findall(r"\w+", sql.lower()))
        wanted = set(self._unbound) if _LISTS_TABLES.search(sql) else self._unbound & words
        for name in wanted:
            create_view(self._con, self._store.root, name, self._tables[name])
        self._unbound -= wanted


@contextmanager
def session(store: Store) -> Iterator[Session]:
    with tempfile.TemporaryDirectory(prefix="reelrank-") as spill, runner.connect(store, spill) as con:
        con.execute("set lock_configuration = true")
        yield Session(store, con)

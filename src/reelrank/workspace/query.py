"""Users' own queries, on a connection that cannot change the workspace."""

import difflib
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import duckdb

from reelrank.errors import ReelrankError
from reelrank.progress import log
from reelrank.sql_files import identifier
from reelrank.workspace.connection import connect
from reelrank.workspace.manifest import Run
from reelrank.workspace.store import Store
from reelrank.workspace.tables import Tables
from reelrank.workspace.views import create_view, split_description

# None of these can write a file: the views, and any table a user makes, live in memory.
_HARMLESS = {"SELECT", "CREATE", "INSERT", "UPDATE", "DELETE", "DROP", "ALTER", "SET", "MULTI", "TRANSACTION"}
_EXPLAIN = re.compile(r"^.*?\bexplain\s+(analy[sz]e\s+)?(\(\s*(analy[sz]e|format)[^)]*\))?", re.I | re.S)
_LISTS_TABLES = re.compile(
    r"\b(show|information_schema|duckdb_\w+|sqlite_master|pg_catalog|pragma|query)\b", re.I
)


class Session:
    """Plain names mean one run's tables, and `RUN.name` any run's."""

    def __init__(
        self, con: duckdb.DuckDBPyConnection, run: Run, runs: list[Run], tables_of: Callable[[Run], Tables]
    ) -> None:
        self._con, self._run, self._tables_of = con, run, tables_of
        self._tables = run.tables
        self._schemas = {"main": run} | {other.name: other for other in runs}
        self._bound: set[tuple[str, str]] = set()

    def run(self, sql: str) -> duckdb.DuckDBPyRelation | None:
        """Run the statements in turn, and return the rows of the last if it has any."""
        self._check(sql)
        self._bind(sql)
        try:
            return self._con.sql(sql)
        except duckdb.CatalogException as error:  # DuckDB can suggest only the views that are bound so far.
            missing = re.search(r'Table with name "?([^"\s]+)"? does not exist', str(error))
            if missing is None:
                raise
            schema, _, name = missing[1].rpartition(".")
            if schema:
                raise ReelrankError(f"There is no run {schema!r}. `reelrank runs` lists them.") from error
            named = (
                run
                for run in self._schemas.values()
                if f"{run.name}.{name}".lower() in sql.lower().replace('"', "")
            )
            raise _no_table(next(named, self._run), name) from error

    def rows(self, sql: str) -> duckdb.DuckDBPyRelation:
        if (rows := self.run(sql)) is None:
            raise ReelrankError("The query gives no result. End it with a SELECT.")
        return rows

    def tables(self) -> list[tuple[str, int, str]]:
        """Each table's name, row count and meaning."""
        return [(name, self._stored(name).shape[0], self.meaning(name)) for name in self._whole(self._run)]

    def meaning(self, table: str) -> str:
        return split_description(self._tables[table].about)[0]

    def columns(self, table: str) -> list[tuple[str, str, str]]:
        """Each column's name, type and meaning."""
        if table not in self._tables:
            raise _no_table(self._run, table)
        rows = self._stored(table)
        meanings = split_description(self._tables[table].about)[1]
        return [
            (name, str(kind), meanings.get(name, ""))
            for name, kind in zip(rows.columns, rows.types, strict=True)
        ]

    def _whole(self, run: Run) -> list[str]:
        """The tables that are sound, or can be rebuilt."""
        tables, names = self._tables_of(run), []
        for name in sorted(run.tables):
            try:
                tables[name].select()
                names.append(name)
            except ReelrankError as error:
                log.warning("%s", error)
        return names

    def _stored(self, table: str) -> duckdb.DuckDBPyRelation:
        return self._con.sql(self._tables_of(self._run)[table].select())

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
        words, wants_all = set(re.findall(r"\w+", sql.lower())), _LISTS_TABLES.search(sql)
        for schema, run in self._schemas.items():
            if schema == "main" or schema.lower() in sql.lower():
                self._con.execute(f"create schema if not exists {identifier(schema)}")
                tables = self._tables_of(run)
                for name in self._whole(run) if wants_all else words & run.tables.keys():
                    if (schema, name) not in self._bound:
                        create_view(self._con, schema, name, tables[name], run.tables[name])
                        self._bound.add((schema, name))


def _no_table(run: Run, name: str) -> ReelrankError:
    if name in run.cleared:
        return ReelrankError(
            f"The table {name} of {run.name} was cleared to save disk space. Repeat the run to get it back."
        )
    near = "".join(f" Did you mean {table}?" for table in difflib.get_close_matches(name, run.tables, 1, 0.8))
    return ReelrankError(f"There is no table {name!r} in {run.name}.{near} `reelrank tables` lists them.")


@contextmanager
def session(store: Store, run: Run, tables_of: Callable[[Run], Tables]) -> Iterator[Session]:
    with tempfile.TemporaryDirectory(prefix="reelrank-") as spill, connect(store.cache.budget, spill) as con:
        con.execute("set lock_configuration = true")
        yield Session(con, run, store.manifest.runs, tables_of)

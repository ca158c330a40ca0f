"""Running the files of sql/ in DuckDB, over stored tables."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import duckdb

from reelrank.progress import progress_bar
from reelrank.sql_files import PARQUET, SqlFile, literal
from reelrank.workspace import layout
from reelrank.workspace.store import Store

# What each name in a query stands for: one stored table, or the rows of several.
Bindings = Mapping[str, Sequence[str]]


def connect(store: Store, spill_to: object = "") -> duckdb.DuckDBPyConnection:
    """A connection within the budget, whose results depend on neither time zone nor network."""
    config = {
        "temp_directory": str(spill_to),
        "enable_external_file_cache": "false",
        "autoinstall_known_extensions": "false",
        "python_enable_replacements": "false",
    }
    con = duckdb.connect(config={**store.budget.duckdb_config, **config})
    con.execute("set enable_progress_bar = false; set timezone = 'UTC'")
    return con


def set_variables(con: duckdb.DuckDBPyConnection, file: SqlFile, values: Mapping[str, Any]) -> None:
    for name in file.variables:
        con.execute(f'set variable "{name}" = {_constant(values[name])}')


def bind(con: duckdb.DuckDBPyConnection, store: Store, bindings: Bindings) -> None:
    for alias, names in bindings.items():
        _create_view(con, alias, " union all by name ".join(layout.table_query(store.root, n) for n in names))


def build_table(
    store: Store,
    name: str,
    file: SqlFile,
    bindings: Bindings,
    about: str,
    after: Sequence[str],
    uses: Sequence[str],
    **fixed: Any,
) -> None:
    """Store the result of a query. `fixed` gives variables that do not follow the settings."""
    needs = [*after, *chain(*bindings.values())]
    facts = [f"sql:{file.name}", *uses, *(variable for variable in file.variables if variable not in fixed)]
    with store.step(name, needs, facts) as step, connect(store, step.folder / ".spill") as con:
        output = step.table(name, about)
        output.by_users = file.by_users
        con.execute("set preserve_insertion_order = false; set parquet_metadata_cache = true")
        set_variables(con, file, store.settings.as_dict() | fixed)
        bind(con, store, bindings)
        edges = _range_edges(con, store) if file.by_users else [None, None]
        per_user = [alias for alias in bindings if len(edges) > 2 and "user_id" in con.table(alias).columns]
        with progress_bar(name, len(edges) - 1) as advance:
            for part in range(len(edges) - 1):
                for alias in per_user:
                    _create_view(con, alias, _one_range(store, bindings[alias][0], part, edges))
                con.execute(f"copy ({file.text}\n) to {literal(output.next_part())} ({PARQUET})")
                advance(1)


def _range_edges(con: duckdb.DuckDBPyConnection, store: Store) -> list[Any]:
    """The user ids where ranges meet. The outer ends are open, so that every id falls in some range."""
    ranges = con.sql(layout.table_query(store.root, "user_ranges")).order("first_user_id").fetchall()
    return [None, *(first for first, *_ in ranges[1:]), None]


def _one_range(store: Store, name: str, part: int, edges: list[Any]) -> str:
    if store.manifest.entries[name].by_users:
        return layout.table_query(store.root, name, part)
    limits = {">=": edges[part], "<": edges[part + 1]}
    tests = [f"user_id {operator} {_constant(edge)}" for operator, edge in limits.items() if edge is not None]
    return f"{layout.table_query(store.root, name)} where {' and '.join(tests)}"


def _create_view(con: duckdb.DuckDBPyConnection, name: str, query: str) -> None:
    con.execute(f"create or replace view {name} as {query}")


def _constant(value: Any) -> str:
    if isinstance(value, float):
        return f"{literal(value)}::double"
    return "null" if value is None else literal(value) if isinstance(value, str) else str(value)

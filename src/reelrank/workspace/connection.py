"""DuckDB, set up as every query needs it."""

from collections.abc import Mapping
from typing import Any

import duckdb

from reelrank.sql_files import constant
from reelrank.workspace.budget import Budget


def connect(budget: Budget, spill_to: object = "") -> duckdb.DuckDBPyConnection:
    """A connection within the budget, whose results depend on neither time zone nor network."""
    config = {
        "temp_directory": str(spill_to),
        "enable_external_file_cache": "false",
        "autoinstall_known_extensions": "false",
        "python_enable_replacements": "false",
    }
    con = duckdb.connect(config={**budget.duckdb_config, **config})
    con.execute("set enable_progress_bar = false; set timezone = 'UTC'")
    return con


def set_variables(con: duckdb.DuckDBPyConnection, values: Mapping[str, Any]) -> None:
    for name, value in values.items():
        con.execute(f'set variable "{name}" = {constant(value)}')

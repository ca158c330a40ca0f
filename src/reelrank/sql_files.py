"""The queries in sql/, and quoting for the few values that must be written into SQL."""

import glob
import json
import re
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import duckdb

_PACKAGE = Path(__file__).parent
# The wheel carries sql/ inside the package; a checkout keeps it at the top.
SQL_FOLDER = _PACKAGE / "sql" if (_PACKAGE / "sql").is_dir() else _PACKAGE.parents[1] / "sql"
# Small dictionaries leave ids and times to delta encoding, which halves the time to write them.
PARQUET = "format parquet, compression lz4, parquet_version v2, dictionary_size_limit 256"
VARIABLE = re.compile(r"getvariable\('(\w+)'\)")


@dataclass(frozen=True)
class SqlFile:
    """One SELECT. Its opening comment says what a row means; lines `--   name: text` describe columns."""

    name: str
    folder: str  # the one directly under sql/
    by_users: bool  # It lies in a by_user/ folder, and so runs on one range of users at a time.
    text: str

    @property
    def comment(self) -> str:
        header = takewhile(lambda line: line.startswith("--"), self.text.splitlines())
        return "\n".join(line[3:] for line in header)

    @cached_property
    def reads(self) -> list[str]:
        return tables_read(self.text)

    @property
    def variables(self) -> list[str]:
        return sorted(set(VARIABLE.findall(self.text)))


@cache
def sql_files() -> dict[str, SqlFile]:
    """Every query under sql/, by file name."""
    return {
        path.stem: SqlFile(
            path.stem,
            path.relative_to(SQL_FOLDER).parts[0],
            path.parent.name == "by_user",
            path.read_text("utf-8"),
        )
        for path in sorted(SQL_FOLDER.rglob("*.sql"))
    }


def tables_read(query: str) -> list[str]:
    """The tables that a SELECT names, less its own CTEs, as DuckDB's parser sees them."""
    named, own = set(), set()

    def visit(node: dict[str, Any]) -> None:
        if node.get("type") == "BASE_TABLE":
            named.add(node["table_name"].lower())
        elif node.keys() == {"key", "value"} and isinstance(node["key"], str):
            own.add(node["key"].lower())

    with _parser().cursor() as con:
        json.loads(
            con.sql(f"select json_serialize_sql({literal(query)})").fetchall()[0][0], object_hook=visit
        )
    return sorted(named - own)


@cache
def _parser() -> duckdb.DuckDBPyConnection:
    import duckdb

    return duckdb.connect(config={"threads": 1})


def literal(value: object) -> str:
    return "'" + str(value).replace("'", "''") + "'"


def constant(value: Any) -> str:
    """A value as SQL. Passing it as a parameter would make DuckDB import pandas."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(constant, value))}]"
    if isinstance(value, float):
        return f"{literal(value)}::double"
    return "null" if value is None else literal(value) if isinstance(value, str) else str(value)


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def path_literal(path: Path, pattern: str = "") -> str:
    """A path for DuckDB's readers, which would take `[`, `*` and `?` in it for a pattern."""
    return literal(Path(glob.escape(str(path))) / pattern)


def read_parquet(path: Path, pattern: str = "") -> str:
    """The table function for a file or a folder's files. A folder called `a=1` must not become a column."""
    return f"read_parquet({path_literal(path, pattern)}, hive_partitioning = false)"

"""The queries in sql/, and quoting for the few values that must be written into SQL."""

import glob
import hashlib
import re
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from pathlib import Path

_PACKAGE = Path(__file__).parent
# The wheel carries sql/ inside the package; a checkout keeps it at the top.
SQL_FOLDER = _PACKAGE / "sql" if (_PACKAGE / "sql").is_dir() else _PACKAGE.parents[1] / "sql"
BY_USERS = "-- Runs on one range of users at a time."
# Small dictionaries leave ids and times to delta encoding, which halves the time to write them.
PARQUET = "format parquet, compression lz4, parquet_version v2, dictionary_size_limit 256"


@dataclass(frozen=True)
class SqlFile:
    """One SELECT. Its opening comment says what a row means; lines `--   name: text` describe columns."""

    name: str
    folder: str
    text: str

    @property
    def comment(self) -> str:
        header = takewhile(lambda line: line.startswith("--"), self.text.splitlines())
        return "\n".join(line[3:] for line in header if line != BY_USERS)

    @property
    def by_users(self) -> bool:
        return BY_USERS in self.text

    @property
    def reads(self) -> list[str]:
        """Names that follow `from` or `join`, less the query's own CTEs and table functions."""
        code = re.sub(r"--.*", "", self.text)
        own = set(re.findall(r"(\w+)(?: \([\w, ]+\))? as (?:(?:not )?materialized )?\(", code))
        named = re.findall(r"(?<!distinct )\b(?:from|join)\s+([a-z_]\w*)\b(?![(.])", code)
        return sorted(set(named) - own)

    @property
    def variables(self) -> list[str]:
        return sorted(set(re.findall(r"getvariable\('(\w+)'\)", self.text)))

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()[:16]


@cache
def sql_files() -> dict[str, SqlFile]:
    """Every query under sql/, by file name."""
    paths = sorted(SQL_FOLDER.glob("*/*.sql"))
    return {path.stem: SqlFile(path.stem, path.parent.name, path.read_text("utf-8")) for path in paths}


def literal(value: object) -> str:
    return "'" + str(value).replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def path_literal(path: Path, pattern: str = "") -> str:
    """A path for DuckDB's readers, which would take `[`, `*` and `?` in it for a pattern."""
    return literal(Path(glob.escape(str(path))) / pattern)


def read_parquet(path: Path, pattern: str = "") -> str:
    """The table function for a file or a folder's files. A folder called `a=1` must not become a column."""
    return f"read_parquet({path_literal(path, pattern)}, hive_partitioning = false)"

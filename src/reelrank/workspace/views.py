"""reelrank.duckdb: a view on each table, with its description. Plain names mean the latest run; each run is a schema.

The file is written aside and renamed, never opened for writing in place, so readers and a run
cannot block each other.
"""

import re
import shutil
import tempfile
from pathlib import Path

import duckdb

from reelrank.files import written_aside
from reelrank.sql_files import identifier, literal
from reelrank.workspace import layout
from reelrank.workspace.cache import Cache
from reelrank.workspace.manifest import Listed, Manifest
from reelrank.workspace.relations import Table
from reelrank.workspace.tables import listed_table

_READABLE_BY_OLD_DUCKDB = "storage_version 'v1.0.0', block_size 16384"
_SCHEMAS = "select schema_name from duckdb_schemas() where database_name = 'views' and not internal"
_VIEWS = (
    "select schema_name, view_name, sql from duckdb_views() where database_name = 'views' and not internal"
)


def split_description(about: str) -> tuple[str, dict[str, str]]:
    """What a table means, and what each column does: the indented lines `name: meaning`."""
    meaning, *columns = re.split(r"^ {2,}(\w+(?:, \w+)*): ", about, flags=re.MULTILINE)
    described = zip(columns[::2], columns[1::2], strict=True)
    return " ".join(meaning.split()), {
        name: " ".join(text.split()) for names, text in described for name in names.split(", ")
    }


def create_view(con: duckdb.DuckDBPyConnection, schema: str, name: str, table: Table, listed: Listed) -> None:
    """Its text holds the table's key, by which a later command knows whether it is still right."""
    view = f"{identifier(schema)}.{identifier(name)}"
    con.execute(f"create view {view} as select * from ({table.select()}) as {identifier(listed.key)}")
    con.execute(f"comment on view {view} is {literal(split_description(listed.about)[0])}")


def write_views(root: Path, manifest: Manifest, cache: Cache, is_sound: bool) -> None:
    """If the file there `is_sound`, only the views that differ are made: each costs a look at its table."""
    schemas = {run.name: run for run in manifest.runs}
    if manifest.everything:
        schemas["main"] = manifest.everything[-1]
    wanted = {(schema, name): table for schema, run in schemas.items() for name, table in run.tables.items()}
    # Made elsewhere, as DuckDB cannot create a database under a path that holds a `?`.
    with tempfile.TemporaryDirectory(prefix="reelrank-") as folder:
        made = Path(folder) / layout.VIEWS
        if is_sound:
            shutil.copyfile(root / layout.VIEWS, made)
        with duckdb.connect(config={"threads": 1}) as con:
            con.execute("set parquet_metadata_cache = true")
            con.execute(f"attach {literal(made)} as views ({_READABLE_BY_OLD_DUCKDB}); use views; begin")
            for (schema,) in con.sql(_SCHEMAS).fetchall():
                if schema not in {*schemas, "main"}:
                    con.execute(f"drop schema {identifier(schema)} cascade")
            for schema, name, text in con.sql(_VIEWS).fetchall():
                if (table := wanted.get((schema, name))) and identifier(table.key) in text:
                    del wanted[schema, name]
                else:
                    con.execute(f"drop view {identifier(schema)}.{identifier(name)}")
            for schema in schemas:
                con.execute(f"create schema if not exists {identifier(schema)}")
            for (schema, name), table in wanted.items():
                if all(map(cache.find, table.keys)):
                    create_view(con, schema, name, listed_table(cache, table), table)
            con.execute("commit; checkpoint")
        with written_aside(root / layout.VIEWS, root / layout.SCRATCH) as aside:
            shutil.copyfile(made, aside)

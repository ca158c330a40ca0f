"""reelrank.duckdb: a view on each table, with its description.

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
from reelrank.workspace.manifest import Entry, Manifest


def split_description(about: str) -> tuple[str, dict[str, str]]:
    """What a table means, and what each column does: the indented lines `name: meaning`."""
    meaning, *columns = re.split(r"^ {2,}(\w+(?:, \w+)*): ", about, flags=re.MULTILINE)
    described = zip(columns[::2], columns[1::2], strict=True)
    return " ".join(meaning.split()), {
        name: " ".join(text.split()) for names, text in described for name in names.split(", ")
    }


def create_view(con: duckdb.DuckDBPyConnection, root: Path, name: str, entry: Entry) -> None:
    con.execute(f"create view {identifier(name)} as {layout.table_query(root, name)}")
    con.execute(f"comment on view {identifier(name)} is {literal(split_description(entry.about)[0])}")


def write_views(root: Path, manifest: Manifest) -> None:
    # Made elsewhere, as DuckDB cannot create a database under a path that holds a `?`.
    with tempfile.TemporaryDirectory(prefix="reelrank-") as folder:
        made = Path(folder) / layout.VIEWS
        with duckdb.connect(config={"threads": 1}) as con:
            con.execute(f"attach {literal(made)} as views (block_size 16384); use views; begin")
            for name, entry in manifest.tables.items():
                if all((root / "tables" / name / file).exists() for file in entry.files):
                    create_view(con, root, name, entry)
            con.execute("commit; checkpoint")
        with written_aside(root / layout.VIEWS, root / layout.SCRATCH) as aside:
            shutil.copyfile(made, aside)

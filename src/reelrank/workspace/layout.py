"""Where things lie in a workspace folder."""

from collections.abc import Collection
from pathlib import Path

from reelrank.errors import ReelrankError
from reelrank.sql_files import read_parquet

MANIFEST = "reelrank.json"
VIEWS = "reelrank.duckdb"
LOCK = ".reelrank.lock"
SCRATCH = ".reelrank-scratch"
TABLES, MODELS = "tables", "models"
ENTRY = "entry.json"
PARTS = "part-[0-9][0-9][0-9][0-9][0-9].parquet"
_LEFT_BY_FILE_BROWSERS = {".DS_Store", "Thumbs.db", "desktop.ini"}


def part_name(number: int) -> str:
    return f"part-{number:05d}.parquet"


def table_query(folder: Path, part: int | None = None) -> str:
    """A SELECT over a stored table, or over one of its parts."""
    return f"select * from {read_parquet(folder, PARTS if part is None else part_name(part))}"


def is_workspace(root: Path) -> bool:
    return (root / MANIFEST).is_file()


def check_free(root: Path, option: str = "--workspace", ours: Collection[str] = ()) -> None:
    """Refuse to start a workspace or a model where someone else's files are."""
    if not root.exists():
        return
    remedy = f"Give {option} a new or empty folder."
    if not root.is_dir():
        raise ReelrankError(f"{root} is a file. {remedy}")
    others = sorted({path.name for path in root.iterdir()} - {LOCK, SCRATCH, *ours} - _LEFT_BY_FILE_BROWSERS)
    if others:
        raise ReelrankError(
            f"{root} holds files that reelrank did not write for this, such as {others[0]}. {remedy}"
        )

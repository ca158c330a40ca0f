"""Bringing the input files into the cache, as tables."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from reelrank.files import checksum
from reelrank.progress import held_back
from reelrank.sources import stage
from reelrank.sources.locate import Source
from reelrank.sources.reading import Reading
from reelrank.sql_files import read_parquet, sql_files
from reelrank.versions import version
from reelrank.workspace import layout
from reelrank.workspace.cache import Stored
from reelrank.workspace.manifest import Run
from reelrank.workspace.relations import Table, UserRange
from reelrank.workspace.tables import Tables

Inputs = dict[str, dict[str, Any]]
_TABLES = {
    "ratings": ["raw_ratings", "raw_movies"],
    "tags": ["tags"],
    "links": ["links"],
    "test": ["raw_test"],
}
_ABOUT = {f"skipped_{role}": f"One row per line of {role} that --skip-bad-rows left out." for role in _TABLES}
_ABOUT["raw_test"] = "One row per usable row of the --test file."


def describe_inputs(source: Source, runs: Iterable[Run]) -> Inputs:
    """Path, size and checksum of each input. A file untouched since a run described it is not read."""
    described = [file for run in runs for file in run.inputs.values()]
    inputs = {}
    for role, path in source.files.items():
        stamp = _stamp(path)
        same = next((file for file in described if stamp.items() <= file.items()), None)
        inputs[role] = same or stamp | {"sha256": checksum(path)}
        described.append(inputs[role])
    return inputs


def changed_files(inputs: Inputs) -> list[str]:
    """The paths that now hold something else. One that is gone says nothing."""
    changed = []
    for file in {file["path"]: file for file in inputs.values()}.values():
        with suppress(OSError):
            now = _stamp(path := Path(file["path"]))
            if now["bytes"] != file["bytes"] or (
                now["times"] != file["times"] and checksum(path) != file["sha256"]
            ):
                changed.append(file["path"])
    return changed


def _stamp(path: Path) -> dict[str, Any]:
    status = path.stat()
    return {"path": str(path), "bytes": status.st_size, "times": [status.st_mtime_ns, status.st_ctime_ns]}


def checksums(inputs: Inputs, without: Iterable[str] = ()) -> dict[str, str]:
    return {role: file["sha256"] for role, file in inputs.items() if role not in without}


def define_inputs(tables: Tables, source: Source, inputs: Inputs, reading: Reading) -> Tables:
    """Name the tables that each file becomes. A file is read when one of its tables is first needed."""
    code = [version(stage.__name__), [file.text for file in sql_files().values() if file.folder == "staging"]]
    shared = [code, asdict(reading), checksums(inputs, without=("tags", "test"))]
    for role in _TABLES:
        if role != "test" or role in inputs:
            _define(
                tables,
                role,
                [shared, checksums(inputs).get(role)],
                partial(_read, tables, source, reading, role),
            )
    return tables


def _define(tables: Tables, role: str, recipe: object, read: Callable[[dict[str, Stored]], None]) -> None:
    made: dict[str, Stored] = {}
    for name in (*_TABLES[role], f"skipped_{role}"):
        made[name] = tables.cache.stored(layout.TABLES, name, recipe, lambda _: read(made))
        tables.show(name, made[name], _ABOUT.get(name) or sql_files()[name].comment)
    tables.define(**made)


def _read(tables: Tables, source: Source, reading: Reading, role: str, made: dict[str, Stored]) -> None:
    cache = tables.cache
    ratings = None if role == "ratings" else tables["raw_ratings"].select()
    with cache.step(f"read {role}") as step, cache.connect() as con, held_back() as notices:
        outputs = {name: step.output(stored) for name, stored in made.items()}
        targets = {name: output.next_part() for name, output in outputs.items()}
        (scratch := step.folder / "unpacked").mkdir()
        facts = outputs[_TABLES[role][0]].facts
        given: list[Any] = [source, reading, con, scratch, targets]
        if ratings:
            given.append({name: str(con.sql(ratings)[name].types[0]) for name in ("user_id", "movie_id")})
        facts |= getattr(stage, f"stage_{role}")(*given) or {}
        facts["notices"] = notices  # for each run that shares the tables


def reading_notices(tables: Tables, *roles: str) -> list[str]:
    """Read these files, unless that has been done, and return what their readers had to say."""
    return [
        notice for role in roles for notice in tables.stored(_TABLES[role][0]).entry.facts.get("notices", [])
    ]


class InFileOrder(Table):
    """A staged table, with a `position` that rises as a user's rows did in the file."""

    def __init__(self, table: Stored) -> None:
        self._table, self.key = table, f"{table.key} in file order"

    def select(self, users: UserRange | None = None) -> str:
        rows = f"select *, file_row_number as position from {read_parquet(self._table.paths[0])}"
        return f"{rows} where {users.condition}" if users else rows

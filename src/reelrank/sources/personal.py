"""One person's small export, read by the same rules as a ratings log."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import duckdb

from reelrank.errors import ReelrankError
from reelrank.sources.cells import define_cells
from reelrank.sources.dialect import normalised
from reelrank.sources.session import Session
from reelrank.sources.table import open_table
from reelrank.sources.text import SPACES
from reelrank.sources.unpack import InputFile

MAX_BYTES = 20 * 10**6  # the whole file is held in memory


def small_file(path: Path, label: str = "") -> InputFile:
    file = InputFile(path, label or str(path))
    if not path.is_file():
        raise ReelrankError(f"There is no file {file.label}.")
    if path.stat().st_size > MAX_BYTES:
        raise ReelrankError(f"{file.label} is over the limit of {MAX_BYTES // 10**6} MB for such a file.")
    return file


def read_rows(file: InputFile, headers: Collection[str]) -> list[tuple[int, dict[str, str]]]:
    """Each row below the header as (line number, {normalised column name: stripped text})."""
    wanted, path = set(map(normalised, headers)), file.label
    with duckdb.connect(config={"threads": 1}) as con:
        table = open_table(con, file, wanted, at_least=1)
        names = list(map(normalised, table.header))
        if not wanted & {*names}:
            raise ReelrankError(
                f"{path} needs a header row with one of these columns: {', '.join(sorted(headers))}."
            )
        if repeated := sorted(name for name in wanted if names.count(name) > 1):
            raise ReelrankError(f"{path} has several columns called {repeated[0]!r}. Rename all but one.")
        stored = f"select line, [*columns('^c\\d')], '', fault from ({table.rows()})"
        rows = table.dialect.rows(table.file, pad=True) if table.dialect else con.execute(stored).fetchall()
    found = []
    for number, cells, text, fault in rows:
        if fault:
            hint = " A value that holds the delimiter needs double quotes around it." * bool(table.dialect)
            raise ReelrankError(f"{path}, line {number}: {fault}: {text.strip()[:200]!r}.{hint}")
        pairs = zip(names, cells, strict=True)
        found.append((number, {name: (cell or "").strip(SPACES) for name, cell in pairs if name}))
    return found


def parse_times(values: list[str], date_order: str | None) -> list[int | None]:
    """Epoch seconds, or None for a blank. Anything else is an error."""
    times = _parsed(values, "moment", "floor(epoch(moment))::bigint", date_order)
    for value, time in zip(values, times, strict=True):
        if time is None and value.strip(SPACES):
            raise ReelrankError(f"Cannot read {value!r} as a date. Write it like 2005-04-02.")
    return times


def parse_numbers(values: list[str]) -> list[float | None]:
    """Numbers with a decimal point or comma; None for anything else."""
    return _parsed(values, "rating", "rating", None)


def _parsed(values: list[str], field: str, result: str, date_order: str | None) -> list[Any]:
    with duckdb.connect(config={"threads": 1}) as con:
        con.execute("set variable texts = ?::varchar[]", [values])
        rows = "select unnest(getvariable('texts')) as c0, null::int as line, null as fault, null as row_text"
        session = Session(con)
        session.set_id_types({"user_id": "VARCHAR", "movie_id": "VARCHAR"})
        define_cells(session, rows, {field: "c0"}, date_order, "Your ratings")
        session.view("cells", "from all_cells")
        query = f"select if(culprit in ('rating', 'time'), null, {result}) from parsed_cells"
        return [value for (value,) in con.execute(query).fetchall()]

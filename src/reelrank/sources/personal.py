"""One person's small export, read by the same rules as a ratings log."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from reelrank.errors import ReelrankError
from reelrank.sources.sheet import find_sheet, normalised
from reelrank.sources.text import SPACES
from reelrank.sources.unpack import InputFile

MAX_BYTES = 20 * 10**6


def read_rows(path: Path, headers: Collection[str]) -> list[tuple[int, dict[str, str]]]:
    """Each row below the header as (line number, {normalised column name: stripped text})."""
    if not path.is_file():
        raise ReelrankError(f"There is no file {path}.")
    if path.stat().st_size > MAX_BYTES:
        raise ReelrankError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB for one person's ratings.")
    if path.suffix.lower() == ".zip":
        raise ReelrankError(f"Unpack {path}, and give the ratings.csv from inside it.")
    wanted = {normalised(header) for header in headers}
    sheet = find_sheet(InputFile(path, str(path)), wanted, at_least=1)
    if not sheet.header_line:
        raise ReelrankError(
            f"{path} needs a header row with one of these columns: {', '.join(sorted(headers))}."
        )
    names = [normalised(name) for name in sheet.header]
    if repeated := sorted(name for name in wanted if names.count(name) > 1):
        raise ReelrankError(f"{path} has several columns called {repeated[0]!r}. Rename all but one.")
    found = []
    for number, cells, text, fault in sheet.rows(pad=True):
        if fault:
            raise ReelrankError(
                f"{path}, line {number}: {fault}: {text.strip()[:200]!r}. "
                f"A value that holds {sheet.delimiter!r} needs double quotes around it."
            )
        found.append(
            (number, {name: cell.strip(SPACES) for name, cell in zip(names, cells, strict=True) if name})
        )
    return found


def parse_times(values: list[str], date_order: str | None) -> list[int | None]:
    """Epoch seconds, or None for a blank. Anything else is an error."""
    times = _parsed(values, "moment", "floor(epoch(moment_value))::bigint", date_order)
    for value, time in zip(values, times, strict=True):
        if time is None and value.strip(SPACES):
            raise ReelrankError(f"Cannot read {value!r} as a date. Write it like 2005-04-02.")
    return times


def parse_numbers(values: list[str]) -> list[float | None]:
    """Numbers with a decimal point or comma; None for anything else."""
    return _parsed(values, "rating", "rating_value", None)


def _parsed(values: list[str], field: str, result: str, date_order: str | None) -> list[Any]:
    import duckdb

    from reelrank.sources.cells import NO_LINES, define_cells
    from reelrank.sources.parse import parsing_query

    with duckdb.connect(config={"threads": 1}) as con:
        con.execute("set variable texts = ?::varchar[]", [values])
        define_cells(con, f"select unnest(getvariable('texts')) as c0, {NO_LINES}", {field: "c0"})
        query = f"select {field}, {result} from ({parsing_query(con, date_order, 'Your ratings')})"
        parsed = dict(con.execute(query).fetchall())
    return [parsed.get(value.strip(SPACES)) for value in values]

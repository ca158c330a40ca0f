"""The view `cells`: a file's text under fixed names. The bulk of a column settles how it is parsed."""

from collections.abc import Mapping
from typing import Any

import duckdb

from reelrank.errors import ReelrankError
from reelrank.progress import log
from reelrank.sources.reading import DATE_ORDERS
from reelrank.sources.text import SPACES
from reelrank.sql_files import literal, sql_files

SAMPLE_ROWS = 20_000  # enough to show how a column is written, and quick to read
_FIELDS = "user_id movie_id rating moment event title year genres tag imdb_id tmdb_id"
_FORMATS = {"day-first": ["%d %m %y", "%d %m %Y"], "month-first": ["%m %d %y", "%m %d %Y"]}
_UNAMBIGUOUS = ["%Y %m %d", "%d %b %y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %b %d"]
_OVERWHELMING = 10  # dates of one order must outnumber the others so many times to make those bad rows


class UnclearDates(ReelrankError):
    """The dates do not show whether the day or the month comes first."""


def define_view(con: duckdb.DuckDBPyConnection, name: str, query: str | None = None) -> None:
    """Without a query, the file of that name in sql/."""
    con.execute(f"create or replace temp view {name} as {query or sql_files()[name].text}")


def define_table(con: duckdb.DuckDBPyConnection, name: str, query: str | None = None) -> int:
    """Like `define_view`; returns the number of rows."""
    return int(
        con.execute(f"create or replace temp table {name} as {query or sql_files()[name].text}").fetchall()[
            0
        ][0]
    )


def set_variables(con: duckdb.DuckDBPyConnection, **values: object) -> None:
    for name, value in values.items():
        con.execute(f"set variable {name} = ?", [value])


def set_id_types(con: duckdb.DuckDBPyConnection, id_types: Mapping[str, str]) -> None:
    """Queries learn an id's type from a specimen value."""
    con.execute("".join(f"set variable {name}_specimen = '0'::{kind};" for name, kind in id_types.items()))


def one_row(con: duckdb.DuckDBPyConnection, name: str) -> dict[str, Any]:
    result = con.execute(sql_files()[name].text)
    return dict(zip([column[0] for column in result.description], result.fetchall()[0], strict=True))


def named_cells(rows: str, fields: Mapping[str, str]) -> str:
    cells = ", ".join(f"({fields.get(field, 'null')})::varchar as {field}" for field in _FIELDS.split())
    return f"select line, fault, row_text, {cells} from ({rows})"


def define_cells(
    con: duckdb.DuckDBPyConnection, rows: str, fields: Mapping[str, str], date_order: str | None, label: str
) -> None:
    """Define all_cells, cells (its first rows) and parsed_cells. `rows` has the columns that `fields` use."""
    if date_order not in (None, *DATE_ORDERS):
        raise ReelrankError(f"--date-order is day-first or month-first, not {date_order!r}.")
    define_view(con, "all_cells", named_cells(rows, fields))
    con.execute(f"set variable fields = {list(fields)}::varchar[]; set variable spaces = {literal(SPACES)}")
    for limit in (SAMPLE_ROWS, "all"):
        define_view(con, "cells", f"from all_cells limit {limit}")
        forms = one_row(con, "cell_forms")
        if date_order or forms["days_first"] or forms["months_first"] or not forms["year_last"]:
            break
    if forms["day_numbers"]:
        log.warning("%s: reading the times as a spreadsheet's day numbers, where 36526 is 2000-01-01.", label)
    formats = _FORMATS[date_order or _date_order(forms, label)] if date_order or forms["year_last"] else []
    set_variables(con, **forms, date_formats=formats + _UNAMBIGUOUS)
    define_view(con, "cells", f"from all_cells limit {SAMPLE_ROWS}")
    define_view(con, "parsed_times")
    define_view(con, "parsed_cells")


def _date_order(forms: dict[str, Any], label: str) -> str:
    remedy = "Pass --date-order day-first or --date-order month-first."
    fewer, more = sorted((forms["days_first"], forms["months_first"]))
    if fewer * _OVERWHELMING > more:
        conflict = f"{forms['day_first']} has the day first, but {forms['month_first']} the month"
        raise UnclearDates(f"{label}: {conflict}. {remedy}")
    if forms["either_way"] and not more:
        doubt = f"no date shows whether the day or the month comes first in {forms['either_way']}"
        raise UnclearDates(f"{label}: {doubt}. {remedy}")
    return "day-first" if forms["days_first"] == more else "month-first"

"""Giving `cells` their types. How numbers and dates are written is settled by the column as a whole."""

import duckdb

from reelrank.errors import ReelrankError
from reelrank.progress import log
from reelrank.sql_files import sql_files

_DAY_FIRST = ["%d %m %y", "%d %m %Y"]
_MONTH_FIRST = ["%m %d %y", "%m %d %Y"]
_UNAMBIGUOUS = ["%Y %m %d", "%d %b %y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %b %d"]


class UnclearDates(ReelrankError):
    """The dates do not show whether the day or the month comes first."""


def parsing_query(con: duckdb.DuckDBPyConnection, date_order: str | None, label: str) -> str:
    """Survey `cells`, and return the query that parses them accordingly."""
    if date_order not in (None, "day-first", "month-first"):
        raise ReelrankError(f"--date-order is day-first or month-first, not {date_order!r}.")
    result = con.execute(sql_files()["cell_forms"].text)
    forms = dict(zip([column[0] for column in result.description], result.fetchall()[0], strict=True))
    if date_order is None:
        date_order = _date_order(forms["day_first"], forms["month_first"], forms["either_way"], label)
    if forms["day_numbers"]:
        log.warning("%s: reading the times as a spreadsheet's day numbers, where 36526 is 2000-01-01.", label)
    forms["date_formats"] = (_MONTH_FIRST if date_order == "month-first" else _DAY_FIRST) + _UNAMBIGUOUS
    query = sql_files()["parsed_cells"]
    for name in forms.keys() & query.variables:
        con.execute(f"set variable {name} = ?", [forms[name]])
    return query.text


def _date_order(day_first: str | None, month_first: str | None, either_way: str | None, label: str) -> str:
    """Each argument is an example of that kind of date, if the column has one."""
    remedy = "Pass --date-order day-first or --date-order month-first."
    if day_first and month_first:
        raise UnclearDates(f"{label}: {day_first} has the day first, but {month_first} the month. {remedy}")
    if either_way and not (day_first or month_first):
        raise UnclearDates(
            f"{label}: no date shows whether the day or the month comes first in {either_way}. {remedy}"
        )
    return "month-first" if month_first else "day-first"

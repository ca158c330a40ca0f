"""The view `cells`: a file's text under fixed names. The bulk of a column settles how it is parsed."""

from collections.abc import Mapping
from typing import Any

from reelrank.errors import ReelrankError
from reelrank.progress import log
from reelrank.sources.reading import DATE_ORDERS
from reelrank.sources.session import Session
from reelrank.sources.text import SPACES

SAMPLE_ROWS = 20_000  # enough to show how a column is written, and quick to read
_FIELDS = "user_id movie_id rating moment event title year genres tag imdb_id tmdb_id"
_FORMATS = {"day-first": ["%d %m %y", "%d %m %Y"], "month-first": ["%m %d %y", "%m %d %Y"]}
_UNAMBIGUOUS = ["%Y %m %d", "%d %b %y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %b %d"]
_OVERWHELMING = 10  # dates of one order must outnumber the others so many times to make those bad rows


class UnclearDates(ReelrankError):
    """The dates do not show whether the day or the month comes first."""


def named_cells(rows: str, fields: Mapping[str, str]) -> str:
    """Each field as it is and, as `<field>_text`, trimmed: a query pays for that only if it uses it."""
    cells = ", ".join(f"({fields.get(field, 'null')})::varchar as {field}" for field in _FIELDS.split())
    # Trimming a set of characters is slow, so it is spared where both ends are visible ASCII.
    is_trim = "ascii({0}) between 33 and 126 and ascii({0}[-1]) between 33 and 126"
    trimmed = f"if({is_trim}, {{0}}, nullif(trim({{0}}, getvariable('spaces')), '')) as {{0}}_text"
    texts = ", ".join(map(trimmed.format, _FIELDS.split()))
    return f"select *, {texts} from (select line, fault, row_text, {cells} from ({rows}))"


def define_cells(
    session: Session, rows: str, fields: Mapping[str, str], date_order: str | None, label: str
) -> None:
    """Define all_cells, and parsed_cells over the view `cells`. `rows` has the columns that `fields` use."""
    if date_order not in (None, *DATE_ORDERS):
        raise ReelrankError(f"--date-order is day-first or month-first, not {date_order!r}.")
    session.view("all_cells", named_cells(rows, fields))
    session.set(fields=["line", *fields], spaces=SPACES)
    if not fields.keys() & {
        "moment",
        "rating",
    }:  # Merely planning the queries below takes a small file's whole time.
        session.view("cells", "from all_cells")
        session.view("parsed_times", "select *, null::timestamp as moment_value from cells")
        session.view("parsed_cells")
        return
    for limit in (SAMPLE_ROWS, "all"):
        session.view("cells", f"from all_cells limit {limit}")
        forms = session.row("cell_forms")
        if date_order or forms["days_first"] or forms["months_first"] or not forms["year_last"]:
            break
    if forms["day_numbers"]:
        log.warning("%s: reading the times as a spreadsheet's day numbers, where 36526 is 2000-01-01.", label)
    formats = _FORMATS[date_order or _date_order(forms, label)] if date_order or forms["year_last"] else []
    session.set(**forms, date_formats=formats + _UNAMBIGUOUS)
    session.view("parsed_times")
    session.view("parsed_cells")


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

"""Working out which column of a file holds each field."""

import re
from dataclasses import dataclass
from pathlib import Path

import duckdb

from reelrank.errors import ReelrankError
from reelrank.progress import log
from reelrank.sources.columns import AMOUNT, EVENT, RATING, RATINGS, TIME, Column
from reelrank.sources.dialect import Dialect, normalised
from reelrank.sources.reading import Reading
from reelrank.sources.table import Table, open_table
from reelrank.sources.text import lines
from reelrank.sources.unpack import InputFile
from reelrank.sql_files import literal

_FIRST_GENRE_FLAG = 5
_GENRES_OF_100K = (
    "unknown Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy Film-Noir Horror "
    "Musical Mystery Romance Sci-Fi Thriller War Western"
)
_LIKE_A_TIME = r"(\d{9,}(\.\d+)?|(19|20)\d{6}|\d+[-/.]\w+[-/.]\d+.*|.*\d:\d\d.*|.*\w ,?(19|20)\d\d)"
_NAME_OF_A_TIME = re.compile(r"(?!.*(releas|birth|publi|regist|sign|join)).*(dat|time|stamp|edat$)")
_NAME_OF_AN_AMOUNT = re.compile(rf"(?!.*(rat|score|star)).*({'|'.join(AMOUNT.names)}|seconds)|.*duration")
DISLIKE = re.compile(r"(?i)(is_?)?(dislike|unlike|thumbs?.?down|return|refund|cancel|skip)(s|[lp]?e?d)?")


class MissingColumns(ReelrankError):
    """A file lacks columns that its kind needs."""


@dataclass(frozen=True)
class Layout:
    table: Table
    fields: dict[str, str]  # SQL over the table's columns
    names: dict[str, str]  # what messages call each field's column
    is_guessed: bool = False  # no header or option says which id comes first

    @property
    def is_amount(self) -> bool:
        """Whether the rating column's name says that it counts something."""
        return bool(_NAME_OF_AN_AMOUNT.match(normalised(self.names.get("rating", ""))))


_NO_ROWS = "select '' as fault, '' as row_text limit 0"
NO_FILE = Layout(Table(InputFile(Path(), ""), [], [], query=_NO_ROWS), {}, {})


def find_layout(
    con: duckdb.DuckDBPyConnection, file: InputFile, columns: tuple[Column, ...], reading: Reading
) -> Layout:
    chosen = {column: name for column in columns if (name := getattr(reading, column.option, None))}
    known = {name for column in columns for name in column.names} | set(map(normalised, chosen.values()))
    table = open_table(con, file, {name for name in known if not name.isdigit()}, at_least=2)
    if len(table.header) == 1:
        raise MissingColumns(f"{file.label} has one column. Separate the values by commas, tabs or spaces.")
    names = [normalised(name) for name in table.header]
    places = _chosen_places(table, chosen)
    others = [column for column in columns if column not in chosen]
    is_usual = file.name == "u.data" or (table.dialect and table.dialect.delimiter == "::")
    if any(names):
        places |= _places_by_name(table, others, places)
    else:
        places |= _places_by_order(table, others, places)
        if not is_usual:
            order = ", ".join(column.noun for column in sorted(places, key=places.__getitem__))
            log.warning("%s has no header; reading its columns as %s.", file.label, order)
    if columns == RATINGS:
        places = _checked_against_values(table, places, others)
    fields = {column.field: f"c{place}" for column, place in places.items()}
    for column, place in places.items():
        if column.field == "moment" and names[place] == "date" and "time" in names:
            if _mostly(table, names.index("time"), r"\d\d?:\d\d.*"):
                fields["moment"] += f" || ' ' || coalesce(c{names.index('time')}, '')"
        elif column.field == "genres" and table.header[place].endswith(":token_seq"):
            fields["genres"] = f"if(contains(c{place}, ','), c{place}, replace(c{place}, ' ', '|'))"
    called = {column.field: table.header[place] or str(place + 1) for column, place in places.items()}
    return Layout(table, fields, called, not (any(names) or is_usual or {*chosen} & {*columns[:2]}))


def u_item_layout(file: InputFile, genre_file: InputFile | None) -> Layout:
    """ML-100K's catalogue: id, title, two dates, a URL, then one flag per genre."""
    listed = lines(genre_file, whole=True) if genre_file else ()
    genres = [text.partition("|")[0].strip() for _, text in listed if text.strip()] or _GENRES_OF_100K.split()
    flags = (
        f"if(trim(c{place}) = '1', {literal(genre)}, null)"
        for place, genre in enumerate(genres, _FIRST_GENRE_FLAG)
    )
    table = Table(file, [], [], Dialect("|", 0, _FIRST_GENRE_FLAG + len(genres), quoted=False))
    fields = {"movie_id": "c0", "title": "c1", "genres": f"concat_ws('|', {', '.join(flags)})"}
    return Layout(table, fields, {"movie_id": "1"})


def _chosen_places(table: Table, chosen: dict[Column, str]) -> dict[Column, int]:
    known = {str(place + 1): place for place in range(len(table.header))}
    known |= {normalised(name): place for place, name in enumerate(table.header) if name}
    wanted = {column: name for column, name in chosen.items() if name != "none" or column.required}
    if lacking := [f"no column {name!r}" for name in wanted.values() if normalised(name) not in known]:
        raise ReelrankError(f"{table.file.label} has {' and '.join(lacking)}; {_shown(table)}.")
    places = {column: known[normalised(name)] for column, name in wanted.items()}
    if len(set(places.values())) < len(places):
        raise ReelrankError(f"One column of {table.file.label} is named for two purposes. Check the options.")
    return places


def _places_by_name(table: Table, columns: list[Column], taken: dict[Column, int]) -> dict[Column, int]:
    names = ["" if place in taken.values() else normalised(name) for place, name in enumerate(table.header)]
    label, places = table.file.label, {}
    for column in columns:
        if found := [name for name in column.names if name in names]:
            if names.count(found[0]) > 1:
                raise ReelrankError(f"{label} has several columns called {found[0]!r}. Rename all but one.")
            place = places[column] = names.index(found[0])
            if (
                column in RATINGS[:4]
                and found[1:]
                and found[0] != column.names[0]
                and found != ["date", "time"]
            ):
                message = "%s: taking %r as the %s column; %s names another."
                log.warning(message, label, table.header[place], column.noun, column.flag)
    if missing := [column for column in columns if column.required and column not in places]:
        lacks = " and ".join(f"no {column.noun} column" for column in missing)
        remedy = " and ".join(f"use {c.flag}" if c.option else f"call one {c.names[0]!r}" for c in missing)
        raise MissingColumns(f"{label} has {lacks}; {_shown(table)}. To say which it is, {remedy}.")
    return places


def _places_by_order(table: Table, columns: list[Column], taken: dict[Column, int]) -> dict[Column, int]:
    free = [place for place in range(len(table.header)) if place not in taken.values()]
    columns = [column for column in columns if column not in (EVENT, AMOUNT)]
    needed = sum(column.required for column in columns)
    if len(free) < needed or 0 < len(columns) < len(free):
        flags = ", ".join(column.flag for column in columns if column.option)
        remedy = (
            f"Give positions, or none, with {flags}." if flags and len(free) > needed else "Add a header."
        )
        raise MissingColumns(f"{table.file.label} has no header, and {_shown(table)}. {remedy}")
    if columns[needed:] == [RATING, TIME] and free[needed:] and _mostly(table, free[needed], _LIKE_A_TIME):
        columns[needed:] = TIME, RATING
    return dict(zip(columns, free, strict=False))


def _checked_against_values(table: Table, places: dict[Column, int], free: list[Column]) -> dict[Column, int]:
    """Settle on one column that tells likes from the rest, and look for times under other names."""
    if TIME in free and TIME in places and {row[places[TIME]] for row in table.sample} == {""}:
        del places[TIME]
    unused = [place for place in range(len(table.header)) if place not in places.values()]
    for place in unused:
        name, values = table.header[place], {row[place] for row in table.sample}
        is_time = _NAME_OF_A_TIME.match(normalised(name)) and _mostly(table, place, _LIKE_A_TIME)
        if is_time and TIME in free and places.setdefault(TIME, place) == place:
            log.warning(
                "%s: taking %r as the time column; %s names another.", table.file.label, name, TIME.flag
            )
        elif EVENT in free and (values == {"1", "-1"} or any(map(DISLIKE.fullmatch, [name, *values]))):
            places.setdefault(EVENT, place)
    signals = sorted({RATING, EVENT, AMOUNT} & {*places}, key=lambda one: (one in free, RATINGS.index(one)))
    for place in [places.pop(column) for column in signals][:1]:
        if signals[0] == EVENT or all(re.fullmatch(r"\D+", row[place]) for row in table.sample):
            places[EVENT] = place
        else:
            places[RATING] = place
    return places


def _mostly(table: Table, place: int, pattern: str) -> bool:
    return 2 * sum(bool(re.fullmatch(pattern, row[place])) for row in table.sample) > len(table.sample)


def _shown(table: Table) -> str:
    what, cells = ("header", table.header) if any(table.header) else ("first row", table.sample[0])
    return f"its {what} reads {', '.join(repr(cell[:30]) for cell in cells[:20])}"

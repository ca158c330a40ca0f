"""Working out how a file is laid out: text or Parquet, and where each field comes from."""

import re
from dataclasses import dataclass

import duckdb

from reelrank.errors import ReelrankError
from reelrank.progress import log
from reelrank.sources.columns import Column, match_columns
from reelrank.sources.sheet import Sheet, find_sheet, normalised
from reelrank.sources.text import encoding_of, lines
from reelrank.sources.unpack import InputFile
from reelrank.sql_files import literal, read_parquet

_FIRST_GENRE_FLAG = 5
_GENRES_OF_100K = (
    "unknown Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy Film-Noir Horror "
    "Musical Mystery Romance Sci-Fi Thriller War Western"
)


@dataclass(frozen=True)
class Layout:
    file: InputFile
    sheet: Sheet | None  # None for Parquet
    header: list[str]
    fields: dict[str, str]  # SQL over the file's columns, which are called c0, c1, …


def find_layout(con: duckdb.DuckDBPyConnection, file: InputFile, columns: tuple[Column, ...]) -> Layout:
    if file.starts_with(b"PAR1"):
        return _parquet_layout(con, file, columns)
    sheet = find_sheet(file, {name for column in columns for name in column.names}, at_least=2)
    if not sheet.header_line and _is_in_movielens_order(sheet, columns):
        places = {column.field: place for place, column in enumerate(columns[: len(sheet.header)])}
    else:
        places = match_columns(columns, sheet.header, file.label)
    fields = {field: f"c{place}" for field, place in places.items()}
    names = [normalised(name) for name in sheet.header]
    clock = dict(zip(names, sheet.first_row, strict=False)).get("time", "")
    if "moment" in places and names[places["moment"]] == "date" and re.match(r"\d\d?:\d\d", clock):
        fields["moment"] += f" || ' ' || coalesce(c{names.index('time')}, '')"
    return Layout(file, sheet, sheet.header, fields)


def u_item_layout(file: InputFile, genre_file: InputFile | None) -> Layout:
    """ML-100K's catalogue: id, title, two dates, a URL, then one flag per genre."""
    genres = _GENRES_OF_100K.split()
    if genre_file:
        listed = lines(genre_file, encoding_of(genre_file, whole=True))
        genres = [text.partition("|")[0].strip() for _, text in listed if text.strip()] or genres
    flags = (
        f"if(trim(c{place}) = '1', {literal(genre)}, null)"
        for place, genre in enumerate(genres, _FIRST_GENRE_FLAG)
    )
    header = [""] * _FIRST_GENRE_FLAG + genres
    fields = {"movie_id": "c0", "title": "c1", "genres": f"concat_ws('|', {', '.join(flags)})"}
    return Layout(file, Sheet(file, "|", 0, header, []), header, fields)


def _is_in_movielens_order(sheet: Sheet, columns: tuple[Column, ...]) -> bool:
    """Whether a file without a header can be taken to hold `columns` in their order."""
    width = len(sheet.header)
    if any(column.chosen for column in columns):
        return False
    if not (width == len(columns) or (width == len(columns) - 1 and not columns[-1].required)):
        return False
    if sheet.delimiter == "::" or sheet.file.name == "u.data":
        return True
    if not any(re.fullmatch(r"[\d.,]+", cell) for cell in sheet.first_row):
        return False  # a header after all, with names that we do not know
    order = ", ".join(column.noun for column in columns[:width])
    log.warning("%s has no header; reading its columns as %s.", sheet.file.label, order)
    return True


def _parquet_layout(con: duckdb.DuckDBPyConnection, file: InputFile, columns: tuple[Column, ...]) -> Layout:
    try:
        table = con.sql(f"from {read_parquet(file.path)}")
    except duckdb.Error as error:
        raise ReelrankError(f"{file.label} is not a whole Parquet file. Export it again.") from error
    fields = {}
    for field, place in match_columns(columns, table.columns, file.label).items():
        kind, text = str(table.types[place]), f"c{place}::varchar"
        if kind.endswith("[]"):
            text = f"array_to_string(c{place}, '|')"
        elif field.endswith("_id") and kind.startswith(("DOUBLE", "FLOAT", "DECIMAL")):
            text = rf"regexp_replace(nullif({text}, 'nan'), '\.0+$', '')"  # the number 7.0 is the id 7
        fields[field] = text
    return Layout(file, None, table.columns, fields)

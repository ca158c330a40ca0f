"""The quick way through a log that holds nothing but numbers, as MovieLens' do."""

from functools import partial
from pathlib import Path

import duckdb
import numpy as np

from reelrank.sources.layout import Layout
from reelrank.sources.session import Session
from reelrank.sql_files import sql_files

_BLOCK = 1 << 17  # stays in the processor's cache
_ZERO = ord("0")


def write_plain(session: Session, layout: Layout, target: Path) -> bool:
    """Write the typed file of a log with integer ids, or return False."""
    table, dialect = layout.table, layout.table.dialect
    is_epoch = session.value("select not (getvariable('compact_dates') or getvariable('day_numbers'))")
    if not (
        dialect and is_epoch and f"c{dialect.width - 1}" in layout.fields.values()
    ):  # so that a short row shows
        return False
    if "event" in layout.fields or not _holds_only_numbers(
        table.file.path, dialect.header_line, dialect.delimiter
    ):
        return False
    spare = ", ".join(f"c{place}" for place in range(dialect.width, 2 * dialect.width))
    fields = {"rating": "1", "moment": "null", "spare": f"coalesce({spare})"} | layout.fields
    named = ", ".join(f"({expression})::double as {field}" for field, expression in fields.items())
    try:
        session.view("plain_cells", f"select {named} from {table.padded_reader(dialect, 'double')}")
        session.write(sql_files()["plain_ratings"].text, target)
    except (duckdb.InvalidInputException, duckdb.ConversionException):
        return False
    return True


def _holds_only_numbers(path: Path, lines_above: int, delimiter: str) -> bool:
    """The scanner would take ids such as 007, +7 and 1e2 for numbers, so the bytes must rule them out."""
    with path.open("rb") as stream:
        for _ in range(lines_above):
            stream.readline(_BLOCK)
        for block in iter(partial(stream.read, _BLOCK), b""):
            text = np.frombuffer(b"\n" + block + stream.readline(_BLOCK), np.uint8)
            is_digit = text - _ZERO < 10
            in_number = is_digit | (text == ord("."))
            known = sum(np.count_nonzero(text == byte) for byte in {*f"{delimiter}\r\n".encode()})
            has_leading_zero = (~in_number[:-2] & (text[1:-1] == _ZERO) & is_digit[2:]).any()
            if has_leading_zero or known + np.count_nonzero(in_number) < len(text):
                return False
    return True

"""The quick way through a log that holds nothing but numbers, as MovieLens' do."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import duckdb
import numpy as np

from reelrank.sources.layout import Layout
from reelrank.sources.session import Session
from reelrank.sql_files import sql_files

_BLOCK = 1 << 17  # stays in the processor's cache
_POINT, _ZERO, _NINE = b".09"


def write_plain(session: Session, layout: Layout, target: Path) -> bool:
    """Write the typed file of a log with integer ids, or return False."""
    table, dialect = layout.table, layout.table.dialect
    is_epoch = session.value("select not (getvariable('compact_dates') or getvariable('day_numbers'))")
    # The last column must be in use, so that a short row shows.
    if (
        not (dialect and is_epoch and f"c{dialect.width - 1}" in layout.fields.values())
        or "event" in layout.fields
    ):
        return False
    is_plain = _plain_blocks(table.file.path, dialect.header_line, dialect.delimiter)
    if not next(is_plain, False):
        return False
    spare = ", ".join(f"c{place}" for place in range(dialect.width, 2 * dialect.width))
    fields = {"rating": "1", "moment": "null", "spare": f"coalesce({spare})"} | layout.fields
    named = ", ".join(f"({expression})::double as {field}" for field, expression in fields.items())
    session.view("plain_cells", f"select {named} from {table.padded_reader(dialect, 'double')}")

    def check_the_rest() -> bool:
        """Meanwhile, as the rest nearly always is plain too. It is ten times as quick as the reading."""
        if not (all_plain := all(is_plain)):
            session.con.interrupt()
        return all_plain

    with ThreadPoolExecutor(1) as pool:
        all_plain = pool.submit(check_the_rest)
        try:
            session.write(sql_files()["plain_ratings"].text, target)
        except duckdb.InvalidInputException, duckdb.ConversionException:
            return False
        except duckdb.InterruptException:
            if all_plain.result():  # It was the user.
                raise
        return all_plain.result()


def _plain_blocks(path: Path, lines_above: int, delimiter: str) -> Iterator[bool]:
    """The scanner would take ids such as 007, +7 and 1e2 for numbers, so the bytes must rule them out."""
    with path.open("rb") as stream:
        for _ in range(lines_above):
            stream.readline(_BLOCK)
        mark = ord(delimiter[0])
        for start in iter(partial(stream.read, _BLOCK), b""):
            block = b"".join((b"\n", start, stream.readline(_BLOCK)))
            text = np.frombuffer(block, np.uint8)
            has_letter = text.max() > _NINE and ((text > _NINE) & (text != mark)).any()
            is_gap = text < _POINT if mark < _POINT else (text < _POINT) | (text == mark)
            has_leading_zero = (is_gap[:-2] & (text[1:-1] == _ZERO) & (text[2:] - _ZERO < 10)).any()
            yield not (has_letter or has_leading_zero or b"+" in block or b"-" in block)

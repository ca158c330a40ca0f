"""A text file as numbered rows of cells, for a first look and for files that DuckDB's reader refuses."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from functools import partial
from itertools import chain, islice, pairwise, tee

from reelrank.errors import ReelrankError
from reelrank.sources.unpack import InputFile

MAX_LINE = 100_000  # keeps a file without line ends from filling the memory
MAX_LINES_IN_ROW = 200  # a quote that stays open for longer is a mistake
WIDE = 10  # with this many columns, two short rows do not add up to one by chance
SPACES = " \t\r\n\xa0\u202f\u200b\ufeff\x1a"  # with the invisible marks that editors leave
_BLOCK = 1 << 18

Line = tuple[int, str]
Row = tuple[int, str, list[str] | None]


def lines(file: InputFile, *, whole: bool) -> Iterator[Line]:
    """The encoding is judged on the first block or, with `whole`, on the first that is more than ASCII."""
    with file.path.open("rb") as raw:
        block = raw.read(_BLOCK)
        # Where lines end in \n, a lone \r is part of a value.
        newline = "\n" if 2 * block.count(b"\n") > block.count(b"\r") else None
        while whole and block and block.isascii():
            block = raw.read(_BLOCK)
        while block[-1:] > b"\x7f" and len(block) < 2 * _BLOCK and (more := raw.read(2)):
            block += more  # so as not to end inside a character
    try:
        with file.path.open(
            encoding="utf_8" if block.isascii() else _encoding(block), newline=newline
        ) as text:
            for number, line in enumerate(iter(partial(text.readline, MAX_LINE + 1), ""), 1):
                if len(line) > MAX_LINE:
                    limit = f"longer than the limit of {MAX_LINE:,} characters"
                    raise ReelrankError(f"{file.label}, line {number}: {limit}.")
                yield number, line.lstrip("\ufeff").rstrip("\r\n").replace("\r", " ")
    except UnicodeError as error:
        problem = "is not text in UTF-8, cp1252 or UTF-16. Save it as CSV in UTF-8."
        raise ReelrankError(f"{file.label} {problem}") from error


def starts_regularly(file: InputFile) -> bool:
    """Whether it begins with one kind of line end, and without the zero bytes of UTF-16."""
    with file.path.open("rb") as raw:
        block = raw.read(_BLOCK).rstrip()
    return b"\0" not in block and block.count(b"\r") in (0, block.count(b"\n"))


def _encoding(block: bytes) -> str:
    from charset_normalizer import from_bytes

    match = from_bytes(block, cp_isolation=["utf_8", "cp1252", "utf_16"], threshold=1.0).best()
    return match.encoding if match else "utf_8"


def rows(source: Iterator[Line], delimiter: str, quoted: bool) -> Iterator[Row]:
    """Yield (line number, text, cells) for each row that is not blank; no cells if its quoting is broken."""
    [source] = tee(source, 1)  # lets a row look ahead without using lines up
    while line := next(source, None):
        number, text = line
        if not text.strip(SPACES + delimiter + '"'):
            continue
        cells: list[str] | None = text.split(None if delimiter == " " else delimiter)
        if quoted and '"' in text:
            unquoted = (
                cells if delimiter == "\t" else None
            )  # tab-separated files often leave quotes unescaped
            cells, taken = _quoted_row(text, source, delimiter) or (unquoted, 0)
            list(islice(source, taken))
        yield number, text, cells


def mended(found: Iterator[Row], width: int) -> Iterator[Row]:
    """Join the two halves of a wide row that has an unquoted line break in a value."""
    halves = pairwise(chain(found, [(0, "", None)]))
    for (number, text, cells), (_, _, rest) in halves:
        if width >= WIDE and cells and rest and len(cells) < width and len(cells) + len(rest) == width + 1:
            cells = [*cells[:-1], f"{cells[-1]}\n{rest[0]}", *rest[1:]]
            next(halves)
        yield number, text, cells


def _quoted_row(first: str, source: Iterator[Line], delimiter: str) -> tuple[list[str], int] | None:
    """A row's cells and how many more lines it takes, whether its quotes are doubled or backslashed."""
    gap = re.compile(f'"[ \xa0]+(?={re.escape(delimiter)}|$)')
    for escape in ('\\"', '""'):
        ahead = (text for _, text in islice(copy(source), MAX_LINES_IN_ROW))
        parts = (gap.sub('"', text.replace(escape, '""')) + "\n" for text in chain([first], ahead))
        reader = csv.reader(parts, delimiter=delimiter, skipinitialspace=True, strict=True)
        with suppress(csv.Error):
            return next(reader), reader.line_num - 1
    return None

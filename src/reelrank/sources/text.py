"""A text file as numbered rows of cells, for files that DuckDB's strict reader cannot take as they are."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import islice

from reelrank.errors import ReelrankError
from reelrank.sources.unpack import InputFile

MAX_LINE = 100_000
MAX_LINES_IN_ROW = 200
SPACES = " \t\r\n\xa0\u202f\u200b\ufeff\x1a"  # with the invisible marks that editors leave
_BLOCK = 1 << 18

Line = tuple[int, str]


def encoding_of(file: InputFile, *, whole: bool) -> str:
    """Judged on the first block or, with `whole`, on the first that is more than ASCII."""
    with file.path.open("rb") as stream:
        while (block := stream.read(_BLOCK)).isascii():
            if not (whole and block):
                return "utf_8"
        while block[-1] > 127 and len(block) < 2 * _BLOCK and (more := stream.read(2)):
            block += more  # so as not to end inside a character

    from charset_normalizer import from_bytes

    match = from_bytes(block, cp_isolation=["utf_8", "cp1252", "utf_16"], threshold=1.0).best()
    if match is None:
        raise _not_text(file)
    return match.encoding


def lines(file: InputFile, encoding: str) -> Iterator[Line]:
    try:
        with file.path.open(encoding=encoding) as stream:
            for number, line in enumerate(iter(partial(stream.readline, MAX_LINE + 1), ""), 1):
                if len(line) > MAX_LINE:
                    raise ReelrankError(
                        f"{file.label}, line {number}: longer than the limit of {MAX_LINE:,} characters."
                    )
                yield number, line.lstrip("\ufeff")
    except UnicodeError as error:
        raise _not_text(file) from error


def rows(
    source: Iterator[Line], delimiter: str, quoted: bool = True
) -> Iterator[tuple[int, str, list[str] | None]]:
    """Yield (line number, text, cells) for each row that is not blank; no cells if its quoting is broken."""
    put_back: deque[Line] = deque()
    blank = SPACES + delimiter + '"'
    gap = re.compile(f'"[ \xa0]+(?={re.escape(delimiter)}|$)')

    def following() -> Line | None:
        return put_back.popleft() if put_back else next(source, None)

    def continued(first: str, taken: list[Line]) -> Iterator[str]:
        yield gap.sub('"', first)
        for line in islice(iter(following, None), MAX_LINES_IN_ROW):
            taken.append(line)
            yield gap.sub('"', line[1])

    for number, text in iter(following, None):
        if not text.strip(blank):
            continue
        cells: list[str] | None = text.rstrip("\n").split(delimiter)
        if quoted and '"' in text:
            taken: list[Line] = []
            try:
                parts = continued(text, taken)
                cells = next(csv.reader(parts, delimiter=delimiter, skipinitialspace=True, strict=True))
            except csv.Error:
                put_back.extendleft(reversed(taken))  # one stray quote must not swallow the rows after it
                if delimiter != "\t":  # tab-separated files often leave quotes unescaped
                    cells = None
        yield number, text, cells


def _not_text(file: InputFile) -> ReelrankError:
    return ReelrankError(f"{file.label} is not text in UTF-8, cp1252 or UTF-16. Save it as CSV in UTF-8.")

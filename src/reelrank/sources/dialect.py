"""How a text file writes its table: the delimiter, the quoting and where the header is."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from statistics import median_high

from reelrank.errors import ReelrankError
from reelrank.sources.text import SPACES, lines, mended, rows, starts_regularly
from reelrank.sources.unpack import InputFile

FIRST_LOOK = 200  # rows enough to get past a title and to show what each column holds
DELIMITERS = ("\t", ",", ";", "|", "::", " ")  # tab first: a lone column keeps its commas
_NOT_A_NAME = re.compile(r"\d|.*\d.*\d.*")  # a number, a date or an id


def normalised(name: str) -> str:
    """A column's name without case, punctuation, or the type that RecBole adds."""
    return re.sub(r":(token|float)(_seq)?$|[\W_]", "", name.lower())


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    header_line: int  # 0 if there is no header
    width: int
    quoted: bool
    irregular: bool = False  # DuckDB's reader would misread it without complaint

    def rows(self, file: InputFile, *, pad: bool = False) -> Iterator[tuple[int, list[str], str, str]]:
        """Yield (line number, one cell per column, text, fault); the fault is empty for a sound row."""
        width, source = self.width, islice(lines(file, whole=True), self.header_line, None)
        found = rows(source, self.delimiter, self.quoted)
        for number, text, cells in found if pad else mended(found, width):
            fault = ""
            if cells is None:
                cells, fault = [], "a quote is misplaced or never closed"
            elif self.delimiter == "::" and ":::" in text and width > 2:
                # Nothing is quoted, so a title or tag, which comes last but one, keeps its own colons.
                *cells, rest = text.split("::", width - 2)
                cells += rest.rsplit("::", 1)
            if (count := len(cells)) != width:
                if (count < width and not pad) or "".join(cells[width:]).strip(SPACES):
                    fault = fault or f"expected {width} fields but found {count}"
                cells = (cells + [""] * width)[:width]
            yield number, cells, text, fault


def find_dialect(file: InputFile, names: Collection[str], at_least: int) -> tuple[Dialect, list[list[str]]]:
    """The dialect, and the first rows from the header on. The header is the row with the most of `names`."""
    if file.starts_with(b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        raise ReelrankError(f"{file.label} is a workbook or an archive, not text. Save the table as CSV.")
    head = list(islice(lines(file, whole=False), FIRST_LOOK))
    candidates: list[tuple[tuple[int, ...], Dialect, list[list[str]]]] = []
    for delimiter in DELIMITERS:
        if delimiter == " " and (at_least == 1 or any(dialect.width > 1 for _, dialect, _ in candidates)):
            break
        split = rows(iter(head), delimiter, delimiter != "::")
        found = {number: [cell.strip(SPACES) for cell in cells] for number, _, cells in split if cells}
        if not found:
            continue
        known = {number: len(set(map(normalised, cells)) & {*names}) for number, cells in found.items()}
        line, width = max(known, key=known.__getitem__), median_high(map(len, found.values()))
        if known[line] >= at_least:
            width = max(place for place, cell in enumerate(found[line], 1) if cell)
            score = (known[line], -line, len(found[line]))
        else:
            # The delimiter is then `::` or else the one that splits a typical row the most.
            score = (0, delimiter == "::" and width > 1, width)
            line = next(number for number, cells in found.items() if len(cells) == width)
            values = {cell for number, cells in found.items() if number > line for cell in cells if cell}
            if delimiter == "::" or any(
                cell in values or _NOT_A_NAME.fullmatch(cell) for cell in found[line]
            ):
                line = 0
        irregular = (
            not starts_regularly(file)
            or any(text.count('"') % 2 for _, text in head[:line])
            or (delimiter == " " and any(" ".join(text.split()) != text for _, text in head))
        )
        first = [cells[:width] for number, cells in found.items() if number >= line and len(cells) >= width]
        candidates.append((score, Dialect(delimiter, line, width, delimiter != "::", irregular), first))
    if not candidates:
        raise ReelrankError(f"{file.label} is empty.")
    return max(candidates, key=lambda candidate: candidate[0])[1:]

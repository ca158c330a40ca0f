"""Finding the table in a text file: its delimiter, its header and its rows."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from statistics import median_high

from reelrank.errors import ReelrankError
from reelrank.sources.text import SPACES, encoding_of, lines, rows
from reelrank.sources.unpack import InputFile

HEADER_WITHIN = 50
DELIMITERS = ("\t", ",", ";", "|", "::")  # tab first: a lone column keeps its commas


def normalised(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


@dataclass(frozen=True)
class Sheet:
    file: InputFile
    delimiter: str
    header_line: int  # 0 if there is no header
    header: list[str]  # a typical row, if there is none
    first_row: list[str]

    @property
    def quoted(self) -> bool:
        return self.delimiter != "::" and self.file.name != "u.item"

    def rows(self, *, pad: bool = False) -> Iterator[tuple[int, list[str], str, str]]:
        """Yield (line number, one cell per column, text, fault); the fault is empty for a sound row."""
        width = len(self.header)
        source = islice(lines(self.file, encoding_of(self.file, whole=True)), self.header_line, None)
        for number, text, cells in rows(source, self.delimiter, self.quoted):
            if cells is None:
                yield number, [""] * width, text, "a quote is misplaced or never closed"
                continue
            if self.delimiter == "::" and ":::" in text and width > 2:
                # Nothing is quoted, so a title or tag, which comes last but one, keeps its own colons.
                *cells, rest = text.rstrip("\n").split("::", width - 2)
                cells += rest.rsplit("::", 1)
            fault = ""
            if (count := len(cells)) != width:
                if (count < width and not pad) or "".join(cells[width:]).strip(SPACES):
                    fault = f"expected {width} fields but found {count}"
                cells = (cells + [""] * width)[:width]
            yield number, cells, text, fault


def find_sheet(file: InputFile, names: Collection[str], at_least: int) -> Sheet:
    """The header is the first row that holds the most of `names`. A file has none if no row has enough."""
    if file.starts_with(b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        raise ReelrankError(f"{file.label} is a workbook or an archive, not text. Save the table as CSV.")
    head = list(islice(lines(file, encoding_of(file, whole=False)), HEADER_WITHIN + 1))
    candidates: list[tuple[tuple[int, ...], Sheet]] = []
    for delimiter in DELIMITERS:
        found = [
            (number, [cell.strip(SPACES) for cell in cells])
            for number, _, cells in rows(iter(head), delimiter, delimiter != "::")
            if cells
        ]
        if not found:
            continue
        for (number, cells), (_, below) in zip(found, [*found[1:], (0, [])], strict=True):
            known = sum(name in names for name in set(map(normalised, cells)))
            if known >= at_least:
                named = cells[: max(place for place, cell in enumerate(cells) if cell) + 1]
                candidates.append(
                    ((known, -number, len(cells)), Sheet(file, delimiter, number, named, below))
                )
        # Without a header, the delimiter is `::` or else the one that splits a typical row the most.
        width = median_high(len(cells) for _, cells in found)
        typical = next(cells for _, cells in found if len(cells) == width)
        score = (0, delimiter == "::" and width > 1, width)
        candidates.append((score, Sheet(file, delimiter, 0, typical, typical)))
    if not candidates:
        raise ReelrankError(f"{file.label} is empty.")
    return max(candidates, key=lambda candidate: candidate[0])[1]

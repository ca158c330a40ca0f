"""Finding the table in a text file: its delimiter, its header and its rows."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice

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
    header: list[str]  # the first row, if there is none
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


def find_sheet(file: InputFile, names: Collection[str]) -> Sheet:
    """The header is the first row that holds the most of `names`; a file may have none."""
    if file.starts_with(b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        raise ReelrankError(f"{file.label} is a workbook or an archive, not text. Save the table as CSV.")
    head = list(islice(lines(file, encoding_of(file, whole=False)), HEADER_WITHIN + 1))
    best: tuple[tuple[int, int, int], Sheet] | None = None
    for delimiter in DELIMITERS:
        found = [
            (number, [cell.strip(SPACES) for cell in cells])
            for number, _, cells in rows(iter(head), delimiter, delimiter != "::")
            if cells
        ]
        for index, (number, cells) in enumerate(found):
            known = len({normalised(cell) for cell in cells} & set(names))
            # Without a header, the delimiter is the one that every row has the most of.
            usual = sorted(len(row) for _, row in found)[len(found) // 2]
            score = (known, -number, len(cells)) if known else (0, usual, -number)
            if best and score <= best[0]:
                continue
            if known:
                named = cells[: max(place for place, cell in enumerate(cells) if cell) + 1]
                below = found[index + 1][1] if index + 1 < len(found) else []
                best = score, Sheet(file, delimiter, number, named, below)
            else:
                best = score, Sheet(file, delimiter, 0, (cells + [""] * usual)[:usual], cells)
    if best is None:
        raise ReelrankError(f"{file.label} is empty.")
    return best[1]

"""What the page is made of. Every string in here is plain text; escaping comes last."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal

Figure = dict[str, Any]  # as Plotly takes it


@dataclass(frozen=True)
class Grid:
    """Rows of text. `align` has a letter per column: `l` a name, `w` words that wrap, `r` a number."""

    header: Sequence[str]
    align: str
    rows: Sequence[Sequence[object]]
    marked: Collection[int] = ()
    remarks: Sequence[str] = ()  # by row, below its first cell
    folded: str = ""  # If given, the rows stay behind this summary until it is clicked.


@dataclass(frozen=True)
class Card:
    title: str
    finding: str
    tables: Sequence[str]
    figure: Figure | None = None
    grids: Sequence[Grid] = ()
    width: Literal["third", "half", "full"] = "half"
    note: str = ""
    key: str = ""  # for the script to find it by


@dataclass(frozen=True)
class Section:
    title: str
    cards: Sequence[Card]
    intro: str = ""
    tiles: Sequence[tuple[str, str]] = ()

    @property
    def anchor(self) -> str:
        return self.title.lower().replace(" ", "-")

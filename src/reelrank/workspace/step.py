"""The outputs of one step, which stay in the scratch folder until all of them are complete."""

import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from reelrank.workspace import layout

if TYPE_CHECKING:
    import polars as pl


_ROWS_PER_PART = 200_000


@dataclass
class Output:
    kind: str
    folder: Path
    about: str
    needs: set[str]
    uses: set[str]
    by_users: bool = False
    _parts: int = 0
    _waiting: list["pl.DataFrame"] = field(default_factory=list)

    def next_part(self) -> Path:
        self._parts += 1
        return self.folder / layout.part_name(self._parts - 1)

    def append(self, rows: "pl.DataFrame") -> None:
        self._waiting.append(rows)
        if sum(map(len, self._waiting)) >= _ROWS_PER_PART:
            self.flush()

    def flush(self) -> None:
        if self._waiting:
            import polars as pl

            pl.concat(self._waiting).write_parquet(self.next_part(), compression="lz4")
            self._waiting.clear()

    def move_to(self, target: Path) -> list[str]:
        target.mkdir(parents=True, exist_ok=True)
        for leftover in target.glob(layout.PARTS):  # from a killed run
            leftover.unlink()
        return [path.replace(target / path.name).name for path in sorted(self.folder.iterdir())]


class Step:
    def __init__(self, scratch: Path, needs: Iterable[str], uses: Iterable[str]) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=scratch))
        self.outputs: dict[str, Output] = {}
        self._needs, self._uses = set(needs), set(uses)

    def table(self, name: str, about: str, needs: Iterable[str] = (), uses: Iterable[str] = ()) -> Output:
        """A new table. `needs` and `uses` add to what the whole step is made from."""
        return self._add("tables", name, about, {*self._needs, *needs}, {*self._uses, *uses})

    def model(self, name: str, about: str) -> Path:
        """The folder for a new model's files."""
        return self._add("models", name, about, self._needs, self._uses).folder

    def _add(self, kind: str, name: str, about: str, needs: set[str], uses: set[str]) -> Output:
        output = self.outputs[name] = Output(kind, self.folder / name, about, needs, uses)
        output.folder.mkdir()
        return output

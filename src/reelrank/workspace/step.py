"""The outputs of one step, which stay in a scratch folder until all of them are complete."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reelrank.files import checksum
from reelrank.workspace import layout

if TYPE_CHECKING:
    import polars as pl

_ROWS_PER_PART = 200_000


@dataclass
class Output:
    folder: Path
    ranges: str | None = None
    facts: dict[str, Any] = field(default_factory=dict)
    _parts: int = 0
    _waiting: list[pl.DataFrame] = field(default_factory=list)

    def next_part(self) -> Path:
        self._parts += 1
        return self.folder / layout.part_name(self._parts - 1)

    def append(self, rows: pl.DataFrame) -> None:
        self._waiting.append(rows)
        if sum(map(len, self._waiting)) >= _ROWS_PER_PART:
            self.flush()

    def flush(self) -> None:
        if self._waiting:
            import polars as pl

            pl.concat(self._waiting).write_parquet(self.next_part(), compression="lz4")
            self._waiting.clear()

    def sizes(self) -> dict[str, int]:
        return {path.name: path.stat().st_size for path in sorted(self.folder.iterdir())}

    def digest(self) -> str:
        return hashlib.sha256(
            "".join(checksum(self.folder / name) for name in self.sizes()).encode()
        ).hexdigest()[:16]


@dataclass
class Step:
    folder: Path
    outputs: dict[Any, Output] = field(default_factory=dict)
    inner_seconds: float = 0  # spent in the steps that this one set off

    def output(self, stored: object) -> Output:
        """Where to write the files of a `Stored`."""
        self.outputs[stored] = Output(self.folder / str(len(self.outputs)))
        self.outputs[stored].folder.mkdir()
        return self.outputs[stored]

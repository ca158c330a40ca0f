"""entry.json: the record in each folder of tables/ and models/.

It is written first and deleted last, and the folder counts only while every file has its recorded size. So a
kill or a full disk at any moment leaves something that is rebuilt, and no file but reelrank's is ever deleted.
"""

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from reelrank.workspace.layout import ENTRY

_MARKS = {".parquet": (-4, b"PAR1"), ".npy": (0, b"\x93NUMPY")}


@dataclass(frozen=True)
class Entry:
    files: dict[str, int]  # their sizes, by name
    step: str
    seconds: float
    peak_bytes: int
    ranges: str | None = None  # the key of the `user_ranges` whose range i is in part i
    facts: dict[str, Any] = field(default_factory=dict)  # what else the step found out

    @classmethod
    def read(cls, folder: Path) -> Entry | None:
        try:
            return cls(**json.loads((folder / ENTRY).read_bytes()))
        except OSError, ValueError, TypeError:
            return None

    def is_whole(self, folder: Path) -> bool:
        try:
            return all(_is_sound(folder / name, size) for name, size in self.files.items())
        except OSError:
            return False

    def write(self, folder: Path) -> None:
        (folder / ENTRY).write_text(json.dumps(asdict(self)), "utf-8")

    def move(self, made: Path, target: Path) -> None:
        self.write(made)
        target.mkdir(parents=True, exist_ok=True)
        for name in (ENTRY, *self.files):
            (made / name).replace(target / name)

    def delete(self, folder: Path) -> None:
        with suppress(OSError):  # Windows keeps a file that is in use; so does a folder with others' files.
            for name in (*self.files, ENTRY):
                (folder / Path(name).name).unlink(missing_ok=True)
            folder.rmdir()


def _is_sound(path: Path, size: int) -> bool:
    """A power cut can leave a file of the right size that holds zeros, so look at the mark of its format too."""
    if path.stat().st_size != size:
        return False
    place, mark = _MARKS.get(path.suffix, (0, b""))
    with path.open("rb", buffering=0) as file:
        file.seek(place, os.SEEK_END if place < 0 else os.SEEK_SET)
        return file.read(len(mark)) == mark

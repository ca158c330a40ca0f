"""reelrank.json: what a workspace holds, and what each thing in it was made from.

A table or model exists exactly when it has an entry here. Entries are added after their files are in
place and removed before their files go, so a run can be killed at any moment.
"""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from reelrank.errors import ReelrankError
from reelrank.files import written_aside

FILE_NAME = "reelrank.json"
FORMAT = 1


@dataclass
class Entry:
    """A table or a model."""

    kind: str  # "tables" or "models", which is also the folder that holds it
    about: str
    files: list[str]
    needs: list[str]  # the entries it was made from
    facts: dict[str, Any]  # the settings, checksums and code version it was made with
    by_users: bool  # whether part i holds the users of range i
    step: str
    seconds: float
    peak_bytes: int


@dataclass
class Manifest:
    reelrank_format: int = FORMAT
    data_name: str = ""
    synthetic: bool = False
    inputs: dict[str, dict[str, Any]] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    entries: dict[str, Entry] = field(default_factory=dict)
    views_root: str | None = None  # the folder that reelrank.duckdb points at; None while it lags behind

    @classmethod
    def read(cls, root: Path) -> "Manifest":
        path = root / FILE_NAME
        try:
            stored = json.loads(path.read_bytes())
            if stored["reelrank_format"] > FORMAT:
                raise ReelrankError(f"{root} was written by a newer reelrank. Upgrade to open it.")
            return cls(**stored | {"entries": {name: Entry(**e) for name, e in stored["entries"].items()}})
        except (ValueError, KeyError, TypeError) as error:
            raise ReelrankError(
                f"{path} is damaged, or is not reelrank's. Use another --workspace."
            ) from error

    def write(self, root: Path, scratch: Path) -> None:
        with written_aside(root / FILE_NAME, scratch) as aside:
            aside.write_text(json.dumps(asdict(self), indent=1), "utf-8")

    @property
    def tables(self) -> dict[str, Entry]:
        return {name: entry for name, entry in self.entries.items() if entry.kind == "tables"}

    def with_dependents(self, names: Iterable[str]) -> set[str]:
        """Those of the names that exist, and everything made from them."""
        found = set(names) & set(self.entries)
        for name, entry in self.entries.items():  # An entry always comes after the ones it needs.
            if found.intersection(entry.needs):
                found.add(name)
        return found

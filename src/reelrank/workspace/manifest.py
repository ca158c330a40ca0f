"""reelrank.json: the runs that a workspace holds. A run enters it when it has finished, in one rename."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reelrank.errors import ReelrankError
from reelrank.files import written_aside
from reelrank.workspace import layout
from reelrank.workspace.entry import Entry
from reelrank.workspace.migration import from_format_1

FORMAT = 2


@dataclass(frozen=True)
class Listed:
    """One table of a run. With a `query`, it is not stored but computed whenever it is read."""

    key: str
    about: str
    is_kept: bool
    query: str = ""
    reads: dict[str, str] = field(default_factory=dict)  # the key for each name in the query

    @property
    def keys(self) -> set[str]:
        """Of all that it needs on disk."""
        return set(self.reads.values()) if self.query else {self.key}


@dataclass
class Run:
    name: str
    finished_at: str  # in UTC
    data_name: str
    synthetic: bool
    inputs: dict[str, dict[str, Any]]  # by role: path, size and checksum
    settings: dict[str, Any]
    notices: list[str] = field(default_factory=list)  # what a reader of its results should know
    outside: list[str] = field(default_factory=list)  # the strategies that `reelrank evaluate` brought in
    tables: dict[str, Listed] = field(default_factory=dict)
    cleared: list[str] = field(default_factory=list)  # the tables that it has lost to the disk limit
    unlisted: list[str] = field(default_factory=list)  # the keys of its models, and of tables without a name

    @classmethod
    def of(cls, stored: dict[str, Any]) -> Run:
        run = cls(**stored)
        run.tables = {name: Listed(**table) for name, table in stored["tables"].items()}
        return run

    @property
    def keys(self) -> set[str]:
        return {table.key for table in self.tables.values()} | set(self.unlisted)


@dataclass
class Manifest:
    reelrank_format: int = FORMAT
    runs: list[Run] = field(default_factory=list)  # the latest last
    ranked: Run | None = None  # what `top` last read, while there is no benchmark
    older: dict[str, Entry] = field(default_factory=dict)  # the folders of format 1, which have no entry.json
    views: str | None = None  # the stamp of reelrank.duckdb as it was written; None while it lags behind

    @classmethod
    def read(cls, root: Path) -> Manifest:
        path = root / layout.MANIFEST
        try:
            stored = json.loads(path.read_bytes())
            if stored["reelrank_format"] > FORMAT:
                raise ReelrankError(f"{root} was written by a newer reelrank. Upgrade to open it.")
            if stored["reelrank_format"] == 1:
                stored = from_format_1(stored, root)
            return cls(
                runs=[Run.of(run) for run in stored["runs"]],
                ranked=stored["ranked"] and Run.of(stored["ranked"]),
                older={key: Entry(**entry) for key, entry in stored["older"].items()},
                views=stored["views"],
            )
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise ReelrankError(
                f"{path} is damaged, or is not reelrank's. Use another --workspace."
            ) from error

    def write(self, root: Path) -> None:
        with written_aside(root / layout.MANIFEST, root / layout.SCRATCH) as aside:
            aside.write_text(json.dumps(self, default=vars), "utf-8")

    @property
    def everything(self) -> list[Run]:
        """Oldest first."""
        return self.runs or ([self.ranked] if self.ranked else [])

    @property
    def input_paths(self) -> list[str]:
        return [file["path"] for run in self.everything for file in run.inputs.values()]

    def named(self, name: str) -> Run | None:
        return next((run for run in self.everything if run.name.lower() == str(name).lower()), None)

"""Tables and models on disk, each in a folder named after its key, so that runs share what they have in common."""

import shutil
import tempfile
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb

from reelrank.errors import ReelrankError
from reelrank.progress import log
from reelrank.workspace import layout
from reelrank.workspace.budget import MB, Budget, return_freed_memory
from reelrank.workspace.connection import connect
from reelrank.workspace.entry import Entry
from reelrank.workspace.keys import key_of
from reelrank.workspace.relations import Query, Table, UserRange
from reelrank.workspace.step import Step

if TYPE_CHECKING:
    import polars as pl

_QUICK_SECONDS, _WORTH_TELLING_SECONDS = 0.15, 0.5


class Stored(Table):
    """A table or model that is built when it is first read, unless the cache has it."""

    def __init__(self, cache: Cache, key: str, build: Callable[[Stored], object] | None = None) -> None:
        self.key = key  # also its folder, within the workspace
        self._cache, self._build = cache, build
        self._found: tuple[Path, Entry] | None = None

    @property
    def exists(self) -> bool:
        self._found = self._found or self._cache.find(self.key)
        return self._found is not None

    def ensure(self) -> tuple[Path, Entry]:
        if not self.exists and self._build:
            self._build(self)
        if not (self.exists and self._found):
            raise ReelrankError(
                f"{self.key} in the workspace is damaged or missing, and cannot be rebuilt from here. "
                "Run the benchmark again."
            )
        self._build = None  # It may hold on to much.
        return self._found

    @property
    def entry(self) -> Entry:
        return self.ensure()[1]

    @property
    def paths(self) -> list[Path]:
        folder, entry = self.ensure()
        return [folder / name for name in entry.files]

    def select(self, users: UserRange | None = None) -> str:
        folder, entry = self.ensure()
        if users is None or "user_id" not in self.scan().collect_schema():
            return layout.table_query(folder)
        if entry.ranges == users.ranges:
            return layout.table_query(folder, users.number)
        return f"{layout.table_query(folder)} where {users.condition}"

    def scan(self, part: int | None = None) -> pl.LazyFrame:
        import polars as pl

        return pl.scan_parquet(
            self.paths if part is None else self.paths[part], glob=False, hive_partitioning=False
        )

    def read(self) -> pl.DataFrame:
        return self.scan().collect()


@dataclass(frozen=True)
class Shown:
    """A table as users see it."""

    table: Stored
    about: str
    is_kept: bool  # with its run. If not, it may be cleared to save space.
    query: Query | None = None  # stands in for it, unless something has had it built


class Cache:
    """`claim` makes `root` ready for writing, or says that it cannot be. Results then go to a temporary folder."""

    def __init__(
        self,
        budget: Budget,
        root: Path | None = None,
        claim: Callable[[], bool] = bool,
        older: Mapping[str, Entry] = {},
    ) -> None:
        self.budget = budget
        self.shown: dict[str, Shown] = {}  # the tables that have been asked for, by the name that users see
        self.asked: dict[str, Stored] = {}  # those, and models, by key
        self.before_next_step: Callable[[], None] | None = None  # a check that only building calls for
        self._root, self._claim, self._older = root, claim, older
        self._aside: tempfile.TemporaryDirectory[str] | None = None
        self._steps: list[Step] = []
        self._bills: list[dict[str, float]] = []
        self._idle: duckdb.DuckDBPyConnection | None = None
        self._outside = uuid.uuid4().hex

    def key(self, *recipe: object) -> str:
        return key_of(recipe, self._outside)

    def stored(
        self, kind: str, name: str, recipe: object, build: Callable[[Stored], object] | None = None
    ) -> Stored:
        """With None for a recipe, the step that writes it completes its key from its content."""
        if recipe is None:
            return Stored(self, f"{kind}/{name}-")
        return self.known(f"{kind}/{name}-{self.key(recipe)}", build)

    def known(self, key: str, build: Callable[[Stored], object] | None = None) -> Stored:
        return self.asked.setdefault(key, Stored(self, key, build))

    def show(self, name: str, shown: Shown) -> None:
        """Give a table a name for users. If that is taken, by one with other settings, it gets a number too."""
        names = [name, *(f"{name}_{number}" for number in range(2, len(self.shown) + 2))]
        free = next(name for name in names if self.shown.get(name, shown).table.key == shown.table.key)
        self.shown.setdefault(free, shown)

    def written(self, name: str, label: str, recipe: object, parts: Iterable[pl.DataFrame]) -> Stored:
        """A table that Python makes. `parts` is read only if the cache lacks it."""

        def build(stored: Stored) -> None:
            with self.step(label) as step:
                output = step.output(stored)
                for rows in parts:
                    output.append(rows)

        table = self.stored(layout.TABLES, name, recipe, build)
        table.ensure()
        return table

    def rows(self, name: str, rows: pl.DataFrame) -> Stored:
        """A small table that is already in memory."""
        return self.written(name, name, [str(rows.schema), rows.write_json()], [rows])

    def find(self, key: str) -> tuple[Path, Entry] | None:
        for home in filter(None, (self._root, Path(self._aside.name) if self._aside else None)):
            entry = Entry.read(home / key) or self._older.get(key)
            if entry and entry.is_whole(home / key):
                return home / key, entry
        return None

    def connect(self) -> duckdb.DuckDBPyConnection:
        """Within a step, it can spill to that step's folder."""
        return connect(self.budget, self._steps[-1].folder / "spill" if self._steps else "")

    @contextmanager
    def shared_connection(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """For a step that leaves only views and variables in it. Connecting takes longer than most small queries."""
        con, self._idle = self._idle, None
        if con is None:
            con = connect(self.budget, self._steps[-1].folder.with_name(f"spill-{uuid.uuid4().hex}"))
            con.execute("set preserve_insertion_order = false; set parquet_metadata_cache = true")
        with ExitStack() as closing:
            start = time.perf_counter()
            yield closing.enter_context(con)
            # After a large query, closing gives its memory back.
            if time.perf_counter() - start < _QUICK_SECONDS:
                closing.pop_all()
                self._idle = con

    @contextmanager
    def bill(self) -> Iterator[dict[str, float]]:
        """By key, the seconds that it once took to make each model which is used within the block."""
        self._bills.append({})
        try:
            yield self._bills[-1]
        finally:
            self._bills.pop()

    def charge(self, seconds: Mapping[str, float]) -> None:
        for bill in self._bills:
            bill |= seconds

    def go_aside(self) -> Path:
        """Leave the workspace as it is from here on."""
        self._aside = self._aside or tempfile.TemporaryDirectory(
            prefix="reelrank-", ignore_cleanup_errors=True
        )
        return Path(self._aside.name)

    @contextmanager
    def step(self, label: str) -> Iterator[Step]:
        """Make tables and models: all of them or none."""
        from reelrank.workspace.meter import Meter

        if check := self.before_next_step:
            self.before_next_step = None
            check()
        home = self._root if self._root and not self._aside and self._claim() else self.go_aside()
        (home / layout.SCRATCH).mkdir(exist_ok=True)
        step = Step(Path(tempfile.mkdtemp(dir=home / layout.SCRATCH)))
        self._steps.append(step)
        try:
            with Meter() as meter:
                yield step
                for output in step.outputs.values():
                    output.flush()
            seconds = round(meter.seconds - step.inner_seconds, 3)
            for stored, output in step.outputs.items():
                if stored.key.endswith("-"):
                    stored.key += output.digest()
                    self.asked[stored.key] = stored
                entry = Entry(output.sizes(), label, seconds, meter.peak_bytes, output.ranges, output.facts)
                if not stored.exists:
                    if damaged := Entry.read(home / stored.key):
                        damaged.delete(home / stored.key)
                    entry.move(output.folder, home / stored.key)
        finally:
            self._steps.pop()
            shutil.rmtree(step.folder, ignore_errors=True)
        if self._steps:
            self._steps[-1].inner_seconds += meter.seconds
        if meter.seconds >= _QUICK_SECONDS:
            return_freed_memory()
        if seconds >= _WORTH_TELLING_SECONDS:
            log.info("  %-34s %6.1f s %6.0f MB", label, seconds, meter.peak_bytes / MB)

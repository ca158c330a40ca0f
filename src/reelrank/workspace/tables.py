"""From the name of a table to its rows: running the files of sql/, each after those that it reads."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from reelrank.progress import progress_bar
from reelrank.sql_files import PARQUET, SqlFile, literal, sql_files
from reelrank.workspace import layout
from reelrank.workspace.cache import Cache, Shown, Stored
from reelrank.workspace.manifest import Listed, Run
from reelrank.workspace.relations import Query, Table, UserRange

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Naming:
    """How users see some tables. It has no bearing on what they hold, or on their keys."""

    prefix: str = ""
    note: str = ""
    is_kept: bool = True
    is_shown: bool = True


class Tables:
    """One meaning for each name. In order: what `define` gave it, its file in `folders` of sql/, or the parent's.

    The same files so serve a benchmark's train rows, an inner cut of those, and all ratings.
    """

    def __init__(
        self,
        cache: Cache,
        variables: Mapping[str, Any],
        folders: Collection[str] = (),
        parent: Tables | None = None,
    ) -> None:
        self.cache, self.variables = cache, variables
        self._folders, self._parent = folders, parent
        self._naming: Naming = parent._naming if parent else Naming()
        self._recipes: dict[str, Callable[[], Table]] = {}
        self._made: dict[str, Table] = {}

    def child(self, *folders: str, **variables: Any) -> Tables:
        """These names and more."""
        return Tables(self.cache, {**self.variables, **variables}, folders, self)

    def only(self, *names: str) -> Tables:
        """Just these names: no other is in reach."""
        tables = Tables(self.cache, self.variables).borrow(self, *names)
        tables._naming = self._naming
        return tables

    def named(self, prefix: str = "", **naming: Any) -> Tables:
        """A child whose own tables users see differently."""
        tables = self.child()
        tables._naming = replace(self._naming, prefix=self._naming.prefix + prefix, **naming)
        return tables

    def define(self, **recipes: Table | Callable[[], Table]) -> Tables:
        for name, recipe in recipes.items():
            if isinstance(recipe, Table):
                self._made[name] = recipe
            else:
                self._recipes[name] = recipe
        return self

    def borrow(self, other: Tables, *names: str) -> Tables:
        return self.define(**{name: partial(other.__getitem__, name) for name in names})

    def __getitem__(self, name: str) -> Table:
        if name not in self._made:
            if name in self._recipes:
                self._made[name] = self._recipes[name]()
            elif name in sql_files() and sql_files()[name].folder in self._folders:
                self._made[name] = self.store(name, self.query(name))
            elif self._parent:
                return self._parent[name]
        return self._made[name]

    def stored(self, name: str) -> Stored:
        table = self[name]
        assert isinstance(table, Stored), name
        return table

    def scan(self, name: str) -> pl.LazyFrame:
        return self.stored(name).scan()

    def read(self, name: str) -> pl.DataFrame:
        return self.stored(name).read()

    def query(self, name: str, /, **given: Any) -> Query:
        """A file of sql/, not stored. `given` overrides what the names of tables and variables stand for."""
        file = sql_files()[name]
        sources = {read: given[read] if read in given else self[read] for read in file.reads}
        return Query(file, sources, {key: {**self.variables, **given}[key] for key in file.variables})

    def run(self, query: Query, limit: int = 2**62) -> pl.DataFrame:
        """For a few rows that are not worth storing."""
        with self.cache.connect() as con:
            rows: pl.DataFrame = con.sql(query.on(con)).limit(limit).pl()
            return rows

    def store(self, name: str, query: Query, about: str | None = None) -> Stored:
        return self.show(name, self.store_unseen(name, query), about or query.file.comment)

    def store_unseen(self, name: str, query: Query) -> Stored:
        ranges = self.stored("user_ranges") if query.file.by_users else None
        recipe = [query.key, ranges and ranges.key]
        return self.cache.stored(
            layout.TABLES, name, recipe, lambda stored: self._build(name, query, ranges, stored)
        )

    def show(
        self, name: str, table: Stored, about: str, is_kept: bool = True, query: Query | None = None
    ) -> Stored:
        naming = self._naming
        if naming.is_shown:
            shown = Shown(table, f"{naming.note} {about}".lstrip(), is_kept and naming.is_kept, query)
            self.cache.show(self.label(name), shown)
        return table

    def offer(self, name: str, query: Query) -> None:
        """Show a table that the run itself does not need whole. It is computed when somebody queries it."""
        self.show(name, self.store_unseen(name, query), query.file.comment, query=query)

    def label(self, name: str) -> str:
        return self._naming.prefix + name

    def _build(self, name: str, query: Query, ranges: Stored | None, stored: Stored) -> None:
        query.select()  # builds what it reads, before this step takes any memory
        parts = user_ranges(ranges) if ranges else [None]
        with self.cache.step(self.label(name)) as step, self.cache.shared_connection() as con:
            output = step.output(stored)
            output.ranges = ranges.key if ranges else None
            with progress_bar(name, len(parts)) as advance:
                for users in parts:
                    text = query.on(con, users if len(parts) > 1 else None)
                    con.execute(f"copy ({text}\n) to {literal(output.next_part())} ({PARQUET})")
                    advance(1)


def tables_of_run(
    cache: Cache, run: Run, variables: Mapping[str, Any], repair: Callable[[Stored], object] | None = None
) -> Tables:
    """What a finished run stored, as it is. `repair` is called for a table that is found damaged."""
    listed = {name: listed_table(cache, table, repair) for name, table in run.tables.items()}
    return Tables(cache, variables).define(**listed)


def listed_table(cache: Cache, table: Listed, repair: Callable[[Stored], object] | None = None) -> Table:
    if not table.query:
        return Stored(cache, table.key, repair)
    sources = {name: Stored(cache, key, repair) for name, key in table.reads.items()}
    return Query(SqlFile(table.key, "", False, table.query), sources, {})


def user_ranges(ranges: Stored) -> list[UserRange]:
    edges = [None, *ranges.read()["first_user_id"].sort()[1:], None]
    return [UserRange(ranges.key, number, *ends) for number, ends in enumerate(pairwise(edges))]

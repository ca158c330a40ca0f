"""Putting lists that another tool made on the leaderboard."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from reelrank.errors import ReelrankError
from reelrank.evaluate.results import build_results, require_leaderboard, strategy_rows
from reelrank.evaluate.scoring import lists_table
from reelrank.listings import own_name
from reelrank.progress import log
from reelrank.settings import MAX_K
from reelrank.sources.lists_file import define_list_cells
from reelrank.sql_files import literal, sql_files
from reelrank.workspace import layout
from reelrank.workspace.cache import Stored
from reelrank.workspace.connection import set_variables
from reelrank.workspace.manifest import Run
from reelrank.workspace.relations import bind
from reelrank.workspace.store import Store
from reelrank.workspace.tables import Tables, tables_of_run


@dataclass(frozen=True)
class Evaluated:
    """What became of the file's rows, and of the eval users."""

    strategy: str
    kept: int
    seen: int
    repeats: int
    other_users: int
    unknown_movies: int
    missing_users: int
    short_lists: int

    def __str__(self) -> str:
        return (
            f"{self.strategy}: kept {self.kept:,} rows. Dropped: {self.seen:,} seen in train, {self.repeats:,} "
            f"repeats, {self.other_users:,} of users who are not scored. Counted as misses: {self.unknown_movies:,} "
            f"unknown movies, {self.missing_users:,} eval users with no list, and the rest of "
            f"{self.short_lists:,} short lists."
        )


def evaluate_file(store: Store, run: Run, tables: Tables, path: Path, name: str | None) -> Evaluated:
    """Add to a run, which must have been read under the lock."""
    require_leaderboard(run, "evaluate")
    name = own_name(name or path.stem, " Give another with --name.")
    if name in tables.read("strategies")["strategy"] and name not in run.outside:
        raise ReelrankError(f"The benchmark already has a strategy called {name}. Give another with --name.")
    lists, result = _read_lists(tables, path, name)
    log.info("%s", result)
    before = run.keys
    run.outside = sorted({*run.outside, name})
    results_of_run(
        tables, run, {name: tables.show(lists_table(name), lists, sql_files()["outside_lists"].comment)}
    )
    run.tables = {table: listed for table, listed in run.tables.items() if not table.startswith("example_")}
    store.list_tables(run)
    store.save(unwanted=before)
    return result


def results_of_run(tables: Tables, run: Run, new_lists: Mapping[str, Stored]) -> None:
    own = tables.read("strategies").drop("place").filter(~pl.col("strategy").is_in(run.outside))
    strategies = pl.concat([own, outside_rows(run.outside)], how="diagonal").with_columns(
        pl.col("is_tuned").fill_null(False)
    )
    lists = {name: new_lists.get(name) or tables.stored(lists_table(name)) for name in strategies["strategy"]}
    build_results([(tables, lists)], strategies)


def outside_rows(names: Collection[str]) -> pl.DataFrame:
    return strategy_rows([(name, None, "lists made by another tool", {}, False) for name in sorted(names)])


def inherit_lists(tables: Tables, runs: Sequence[Run], taken: Collection[str]) -> dict[str, Stored]:
    """The lists that were last evaluated on the very same train rows and users join a new run too."""
    same = next((run for run in reversed(runs) if run.outside and _asks_the_same(run, tables)), None)
    for name in runs[-1].outside if runs and runs[-1] is not same else ():
        log.warning("%s was evaluated on other train rows or users, and stays with %s.", name, runs[-1].name)
    listed = (
        {name: same.tables[lists_table(name)] for name in same.outside if name not in taken} if same else {}
    )
    inherited = {}
    for name, table in listed.items():
        if (lists := tables.cache.known(table.key)).exists:
            inherited[name] = tables.show(lists_table(name), lists, table.about)
            if short := tables.run(tables.query("short_lists", lists=lists)).item():
                log.warning(
                    "%s has lists that are too short for k = %d, for %d users. The missing places count as misses.",
                    *(name, max(tables.variables["k"]), short),
                )
    return inherited


def _asks_the_same(run: Run, tables: Tables) -> bool:
    """By content, as keys also change with the code and with files that have no bearing."""
    if run.tables["eval_users"].key == tables["eval_users"].key:
        return True
    with suppress(ReelrankError):  # Its tables are damaged.
        theirs, ours = (
            one.run(one.query("question")) for one in (tables_of_run(tables.cache, run, {}), tables)
        )
        return theirs.equals(ours)
    return False


def _read_lists(tables: Tables, path: Path, name: str) -> tuple[Stored, Evaluated]:
    entries, summary, lists = (
        sql_files()[f"outside_{part}"].text for part in ("entries", "summary", "lists")
    )
    stored = tables.cache.stored(layout.TABLES, lists_table(name), None)
    with tables.cache.step("evaluate") as step, tables.cache.connect() as con:
        bind(con, {table: tables[table] for table in ("eval_users", "movie_stats", "train")})
        is_trec = bool(define_list_cells(con, path, step.folder))
        set_variables(con, {"k": tables.variables["k"], "strategy": name, "depth": MAX_K, "is_trec": is_trec})
        con.execute(f"create table outside_entries as {entries}")
        problem, *counts = con.sql(summary).fetchall()[0]
        result = Evaluated(name, *counts)
        if problem:
            raise ReelrankError(f"{path}, {problem}.")
        if result.kept == result.unknown_movies:
            raise ReelrankError(
                f"{path} offers no eval user an unseen movie of this data. Are its ids those of the input, "
                "and its users those of the latest export?"
            )
        con.execute(f"copy ({lists} order by user_id, rank) to {literal(step.output(stored).next_part())}")
    return stored, result

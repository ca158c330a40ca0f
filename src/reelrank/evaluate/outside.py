"""Putting lists that another tool made on the leaderboard."""

from dataclasses import dataclass
from pathlib import Path

from reelrank.errors import ReelrankError
from reelrank.evaluate.results import EVALUATE_STEP, build_results, outside_strategies, require_leaderboard
from reelrank.evaluate.scoring import lists_table
from reelrank.listings import Listing, own_name
from reelrank.progress import log
from reelrank.settings import MAX_K
from reelrank.sources.lists_file import define_list_cells
from reelrank.sql_files import literal, sql_files
from reelrank.workspace import runner
from reelrank.workspace.scope import Scope
from reelrank.workspace.store import Store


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


def evaluate_file(store: Store, path: Path, name: str | None) -> Evaluated:
    require_leaderboard(store)
    scope, name = Scope.of_split(store), own_name(name or path.stem, " Give another with --name.")
    rows = scope.read("strategies").select("strategy", "label", "description").rows()
    listings = [Listing(*row) for row in rows if row[0] not in outside_strategies(store)]
    if name in (listing.name for listing in listings):
        raise ReelrankError(f"The benchmark already has a strategy called {name}. Give another with --name.")

    entries, summary, lists = (sql_files()[f"outside_{part}"] for part in ("entries", "summary", "lists"))
    bindings = {table: [scope.table(table)] for table in ("eval_users", "movies", "train")}
    with store.step(EVALUATE_STEP, bindings) as step, runner.connect(store, step.folder / ".spill") as con:
        runner.bind(con, store, bindings)
        define_list_cells(con, path, step.folder)
        con.execute(f"create table outside_entries as {entries.text}")
        for file in (summary, lists):
            runner.set_variables(con, file, {"k": list(store.settings.k), "strategy": name, "depth": MAX_K})
        problem, *counts = con.sql(summary.text).fetchall()[0]
        result = Evaluated(name, *counts)
        if problem:
            raise ReelrankError(f"{path}, {problem}.")
        if result.kept == result.unknown_movies:
            raise ReelrankError(
                f"{path} offers no eval user an unseen movie of this data. Are its ids those of the input, "
                "and its users those of the latest export?"
            )
        con.execute(
            f"copy ({lists.text}) to {literal(step.table(lists_table(name), lists.comment).next_part())}"
        )
    log.info("%s", result)
    build_results(scope, listings)
    return result

"""Which stored table a name in sql/ stands for.

The files of sql/split/ cut `ratings` into `train` and `test`, and those of sql/stats/ describe `train`.
A scope runs those same files on another history and stores the results under a prefix:

    all_          every rating, uncut: what `recommend` knows
    (none)        the benchmark's split of that
    early_        its train rows, cut again at one earlier date, for the classic rankers to learn from
    sitting_      its train rows, cut again between each user's sittings, for the flagship to learn from
    late_         or, if few users have a second sitting, near the end of each history
    all_early_, all_sitting_, all_late_    the same cuts of every rating
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from reelrank.sql_files import SqlFile, sql_files
from reelrank.workspace import runner
from reelrank.workspace.store import Store

if TYPE_CHECKING:
    import polars as pl

_UNCUT = {"ratings": "train", "tags": "train_tags"}
_CUTOFF_FILES = {"user-time": "cutoffs_by_user", "global-time": "cutoffs_by_date"}


@dataclass(frozen=True)
class Scope:
    store: Store
    prefix: str = "all_"
    parent: "Scope | None" = None
    cutoff_file: str = ""
    note: str = "Over all ratings, not just train."

    @classmethod
    def of_split(cls, store: Store) -> "Scope":
        return cls(store, "", cls(store), _CUTOFF_FILES[store.settings.split], "")

    @property
    def is_for_serving(self) -> bool:
        """Nobody is being scored here, so folds and ablations do not apply."""
        return self.prefix.startswith("all_")

    def cut_by_date(self) -> "Scope":
        return self._inner("early_", "cutoffs_by_date", "at one earlier date")

    def cut_by_sitting(self) -> "Scope":
        return self._inner("sitting_", "cutoffs_by_sitting", "between sittings")

    def cut_by_user(self) -> "Scope":
        return self._inner("late_", "cutoffs_by_user", "near the end of each history")

    def _inner(self, prefix: str, cutoff_file: str, how: str) -> "Scope":
        note = f"For training rankers: {'train' if self.parent else 'all ratings'}, cut {how}."
        return Scope(self.store, self.prefix + prefix, self, cutoff_file, note)

    def table(
        self,
        name: str,
        after: Sequence[str] = (),
        fixed: Mapping[str, Any] | None = None,
        **unions: list[str],
    ) -> str:
        """Build the table if it is missing, with all that it reads, and return its stored name.

        `unions` binds a name in the query to the rows of several stored tables, and `after` names the
        entries that decided which. `fixed` gives variables that are not settings.
        """
        if self.parent is None and name in _UNCUT.values():
            name = next(whole for whole, cut in _UNCUT.items() if cut == name)
        file = sql_files().get(self.cutoff_file if name == "cutoffs" else name)
        scoped = file is not None and file.folder in ("split", "stats")
        stored = self.prefix + name if scoped else name
        if file is None or (stored in self.store and not self._is_outdated(file)):
            return stored
        bindings = {read: unions.get(read) or [self._source(read, file.folder)] for read in file.reads}
        after = [*after, self.table("user_ranges")] if file.by_users else after
        fixed = (
            {"cutoff": None} if scoped and self.prefix else fixed or {}
        )  # The user's date is for the outer cut.
        uses = ["split"] if name == "cutoffs" and not self.prefix else []
        about = f"{self.note} {file.comment}".lstrip() if scoped else file.comment
        runner.build_table(self.store, stored, file, bindings, about, after, uses, **fixed)
        return stored

    def _is_outdated(self, file: SqlFile) -> bool:
        """Results stand until the next benchmark. No result rests on sql/explore/, so that follows an upgrade."""
        if file.folder != "explore":
            return False
        for read in file.reads:
            self.table(read)  # Renewing an input drops this table too.
        entry = self.store.manifest.entries.get(file.name)
        return entry is None or entry.facts[f"sql:{file.name}"] != file.digest

    def _source(self, name: str, folder: str) -> str:
        if folder == "split" and name in _UNCUT and self.parent:
            return self.parent.table(_UNCUT[name])
        return self.table(name)

    def scan(self, name: str) -> "pl.LazyFrame":
        return self.store.scan(self.table(name))

    def read(self, name: str) -> "pl.DataFrame":
        return self.scan(name).collect()

"""What every split has in common."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import polars as pl

from reelrank.data.log import Log
from reelrank.sql_files import sql_files
from reelrank.values import Value, own_settings
from reelrank.workspace.relations import Table
from reelrank.workspace.tables import Tables

HeldShare = Callable[[Tables], float]


def held_share(split: Tables) -> float:
    """Of the log's rows. A benchmark stores both sides anyway, so unless rows repeat this costs nothing."""
    train, test = (split.scan(side).select(pl.len()).collect().item() for side in ("train", "test"))
    return float(test / max(train + test, 1))


@dataclass(frozen=True)
class Split(Value):
    """Its rule, the file of its name in sql/split/rules/, gives each row of `log` an `is_test`.

    A subclass's settings are the rule's variables.
    """

    name: str

    needs_times: ClassVar[bool] = False
    has_one_cutoff: ClassVar[bool] = False  # so that every list is for the same moment
    has_newcomers: ClassVar[bool] = False  # its users with truth
    inner_prefix: ClassVar[str] = "validation_"  # of its tables, when it is the inner cut
    # Rankers learn from an inner cut of train, unless a split lets them learn from fit users' own truth.
    teaches_with_test_rows: ClassVar[bool] = False
    caveat: ClassVar[str] = (
        "Models may see ratings that were made after the ones they are asked for. "
        "For a test with no view of the future, run with --split global-time."
    )

    @property
    def rule(self) -> str:
        return self.name.replace("-", "_")

    @property
    def how(self) -> str:
        """Ends the sentence "Under this split, …"."""
        return "a row is " + sql_files()[self.rule].comment.partition(": ")[2].partition(".")[0]

    @property
    def notice(self) -> str:
        """Anything that users would not expect of it."""
        return ""

    def settled(self, log: Log, held_share: HeldShare = held_share) -> Split:
        """Itself, or what takes its place on this log."""
        return self

    def validation(self, train: Log) -> Split:
        """How to cut its train rows again."""
        return self

    def sittings(self, train: Log) -> Split | None:
        """If its truth lies in later visits, a cut that shows many users' later visits."""
        return None

    def next_fold(self, tables: Tables) -> Split:
        """Each fold scores other users. A split may also change its cut, given the tables of the fold before."""
        return self

    def tables(self, log: Tables) -> Tables:
        """The files of sql/split/ over this log, with `marked` for the rule's rows and `people` for its users."""
        tables = log.child("split", **own_settings(self))
        return tables.define(
            marked=lambda: tables.query(self.rule),
            people=lambda: tables["log"],
            drawn_rows=lambda: tables.query("drawn_rows"),
            drawn_users=lambda: tables.query("drawn_users"),
        )

    def test_repeats(self, log: Log) -> Table | None:
        """The users and movies that may repeat among its test rows. Unless it is None, they may be in train too."""
        return log.repeats

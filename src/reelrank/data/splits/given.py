"""The split that the user has made."""

from dataclasses import dataclass

from reelrank.data.log import Log
from reelrank.data.splits.by_lot import Random
from reelrank.data.splits.by_time import UserTime
from reelrank.data.splits.split import Split
from reelrank.workspace.relations import Table, Union
from reelrank.workspace.tables import Tables


@dataclass(frozen=True)
class Given(Split):
    name: str = "given"

    caveat = ""

    @property
    def how(self) -> str:
        return "the data is train, and the --test file is test"

    def validation(self, train: Log) -> Split:
        """How the test file was drawn is not known, so this is the data's default split."""
        return UserTime() if train.is_dated else Random()

    def tables(self, log: Tables) -> Tables:
        return super().tables(log).define(people=Union([log["log"], log["test_log"]]))

    def test_repeats(self, log: Log) -> Table:
        return log.tables.query("repeated_ratings", raw_ratings=log.tables["test_log"], may_repeat=True)

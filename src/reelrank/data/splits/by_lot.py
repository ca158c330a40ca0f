"""The splits that draw lots."""

from dataclasses import dataclass, replace

from reelrank.data.log import Log, count_ratings, scale_of
from reelrank.data.splits.split import Split
from reelrank.values import setting
from reelrank.workspace.tables import Tables

# Of the users who keep their history, the share that an inner cut makes new. Retrievers learn from the rest.
_INNER_NEWCOMERS = 0.3
_FEWEST_KEPT = 0.05  # With a smaller share of users left whole, the inner cut is of the newcomers themselves.


@dataclass(frozen=True)
class Random(Split):
    name: str = "random"
    test_share: float = setting(0.2, 0.001, 0.99, shared="test_share")
    draw: int = setting(0, 0)

    @property
    def how(self) -> str:
        return f"a seeded {self.test_share:.0%} of each user's rows, rounded up, is held out"

    def next_fold(self, tables: Tables) -> Split:
        return replace(self, draw=self.draw + 1)


@dataclass(frozen=True)
class NewUser(Split):
    name: str = "new-user"
    shots: int = setting(5, 1, 1000, shared="shots")
    is_inner: bool = False

    has_newcomers = True

    @property
    def how(self) -> str:
        return f"each eval user keeps only {self.shots} of their likes, drawn by seed and undated"

    def validation(self, train: Log) -> Split:
        return replace(self, is_inner=True)

    def tables(self, log: Tables) -> Tables:
        """Newcomers are a span of the users, in the order in which eval users come first."""
        share = log.variables["eval_share"]
        first, last, spared = 0.0, share, 0
        if self.is_inner and 1 - share >= _FEWEST_KEPT:
            first, last = share, share + _INNER_NEWCOMERS * (1 - share)
        elif self.is_inner:  # They have only their shots, of which one must be left to find.
            last, spared = _INNER_NEWCOMERS, 1
        tables = super().tables(log.child(newcomers_from=first, newcomers_to=last, spared=spared))
        # Which rows can be shots must not rest on held-out ones.
        if not self.is_inner and 1 - share >= _FEWEST_KEPT:
            counts = count_ratings(tables, tables.query("old_users_rows"))
            tables.define(log_scale=tables.store_unseen("rating_scale", scale_of(tables, counts)))
        return tables


@dataclass(frozen=True)
class Newcomers(Split):
    """Only ever an inner cut."""

    name: str = "newcomers"
    newcomer_share: float = setting(_INNER_NEWCOMERS, 0, 1)

    has_newcomers = True
    inner_prefix = "newcomer_"

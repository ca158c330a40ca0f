"""The splits that give each user a cutoff."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

from reelrank.data.log import Log
from reelrank.data.splits.split import HeldShare, Split, held_share
from reelrank.values import setting, warm_likes_setting
from reelrank.workspace.relations import Query
from reelrank.workspace.tables import Tables

_MOST_OVERSHOOT = 2  # Ties may hold out up to this many times the share that was asked for.


def _train_share() -> Any:
    return setting(0.9, 0.01, 0.999, shared="train_share")


@dataclass(frozen=True)
class _ByCutoffs(Split):
    needs_times = True
    cutoffs_file: ClassVar[str]

    @property
    def rule(self) -> str:
        return "from_cutoff"

    def tables(self, log: Tables) -> Tables:
        tables = super().tables(log)
        return tables.define(
            cutoffs=lambda: tables.store("cutoffs", tables.query(self.cutoffs_file)),
            train_tags=lambda: tables.store("train_tags", tables.query("tags_before_cutoff")),
        )


@dataclass(frozen=True)
class UserTime(_ByCutoffs):
    name: str = "user-time"
    train_share: float = _train_share()

    cutoffs_file = "cutoffs_by_user"
    inner_prefix = "late_"
    teaches_with_test_rows = True  # as in the published study
    caveat = (
        "Nothing a scored user did from their cutoff on is seen, but other users' later train ratings do reach "
        "the models. For a test with no view of the future, run with --split global-time."
    )

    @property
    def how(self) -> str:
        return f"each user's ratings are cut at the {self.train_share:g} quantile of their own timestamps"

    def settled(self, log: Log, held_share: HeldShare = held_share) -> Split:
        def held(split: Split) -> float:
            return held_share(split.tables(log.tables.named(is_shown=False)))

        drawn, most = DrawnUserTime(train_share=self.train_share), _MOST_OVERSHOOT * (1 - self.train_share)
        return drawn if held(self) > most and held(drawn) < held(self) else self


@dataclass(frozen=True)
class DrawnUserTime(Split):
    """What `user-time` becomes when many of a user's ratings share their time, as they do in whole days."""

    name: str = "user-time-drawn"
    train_share: float = _train_share()

    inner_prefix = UserTime.inner_prefix
    teaches_with_test_rows = True

    @property
    def notice(self) -> str:
        return (
            "So many ratings share their time that a cutoff would hold out far more than was asked. "
            "Ties were ordered by a seeded draw instead."
        )


@dataclass(frozen=True)
class GlobalTime(_ByCutoffs):
    name: str = "global-time"
    train_share: float = _train_share()
    cutoff: str | None = setting(None, kind=str, shared="cutoff")
    until: str | None = None  # A later fold knows only the ratings before this.

    cutoffs_file = "cutoffs_by_date"
    has_one_cutoff = True
    inner_prefix = "early_"
    caveat = ""

    @property
    def how(self) -> str:
        at = f"{self.cutoff} UTC" if self.cutoff else f"the {self.train_share:g} quantile of all timestamps"
        return f"everyone is cut at {at}"

    def validation(self, train: Log) -> Split:
        return GlobalTime(train_share=self.train_share)

    def sittings(self, train: Log) -> Split:
        return Sittings(warm_likes=train.tables.variables["warm_likes"])

    def next_fold(self, tables: Tables) -> Split:
        """The same cut, of the ratings before the last cutoff."""
        return replace(self, cutoff=None, until=str(tables.read("cutoffs")["cutoff"][0]))

    def tables(self, log: Tables) -> Tables:
        if self.until:
            earlier: Query = log.query("rows_until", until=self.until)
            log = log.child().define(log=earlier)
        return super().tables(log)


@dataclass(frozen=True)
class Sittings(_ByCutoffs):
    """Only ever an inner cut."""

    name: str = "sittings"
    warm_likes: int = warm_likes_setting()

    cutoffs_file = "cutoffs_by_sitting"
    inner_prefix = "sitting_"

"""Choosing a setting on the validation cut, so that one default serves all data."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from reelrank.data.arrays import Floats, Ints, pair_keys
from reelrank.data.dataset import Dataset
from reelrank.data.histories import Histories, row_numbers
from reelrank.data.validation import Validation
from reelrank.models.strategy import Strategy
from reelrank.versions import version

USERS = 4000  # Their mean NDCG is good to about 0.005, and its differences to far less.
DEPTH = 10
_GAINS = 1 / np.log2(np.arange(DEPTH) + 2)
_ABOUT = f"""One row per value that was tried on the validation cut. The first with the highest NDCG was taken.
  ndcg: at {DEPTH}, over up to {USERS:,} of that cut's users"""


def best_on_validation[Kind: Strategy](
    train: Dataset, name: str, field: str, strategy: Kind, values: Sequence[Any]
) -> Kind:
    """The strategy with the best of these values in that field. The table NAME_FIELD shows how each did."""
    validation = train.validation()
    options = [replace(strategy, **{field: value}) for value in values]  # type: ignore[type-var]

    def tried() -> Iterator[pl.DataFrame]:
        yield pl.DataFrame({field: values, "ndcg": list(map(Judge(validation).ndcg, options))})

    table = train.write_table(f"{name}_{field}", _ABOUT, [options, validation.key], tried())
    train.forget_inner(validation)
    return options[table.read()["ndcg"].arg_max() or 0]


def ideal_gains(truth_sizes: Ints) -> Floats:
    """What NDCG divides by."""
    return np.cumsum(_GAINS)[np.clip(truth_sizes, 1, DEPTH) - 1]


class Judge:
    """It scores strategies on a validation cut. The users stay in memory, for the next one."""

    def __init__(self, validation: Validation) -> None:
        self._validation, self.train = validation, validation.train
        self.key = [validation.key, version(__name__)]

    @cached_property
    def has_users(self) -> bool:
        return len(self._user_ids) > 0 and bool(self.train.catalogue.rated.any())

    def ndcg(self, strategy: Strategy) -> float:
        if not self.has_users:
            return 0.0
        (users, truth), model = self._asked, strategy.fit(self.train)
        size = self.train.budget.block_users(model.bytes_per_user(len(users.allowed), DEPTH))
        lists = [model.top(users.slice(at, at + size), DEPTH).movies for at in range(0, len(users), size)]
        is_hit = np.isin(pair_keys(np.arange(len(users))[:, None], np.vstack(lists)), truth, kind="sort")
        return round(float(((is_hit * _GAINS).sum(axis=1) / ideal_gains(np.bincount(truth >> 32))).mean()), 9)

    @cached_property
    def _user_ids(self) -> pl.Series:
        return self._validation.users_with_truth(USERS)

    @cached_property
    def _asked(self) -> tuple[Histories, Ints]:
        users = Histories.joined(list(self.train.batches(self._user_ids)))
        truth = self._validation.truth(self._user_ids).lazy().join(row_numbers(users.user_ids), on="user_id")
        pairs = self.train.catalogue.numbered(truth).select("row", "movie").collect()
        return users, pair_keys(*(column.to_numpy() for column in pairs))

"""Choosing a setting on the validation cut, so that one default serves all data."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import polars as pl

from reelrank.data.arrays import Floats, Ints, pair_keys
from reelrank.data.dataset import Dataset
from reelrank.data.histories import Histories, row_numbers
from reelrank.data.validation import Validation
from reelrank.models.strategy import Strategy

_Strategy = TypeVar("_Strategy", bound=Strategy)
_USERS = 4000  # Their mean NDCG is good to about 0.005, and its differences to far less.
DEPTH = 10
_GAINS = 1 / np.log2(np.arange(DEPTH) + 2)
_ABOUT = f"""One row per value that was tried on the validation cut. The first with the highest NDCG was taken.
  ndcg: at {DEPTH}, over up to {_USERS:,} of that cut's users"""


def best_on_validation(
    train: Dataset, name: str, field: str, strategy: _Strategy, values: Sequence[Any]
) -> _Strategy:
    """The strategy with the best of these values in that field. The table NAME_FIELD shows how each did."""
    validation = train.validation()
    options = [replace(strategy, **{field: value}) for value in values]  # type: ignore[type-var]

    def tried() -> Iterator[pl.DataFrame]:
        yield pl.DataFrame({field: values, "ndcg": _ndcg(validation, options)})

    table = train.write_table(f"{name}_{field}", _ABOUT, [options, validation.key], tried())
    train.forget_inner(validation)
    return options[table.read()["ndcg"].arg_max() or 0]


def ideal_gains(truth_sizes: Ints) -> Floats:
    """What NDCG divides by."""
    return np.cumsum(_GAINS)[np.clip(truth_sizes, 1, DEPTH) - 1]


def _ndcg(validation: Validation, options: Sequence[Strategy]) -> list[float]:
    train, user_ids = validation.train, validation.users_with_truth(_USERS)
    if user_ids.is_empty() or not train.catalogue.rated.any():
        return [0.0] * len(options)
    users = Histories.joined(list(train.batches(user_ids)))
    truth = train.catalogue.numbered(
        validation.truth(user_ids).lazy().join(row_numbers(users.user_ids), on="user_id")
    )
    rows, movies = (column.to_numpy() for column in truth.select("row", "movie").collect())
    best = ideal_gains(np.bincount(rows, minlength=len(users)))

    def of(option: Strategy) -> float:
        listed = pair_keys(np.arange(len(users))[:, None], option.fit(train).top(users, DEPTH).movies)
        return round(
            float(
                ((np.isin(listed, pair_keys(rows, movies), kind="sort") * _GAINS).sum(axis=1) / best).mean()
            ),
            9,
        )

    return list(map(of, options))

"""From the input's ids, however they were written, to places in an array."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from reelrank.data.arrays import Ints

Id = int | str


class Ids:
    def __init__(self, ids: pl.Series) -> None:
        self.are_text = ids.dtype == pl.String
        self._order = ids.arg_sort().to_numpy().astype(np.int32)
        self._sorted = ids.sort().to_numpy()

    def places(self, wanted: Iterable[Id]) -> Ints:
        """-1 for an id that is not there."""
        are_numbers = not self.are_text
        typed = [
            one if are_numbers and type(one) is int and abs(one) < 2**63 else _typed(one, self.are_text)
            for one in wanted
        ]
        is_id = np.array([one is not None for one in typed], np.bool_)
        values = np.array([one for one in typed if one is not None], object if self.are_text else np.int64)
        nearest = np.minimum(np.searchsorted(self._sorted, values), len(self._sorted) - 1)
        places = np.full(len(typed), -1, np.int32)
        places[is_id] = np.where(self._sorted[nearest] == values, self._order[nearest], -1)
        return places


def _typed(given: Id, is_text: bool) -> Id | None:
    """None if no id of that kind looks like it. Spreadsheets and data frames write whole numbers as 318.0."""
    text = str(given).strip()
    if is_text:
        return text
    text = text.removeprefix("id:")
    digits = text.rstrip("0").removesuffix(".") if "." in text else text
    is_number = digits.removeprefix("-").isdecimal() and len(digits) <= 20 and abs(int(digits)) < 2**63
    return int(digits) if is_number else None

"""A kit is all that lists are made from."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import polars as pl

from reelrank.data.catalogue import Catalogue
from reelrank.errors import ReelrankError
from reelrank.listings import LABELLED
from reelrank.models.fitted import Fitted
from reelrank.models.rating_predictor import PredictedRatings
from reelrank.parts import Part
from reelrank.recommend.reasons import Reasons
from reelrank.recommend.tags import Tags
from reelrank.recommend.users import PackedUsers

if TYPE_CHECKING:
    from reelrank.recommend.built_kit import BuiltKit, Choice

    type AnyKit = "BuiltKit | Kit"


@dataclass(frozen=True, eq=False)
class Kit(Part):
    """As a model folder holds it, with one strategy."""

    name: str
    fitted: Fitted
    chart: Fitted  # for those of whom nothing is known
    catalogue: Catalogue
    lowest_rating: float
    predictor: PredictedRatings | None
    reasons: Reasons
    users: PackedUsers | None
    tags: Tags
    links: pl.DataFrame
    title_keys: pl.DataFrame
    synthetic: bool
    has_text_users: bool  # as their ids

    def strategy(self, choice: Choice | None) -> tuple[str, Fitted]:
        if choice is not None and LABELLED.get(str(choice).lower(), choice) != self.name:
            raise ReelrankError(
                f"This model holds {self.name} only. For another strategy, fit another model."
            )
        return self.name, self.fitted

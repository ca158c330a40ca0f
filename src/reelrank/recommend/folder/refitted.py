"""Someone's own model, whose fitted state cannot be saved. A folder holds it unfitted, beside the histories."""

from copy import deepcopy
from functools import cached_property

from numpy.typing import ArrayLike

from reelrank.data.histories import Histories
from reelrank.models.from_model import Model
from reelrank.models.scores import Scores
from reelrank.recommend.users import PackedUsers


class Refitted(Scores):
    def __init__(self, unfitted: Model, users: PackedUsers) -> None:
        self._unfitted, self._users = unfitted, users

    @cached_property
    def _model(self) -> Model:
        model, everyone = deepcopy(self._unfitted), self._users.between(0, len(self._users.ids))
        model.fit(everyone, everyone.catalogue.movies)
        return model

    def score(self, users: Histories) -> ArrayLike:
        return self._model.score(users)

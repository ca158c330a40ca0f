"""The flagship's ranker: a linear blend and LightGBM trees on top of it, learned from one cut or several."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from reelrank.data.arrays import Floats, Ints
from reelrank.data.dataset import Dataset
from reelrank.data.validation import Validation
from reelrank.errors import UnsuitedError
from reelrank.models.strategy import Size
from reelrank.rank import boosting, novelty
from reelrank.rank.blend import Blend
from reelrank.rank.flagship_features import CONTEXTS
from reelrank.rank.forest import Forest
from reelrank.rank.list_examples import ListExamples, labelled_lists
from reelrank.rank.pool import Retrieval
from reelrank.rank.training_set import FEWEST_USERS, Sampling
from reelrank.rank.two_stage import Features, Ranker
from reelrank.values import seed_setting, setting, shared_settings, with_shared
from reelrank.workspace.budget import MB

# Labels are few and noisy, so the trees are coarse and much restrained, and their split points are drawn at random.
_TREES = {
    "learning_rate": 0.1,
    "num_leaves": 24,
    "min_data_in_leaf": 100,
    "feature_fraction": 0.4,
    "lambda_l2": 20,
    "max_bin": 63,
    "extra_trees": True,
}
_PATIENCE = 25
_SEVERAL_CUTS = 1.5  # give so many times the lists of one, between them
_LEAST_EFFORT = 0.01


@dataclass(frozen=True, eq=False)
class BlendedForest(Forest):
    blend_weights: Floats
    blend_contexts: Ints
    novelty: Floats  # for those who name a few movies

    def margins_of(self, columns: Floats, threads: int) -> Floats:
        blend = Blend(self.blend_weights, self.blend_contexts, self.gains)
        return super().margins_of(columns, threads) + blend.scores(columns.T)


@dataclass(frozen=True)
class FlagshipRanker(Ranker):
    sampling: Sampling = Sampling()
    rounds: int = setting(400, shared="flagship_rounds")
    seed: int = seed_setting()

    name = "flagship"

    def trained_on(self, train: Dataset, retrieval: Retrieval, features: Features) -> BlendedForest:
        cuts = train.validations()
        recipe = [self, retrieval, features, [cut.key for cut in cuts]]
        arrays = train.cached(
            f"{self.name}_model", recipe, lambda: self._learn(train, cuts, retrieval, features)
        )
        return BlendedForest.of_arrays(arrays)

    def memory(self, size: Size, retrieval: Retrieval) -> float:
        """As measured, rounded up."""
        return 45_000 * _SEVERAL_CUTS * min(size.users, self.sampling.users) + 150 * MB

    def _learn(
        self, train: Dataset, cuts: Sequence[Validation], retrieval: Retrieval, features: Features
    ) -> Mapping[str, Any]:
        frames, names = self._lists(train, cuts, retrieval, features)
        contexts = [names.index(name) for name in CONTEXTS if name in names]
        newcomers = (rows.filter("names_a_few") for cut, rows in frames.items() if cut.has_newcomers)
        chosen = next((_novelty(rows, names, contexts) for rows in newcomers), 0.0)  # of one cut at most
        ordered, held_out = self._holdout_first(frames)
        lists = ListExamples.taken_from(ordered, names)
        holdout, fit = lists.slice(0, held_out), lists.slice(held_out, len(lists))
        options, threads = _TREES | {"seed": self.seed}, train.budget.threads
        # The hold-out only decides the number of trees. All the lists then teach the model that is kept.
        count = boosting.count_list_trees(
            fit, holdout, Blend.fit(fit, contexts), options, self.rounds, _PATIENCE, threads
        )
        blend = Blend.fit(lists, contexts)
        files = boosting.grow_list_trees(lists, names, blend, options, count, threads)
        files |= {"gains": files["gains"] + blend.gains, "novelty": np.array(chosen)}
        return files | {"blend_weights": blend.weights, "blend_contexts": blend.contexts}

    def _lists(
        self, train: Dataset, cuts: Sequence[Validation], retrieval: Retrieval, features: Features
    ) -> tuple[dict[Validation, pl.DataFrame], list[str]]:
        """Each cut has retrievers of its own, which know only its past. They share one network's effort."""
        effort = {"effort": max(shared_settings(features)["effort"] / len(cuts), _LEAST_EFFORT)}
        retrieval, features = with_shared((retrieval, features), effort)
        most = int(self.sampling.users * min(_SEVERAL_CUTS / len(cuts), 1))
        frames, names = {}, []
        for cut in cuts:
            users = cut.users_with_truth(self.sampling.users)
            if len(users) and cut.train.catalogue.rated.any():
                describer = features.fitted(cut.train, retrieval, cut)
                frames[cut], names = labelled_lists(cut, describer, users, most), describer.names
                del describer
                train.forget_inner(cut)
        taught = sum(rows["place"].n_unique() for rows in frames.values())
        if taught < FEWEST_USERS:
            raise UnsuitedError(
                f"there is too little data: a ranker needs examples from {FEWEST_USERS} users "
                f"with a held-back like, and has them from {taught}"
            )
        return frames, names

    def _holdout_first(self, frames: dict[Validation, pl.DataFrame]) -> tuple[list[pl.DataFrame], int]:
        """Empty `frames` into a list that starts with the hold-out, and count the lists of that.

        Trees can fit the moment of a cut. So of several cuts the whole of the first, which is the latest, is held out.
        """
        first, *rest = sorted((frames.pop(cut) for cut in list(frames)), key=pl.DataFrame.is_empty)
        if not any(len(rows) for rows in rest):
            is_held = self.sampling.holds_out("place")
            first, rest = first.filter(is_held), [first.filter(~is_held)]
        return [first, *rest], first["place"].n_unique()


def _novelty(newcomers: pl.DataFrame, names: list[str], contexts: list[int]) -> float:
    """A ranker flatters itself on the lists that taught it, so each half is scored by a blend from the other."""
    lists = ListExamples.taken_from([newcomers], names)
    if len(lists) < FEWEST_USERS:
        return 0.0
    halves = lists.slice(0, len(lists) // 2), lists.slice(len(lists) // 2, len(lists))
    scores = [Blend.fit(other, contexts).scores(half.features) for half, other in (halves, halves[::-1])]
    return novelty.choose(newcomers.with_columns(score=np.concatenate(scores)))

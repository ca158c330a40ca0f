"""A linear blend of the features, which the trees start from.

Most features are logarithms of chances, so a sum fits them well, and it carries over to a new moment better than
trees do. Its weights shift with a few facts about the user, the contexts.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reelrank.data.arrays import Floats, Ints
from reelrank.rank.list_examples import ListExamples
from reelrank.threads import kernel, one_blas_thread

_RIDGE, _SHIFT_RIDGE = 80, 500  # on weights per standard deviation within a list, and on their shifts
_BLOCK_LISTS = 500


@dataclass(frozen=True)
class Blend:
    weights: Floats  # features × (1 + contexts)
    contexts: Ints  # which features they are
    gains: Floats  # by feature: twice the loss that zeroing its weights would add, as trees count it

    @classmethod
    def fit(cls, lists: ListExamples, contexts: Sequence[int]) -> Blend:
        from scipy.optimize import minimize

        sizes, facts = np.diff(lists.starts), lists.features[lists.starts[:-1]].astype(np.float64)
        varying = np.array([context for context in contexts if np.ptp(facts[:, context])], np.int64)
        means, deviations = facts[:, varying].mean(axis=0), facts[:, varying].std(axis=0)
        levels = np.column_stack([np.ones(len(lists)), (facts[:, varying] - means) / deviations])
        by_row = np.repeat(levels.astype(np.float32), sizes, axis=0)
        ridges = np.array([_RIDGE, *[_SHIFT_RIDGE] * len(varying)])
        with one_blas_thread():
            covariance = _within_lists(lists) * lists.targets.sum()
            spreads = np.diag(covariance) / lists.targets.sum() + 1e-6
            # In these coordinates the loss is nearly round, so a few dozen steps reach its minimum.
            whiten = np.linalg.inv(np.linalg.cholesky(covariance + _RIDGE * np.diag(spreads))).T

            def loss(point: Floats) -> tuple[float, Floats]:
                weights = whiten @ point.reshape(len(whiten), -1)
                scores = np.einsum("rc,rc->r", lists.features @ weights.astype(np.float32), by_row)
                value, slopes, _ = lists.loss(scores)
                pull = spreads[:, None] * ridges * weights
                gradient = ((by_row * slopes[:, None]).T @ lists.features).T + pull
                return value + (pull * weights).sum() / 2, (whiten.T @ gradient).ravel()

            start, options = np.zeros(len(whiten) * len(ridges)), {"maxiter": 40, "ftol": 1e-6}
            best = minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x
            weights = whiten @ best.reshape(len(whiten), -1)
        gains = np.diag(covariance) * (weights**2).sum(axis=1)
        weights[:, 1:] /= deviations
        weights[:, 0] -= (weights[:, 1:] * means).sum(axis=1)
        return cls(weights.astype(np.float32), varying, gains)

    def scores(self, features: Floats) -> Floats:
        """For rows × features."""
        return _scores(np.require(features, np.float32, ["C", "W"]), self.weights, self.contexts)


def _within_lists(lists: ListExamples) -> Floats:
    """The features' covariance about the mean of their own list."""
    total = np.zeros((lists.features.shape[1],) * 2)
    for first in range(0, len(lists), _BLOCK_LISTS):
        block = lists.slice(first, first + _BLOCK_LISTS)
        sizes, features = np.diff(block.starts), block.features.astype(np.float64)
        features -= np.repeat(np.add.reduceat(features, block.starts[:-1]) / sizes[:, None], sizes, axis=0)
        total += features.T @ features
    return total / len(lists.targets)


@kernel
def _scores(features: Floats, weights: Floats, contexts: Ints) -> Floats:
    scores = np.zeros(len(features), np.float32)
    for row in range(len(features)):
        for context in range(weights.shape[1]):
            total = np.float32(0)
            for feature in range(len(weights)):
                total += features[row, feature] * weights[feature, context]
            scores[row] += total * features[row, contexts[context - 1]] if context else total
    return scores

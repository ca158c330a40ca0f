"""--tune: the same number of trials for each strategy that has a search space, on an inner cut of train.

Each trial's score is stored. The sampler is seeded, so after a kill it asks for the same settings and finds them done.
"""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import optuna
import polars as pl
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from reelrank.data.cut import Cut
from reelrank.errors import ReelrankError, UnsuitedError
from reelrank.evaluate.entrants import Entrant
from reelrank.models.choosing import DEPTH, USERS, Judge
from reelrank.models.strategy import Strategy
from reelrank.progress import log, progress_bar
from reelrank.values import Between, SearchSpace

_ABOUT = f"""One row per strategy and trial of --tune. The first trial with the highest NDCG was taken.
  trial: from 1, which has the strategy's usual settings
  settings: those that were varied, as JSON
  ndcg: at {DEPTH}, over up to {USERS:,} users of the validation cut
  seconds: to fit and score, when the trial ran"""
_RANDOM_SHARE = (
    0.3  # of the trials, up to Optuna's usual ten, are drawn before it starts to follow the scores
)
_DIGITS = 3  # so that settings can be quoted exactly


def tuned(cut: Cut, entrants: Sequence[Entrant], count: int, seed: int) -> list[Entrant]:
    """Each with its best settings, if it has any to vary and the data suits it."""
    tuner, tables, winners = _Tuner(cut, count, seed), [], {}
    for entrant in entrants:
        if entrant.search_space and not entrant.strategy.unsuited(cut.train):
            try:
                tables.append(trials := tuner.trials(entrant))
            except UnsuitedError as error:
                log.warning("%s keeps its usual settings. For tuning, %s.", entrant.name, error)
                continue
            best = trials.row(trials["ndcg"].arg_max() or 0, named=True)
            winners[entrant.name] = entrant.tuned_to(json.loads(best["settings"]))
            log.info("  %s is best at trial %d: %s", entrant.name, best["trial"], best["settings"])
    if tables:
        cut.tables.show("trials", cut.tables.cache.rows("trials", pl.concat(tables)), _ABOUT)
    return [winners.get(entrant.name, entrant) for entrant in entrants]


class _Tuner:
    def __init__(self, cut: Cut, count: int, seed: int) -> None:
        self._cut, self._count, self._seed = cut, count, seed

    @cached_property
    def _judge(self) -> Judge:
        return Judge(self._cut.for_trials())

    def trials(self, entrant: Entrant) -> pl.DataFrame:
        if not self._judge.has_users:
            raise UnsuitedError("there is too little data: the validation cut holds no like back")
        space, rows = _distributions(entrant.name, entrant.search_space), []
        study = self._study(entrant)
        try:
            with progress_bar(f"tuning {entrant.name}", self._count, " trials") as advance:
                for number in range(1, self._count + 1):
                    trial = study.ask(space)
                    settings = {name: _rounded(value, space[name]) for name, value in trial.params.items()}
                    if number == 1:
                        settings |= entrant.usual
                    ndcg, seconds = self._outcome(entrant, settings)
                    study.tell(trial, ndcg)
                    rows.append((entrant.name, number, json.dumps(settings), ndcg, seconds))
                    advance(1)
        finally:
            self._judge.train.forget()
        return pl.DataFrame(rows, ["strategy", "trial", "settings", "ndcg", "seconds"], orient="row")

    def _study(self, entrant: Entrant) -> optuna.Study:
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        drawn = min(max(round(_RANDOM_SHARE * self._count), 2), 10)
        sampler = optuna.samplers.TPESampler(seed=self._seed, n_startup_trials=drawn)
        study, space = optuna.create_study(direction="maximize", sampler=sampler), entrant.search_space
        study.enqueue_trial({name: _nearest(value, space[name]) for name, value in entrant.usual.items()})
        return study

    def _outcome(self, entrant: Entrant, settings: Mapping[str, Any]) -> tuple[float, float]:
        strategy: Strategy = entrant.tuned_to(settings).strategy

        def tried() -> Iterator[pl.DataFrame]:
            start, ndcg = time.perf_counter(), self._judge.ndcg(strategy)
            self._judge.train.forget_models()
            yield pl.DataFrame({"ndcg": ndcg, "seconds": round(time.perf_counter() - start, 3)})

        # Someone's own strategy is keyed by its identity, which a later trial's may share.
        recipe = [strategy, entrant.name, settings, self._judge.key]
        label = self._cut.tables.label(f"{entrant.name} trials")
        ndcg, seconds = self._cut.tables.cache.written("trial", label, recipe, tried()).read().row(0)
        return ndcg, seconds


def _distributions(whose: str, space: SearchSpace) -> dict[str, BaseDistribution]:
    def of(values: object) -> BaseDistribution:
        if isinstance(values, Between):
            if isinstance(values.low, int) and isinstance(values.high, int):
                return IntDistribution(values.low, values.high, values.log)
            return FloatDistribution(values.low, values.high, values.log)
        if isinstance(values, list) and values and all(isinstance(one, str | int | float) for one in values):
            return CategoricalDistribution(values)
        raise ReelrankError(
            f"The search_space of {whose} needs a reelrank.Between, or a list of numbers or strings, not {values!r}."
        )

    return {name: of(values) for name, values in space.items()}


def _rounded(value: Any, kind: BaseDistribution) -> Any:
    if isinstance(kind, FloatDistribution):
        return min(max(float(f"{value:.{_DIGITS}g}"), kind.low), kind.high)
    return value


def _nearest(value: Any, values: Between | Sequence[Any]) -> Any:
    """What the sampler is told of a usual value, which may lie outside its space."""
    if isinstance(values, Between):
        return min(max(value, values.low), values.high)
    return value if value in values else values[0]

"""The movies with the best damped means. No model is involved."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from reelrank.data.inputs import Inputs, checksums, define_inputs, describe_inputs
from reelrank.data.log import Log, announced_log, unfiltered_log
from reelrank.errors import ReelrankError
from reelrank.evaluate.results import explored
from reelrank.progress import log
from reelrank.recommend.filters import MovieFilter
from reelrank.settings import Settings
from reelrank.sources.locate import Source, locate
from reelrank.sources.reading import Reading
from reelrank.workspace.manifest import Run
from reelrank.workspace.runs import now
from reelrank.workspace.store import Store
from reelrank.workspace.tables import Tables


@dataclass(frozen=True)
class Top:
    movies: pl.DataFrame
    damping: float
    data_name: str
    synthetic: bool
    input_paths: list[str]


def top_movies(
    store: Store, held: Run | None, tables_of: Callable[[Run], Tables], data: str | Path | None, reading: Reading,
    damping: float | str, n: int, wanted: MovieFilter,
) -> Top:  # fmt: skip
    """Of DATA, or of what the run that is `held` read."""
    chosen = None if damping == "auto" else _number(damping)
    source = locate(data) if data is not None or not held else None
    inputs = describe_inputs(source, store.manifest.everything) if source else {}
    if held and (not source or _holds(held, inputs, reading)):
        run, tables = held, _of_run(held, tables_of(held))
    else:
        assert source
        if store.manifest.runs:  # Other data than a benchmark's does not fill its workspace.
            store.cache.go_aside()
        run, tables = _read(store, source, inputs, reading)
    chosen = _best_damping(tables) if chosen is None else chosen
    movies = tables.run(tables.query("top_movies", damping=chosen))
    if run is held:
        store.extend(run)
    elif not store.manifest.runs and store.try_lock() and not store.manifest.runs:
        store.list_tables(run)
        store.manifest.ranked = run
        store.save(unwanted=held.keys if held else ())
    best = movies.filter(wanted.passes(movies)).head(n).with_row_index("rank", 1)
    paths = [*store.manifest.input_paths, *(file["path"] for file in inputs.values())]
    return Top(best, chosen, run.data_name, run.synthetic, paths)


def _holds(run: Run, inputs: Inputs, reading: Reading) -> bool:
    is_read_alike = reading in (Settings.stored(run.settings).reading, Reading())
    return (
        "leaderboard" in run.tables and is_read_alike and checksums(inputs) == checksums(run.inputs, ["test"])
    )


def _read(store: Store, source: Source, inputs: Inputs, reading: Reading) -> tuple[Run, Tables]:
    settings = Settings(reading=reading)
    ratings = announced_log(define_inputs(Tables(store.cache, settings.variables), source, inputs, reading))
    run = Run("top", now(), source.name, source.synthetic, inputs, settings.as_dict())
    return run, _split_afresh(ratings)


def _of_run(run: Run, tables: Tables) -> Tables:
    if "leaderboard" in run.tables and not any(run.settings.get(name) for name in ("core", "likes_only")):
        return explored(tables)
    return _split_afresh(unfiltered_log(tables))


def _split_afresh(ratings: Log) -> Tables:
    """λ is chosen on the default split. Its rows are only summed, so neither side is stored."""
    tables = ratings.tables.child().define(
        log=ratings.tables["ratings"], rating_scale=ratings.tables["log_scale"]
    )
    split = Settings().split_of(ratings.is_dated).settled(replace(ratings, tables=tables), _held_share)
    return split.tables(tables).child("explore")


def _held_share(split: Tables) -> float:
    train, test = (
        split.child("explore").read("movie_split_totals").select("train_count", "test_count").sum().row(0)
    )
    return float(test / (train + test))


def _number(damping: float | str) -> float:
    try:
        if 0 <= float(damping) < math.inf:
            return float(damping)
    except ValueError:
        pass
    raise ReelrankError(f"Damping must be auto, or a number from 0 up, not {damping!r}.")


def _best_damping(tables: Tables) -> float:
    best, error, estimate = tables.read("damping_choice").row(0)
    if best is None:
        raise ReelrankError(
            "Too little data to choose λ: the split leaves no train rating. Give --damping a number."
        )
    bayes = (
        "there is no empirical-Bayes estimate"
        if estimate is None
        else f"empirical Bayes estimates {estimate:.1f}"
    )
    log.info("Chose λ = %g, which has the lowest held-out RMSE (%.4f); %s.", best, error, bayes)
    return float(best)

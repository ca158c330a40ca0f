"""The movies with the best damped means. No model is involved."""

import math
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from reelrank.errors import ReelrankError
from reelrank.progress import log
from reelrank.recommend.filters import MovieFilter
from reelrank.settings import Settings
from reelrank.sources.locate import locate
from reelrank.sources.reading import Reading
from reelrank.sql_files import sql_files
from reelrank.workspace import runner
from reelrank.workspace.facts import describe_inputs
from reelrank.workspace.runs import new_run
from reelrank.workspace.scope import Scope
from reelrank.workspace.staging import stage_ratings
from reelrank.workspace.store import Store


@dataclass(frozen=True)
class Top:
    movies: pl.DataFrame
    damping: float
    data_name: str
    synthetic: bool


def top_movies(
    store: Store, data: str | Path | None, reading: Reading, damping: float | str, n: int, wanted: MovieFilter
) -> Top:
    chosen = None if damping == "auto" else _number(damping)
    with _holding(store, data, reading) as holder:
        scope, file = Scope.of_split(holder), sql_files()["top_movies"]
        chosen = _best_damping(scope) if chosen is None else chosen
        with runner.connect(holder) as con:
            runner.bind(con, holder, {name: [scope.table(name)] for name in file.reads})
            runner.set_variables(con, file, {"damping": chosen})
            movies = con.sql(file.text).pl()
        best = movies.filter(wanted.passes(movies)).head(n).with_row_index("rank", 1)
        return Top(best, chosen, holder.manifest.data_name, holder.manifest.synthetic)


@contextmanager
def _holding(store: Store, data: str | Path | None, reading: Reading) -> Iterator[Store]:
    """A workspace that holds this data. A benchmark of other data is never displaced to make one."""
    if data is None and "movies" in store:
        yield store
        return
    source, known = locate(data), store.manifest.inputs
    if "movies" in store and reading in (store.settings.reading, Reading()):
        inputs = describe_inputs(source.files, known)
        if {r: f["sha256"] for r, f in inputs.items()} == {r: f["sha256"] for r, f in known.items()}:
            yield store
            return
    with (
        tempfile.TemporaryDirectory(prefix="reelrank-") as folder,
        Store(folder, store.budget, True) as aside,
    ):
        holder = aside if "train" in store else store
        with new_run(holder, source, Settings(**vars(reading))):
            stage_ratings(holder, source)
        yield holder


def _number(damping: float | str) -> float:
    try:
        if 0 <= float(damping) < math.inf:
            return float(damping)
    except ValueError:
        pass
    raise ReelrankError(f"Damping must be auto, or a number from 0 up, not {damping!r}.")


def _best_damping(scope: Scope) -> float:
    best, error, estimate = scope.read("damping_choice").row(0)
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

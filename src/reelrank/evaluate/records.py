"""What a run was given, what its rankers relied on, and what it cost, as tables."""

import json
from collections.abc import Mapping

import polars as pl

from reelrank.evaluate.scoring import Scored
from reelrank.workspace.budget import MB
from reelrank.workspace.manifest import Run
from reelrank.workspace.relations import Union
from reelrank.workspace.tables import Tables

_SETTINGS = "One row per setting of the run. `reelrank settings` prints them as TOML.\n  value: as JSON"
_INPUTS = """One row per input file.
  data: the name of the data set
  synthetic: whether `reelrank synth` made it up"""
_IMPORTANCES = """One row per ranker and feature.
  gain: the total gain of the splits on the feature
  share: its part of the ranker's whole gain"""
_FIT_TIMES = """One row per strategy that the run fitted.
  seconds: to learn its models from train, when that was done. A part that strategies share counts for each of
    them. Trials, scoring, and the statistics that SQL computes do not count"""
_STEPS = """One row per step that the run used, measured when the step ran, which may have been in an earlier run.
  peak_mb: the highest resident memory of the whole process during the step"""


def record_inputs(tables: Tables, run: Run) -> None:
    values = [(name, json.dumps(value)) for name, value in run.settings.items()]
    _record(tables, "settings", _SETTINGS, pl.DataFrame(values, ["name", "value"], orient="row"))
    files = [
        {"data": run.data_name, "synthetic": run.synthetic, "role": role}
        | {key: file[key] for key in ("path", "bytes", "sha256")}
        for role, file in run.inputs.items()
    ]
    _record(tables, "inputs", _INPUTS, pl.DataFrame(files))


def record_rankers(tables: Tables, scored: Mapping[str, Scored]) -> None:
    gains = [
        pl.DataFrame({"strategy": name, "feature": one.forest.features, "gain": one.forest.gains})
        .with_columns(share=(pl.col("gain") / pl.col("gain").sum()).fill_nan(0))
        .sort("gain", descending=True, maintain_order=True)
        for name, one in scored.items()
        if one.forest
    ]
    if gains:
        _record(tables, "feature_importances", _IMPORTANCES, pl.concat(gains))
    if pools := list(dict.fromkeys(one.pool for one in scored.values() if one.pool)):
        tables.store("pool_recall", tables.query("pool_recall", pools=Union(pools))).ensure()


def record_fit_times(tables: Tables, scored: Mapping[str, Scored]) -> None:
    times = {"strategy": list(scored), "seconds": [round(one.fit_seconds, 3) for one in scored.values()]}
    _record(
        tables, "fit_times", _FIT_TIMES, pl.DataFrame(times, {"strategy": pl.String, "seconds": pl.Float64})
    )


def record_steps(tables: Tables) -> None:
    entries = [stored.entry for stored in tables.cache.asked.values() if stored.exists]
    rows = [(entry.step, entry.seconds, entry.peak_bytes / MB) for entry in entries]
    steps = pl.DataFrame(rows, ["step", "seconds", "peak_mb"], orient="row").unique(maintain_order=True)
    costs = steps.group_by("step", maintain_order=True).agg(pl.sum("seconds"), pl.max("peak_mb"))
    _record(tables, "steps", _STEPS, costs)


def _record(tables: Tables, name: str, about: str, rows: pl.DataFrame) -> None:
    tables.show(name, tables.cache.rows(name, rows), about)

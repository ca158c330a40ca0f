"""What a run was given and what it cost, as tables."""

import json

import polars as pl

from reelrank.workspace.budget import MB
from reelrank.workspace.store import Store

_SETTINGS = "One row per setting of the run. `reelrank settings` prints them as TOML.\n  value: as JSON"
_INPUTS = """One row per input file.
  data: the name of the data set
  synthetic: whether `reelrank synth` made it up"""
_STEPS = """One row per step whose results the workspace held after the run, measured when the step last ran.
  peak_mb: the highest resident memory of the whole process during the step"""


def record_inputs(store: Store) -> None:
    manifest = store.manifest
    values = pl.DataFrame(
        [(name, json.dumps(v)) for name, v in manifest.settings.items()], ["name", "value"], orient="row"
    )
    store.save_rows("settings", _SETTINGS, values, uses=manifest.settings)
    files = [
        {"data": manifest.data_name, "synthetic": manifest.synthetic, "role": role}
        | {key: file[key] for key in ("path", "bytes", "sha256")}
        for role, file in manifest.inputs.items()
    ]
    store.save_rows("inputs", _INPUTS, pl.DataFrame(files), uses=[f"file:{role}" for role in manifest.inputs])


def record_steps(store: Store) -> None:
    costs = {
        e.step: (e.seconds, e.peak_bytes / MB) for e in store.manifest.entries.values() if e.step != "steps"
    }
    rows = [(step, *cost) for step, cost in costs.items()]
    steps = pl.DataFrame(rows, ["step", "seconds", "peak_mb"], orient="row")
    store.save_rows("steps", _STEPS, steps, needs=["leaderboard"])

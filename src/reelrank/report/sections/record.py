"""What the run cost, and what it takes to repeat it."""

from pathlib import PurePath

from reelrank.report import charts
from reelrank.report.cards import Card, Grid, Section
from reelrank.report.charts import axis
from reelrank.report.run import Run
from reelrank.report.words import count

_STEPS_DRAWN = 12


def record(run: Run) -> Section:
    costs = _costs(run) if "steps" in run.record.tables and run.tables.stored("steps").exists else []
    return Section("The run", [*costs, _inputs(run), _settings(run)])


def _costs(run: Run) -> list[Card]:
    steps = run.read("steps")
    slow, large = (steps.sort(cost, descending=True).head(_STEPS_DRAWN) for cost in ("seconds", "peak_mb"))
    times = charts.ranking(list(slow["step"]), "Step", {"": slow["seconds"]}, axis("Seconds", ",.1f"))
    peaks = charts.ranking(
        list(large["step"]), "Step", {"": large["peak_mb"]}, axis("Peak memory, MB", ",.0f")
    )
    cells = [
        (step, f"{seconds:.2f}", f"{peak:,.0f}")
        for step, seconds, peak in steps["step", "seconds", "peak_mb"].rows()
    ]
    every = Grid(["Step", "Seconds", "Peak MB"], "wrr", cells, folded=f"All {count(len(steps), 'step')}")
    on_time = (
        f"The steps took {steps['seconds'].sum():,.1f} s in all; the slowest, “{slow['step'][0]}”, "
        f"took {slow['seconds'][0]:,.1f} s."
    )
    on_memory = f"The process peaked at {large['peak_mb'][0]:,.0f} MB, during “{large['step'][0]}”."
    return [
        Card("Time by step", on_time, ["steps"], times, [every]),
        Card("Memory by step", on_memory, ["steps"], peaks),
    ]


def _inputs(run: Run) -> Card:
    files = run.read("inputs")
    # Only the name: a shared page should not give away its author's folders.
    cells = [
        (PurePath(path).name, f"{size:,}", sha) for path, size, sha in files["path", "bytes", "sha256"].rows()
    ]
    finding = f"The run read {count(len(files), 'file')}, {count(sum(files['bytes']), 'byte')} in all."
    return Card("Inputs", finding, ["inputs"], grids=[Grid(["File", "Bytes", "SHA-256"], "lrw", cells)])


def _settings(run: Run) -> Card:
    rows = run.read("settings").rows()
    main = [row for row in rows if row[0] in ("split", "train_share", "k", "eval_share", "seed")]
    grids = [
        Grid(["Setting", "Value"], "lw", main),
        Grid(["Setting", "Value"], "lw", rows, folded=f"All {len(rows)} settings"),
    ]
    return Card(
        "Settings", "With the inputs, these decide every result on this page.", ["settings"], grids=grids
    )

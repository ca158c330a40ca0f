"""Small helpers that tests share."""

import json

import polars as pl
from click.testing import CliRunner

from reelrank.cli import main
from reelrank.listings import BUILT_IN

# Few trees keep the many small runs quick.
QUICK = {"eval_share": 0.3, "base_rounds": 15, "meta_rounds": 25, "xgboost_rounds": 10, "pool_size": 40}
QUICK |= {"network_steps": 24, "flagship_rounds": 25}
_BRIEFLY = {"sasrec": ":steps=6", "bpr": ":epochs=10", "als": ":iterations=3"}
EVERY = {name: name + (f"{_BRIEFLY[name]}:name={name}" if name in _BRIEFLY else "") for name in BUILT_IN}
LISTS = "select strategy, user_id, rank, movie_id, score from recommendations order by all"


def cli(*arguments, stdin=None):
    return CliRunner().invoke(
        main, [str(argument) for argument in arguments], input=stdin, catch_exceptions=False
    )


def cli_rows(*arguments):
    result = cli(*arguments, "--format", "json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def refusal(*arguments):
    """The message of a command that must fail cleanly."""
    result = cli(*arguments)
    assert result.exit_code != 0 and not result.stdout, result.output
    return result.stderr


def read_data(folder):
    return {path.stem: pl.read_csv(path) for path in folder.glob("*.csv")}


def write_data(folder, **frames):
    folder.mkdir(exist_ok=True)
    for name, frame in frames.items():
        frame.write_csv(folder / f"{name}.csv")
    return folder


def ratings_frame(rows):
    return pl.DataFrame(rows, ["userId", "movieId", "rating", "timestamp"], orient="row")


def quick_config(folder):
    path = folder / "quick.toml"
    path.write_text("\n".join(f"{name} = {value}" for name, value in QUICK.items()))
    return path


def folder_of(workspace, name):
    """Where the run's table or model of that name lies."""
    run = workspace.record
    keys = (
        [run.tables[name].key] if name in run.tables else [key for key in run.unlisted if f"/{name}-" in key]
    )
    [key] = keys
    return workspace.path / key


def stamps(workspace):
    folders = (folder for kind in ("tables", "models") for folder in (workspace.path / kind).glob("*"))
    return {folder.name: sorted(file.stat().st_mtime_ns for file in folder.iterdir()) for folder in folders}


def built_since(before, workspace):
    """The names of the tables and models that are new or rewritten, without their keys."""
    return {name.rpartition("-")[0] for name, stamp in stamps(workspace).items() if before.get(name) != stamp}

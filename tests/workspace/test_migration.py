"""format_1.zip holds synthetic data, the workspace that commit 8ca6a38 made of it, and a list that it served."""

import json
import shutil
from pathlib import Path

import duckdb
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support import cli, cli_rows

import reelrank


@pytest.fixture
def old(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format_1.zip"), tmp_path)
    return tmp_path / "workspace"


def stored(folder):
    assert json.loads((folder / "reelrank.json").read_text())["reelrank_format"] == 1
    return {table.name: pl.read_parquet(table) for table in (folder / "tables").iterdir()}


def assert_holds(workspace, tables):
    for name, rows in tables.items():
        assert_frame_equal(workspace.sql(f"from {name}"), rows, check_dtypes=False, check_exact=True)


def test_every_table_is_unchanged(old):
    tables = stored(old)
    assert {"leaderboard", "recommendations", "lists_theirs", "features", "all_movie_neighbours"} <= set(
        tables
    )
    assert_holds(reelrank.Workspace(old), tables)
    assert json.loads((old / "reelrank.json").read_text())["reelrank_format"] == 2
    with duckdb.connect(old / "reelrank.duckdb", read_only=True) as con:
        assert con.table("run1.leaderboard").shape[0] == len(tables["leaderboard"])


def test_it_opens_read_only_too(old, monkeypatch):
    tables = stored(old)
    monkeypatch.setattr("reelrank.workspace.store.Store.try_lock", lambda _: False)
    assert_holds(reelrank.Workspace(old), tables)
    assert stored(old)


def test_every_command_works_on_it_and_leaves_its_results(old, tmp_path):
    results = {
        name: rows
        for name, rows in stored(old).items()
        if name in ("leaderboard", "recommendations", "ratings", "train")
    }
    served = cli_rows("recommend", "--user", 1, "--strategy", "S3", "--workspace", old)
    released = json.loads((tmp_path / "recommended.json").read_text())
    assert [(row["movie_id"], row["score"]) for row in served] == [
        (row["movie_id"], max(row["score"], 0)) for row in released
    ]
    for command in (["top"], ["report"], ["tables"], ["settings"], ["runs"], ["export", tmp_path / "out"]):
        assert cli(*command, "--workspace", old).exit_code == 0
    assert_holds(reelrank.Workspace(old), results)

    board = cli_rows("evaluate", tmp_path / "out/theirs.run", "--name", "again", "--workspace", old)
    ndcg = {row["strategy"]: row["ndcg"] for row in board if (row["k"], row["cohort"]) == (10, "all")}
    before = dict(results["leaderboard"].filter(k=10, cohort="all")["strategy", "ndcg"].rows())
    assert ndcg == pytest.approx(before | {"again": before["theirs"]})


def test_its_settings_give_the_same_lists_in_a_new_run_beside_it(old, tmp_path):
    tables = stored(old)
    cli("settings", "--workspace", old, "--output", tmp_path / "run.toml")
    new = reelrank.benchmark(tmp_path / "demo", workspace=old, config=tmp_path / "run.toml")
    assert_holds(reelrank.Workspace(old, run="run1"), tables)
    lists = tables["recommendations"]  # The evaluated ones join the new run, as its split is the same.
    # The last bit of NumPy's exp, and so of a ranker's score, depends on the processor's vector instructions.
    assert_frame_equal(
        new.sql("from recommendations"), lists, check_row_order=False, rel_tol=1e-15, abs_tol=0
    )
    differences = new.compare("run1", "run2").filter(pl.col("strategy_a") == pl.col("strategy_b"))
    assert differences["paired"].all() and differences["difference"].abs().max() < 1e-12
    new.drop("run1")
    assert [folder.name for folder in old.glob("*/*") if "-" not in folder.name] == ["lists_theirs"]

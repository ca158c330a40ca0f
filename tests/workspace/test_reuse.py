"""A step runs again exactly when something it depends on has changed."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from polars.testing import assert_frame_equal
from support import LISTS, QUICK, built_since, folder_of, quick_config, stamps

import reelrank
from reelrank.sql_files import SQL_FOLDER

RECORDS = {"settings", "inputs", "steps", "fit_times"}


def rebuilt(workspace, data, **settings):
    before = stamps(workspace)
    reelrank.benchmark(data, workspace=workspace.path, **QUICK | settings)
    return built_since(before, workspace) - RECORDS


def test_nothing_reruns_for_another_budget_or_a_copy_of_the_data(demo_copy, demo_data, tmp_path):
    assert not rebuilt(demo_copy, demo_data, memory="3GB", threads=1)
    assert not rebuilt(demo_copy, shutil.copytree(demo_data, tmp_path / "demo"))
    assert len(demo_copy.runs()) == 1


def test_a_setting_reruns_only_what_uses_it(demo_copy, demo_data):
    changed = rebuilt(demo_copy, demo_data, xgboost_rounds=3)
    assert {"ensemble_xgboost_model", "lists_ensemble_xgboost", "leaderboard"} <= changed
    assert not changed & {"train", "features", "lightgbm_model", "lists_ensemble_lightgbm"}
    assert not rebuilt(demo_copy, demo_data)
    assert "lists_popularity" in rebuilt(demo_copy, demo_data, strategies="S1", k=12)
    assert {"network", "lists_sequence"} <= rebuilt(demo_copy, demo_data, strategies="sequence", effort=0.1)


def test_a_changed_file_reruns_what_reads_it(demo_copy, demo_data, tmp_path):
    data = shutil.copytree(demo_data, tmp_path / "demo")
    with (data / "tags.csv").open("a") as tags:
        tags.write("1,1,new,1000000000\n")
    changed = rebuilt(demo_copy, data, strategies="S1")
    assert {"tags", "movie_stats"} <= changed and not changed & {"raw_ratings", "train", "user_stats"}


def test_an_edit_reruns_only_the_steps_that_run_the_edited_code(demo_copy, demo_data, tmp_path):
    package = shutil.copytree(Path(reelrank.__file__).parent, tmp_path / "reelrank")
    shutil.copytree(SQL_FOLDER, package / "sql")
    edited = [
        "models/transitions.py",
        "data/splits/by_lot.py",
        "report/page.py",
        "workspace/store.py",
        "listings.py",
    ]
    for name in [*edited, "sql/metrics/mrr.sql"]:
        with (package / name).open("a") as file:
            file.write("\n-- edited\n" if name.endswith(".sql") else "\n# edited\n")
    before, options = stamps(demo_copy), ["--workspace", demo_copy.path, "--config", quick_config(tmp_path)]
    command = [sys.executable, "-m", "reelrank", "benchmark", demo_data, *options]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    of_flagship = {
        "transitions",
        "flagship_model",
        "flagship_candidates",
        "flagship_features",
        "lists_flagship",
        "pool_recall",
    }
    results = {
        "recommendations",
        "user_metrics",
        "leaderboard",
        "comparisons",
        "beyond_accuracy",
        "accuracy_by_activity",
    }
    assert built_since(before, demo_copy) - RECORDS == of_flagship | results


@pytest.mark.parametrize(
    "changes",
    [
        # Within a case, no change rebuilds what another one affects.
        {"meta_rate": 0.2, "xgboost_depth": 2, "flagship_rounds": 5, "bootstrap_samples": 100},
        {"base_rate": 0.3, "ease_ridge": 5},
        {"pool_size": 30, "left_out": "opinion"},
        {"half_life_days": 9, "ease_movies": 90},
    ],
    ids="+".join,
)
def test_a_rerun_with_other_settings_equals_a_fresh_run(demo, demo_copy, demo_data, tmp_path, changes):
    paths = (demo_copy.path, tmp_path / "new")
    reused, fresh = (reelrank.benchmark(demo_data, workspace=path, **QUICK | changes) for path in paths)
    assert_frame_equal(reused.sql(LISTS), fresh.sql(LISTS), check_exact=True)
    assert not fresh.sql(LISTS).equals(demo.sql(LISTS))


@pytest.mark.parametrize("mistake", ["file", "like", "query"])
def test_a_failed_run_loses_nothing(demo, demo_copy, demo_data, tmp_path, mistake):
    (tmp_path / "bad.csv").write_text("userId,movieId,rating,timestamp\n1,2,good,4\n")
    (tmp_path / "bad.sql").write_text("select movie_id + 9999 as movie_id, 1 as score from movies")
    changes = {
        "file": {"data": tmp_path / "bad.csv"},
        "like": {"like": 7},
        "query": {"seed": 1, "strategies": ["S3", tmp_path / "bad.sql"]},
    }
    before = stamps(demo_copy)
    with pytest.raises(reelrank.ReelrankError):
        reelrank.benchmark(workspace=demo_copy.path, **{"data": demo_data} | QUICK | changes[mistake])
    assert before.items() <= stamps(demo_copy).items() and demo_copy.settings == demo.settings
    assert_frame_equal(demo.sql(LISTS), demo_copy.sql(LISTS))
    assert not rebuilt(demo_copy, demo_data)


def test_a_deleted_table_is_made_again(demo, demo_copy, demo_data):
    shutil.rmtree(folder_of(demo_copy, "candidates"))
    reelrank.benchmark(demo_data, workspace=demo_copy.path, **QUICK)
    assert_frame_equal(
        demo.sql("from candidates order by all"), demo_copy.sql("from candidates order by all")
    )

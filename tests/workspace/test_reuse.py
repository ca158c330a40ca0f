"""A step runs again exactly when something it depends on has changed."""

import json
import shutil
from dataclasses import replace

import duckdb
import pytest
from polars.testing import assert_frame_equal
from support import LISTS, QUICK

import reelrank
from reelrank.settings import Settings
from reelrank.sql_files import sql_files


def stamps(workspace):
    folders = [*(workspace.path / "tables").iterdir(), *(workspace.path / "models").iterdir()]
    return {folder.name: sorted(file.stat().st_mtime_ns for file in folder.iterdir()) for folder in folders}


def rebuilt(workspace, data, **settings):
    before = stamps(workspace)
    reelrank.benchmark(data, workspace=workspace.path, **QUICK | settings)
    return {name for name, stamp in stamps(workspace).items() if before.get(name) != stamp}


def test_nothing_reruns_for_another_budget_or_a_copy_of_the_data(demo_copy, demo_data, tmp_path):
    assert rebuilt(demo_copy, demo_data, memory="3GB", threads=1) <= {"steps"}
    assert rebuilt(demo_copy, shutil.copytree(demo_data, tmp_path / "demo")) <= {"inputs", "steps"}


def test_a_setting_reruns_only_what_uses_it(demo_copy, demo_data):
    changed = rebuilt(demo_copy, demo_data, xgboost_rounds=3)
    assert {"ensemble_xgboost_model", "lists_ensemble_xgboost", "leaderboard"} <= changed
    assert not changed & {"train", "features", "lightgbm_model", "lists_ensemble_lightgbm"}


def test_a_changed_file_or_query_reruns_what_reads_it(demo_copy, demo_data, tmp_path, monkeypatch):
    data = shutil.copytree(demo_data, tmp_path / "demo")
    with (data / "tags.csv").open("a") as tags:
        tags.write("1,1,new,1000000000\n")
    changed = rebuilt(demo_copy, data, strategies="S1")
    assert {"tags", "movie_stats"} <= changed and not changed & {"ratings", "train", "user_stats"}

    query = sql_files()["user_metrics"]
    monkeypatch.setitem(sql_files(), "user_metrics", replace(query, text=query.text + "\n-- edited"))
    changed = rebuilt(demo_copy, data, strategies="S1")
    assert {"user_metrics", "leaderboard"} <= changed and "recommendations" not in changed

    monkeypatch.setattr("reelrank.workspace.facts._code_version", lambda: "another")
    assert "ratings" in rebuilt(demo_copy, data, strategies="S1")


def test_every_setting_is_recorded_by_something_it_affects(demo):
    entries = json.loads((demo.path / "reelrank.json").read_text())["entries"]
    recorded = {fact for name, entry in entries.items() if name != "settings" for fact in entry["facts"]}
    assert set(Settings().as_dict()) - recorded == {"cutoff"}  # which user-time does not use


@pytest.mark.parametrize(
    "changes",
    [
        # Within a case, no change rebuilds what another one affects.
        {"meta_rate": 0.2, "flagship_rounds": 5, "bootstrap_samples": 100},
        {"base_rate": 0.3, "ease_ridge": 5},
        {"pool_size": 30, "network_steps": 20},
        {"half_life_days": 9, "ease_movies": 90},
        {"leaves": 4, "xgboost_depth": 2, "left_out": "opinion"},
        {"k": 12},
    ],
    ids="+".join,
)
def test_a_rerun_with_other_settings_equals_a_fresh_run(demo, demo_copy, demo_data, tmp_path, changes):
    paths = (demo_copy.path, tmp_path / "new")
    reused, fresh = (reelrank.benchmark(demo_data, workspace=path, **QUICK | changes) for path in paths)
    assert_frame_equal(reused.sql(LISTS), fresh.sql(LISTS), check_exact=True)
    assert not fresh.sql(LISTS).equals(demo.sql(LISTS))


def test_an_upgrade_renews_serving_models_and_keeps_the_results(demo_copy, monkeypatch):
    demo_copy.recommend(user=1, strategy="S3")
    before = stamps(demo_copy)
    monkeypatch.setattr("reelrank.workspace.facts._code_version", lambda: "another")
    reelrank.Workspace(demo_copy.path).recommend(user=1, strategy="S3")
    changed = {name for name, stamp in before.items() if stamps(demo_copy).get(name) != stamp}
    assert "all_movie_neighbours" in changed and all(name.startswith("all_") for name in changed)


def test_an_interrupted_run_leaves_no_stale_table(demo_copy, demo_data, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("reelrank.evaluate.benchmark.record_inputs", interrupt)
    with pytest.raises(KeyboardInterrupt):
        reelrank.benchmark(demo_data, workspace=demo_copy.path, like=3, **QUICK)
    with duckdb.connect(demo_copy.path / "reelrank.duckdb", read_only=True) as con:
        shown = {name for (name,) in con.sql("show tables").fetchall()}
    assert "train" in shown and not shown & {"leaderboard", "recommendations", "truth", "movie_stats"}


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
    assert stamps(demo_copy) == before and demo_copy.settings == demo.settings
    assert_frame_equal(demo.sql(LISTS), demo_copy.sql(LISTS))
    assert rebuilt(demo_copy, demo_data) <= {"steps"}


def test_a_deleted_table_is_made_again(demo, demo_copy, demo_data):
    shutil.rmtree(demo_copy.path / "tables" / "candidates")
    reelrank.benchmark(demo_data, workspace=demo_copy.path, **QUICK)
    assert_frame_equal(
        demo.sql("from candidates order by all"), demo_copy.sql("from candidates order by all")
    )

import re
import shlex
import subprocess
import sys

import pytest
from support import cli, cli_rows, quick_config, ratings_frame, read_data, refusal, write_data

import reelrank
from reelrank.listings import BUILT_IN, DEFAULTS


def test_the_printed_leaderboard(demo_copy, demo_data, tmp_path):
    result = cli("benchmark", demo_data, "--workspace", demo_copy.path, "--config", quick_config(tmp_path))
    best = demo_copy.sql("from leaderboard where cohort = 'warm' and k = 10 order by ndcg desc").row(
        0, named=True
    )
    assert re.search(rf"Winner: (S\d )?{best['strategy']}, with NDCG@10 {best['ndcg']:.4f}", result.stdout)
    assert all(re.search(rf"{BUILT_IN[name].label or ''} +{name} ", result.stdout) for name in DEFAULTS)
    assert "SYNTHETIC" in result.stdout and "A like is a rating of 4 or more" in result.stderr
    assert len(result.stdout.splitlines()) < 40 and result.stdout.count(" popularity ") == 1
    assert "NDCG@10 is 1 if" in result.stdout

    suggested = re.search(r"reelrank (recommend .*?) +#", result.stdout)[1]
    assert (
        len(cli_rows(*shlex.split(suggested), *["--strategy", "S1"] * ("--strategy" not in suggested))) == 10
    )
    options = ["benchmark", demo_data, "--workspace", demo_copy.path, "--config", quick_config(tmp_path)]
    full = cli(*options, "--full").stdout
    assert full == cli(*options, "--format", "table").stdout and full.count(" popularity ") >= 4


def test_stored_settings_repeat_a_run(demo_data, tmp_path):
    options = ["--strategies", "s1, item-cf", "--k", 3, "--like", 4.5, "--seed", 7, "--split", "global-time"]
    first = cli_rows("benchmark", demo_data, "--workspace", tmp_path / "a", *options)
    cli("settings", "--workspace", tmp_path / "a", "--output", tmp_path / "run.toml")
    assert first == cli_rows(
        "benchmark", demo_data, "--workspace", tmp_path / "b", "--config", tmp_path / "run.toml"
    )
    assert {(row["strategy"], row["k"], row["data"]) for row in first} == {
        ("popularity", 3, "synthetic"),
        ("item_cf", 3, "synthetic"),
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--strategies", "magic"], "Unknown strategy 'magic'"),
        (["--strategies", "absent.sql"], "absent.sql does not exist"),
        (["--k", 0], "k must be a whole number from 1"),
        (["--eval-share", 15], "eval_share must be a number"),
        (["--memory", "lots"], "such as 800MB or 2GB"),
        (["--memory", "100MB"], "Use --memory"),
        (["--cutoff", "2010-01-01"], "add --split global-time"),
        (["--split", "global-time", "--cutoff", "1900-01-01"], "nothing to train on"),
        (["--split", "global-time", "--cutoff", "2200-01-01"], "no eval user has a held-out like"),
        (["--shots", 3], "add --split new-user"),
        (["--split", "given"], "needs --test FILE"),
        (["--like", "most"], "like must be a number or all"),
        (["--core", 5000], "No rating is left"),
        (["--run", "main"], "cannot be called 'main'"),
        (["--strategies", "ease:rige=5"], "Did you mean ridge?"),
        (["--strategies", "ease:ridge=0"], "ease_ridge must be a number"),
        (["--seed", 1, "--seed", 2], "--seed takes one value"),
    ],
)
def test_bad_options_are_named(demo_data, warm_cache, options, message):
    assert message in refusal("benchmark", demo_data, "--workspace", warm_cache, *options)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "ratings.csv"),
        ("", "empty"),
        ("userId,movieId,rating,timestamp\n1,2,3,4\n1,3,good,5\n", "line 3"),
    ],
)
def test_bad_files_are_named(tmp_path, text, message):
    if text is not None:
        (tmp_path / "ratings.csv").write_text(text)
    assert message in refusal("benchmark", tmp_path / "ratings.csv", "--workspace", tmp_path / "w")


def test_a_misspelt_setting_is_named(demo_data, tmp_path):
    (tmp_path / "run.toml").write_text("neighbors = 5")
    assert "Did you mean neighbours?" in refusal("benchmark", demo_data, "--config", tmp_path / "run.toml")


def test_genre_strategies_step_aside_without_a_movies_file(demo_data, tmp_path):
    data = write_data(tmp_path / "data", ratings=read_data(demo_data)["ratings"].drop("rating"))
    result = cli("benchmark", data, "--workspace", tmp_path / "w", "--config", quick_config(tmp_path))
    assert "Leaving out genre and recent_genre: the data has no genres" in result.stderr
    run = reelrank.Workspace(tmp_path / "w")
    assert set(run.leaderboard()["strategy"]) == set(DEFAULTS) - {"genre", "recent_genre"}
    assert "has no genres" in refusal("benchmark", data, "--workspace", run.path, "--strategies", "genre")


def test_top_filters_and_never_displaces_a_benchmark(demo_copy, tmp_path):
    rows = [(1, 1, 5.0, 1), (1, 2, 4.0, 2), (2, 2, 5.0, 1), (3, 2, 4.5, 1), (2, 3, 1.5, 2)]
    other = write_data(tmp_path / "other", ratings=ratings_frame(rows))
    ranked = {
        damping: cli_rows("top", other, "--damping", damping, "--workspace", demo_copy.path)
        for damping in (0, 9)
    }
    assert [(row["movie_id"], row["score"]) for row in ranked[0]] == [(1, 5), (2, 4.5), (3, 1.5)]
    assert [(row["movie_id"], row["score"]) for row in ranked[9]] == [(2, 4.125), (1, 4.1), (3, 3.75)]
    assert len(demo_copy.leaderboard()) > 0

    comedies = cli_rows("top", "--genre", "comedy", "--year", "1980-", "-n", 5, "--workspace", demo_copy.path)
    assert len(comedies) == 5 and all("Comedy" in row["genres"] and row["year"] >= 1980 for row in comedies)
    assert "Choose from" in refusal("top", "--genre", "opera", "--workspace", demo_copy.path)


def test_help_version_and_completion_load_no_numerical_library():
    code = "import sys, reelrank.cli; print({'numpy', 'duckdb', 'polars'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
    assert re.fullmatch(r"reelrank, version \d+\.\d+\.\d+\n", cli("--version").stdout)
    completing = {"_REELRANK_COMPLETE": "bash_complete", "COMP_WORDS": "reelrank rec", "COMP_CWORD": "1"}
    assert (
        subprocess.check_output([sys.executable, "-m", "reelrank"], env=completing, text=True)
        == "plain,recommend\n"
    )

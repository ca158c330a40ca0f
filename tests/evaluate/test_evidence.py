"""No result is claimed that the data does not support, and none rests on the order of rows."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest
import pytrec_eval
from support import cli, ratings_frame, read_data, refusal, write_data

import reelrank
from reelrank.sources.synth import synthesize


@pytest.fixture
def small(demo_data, warm_cache):
    return reelrank.benchmark(demo_data, workspace=warm_cache, strategies="S1,S3", k=10)


def test_a_handful_of_users_gives_no_winner(demo_data, warm_cache):
    result = cli(
        "benchmark", demo_data, "--workspace", warm_cache, "--strategies", "S1,S3", "--eval-share", 0.01
    )
    run = reelrank.Workspace(warm_cache)
    assert (
        "No winner" in result.stdout
        and "too few to judge" in result.stdout
        and "winner\n" not in result.stdout
    )
    assert run.sql("select count(winner), bool_and(within_noise) from comparisons").row(0) == (0, True)
    assert "<h1>No winner" in run.report().read_text("utf-8") and run.runs()["winner"].item() is None


def test_no_hit_gives_no_winner(tmp_path):
    rows = [(user, movie, 5, movie) for user in range(30) for movie in (user % 3, user % 3 + 1, 100 + user)]
    data = write_data(tmp_path / "data", ratings=ratings_frame(rows))
    result = cli("benchmark", data, "--workspace", tmp_path / "w", "--eval-share", 1, "--strategies", "S1,S3")
    assert "No winner: no strategy has a single hit" in result.stdout


def test_a_ranker_with_too_little_data_steps_aside(tmp_path):
    rows = [(user, movie, 5, movie) for user in range(4) for movie in range(user, user + 9)]
    data = write_data(tmp_path / "data", ratings=ratings_frame(rows))
    result = cli("benchmark", data, "--workspace", tmp_path / "w", "--eval-share", 1, "--strategies", "S1,S7")
    assert result.exit_code == 0 and "popularity" in result.stdout
    assert "Leaving out ensemble_lightgbm: there is too little data" in result.stderr


def test_a_split_that_leaves_most_users_nothing_says_so(demo_data, warm_cache):
    first = read_data(demo_data)["ratings"].group_by("userId").agg(pl.min("timestamp"))["timestamp"]
    cutoff = pl.from_epoch(pl.Series([int(first.quantile(0.2))]))[0]
    options = ["--strategies", "S1", "--split", "global-time", "--cutoff", cutoff]
    assert (
        "users with no train rows" in cli("benchmark", demo_data, "--workspace", warm_cache, *options).stderr
    )


def tied_lists(run):
    """Ten entries a user with one score: their hits, then misses."""
    return run.sql("""
        select user_id, movie_id, 1.0 as score
        from eval_users cross join movies anti join train using (user_id, movie_id)
        left join (select *, true as is_hit from truth) using (user_id, movie_id)
        qualify row_number() over (partition by user_id order by is_hit, movie_id) <= 10
        order by user_id, is_hit""").cast({"score": pl.Float64})


def ndcg_of(run, name):
    return run.leaderboard().filter(strategy=name, cohort="all")["ndcg"].item()


def test_row_order_settles_no_tie(small):
    lists = tied_lists(small)
    small.evaluate(lists, name="first")
    small.evaluate(lists.reverse(), name="last")
    assert 0 < ndcg_of(small, "first") == ndcg_of(small, "last") < 1


def test_a_trec_run_breaks_ties_as_trec_eval_does(small, tmp_path):
    lines = [f"{user} Q0 {movie} 1 1.0 mine" for user, movie, _ in tied_lists(small).rows()]
    (tmp_path / "mine.run").write_text("\n".join(lines))
    small.evaluate(tmp_path / "mine.run")
    small.export(tmp_path / "out")
    truth = pytrec_eval.parse_qrel((tmp_path / "out/truth.qrels").read_text().splitlines())
    theirs = pytrec_eval.RelevanceEvaluator(truth, {"ndcg_cut.10"}).evaluate(pytrec_eval.parse_run(lines))
    assert ndcg_of(small, "mine") == pytest.approx(np.mean([user["ndcg_cut_10"] for user in theirs.values()]))


def test_lists_that_are_short_for_a_later_k_are_named(small, demo_data):
    small.evaluate(tied_lists(small), name="ten")
    result = cli("benchmark", demo_data, "--workspace", small.path, "--strategies", "S1", "--k", 20)
    assert "ten has lists that are too short for k = 20" in result.stderr and " ten " in result.stdout


def test_an_export_folder_holds_one_split(small, demo_data, tmp_path):
    small.export(tmp_path / "out")
    (tmp_path / "out/mine.run").write_text("precious")
    reelrank.benchmark(demo_data, workspace=small.path, strategies="S1", split="random").export(
        tmp_path / "out"
    )
    assert {path.name for path in (tmp_path / "out").glob("*.run")} == {"popularity.run", "mine.run"}


def test_one_account_that_would_take_all_the_time_is_refused(demo_data, tmp_path):
    bot = ratings_frame([(9999, movie, 5.0, 1_400_000_000 + movie) for movie in range(25_000)])
    data = write_data(tmp_path / "data", ratings=pl.concat([read_data(demo_data)["ratings"], bot]))
    message = refusal("benchmark", data, "--workspace", tmp_path / "w", "--strategies", "S3")
    assert "User 9999 has 22,499 likes, over the limit of 20,000" in message and "max_user_likes" in message


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_many_genres_stay_within_the_budget(tmp_path):
    synthesize(data := tmp_path / "data", users=1200, movies=4000, ratings=40_000)
    own_genres = pl.concat_str([pl.format(f"{{}}{letter}", "movieId") for letter in "abcde"], separator="|")
    write_data(data, movies=read_data(data)["movies"].with_columns(genres=own_genres))
    code = f"""
import reelrank
reelrank.benchmark({str(data)!r}, strategies="flagship", memory="900MB", network_steps=2, flagship_rounds=2)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])"""
    assert int(subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path)) * 1024 < 900e6

import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support import EVERY, QUICK, cli, cli_rows, read_data, refusal

import reelrank

USER = 7


@pytest.fixture(scope="module")
def own_ratings(demo_data):
    return read_data(demo_data)["ratings"].filter(userId=USER)


@pytest.mark.parametrize("strategy", EVERY.values(), ids=EVERY)
def test_an_id_a_file_the_batch_export_and_a_saved_model_agree(served, own_ratings, tmp_path, strategy):
    own_ratings.reverse().write_csv(tmp_path / "mine.csv")
    by_id = served.recommend(user=USER, strategy=strategy)
    assert len(by_id) == 10 and not set(by_id["movie_id"]) & set(own_ratings["movieId"])
    assert by_id["reason"].str.len_chars().min() > 5 and by_id["reason"].null_count() == 0
    assert_frame_equal(
        by_id, served.recommend(ratings=tmp_path / "mine.csv", strategy=strategy), check_exact=True
    )
    assert served.recommend_all(tmp_path / "all.parquet", strategy=strategy) == 300
    everyone = pl.read_parquet(tmp_path / "all.parquet")
    assert_frame_equal(by_id, everyone.filter(user_id=USER).drop("user_id", "data"), check_exact=True)
    model = served.fit(tmp_path / "model", strategy=strategy)
    assert_frame_equal(by_id, model.recommend(user=USER), check_exact=True)


@pytest.mark.parametrize("strategy", ["flagship", "item_cf", "ensemble_lightgbm"])
def test_filters_still_give_a_full_list(served, own_ratings, strategy):
    rated = served.sql("from movies where genres like '%Comedy%' and year < 2005")
    unseen = set(rated["movie_id"]) - set(own_ratings["movieId"])
    movies = served.recommend(user=USER, strategy=strategy, genre="comedy", year="-2004", n=999)
    assert len(unseen) > 10 and sorted(movies["movie_id"]) == sorted(unseen)


@pytest.mark.parametrize("times", [pl.col("timestamp") + 10**9, pl.lit(2 * 10**9), pl.lit(None)])
def test_late_equal_or_missing_dates_still_give_a_personal_list(served, own_ratings, tmp_path, times):
    own_ratings.with_columns(timestamp=times).write_csv(tmp_path / "mine.csv")
    movies, dated = served.recommend(ratings=tmp_path / "mine.csv"), served.recommend(user=USER, n=50)
    assert len(set(movies["movie_id"]) & set(dated["movie_id"])) >= 7


def test_titles_on_the_command_line(served):
    liked = served.sql(
        "select movie_id, title from movies join movie_totals using (movie_id) order by rating_count desc limit 3"
    )
    rows = cli_rows(
        "recommend", "--like-movie", *liked["title"].str.to_lowercase(), "-n", 30, "--workspace", served.path
    )
    assert len(rows) == 30 and not {row["movie_id"] for row in rows} & set(liked["movie_id"])


def test_unmatched_rows_are_listed(served, tmp_path):
    title = served.sql("select min(title) from movies").item()
    pl.DataFrame({"Title": [title, "No Such Film"], "Rating": [5, 4]}).write_csv(tmp_path / "mine.csv")
    result = cli("recommend", "--ratings", tmp_path / "mine.csv", "--workspace", served.path)
    assert (
        result.exit_code == 0
        and "left out 1 rows" in result.stderr
        and "line 3: No Such Film" in result.stderr
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--user", 1, "--tag", "zzz"], "No movie has the tag"),
        (["--user", 1, "--all-users"], "either --all-users"),
        (["--user", 1, "--novelty", 2], "novelty must be a number from 0 to 1"),
        (["--user", 1, "--novelty", 1, "--strategy", "S1"], "Only the flagship"),
        (["--all-users"], "needs --output"),
        (["--user", 1, "--year", "nineties"], "Year must look like"),
        (["--user", 1, "--year", "1700"], "No movie of the catalogue passes"),
        (["--like-movie", "zzzzqqq"], "No movie matches"),
    ],
)
def test_mistakes_are_named(served, options, message):
    assert message in refusal("recommend", *options, "--workspace", served.path)


def test_serving_ignores_folds_and_reaches_every_movie(served, demo_data, tmp_path):
    run = reelrank.benchmark(demo_data, workspace=tmp_path, strategies="S1", **QUICK | {"eval_share": 1})
    assert run.recommend(user=USER).equals(served.recommend(user=USER))
    unseen = run.sql(
        f"select movie_id from movies except select movie_id from ratings where user_id = {USER}"
    )
    assert set(run.recommend(user=USER, n=1000)["movie_id"]) == set(unseen["movie_id"])


def test_novelty_trades_familiar_movies_for_little_known_ones(served, tmp_path):
    counts = served.sql("select movie_id, count(*) as ratings from ratings group by 1")

    def fame(*novelty):
        output = tmp_path / f"{novelty}.parquet"
        cli("recommend", "--all-users", *novelty, "--output", output, "--workspace", served.path)
        return pl.read_parquet(output).join(counts, on="movie_id")["ratings"].mean()

    familiar, between, novel = (fame("--novelty", n) for n in (0, 0.1, 1))
    assert fame() == familiar > between > novel and novel < 0.7 * familiar


def test_a_watched_but_unrated_movie_stays_off_the_list(served, own_ratings, tmp_path):
    first = served.recommend(user=USER)["movie_id"][0]
    (tmp_path / "mine.csv").write_text(own_ratings.write_csv() + f"{USER},{first},,\n")
    assert first not in served.recommend(ratings=tmp_path / "mine.csv")["movie_id"]


def test_a_log_of_titles_is_searched_by_title(demo_data, tmp_path):
    data = read_data(demo_data)
    log = data["ratings"].join(data["movies"], on="movieId").select("userId", "title", "rating", "timestamp")
    log.write_csv(tmp_path / "log.csv")
    run, title = (
        reelrank.benchmark(tmp_path / "log.csv", workspace=tmp_path / "what?", strategies="S1"),
        log["title"].mode()[0],
    )
    similar = run.similar(title.lower())
    assert similar["title"].equals(similar["movie_id"]) and similar["score"][0] > 0


def test_a_loaded_workspace_sees_a_later_run(demo_copy, demo_data):
    before = demo_copy.recommend(user=USER, strategy="S1")
    reelrank.benchmark(demo_data, workspace=demo_copy.path, strategies="S1", like=5, **QUICK)
    assert demo_copy.recommend(user=USER, strategy="S1")["score"].max() < before["score"].max()


def test_a_changed_log_is_announced(demo_data, tmp_path):
    data = shutil.copytree(demo_data, tmp_path / "data")
    reelrank.benchmark(data, workspace=tmp_path / "w", strategies="S1")
    command = ["recommend", "--user", USER, "--strategy", "S1", "--workspace", tmp_path / "w"]
    (data / "ratings.csv").touch()
    before = cli(*command)
    with (data / "ratings.csv").open("a") as log:
        log.write("1,1,5.0,1500000000\n")
    after = cli(*command)
    assert "has changed" not in before.stderr and "ratings.csv has changed since run1" in after.stderr
    assert after.stdout == before.stdout != ""


def test_an_unknown_user_gets_the_chart_and_is_told(served):
    result = cli("recommend", "--user", "nobody", "--workspace", served.path, "--format", "csv")
    assert "No user has the id nobody" in result.stderr and "the current chart" in result.stderr
    chart = served.recommend(like=served.recommend(n=99)["movie_id"][-1], strategy="trending")
    assert pl.read_csv(result.stdout_bytes)["movie_id"].to_list() == chart["movie_id"].to_list()

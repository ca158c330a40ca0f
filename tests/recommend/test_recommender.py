import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support import EVERY, QUICK, cli, cli_rows, read_data, refusal

import reelrank

USER = 7


@pytest.fixture(scope="module")
def served(demo, tmp_path_factory):
    return reelrank.Workspace(shutil.copytree(demo.path, tmp_path_factory.mktemp("served") / "w"))


@pytest.fixture(scope="module")
def own_ratings(demo_data):
    return read_data(demo_data)["ratings"].filter(userId=USER)


@pytest.mark.parametrize("strategy", EVERY.values(), ids=EVERY)
def test_an_id_a_file_and_the_batch_export_agree(served, own_ratings, tmp_path, strategy):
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


@pytest.mark.parametrize("strategy", ["flagship", "item_cf", "ensemble_lightgbm"])
def test_filters_still_give_a_full_list(served, own_ratings, strategy):
    rated = served.sql(
        "from movies semi join movie_totals using (movie_id) where genres like '%Comedy%' and year < 2005"
    )
    unseen = set(rated["movie_id"]) - set(own_ratings["movieId"])
    movies = served.recommend(user=USER, strategy=strategy, genre="comedy", year="-2004", n=999)
    assert len(unseen) > 10 and sorted(movies["movie_id"]) == sorted(unseen)


def test_item_cf_names_the_like_that_adds_most(served):
    for movie, reason in served.recommend(user=USER, strategy="item_cf")["movie_id", "reason"].rows():
        sources = served.sql(
            "select title, similarity from ratings join all_movie_neighbours using (movie_id) "
            "join movies using (movie_id) "
            f"where user_id = {USER} and rating >= 4 and neighbour_id = {movie}"
        )
        assert (
            reason.removeprefix("because you liked ")
            in sources.filter(pl.col("similarity") == pl.max("similarity"))["title"]
        )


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

    similar = cli_rows("similar", liked["title"][0], "--workspace", served.path)
    nearest = served.sql(
        f"from all_movie_neighbours where movie_id = {liked['movie_id'][0]} order by similarity desc limit 10"
    )
    assert [row["score"] for row in similar] == nearest["similarity"].to_list()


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
        (["--user", "nobody"], "No user has the id nobody"),
        (["--user", 1, "--all-users"], "exactly one"),
        (["--user", 1, "--novelty", 2], "novelty must be a number from 0 to 1"),
        (["--user", 1, "--novelty", 1, "--strategy", "S1"], "Only the flagship"),
        (["--all-users"], "needs --output"),
        (["--user", 1, "--year", "nineties"], "Year must look like"),
        (["--user", 1, "--year", "1700"], "No rated movie passes"),
        (["--like-movie", "zzzzqqq"], "No movie matches"),
    ],
)
def test_mistakes_are_named(served, options, message):
    assert message in refusal("recommend", *options, "--workspace", served.path)


def test_serving_ignores_folds_and_reaches_every_movie(served, demo_data, tmp_path):
    run = reelrank.benchmark(demo_data, workspace=tmp_path, strategies="S1", **QUICK | {"eval_share": 1})
    assert run.recommend(user=USER).equals(served.recommend(user=USER))
    unseen = run.sql(
        f"select distinct movie_id from ratings except select movie_id from ratings where user_id = {USER}"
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

"""Published and independently computed figures."""

import duckdb
import pytest
from support import cli, cli_rows

import reelrank
from reelrank.sql_files import sql_files


@pytest.fixture(scope="module")
def small(small_movielens, tmp_path_factory):
    return reelrank.benchmark(small_movielens, workspace=tmp_path_factory.mktemp("small"), strategies="S1")


def test_split_of_ml_latest_small(small):
    counts = (
        "select (select count(*) from train), (select count(*) from test), count(distinct user_id) from truth"
    )
    assert small.sql(counts).row(0) == (90_153, 10_683, 573)
    assert small.sql("select avg(rating) from train").item() == pytest.approx(3.505380, abs=5e-7)
    assert small.sql("select avg(rating) from ratings").item() == pytest.approx(3.501557, abs=5e-7)
    most_liked = small.sql("select movie_id, like_count from movie_stats order by movie_index limit 5")
    assert most_liked.rows() == [(318, 260), (356, 234), (296, 233), (2571, 217), (593, 214)]


@pytest.mark.parametrize(
    ("damping", "expected"),
    [
        (1, [(6460, 4.6669), (177593, 4.6113), (53, 4.5005), (99, 4.5005)]),
        (5, [(318, 4.4146), (1104, 4.2803), (177593, 4.2698)]),
    ],
)
def test_top_of_ml_latest_small(small, damping, expected):
    rows = cli_rows("top", "--damping", damping, "-n", len(expected), "--workspace", small.path)
    assert [(row["movie_id"], round(row["score"], 4)) for row in rows] == expected


def test_damping_chosen_on_ml_latest_small(small):
    assert (
        "λ = 2.5, which has the lowest held-out RMSE (0.9992)" in cli("top", "--workspace", small.path).stderr
    )
    # The figure of 1.0334 that is quoted for λ = 50 has μ rounded to 3.5; this query shows both.
    row_by_row = """
        select sqrt(avg((rating - (coalesce(total, 0) + 50 * {}) / (coalesce(n, 0) + 50)) ** 2)) from test
        left join (select movie_id, sum(rating) total, count(*) n from train group by 1) using (movie_id)"""
    assert small.sql(row_by_row.format(3.5)).item() == pytest.approx(1.0334, abs=5e-5)
    ours = small.sql("select rmse from damping_errors where damping = 50").item()
    assert ours == pytest.approx(small.sql(row_by_row.format(3.505380)).item(), abs=1e-6)


@pytest.mark.parametrize(
    ("total", "count", "damping", "expected"),
    [
        (10, 2, 1, 4.509),
        (49.5, 11, 1, 4.419),
        (49.5, 11, 2, 4.350),
        (49.5, 11, 3, 4.291),
        (281_788, 63_366, 1, 4.447),
    ],
)
def test_damped_means_published_for_ml_20m(total, count, damping, expected):
    everything = 20_000_263
    with duckdb.connect() as con:
        con.execute("create table movie_totals (movie_id int, rating_sum double, rating_count bigint)")
        rest = [3.525529 * everything - total, everything - count]  # makes μ that of ML-20M
        con.execute("insert into movie_totals values (1, ?, ?), (2, ?, ?)", [total, count, *rest])
        con.execute(
            "create table movies as select movie_id, '' title, 0 as year, '' genres from movie_totals"
        )
        con.execute("create table movie_split_totals as select movie_id, 0 train_likes from movie_totals")
        con.execute(f"set variable damping = {damping}")
        [(score,)] = con.sql(sql_files()["top_movies"].text).filter("movie_id = 1").select("score").fetchall()
    assert score == pytest.approx(expected, abs=5e-4)

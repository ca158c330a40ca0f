"""The bulk of a column settles its scale and form; a value far outside is a bad row."""

from datetime import datetime

import duckdb
import numpy as np
import polars as pl
import pytest

from reelrank.errors import ReelrankError
from reelrank.sql_files import sql_files

RANDOM = np.random.default_rng(0)
STARS = RANDOM.choice([1, 2, 3, 3.5, 4, 4.5, 5], 5000)
YEAR = 365 * 86_400


def changed(log, column, value):
    return log.with_columns(log[column].clone().scatter(500, value))


def as_days(log):
    return log.with_columns(pl.from_epoch("timestamp").dt.strftime("%Y%m%d"))


def as_text(log):
    return log.with_columns(pl.from_epoch("timestamp").dt.strftime("%Y-%m-%d %H:%M:%S"))


def as_day_numbers(log):
    return log.with_columns(pl.col("timestamp") // 86_400 + 25_569)


@pytest.mark.parametrize(
    ("form", "column", "value", "reason"),
    [
        (None, "rating", 5.5, "the rating is far outside .* top is 5: '5.5'"),
        (None, "rating", 99.0, "the rating is far outside .* top is 5: '99.0'"),
        (None, "rating", -1.0, "the rating is far outside .*: '-1.0'"),
        (None, "timestamp", 4_070_908_800, "the time is far after the others.*: '4070908800'"),
        (None, "timestamp", 0, "the time looks cut off: '0'"),
        (as_days, "timestamp", "0", "the time is unreadable: '0'"),
        (as_day_numbers, "timestamp", 0, "the time is unreadable: '0'"),
        (as_text, "timestamp", "1970-01-01 00:00:00", "the time looks cut off"),
        (as_text, "timestamp", "9999-12-31", "the time is far after"),
    ],
)
def test_a_stray_is_a_bad_row(log, write, stage, form, column, value, reason):
    log = form(log) if form else log
    path = write("log.csv", changed(log, column, value).write_csv())
    with pytest.raises(ReelrankError, match=f"log.csv, line 502: {reason}.*--skip-bad-rows"):
        stage(path)
    staged = stage(path, skip_bad_rows=True)
    rest = write("rest.csv", pl.concat([log[:500], log[501:]]).write_csv())
    assert staged["raw_ratings"] == stage(rest)["raw_ratings"]
    assert staged["raw_ratings"][0][3].year > 2000
    assert [row[1:3] for row in staged["skipped_ratings"]] == [(502, str(value))]


@pytest.mark.parametrize(
    ("form", "column", "value", "kept"),
    [
        (None, "rating", 0.0, 0),
        (None, "rating", 0.5, 0.5),
        (None, "timestamp", 16 * YEAR, datetime(1985, 12, 28)),
        (as_text, "timestamp", "1962-10-05", datetime(1962, 10, 5)),
        (as_text, "timestamp", "2013-01-01", datetime(2013, 1, 1)),
    ],
)
def test_a_rare_value_is_not_a_stray(log, write, stage, form, column, value, kept):
    path = write("log.csv", changed(form(log) if form else log, column, value).write_csv())
    assert kept in stage(path)["raw_ratings"][500][2:]


def test_strays_can_be_kept(log, write, stage):
    path = write("log.csv", changed(log, "rating", 7.0).write_csv())
    with pytest.raises(ReelrankError, match="--keep-strays"):
        stage(path)
    assert stage(path, keep_strays=True)["raw_ratings"][500][2] == 7


def test_blank_lines_and_a_title_count_towards_the_line(log, write, stage):
    text = "Export\n\n" + changed(log, "rating", 99.0).write_csv().replace("\n", "\n\n", 3)
    with pytest.raises(ReelrankError, match="line 507: the rating is far outside"):
        stage(write("log.csv", text))


def test_a_long_tail_of_counts_is_kept(log, write, stage):
    plays = RANDOM.zipf(2, len(log)).clip(1, 5000)
    staged = stage(write("log.csv", log.with_columns(rating=plays).write_csv()))
    assert [row[2] for row in staged["raw_ratings"]] == plays.tolist()


def test_one_date_in_the_other_order_is_a_bad_row(log, write, stage):
    dated = log.with_columns(pl.from_epoch("timestamp").dt.strftime("%m/%d/%Y"))
    with pytest.raises(ReelrankError, match="line 502: the time is unreadable: '20/12/2005'"):
        stage(write("log.csv", changed(dated, "timestamp", "20/12/2005").write_csv()))


def scale_of(values):
    con = duckdb.connect()
    con.register("given", pl.DataFrame({"rating": np.asarray(values, float)}))
    con.execute("create table rating_counts as select rating, count(*) as row_count from given group by 1")
    [row] = con.execute(sql_files()["column_scale"].text).fetchall()
    return row


SCALES = {
    "stars": (STARS, 5),
    "one 5.5": ([*STARS, 5.5], 5),
    "a few 99s": ([*STARS, 99, 99, 50], 5),
    "99 for no opinion": ([*STARS, *[99] * 300], 5),
    "a rare top": ([*RANDOM.integers(0, 10, 5000), 10], 10),
    "seven points": (RANDOM.integers(1, 8, 5000), 7),
    "thirteen points": (RANDOM.integers(1, 14, 5000), 13),
    "harsh critics": (RANDOM.choice([1, 2, 3, 4, 5], 5000, p=[0.55, 0.1, 0.1, 0.1, 0.15]), 5),
    "percent": (RANDOM.normal(65, 18, 5000).round().clip(0, 100), 100),
    "minus ten to ten": (RANDOM.uniform(-10, 10, 5000).round(2), 10),
    "rare clicks": (RANDOM.random(5000) < 0.02, 1),
    "all ones": ([1] * 500, 1),
    "three rows": ([1, 1, 5], 5),
}
COUNTS = {
    "plays": RANDOM.zipf(2, 5000).clip(1, 300),
    "purchases": RANDOM.geometric(0.7, 5000),
    "rare repeats": [*[1] * 5000, 2, 3],
    "minutes": RANDOM.uniform(1, 180, 5000).round(),
    "hours": RANDOM.lognormal(1, 1.5, 5000).round(1),
    "returns": [*RANDOM.geometric(0.2, 5000), -1, -12],
}


@pytest.mark.parametrize("name", SCALES)
def test_the_top_of_a_scale(name):
    values, top = SCALES[name]
    assert scale_of(values) == (top, False)


@pytest.mark.parametrize("name", COUNTS)
def test_counts_are_not_stars(name):
    assert scale_of(COUNTS[name])[1] is True

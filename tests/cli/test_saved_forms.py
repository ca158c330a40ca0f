"""However a log was saved, the lists are those of the clean file."""

import gzip
import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support import LISTS, QUICK, read_data

import reelrank

STRATEGIES = ["popularity", "recent_genre", "item_cf"]
MOMENT = pl.from_epoch("timestamp")


def spreadsheet(ratings):
    rows = ratings.with_columns(timestamp=MOMENT.dt.strftime("%d-%m-%Y %H:%M:%S"))
    return (
        "My ratings;;;\r\n\r\n"
        + rows.write_csv(separator=";", decimal_comma=True, line_terminator="\r\n")
        + ";;;\r\n"
    )


def with_older_repeats(ratings):
    return pl.concat([ratings, ratings.head(50).with_columns(rating=0.5, timestamp=pl.col("timestamp") - 9)])


FORMS = {
    "tabs, gzip": ("ratings.tsv.gz", lambda r: gzip.compress(r.write_csv(separator="\t").encode())),
    "other names and order": (
        "ratings.csv",
        lambda r: (
            r.select(Time="timestamp", SCORE="rating", item_id="movieId", User="userId").write_csv().encode()
        ),
    ),
    "milliseconds": (
        "ratings.csv",
        lambda r: r.with_columns(pl.col("timestamp") * 1000).write_csv().encode(),
    ),
    "offset times": (
        "ratings.csv",
        lambda r: (
            r.with_columns(timestamp=MOMENT.dt.offset_by("2h").dt.strftime("%Y-%m-%dT%H:%M:%S+02:00"))
            .write_csv()
            .encode()
        ),
    ),
    "ten points": ("ratings.csv", lambda r: r.with_columns(pl.col("rating") * 2).write_csv().encode()),
    "spreadsheet, BOM": ("ratings.csv", lambda r: spreadsheet(r).encode("utf-8-sig")),
    "spreadsheet, UTF-16": ("ratings.csv", lambda r: spreadsheet(r).encode("utf-16")),
    "stray spaces, cp1252": (
        "ratings.csv",
        lambda r: ("Données\n" + r.write_csv().replace(",", " , ")).encode("cp1252"),
    ),
    "repeats": ("ratings.csv", lambda r: with_older_repeats(r).write_csv().encode()),
    "double colons": ("ratings.dat", lambda r: r.write_csv(include_header=False).replace(",", "::").encode()),
}


@pytest.fixture
def folder(demo_data, tmp_path):
    target = tmp_path / "it's my [2] données"
    return shutil.copytree(demo_data, target, ignore=shutil.ignore_patterns("ratings.csv"))


def assert_same_lists(demo, lists, strategies=STRATEGIES):
    clean = demo.sql(LISTS).filter(pl.col("strategy").is_in(strategies))
    assert_frame_equal(clean.drop("score"), lists.drop("score"))


@pytest.mark.parametrize("form", FORMS)
def test_text_forms(demo, demo_data, folder, tmp_path, form):
    name, save = FORMS[form]
    (folder / name).write_bytes(save(read_data(demo_data)["ratings"]))
    run = reelrank.benchmark(folder / name, workspace=tmp_path / "w", strategies=STRATEGIES, **QUICK)
    assert_same_lists(demo, run.sql(LISTS))


def test_parquet_in_a_zip_under_another_time_zone(demo, demo_data, folder, tmp_path, monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Kolkata")
    read_data(demo_data)["ratings"].with_columns(timestamp=MOMENT).write_parquet(folder / "ratings.parquet")
    archive = shutil.make_archive(tmp_path / "data", "zip", tmp_path, folder.name)
    assert_same_lists(
        demo, reelrank.benchmark(archive, workspace=tmp_path / "w", strategies=STRATEGIES, **QUICK).sql(LISTS)
    )


def test_ids_with_leading_zeros_come_back_as_given(demo, demo_data, folder, tmp_path):
    for name, frame in read_data(demo_data).items():
        frame.with_columns(pl.col("^(user|movie)Id$").cast(pl.String).str.zfill(7)).write_csv(
            folder / f"{name}.csv"
        )
    run = reelrank.benchmark(folder, workspace=tmp_path / "w", range_rows=6000, **QUICK)
    lists = run.sql(LISTS)
    assert set(lists["user_id"].str.len_chars()) == set(lists["movie_id"].str.len_chars()) == {7}
    assert_same_lists(
        demo, lists.cast({"user_id": pl.Int64, "movie_id": pl.Int64}), lists["strategy"].unique().to_list()
    )
    assert run.recommend(user="0000250", strategy="S3")["movie_id"].str.starts_with("0").all()

import os
import shutil
from datetime import datetime
from pathlib import Path

import duckdb
import pytest

from reelrank.errors import ReelrankError

WHEN = datetime(2005, 4, 2, 23, 53, 47)  # 1112486027
RATINGS = "userId,movieId,rating,timestamp\r\n1,2,3.5,1112486027\r\n"


@pytest.mark.parametrize("zipped", [False, True])
def test_movielens_csv(write, stage, tmp_path, zipped):
    data = write("ml/ratings.csv", RATINGS).parent
    write(
        "ml/movies.csv",
        'movieId,title,genres\r\n2,"Misérables, Les (1995) ",Drama|War\r\n'
        "3,2001 (Director's Cut),(no genres listed)\r\n",
    )
    write(
        "ml/tags.csv", 'userId,movieId,tag,timestamp\r\n1,2,"""so, so""",1112486027\r\n1,2,NA,1112486027\r\n'
    )
    write("ml/links.csv", "movieId,imdbId,tmdbId\r\n2,0113497,8844\r\n3,0000012,\r\n")
    staged = stage(shutil.make_archive(tmp_path / "ml", "zip", data.parent) if zipped else data)
    assert staged["raw_ratings"] == [(1, 2, 3.5, WHEN)]
    assert staged["raw_movies"] == [
        (2, "Misérables, Les (1995)", 1995, "Drama|War"),
        (3, "2001 (Director's Cut)", None, None),
    ]
    assert staged["tags"] == [(1, 2, '"so, so"', WHEN), (1, 2, "NA", WHEN)]
    assert staged["links"] == [(2, 113497, 8844), (3, 12, None)]


def test_kaggle(write, stage):
    write("movie.csv", '"movieId","title","genres"\n2,"Jumanji (1995)","Fantasy"\n')
    path = write("rating.csv", '"userId","movieId","rating","timestamp"\n1,2,3.5,2005-04-02 23:53:47\n')
    staged = stage(path)
    assert staged["raw_ratings"] == [(1, 2, 3.5, WHEN)]
    assert staged["raw_movies"] == [(2, "Jumanji (1995)", 1995, "Fantasy")]


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8"])
def test_double_colons(write, stage, encoding):
    movies = '2::"Misérables", Les: Ça, Va (1995)::Drama\n3::Up (2009)::\n'
    write("movies.dat", movies.encode(encoding))
    write("tags.dat", "1::2::see also:::1112486027\n1::2::movie::1112486027\n")
    staged = stage(write("ratings.dat", "1::2::4::1112486027\n").parent)
    assert staged["raw_ratings"] == [(1, 2, 4, WHEN)]
    assert staged["raw_movies"] == [
        (2, '"Misérables", Les: Ça, Va (1995)', 1995, "Drama"),
        (3, "Up (2009)", 2009, None),
    ]
    assert staged["tags"] == [(1, 2, "see also:", WHEN), (1, 2, "movie", WHEN)]


def test_100k(write, stage):
    write("u.genre", "unknown|0\nAction|1\nChildren's|2\n\n")
    write("u.item", "2|Café (1995)|01-Jan-1995||http://x|0|1|1\n3|unknown||||1|0|0\n".encode("latin-1"))
    staged = stage(write("u.data", "9\t2\t3\t1112486027\n1\t3\t5\t1112486027\n").parent)
    assert staged["raw_ratings"] == [(1, 3, 5, WHEN), (9, 2, 3, WHEN)]
    assert staged["raw_movies"] == [(2, "Café (1995)", 1995, "Action|Children's"), (3, "unknown", None, None)]


@pytest.mark.parametrize(
    "time", ["1112486027", "1112486027000", "timestamp '2005-04-02 23:53:47'", "to_timestamp(1112486027)"]
)
def test_parquet(stage, tmp_path, time):
    path = tmp_path / "log.parquet"
    duckdb.sql(f"select {time} as ts, 2.0::double as item, 3.7::float as score, 1 as user").to_parquet(
        str(path)
    )
    assert stage(path)["raw_ratings"] == [(1, 2, 3.7, WHEN)]


def test_parquet_faults(write, stage, tmp_path):
    path = tmp_path / "log.parquet"
    duckdb.sql("from (values (1, 2, 3, 4), (1, 3, null, 4)) t (user, item, rating, ts)").to_parquet(str(path))
    with pytest.raises(ReelrankError, match="row 2: the rating is missing"):
        stage(path)
    with pytest.raises(ReelrankError, match="not a whole Parquet file"):
        stage(write("cut.parquet", path.read_bytes()[:-20]))


def test_absent_files_give_empty_tables_of_the_right_types(write, stage):
    staged = stage(write("log.csv", RATINGS.replace("\n1,", "\nann,")), everything=True)
    assert staged.types("raw_ratings") == ["VARCHAR", "BIGINT", "DOUBLE", "TIMESTAMP"]
    assert staged.types("raw_movies") == ["BIGINT", "VARCHAR", "INTEGER", "VARCHAR"]
    assert staged.types("tags") == ["VARCHAR", "BIGINT", "VARCHAR", "TIMESTAMP"]
    assert staged.types("links") == ["BIGINT", "BIGINT", "BIGINT"]
    assert staged.types("skipped_tags") == ["VARCHAR", "BIGINT", "VARCHAR", "VARCHAR"]
    assert staged["raw_movies"] == staged["tags"] == staged["links"] == staged["skipped_ratings"] == []


def test_movie_ids_have_one_type(write, stage):
    write("movies.csv", 'id,name,year,genre\n002,Up,2009,"Comedy, Drama"\n')
    with pytest.raises(ReelrankError, match="not those of the ratings"):
        stage(write("ratings.csv", RATINGS))
    write("movies.csv", 'id,name,year,genre\n002,Up,2009,"Comedy, Drama"\n2,Down,,\n')
    staged = stage(write("ratings.csv", RATINGS))
    assert staged["raw_ratings"] == [(1, "2", 3.5, WHEN)]
    assert staged["raw_movies"] == [("002", "Up", 2009, "Comedy|Drama"), ("2", "Down", None, None)]


@pytest.mark.skipif("REELRANK_TEST_DATA" not in os.environ, reason="needs real data")
def test_real_catalogue(write, stage):
    catalogue = Path(os.environ["REELRANK_TEST_DATA"], "ml-32m-catalogue", "movies.csv")
    write("movies.csv", catalogue.read_bytes())
    movies = stage(write("ratings.csv", RATINGS)).table("raw_movies")
    counts = movies.aggregate("count(*), count(*) - count(year), count(*) - count(genres)")
    assert counts.fetchall() == [(87_585, 617, 7_080)]

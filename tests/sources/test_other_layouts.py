"""The layouts of other public data sets, with made-up rows."""

import gzip
from datetime import datetime

import duckdb
import polars as pl
import pytest
from support import cli, cli_rows

from reelrank.errors import ReelrankError
from reelrank.sources.lists_file import define_list_cells

WHEN = datetime(2005, 4, 2, 23, 53, 47)  # 1112486027
KAGGLE_LINE = r'''7789,"11'09\"\"01 - September 11 (2002)","Drama"'''


def test_backslashed_quotes(write, stage):
    movies = [KAGGLE_LINE, r'1,"Toy \"Story\" (1995)","War"', r'2,"\"A\", B \o/","War"', r'3,"C:\","War"']
    write("movie.csv", "\n".join(['"movieId","title","genres"', *movies]))
    write("tag.csv", '"userId","movieId","tag","timestamp"\n1,1,"\\"so so\\"",2005-04-02 23:53:47\n')
    staged = stage(
        write("rating.csv", '"userId","movieId","rating","timestamp"\n1,1,3,2005-04-02 23:53:47\n')
    )
    titles = ['Toy "Story" (1995)', '"A", B \\o/', "C:\\", '11\'09""01 - September 11 (2002)']
    assert [row[1] for row in staged["raw_movies"]] == titles
    assert staged["tags"] == [(1, 1, '"so so"', WHEN)]


def test_kaggles_layout_needs_no_options(log, catalogue, write, tmp_path):
    write("movie.csv", catalogue.write_csv(quote_style="non_numeric") + KAGGLE_LINE + "\n")
    dated = log.with_columns(pl.from_epoch("timestamp").dt.strftime("%Y-%m-%d %H:%M:%S")).write_csv()
    best = "".join(f"{user},7789,5,2005-04-02 23:53:47\n" for user in range(1, 40))
    data, workspace = write("rating.csv", dated + best).parent, ("--workspace", tmp_path / "workspace")
    assert cli_rows("top", data, *workspace)[0]["title"] == '11\'09""01 - September 11 (2002)'
    assert (
        cli("benchmark", data, "--strategies", "popularity", "--eval-share", "0.5", *workspace).exit_code == 0
    )


FORMS = {
    "log.inter": lambda log: log.rename(
        {
            "userId": "user_id:token",
            "movieId": "item_id:token",
            "rating": "rating:float",
            "timestamp": "timestamp:float",
        }
    ).write_csv(separator="\t"),
    "log.jsonl": lambda log: (
        log.rename({"movieId": "parent_asin"})
        .with_columns(pl.col("timestamp") * 1000, asin=pl.lit("B0"), title=pl.lit('A "review"'), images=["x"])
        .write_ndjson()
    ),
    "log.jsonl.gz": lambda log: gzip.compress(log.write_ndjson().encode()),
    "log.json": lambda log: log.write_json(),
    "log.txt": lambda log: log.write_csv(separator=" ", include_header=False),
    "aligned.txt": lambda log: log.write_csv().replace(",", "   "),
    "other-time.csv": lambda log: log.rename({"timestamp": "purchase_date"}).write_csv(),
}


@pytest.mark.parametrize("name", FORMS)
def test_each_form_gives_the_same_ratings(log, write, stage, name):
    expected = log.with_columns(pl.from_epoch("timestamp")).rows()
    assert stage(write(name, FORMS[name](log)))["raw_ratings"] == expected


def test_a_broken_json_line_is_a_bad_row(write, stage):
    path = write("log.jsonl", '{"user": 1, "item": 2}\n{"user": 1, "it\n{"user": 1, "item": 3}\n')
    with pytest.raises(ReelrankError, match="row 2: this is not a JSON record"):
        stage(path)
    assert [row[1] for row in stage(path, skip_bad_rows=True)["raw_ratings"]] == [2, 3]


@pytest.mark.parametrize("name", ["book_id", "ISBN", "artistID", "article_id", "parent_asin"])
def test_names_of_things_other_than_movies(write, stage, name):
    staged = stage(write("log.csv", f'"User-ID";"{name}";"Book-Rating"\n"1";"2";"7"\n'))
    assert staged["raw_ratings"] == [(1, 2, 7, None)]
    assert staged.types("raw_ratings") == ["BIGINT", "BIGINT", "DOUBLE", "TIMESTAMP"]


def test_a_time_column_without_values(write, stage):
    staged = stage(write("log.csv", "user_id,movie_id,rating,rated_at\n1,2,3,\n1,3,4,\n"))
    assert staged["raw_ratings"] == [(1, 2, 3, None), (1, 3, 4, None)]


def test_recbole(write, stage):
    header = "item_id:token\tmovie_title:token_seq\trelease_year:token\tclass:token_seq\n"
    write("ml.item", header + "2\tUp, Up\t2009\tAnimation Children's\n3\tNone\tunknown\tunknown\n")
    staged = stage(write("ml.inter", "user_id:token\titem_id:token\n1\t2\n").parent)
    assert staged["raw_movies"] == [(2, "Up, Up", 2009, "Animation|Children's"), (3, "None", None, None)]


def test_the_movies_dataset(write, stage):
    genres = "\"[{'id': 16, 'name': 'Animation'}, {'id': 878, 'name': 'Science Fiction'}]\""
    write(
        "movies_metadata.csv",
        "adult,genres,id,imdb_id,overview,popularity,release_date,title\n"
        f'False,{genres},2,tt01,"Two\nlines",1.5,1995-10-30,Up\n'
        "False,[],862,0,Plot.\r - Written by Ann,1.5,,Down\nFalse,[],862,0,Plot.,2.5,,Down\n",
    )
    write("links.csv", "movieId,imdbId,tmdbId\n1,1,2\n2,5,862\n")
    write("ratings_small.csv", "userId,movieId\n9,1\n")
    staged = stage(write("ratings.csv", "userId,movieId\n1,1\n1,2\n").parent)
    assert staged["raw_movies"] == [(1, "Up", 1995, "Animation|Science Fiction"), (2, "Down", None, None)]


def test_an_unquoted_line_break_in_a_wide_catalogue(write, stage):
    write("movies.csv", "id,a,b,c,overview,d,e,f,g,title\n1,,,,Plot.\n - Ann,,,,,Up\n2,,,,,,,,,Down\n")
    movies = stage(write("ratings.csv", "user,item\n1,1\n"))["raw_movies"]
    assert [row[:2] for row in movies] == [(1, "Up"), (2, "Down")]


def test_a_catalogue_in_json(write, stage):
    write(
        "meta_Films.jsonl",
        '{"parent_asin": "B01", "title": "Up", "categories": ["Kids & Family", "Drama"]}\n',
    )
    staged = stage(write("Films.jsonl", '{"user_id": "A", "parent_asin": "B01", "rating": 5.0}\n'))
    assert staged["raw_movies"] == [("B01", "Up", None, "Kids & Family|Drama")]


def test_a_folder_of_parquet_files(stage, tmp_path):
    frames = {
        "ratings": {"user_id": [1], "movie_id": [2.0], "rating": [3], "rated_at": [WHEN]},
        "movies": {"movie_id": [2], "title": ["Up (2009)"], "genres": [["Drama", "War"]]},
        "tags": {"user_id": [1], "movie_id": [2], "tag": ["fun"], "tagged_at": [WHEN]},
        "links": {"movie_id": [2], "imdb_id": [7], "tmdb_id": [float("nan")]},
    }
    for name, frame in frames.items():
        pl.DataFrame(frame).write_parquet(tmp_path / f"{name}.parquet")
    staged = stage(tmp_path)
    assert staged["raw_ratings"] == [(1, 2, 3, WHEN)]
    assert staged["raw_movies"] == [(2, "Up (2009)", 2009, "Drama|War")]
    assert (staged["tags"], staged["links"]) == ([(1, 2, "fun", WHEN)], [(2, 7, None)])


def test_a_test_file_takes_the_types_of_the_ratings(write, stage):
    train = write("train.csv", "user,item,rating\nann,1,4\n")
    test = write("test.csv", "user,item,rating\n8,2,5\n7,3.0,1\n7,x,1\n")
    with pytest.raises(ReelrankError, match=r"test.csv, line 4: the movie id is not a plain integer"):
        stage(train, test=test)
    staged = stage(train, test=test, skip_bad_rows=True)
    assert staged["raw_test"] == [("7", 3, 1, None), ("8", 2, 5, None)]
    assert [row[1:3] for row in staged["skipped_test"]] == [(4, "x")]


def test_lists(write, tmp_path):
    pl.DataFrame({"user": [1], "item": [2], "score": [0.5]}).write_parquet(tmp_path / "lists.parquet")
    files = {
        write("run.txt", "1 Q0 2 1 0.5 mine\n"): True,
        write("lists.csv", "user,item,score\n\n1,2,0.5\n"): False,
        tmp_path / "lists.parquet": False,
    }
    for path, is_trec in files.items():
        con = duckdb.connect()
        assert define_list_cells(con, path, tmp_path) is is_trec
        assert con.sql("select user_id, movie_id, score from list_cells").fetchall() == [("1", "2", "0.5")]

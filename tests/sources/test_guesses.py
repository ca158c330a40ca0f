"""What reading guesses, it checks against the data."""

import polars as pl
import pytest

import reelrank
from reelrank.errors import ReelrankError

RATING, MOVIE = pl.col("rating"), pl.col("movieId")


def ratings(staged):
    return [row[2] for row in staged["raw_ratings"]]


@pytest.mark.parametrize("name", ["feedback_type", "Reaktion", "rating"])
def test_events_are_not_all_likes(log, write, stage, name):
    event = pl.when(RATING >= 4).then(pl.lit("Like")).when(RATING <= 2).then(pl.lit("dislike"))
    events = log.select(pl.exclude("rating"), event.otherwise(pl.lit("read")).alias(name))
    path = write("log.csv", events.write_csv())
    with pytest.raises(ReelrankError, match=f"Column '{name}' .*'dislike'.*--like-values"):
        stage(path)
    with pytest.raises(ReelrankError, match="but not 'love'"):
        stage(path, like_values="like,love")
    for values, lowest_like in {"like": 4, "LIKE, read": 2.5}.items():
        expected = [1 if stars >= lowest_like else -1 if stars <= 2 else 0 for stars in log["rating"]]
        assert ratings(stage(path, like_values=values)) == expected
    assert set(ratings(stage(path, like_values="like,read,dislike"))) == {1}


def test_one_kind_of_event_needs_no_option(log, write, stage):
    path = write("log.csv", log.drop("rating").with_columns(event=pl.lit("purchase")).write_csv())
    assert set(ratings(stage(path))) == {1}
    path = write("log.csv", log.drop("rating").with_columns(event=pl.lit("dislike")).write_csv())
    with pytest.raises(ReelrankError, match="--like-values"):
        stage(path)


@pytest.mark.parametrize(("name", "other"), [("returned", "0"), ("Stimme", "-1"), ("is_liked", "0")])
def test_a_flag_is_not_ignored(write, stage, name, other):
    path = write("log.csv", f"user,item,{name}\n1,2,1\n1,3,{other}\n")
    with pytest.raises(ReelrankError, match=f"Column '{name}'.*--like-values.*--event-column none"):
        stage(path)
    assert ratings(stage(path, like_values=other)) == [0, 1]
    assert ratings(stage(path, event_column="none")) == [1, 1]


def test_like_values_need_events(log, write, stage):
    with pytest.raises(ReelrankError, match="--event-column"):
        stage(write("log.csv", log.write_csv()), like_values="like")


def counted(path, **options):
    reelrank.top(path, damping=1, workspace=path.parent / "w", **options)
    return reelrank.Workspace(path.parent / "w").sql("from ratings order by rated_at").rows()


def test_returns_are_not_likes(write):
    text = "InvoiceNo,StockCode,Quantity,InvoiceDate,CustomerID\n"
    text += "1,85123A,6,12/13/2010 8:26,17850.0\nC2,71053,-1,12/14/2010 9:41,17850.0\n"
    rows = counted(write("log.csv", text))
    assert [(*row[:3], row[3].day) for row in rows] == [(17850, "85123A", 1, 13), (17850, "71053", 0, 14)]


def test_minutes_are_not_stars_even_if_they_look_it(log, write):
    path = write("log.csv", log.select(pl.exclude("rating"), minutes=RATING * 20).write_csv())
    assert {row[2] for row in (*counted(path), *counted(path, rating_column="minutes"))} == {1}


def test_ids_written_as_floats(log, write, stage, catalogue):
    write("movies.csv", catalogue.cast({"movieId": float}).write_csv())
    floats = stage(write("ratings.csv", log.cast({"userId": float, "movieId": float}).write_csv()))
    assert [row[:2] for row in floats["raw_ratings"]] == log.select("userId", "movieId").rows()
    assert [row[:2] for row in floats["raw_movies"]] == catalogue.select("movieId", "title").rows()


MOVIE_FIRST = {
    "shoppers": lambda log: log.with_columns(
        userId=pl.format("U{}", pl.int_range(pl.len()) * 4 // 5)
    ).reverse(),
    "in order of user": lambda log: log,
    "amazon ids": lambda log: log.with_columns(
        pl.format("B000000{}", MOVIE + 100).alias("movieId")
    ).reverse(),
}


@pytest.mark.parametrize("kind", MOVIE_FIRST)
def test_no_header_and_the_movie_first(log, write, stage, kind):
    log = MOVIE_FIRST[kind](log)
    swapped = log.select("movieId", "userId", "rating", "timestamp")
    path = write("log.csv", swapped.write_csv(include_header=False))
    with pytest.raises(
        ReelrankError, match=r"first column may be the movie.*--user-column 2 --movie-column 1"
    ):
        stage(path)
    named = stage(write("named.csv", log.write_csv()))
    assert stage(path, user_column="2", movie_column="1")["raw_ratings"] == named["raw_ratings"]


def test_the_catalogue_shows_that_the_movie_is_first(log, write, stage, catalogue):
    write("movies.csv", catalogue.write_csv())
    swapped = log.select("movieId", pl.col("userId") + 5000, "rating").sample(
        fraction=1, shuffle=True, seed=0
    )
    with pytest.raises(ReelrankError, match="fits the catalogue better"):
        stage(write("ratings.csv", swapped.write_csv(include_header=False)))


@pytest.mark.parametrize("rest", [(), ("rating",), ("timestamp",), ("timestamp", "rating")])
def test_no_header_and_fewer_columns(log, write, stage, rest):
    log = log.select("userId", "movieId", *rest)
    bare, named = write("a.csv", log.write_csv(include_header=False)), write("b.csv", log.write_csv())
    assert stage(bare)["raw_ratings"] == stage(named)["raw_ratings"]


def test_no_header_and_more_columns(log, write, stage):
    path = write("log.csv", log.with_row_index().write_csv(include_header=False))
    with pytest.raises(ReelrankError, match=r"no header.*--user-column"):
        stage(path)
    places = {"user_column": "2", "movie_column": "3", "rating_column": "4", "time_column": "5"}
    assert [row[:3] for row in stage(path, **places)["raw_ratings"]] == log.drop("timestamp").rows()


@pytest.mark.parametrize("key", [MOVIE * 7 % 1009, pl.format("tt0{}", MOVIE + 100_000)], ids=["tmdb", "imdb"])
def test_a_catalogue_in_another_id_space(log, write, stage, catalogue, key):
    write("movies.csv", catalogue.select("title", "genres", id=key).write_csv())
    path = write("ratings.csv", log.write_csv())
    with pytest.raises(ReelrankError, match=r"column 'id' .* not those of the ratings.*links.csv"):
        stage(path)
    assert stage(path, no_catalogue=True)["raw_movies"] == []
    write("links.csv", catalogue.select(MOVIE, imdbId=MOVIE + 100_000, tmdbId=MOVIE * 7 % 1009).write_csv())
    assert [row[:2] for row in stage(path)["raw_movies"]] == catalogue.select("movieId", "title").rows()


def test_a_partial_catalogue_is_no_other_id_space(log, write, stage, catalogue):
    write("movies.csv", catalogue.head(20).write_csv())
    write("links.csv", catalogue.select(MOVIE, tmdbId=MOVIE * 7 % 1009).write_csv())
    movies = stage(write("ratings.csv", log.write_csv()))["raw_movies"]
    assert [row[:2] for row in movies] == catalogue.select("movieId", "title").head(20).rows()


def test_catalogue_columns_by_name_or_position(write, stage):
    write("movies.csv", "Titel,Nr,Jahr,Art\nOben,2,2009,Drama\n")
    path = write("ratings.csv", "user,movie\n1,2\n")
    with pytest.raises(ReelrankError, match=r"no movie id column.*--catalogue-id-column.*--no-catalogue"):
        stage(path)
    names = {"catalogue_id_column": "2", "title_column": "titel", "year_column": "3", "genres_column": "Art"}
    assert stage(path, **names)["raw_movies"] == [(2, "Oben", 2009, "Drama")]


def test_a_refusal_names_every_missing_column(write, stage):
    with pytest.raises(ReelrankError, match="no user column and no movie column") as refusal:
        stage(write("log.csv", "Wer,Was,rating\n1,2,3\n"))
    assert [word for word in str(refusal.value).split() if "--" in word] == [
        "--user-column",
        "--movie-column.",
    ]


def test_files_that_are_left_out_are_mentioned(write, stage, caplog):
    write("film_catalogue.csv", "id,title\n2,Up\n")
    write("tags.csv", "tag_id,tag_name\n0,fun\n")
    staged = stage(write("ratings.csv", "user,movie\n1,2\n"))
    assert staged["raw_movies"] == staged["tags"] == []
    assert "film_catalogue.csv is not read as the catalogue" in caplog.text
    assert "Going on without tags" in caplog.text

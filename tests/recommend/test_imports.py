"""Personal files: exports, plain lists, and a generated export of the real catalogue."""

import csv
import os
import random
import unicodedata
from datetime import datetime
from pathlib import Path

import polars as pl
import pytest

from reelrank.errors import ReelrankError
from reelrank.recommend.imports.matches import Matcher
from reelrank.recommend.imports.ratings import read_ratings
from reelrank.recommend.titles.keys import title_keys
from reelrank.recommend.titles.lookup import Titles
from reelrank.sources.personal import small_file

MOVIES = pl.DataFrame(
    [
        (1, "Matrix, The (1999)", 1999, 900),
        (2, "Amelie (Fabuleux destin d'Amélie Poulain, Le) (2001)", 2001, 400),
        (3, "Psycho (1960)", 1960, 280),
        (4, "Psycho (1998)", 1998, 30),
        (5, "Good, the Bad and the Ugly, The (1966)", 1966, 200),
        (6, "Fargo (1996)", 1996, 500),
    ],
    ["movie_id", "title", "year", "rating_count"],
    orient="row",
)
LINKS = pl.DataFrame({"movie_id": [1, 3, 6], "imdb_id": [133093, 54215, 116282], "tmdb_id": [603, 539, 275]})
IMDB = """Const,Your Rating,Date Rated,Title,Original Title,Title Type,IMDb Rating,Year
tt0133093,9,2024-01-05,Matrix auf Deutsch,The Matrix,Movie,8.7,1999
tt2802850,10,2024-01-06,Fargo,Fargo,TV Series,8.8,1996
tt0211915,7,2024-01-07,Amélie,Amélie,Movie,8.3,2001
tt9999999,2,2024-01-08,Psycho,Psycho,Movie,3.0,1960
"""


@pytest.fixture
def read(tmp_path):
    def read(text, movies=MOVIES, links=LINKS, scale_top=5.0, name="mine.csv", **options):
        path = tmp_path / name
        path.write_text(text, encoding="utf-8")
        matcher = Matcher(Titles(title_keys(movies)), links, movies["movie_id"])
        return read_ratings(small_file(path), matcher, scale_top, **options)

    return read


def pairs(imported):
    return imported.ratings.select("movie_id", "rating").rows()


def test_letterboxd_ratings(read):
    imported = read(
        "Date,Name,Year,Letterboxd URI,Rating\n"
        "2024-03-01,The Matrix,1999,https://boxd.it/a,4.5\n"
        '2024-03-02,"The Good, the Bad and the Ugly",1967,https://boxd.it/b,0.5\n'
        "2024-03-03,Psycho,,https://boxd.it/c,3\n"
        "2024-03-04,The Matirx,1999,https://boxd.it/d,3\n",
        scale_top=10.0,
    )
    assert imported.ratings.rows() == [(1, 9.0, datetime(2024, 3, 1)), (5, 1.0, datetime(2024, 3, 2))]
    assert imported.ratings.dtypes == [pl.Int64, pl.Float64, pl.Datetime("us")]
    assert imported.unmatched.rows() == [
        (4, "Psycho", "ambiguous: Psycho (1960) id:3; Psycho (1998) id:4"),
        (5, "The Matirx (1999)", "not in the catalogue"),
    ]


def test_letterboxd_diary_keeps_the_latest_rating_then_the_higher(read):
    imported = read(
        "Date,Name,Year,Letterboxd URI,Rating,Rewatch,Tags,Watched Date\n"
        "2024-06-01,Fargo,1996,u,2,Yes,,2024-05-01\n"
        "2024-06-02,Fargo,1996,u,5,,,2020-05-01\n"
        "2024-06-03,Psycho,1998,u,3,,,2021-01-01\n"
        "2024-06-03,Psycho,1998,u,1,,,2021-01-01\n"
        "2024-06-04,Amelie,2001,u,,,,2022-01-01\n"
    )
    assert imported.ratings.rows() == [(6, 2.0, datetime(2024, 5, 1)), (4, 3.0, datetime(2021, 1, 1))]
    assert imported.unmatched.rows() == [(6, "Amelie (2001)", "no rating")]


def test_imdb_export_matches_by_id_and_only_unlinked_movies_by_title(read):
    imported = read(IMDB)
    assert pairs(imported) == [(1, 4.5), (2, 3.5)]
    assert imported.unmatched.rows() == [
        (3, "Fargo (1996)", "not a movie: TV Series"),
        (5, "Psycho (1960)", "not in the catalogue"),
    ]


def test_imdb_export_without_links_matches_by_title(read):
    assert pairs(read(IMDB, links=LINKS.clear())) == [(1, 4.5), (2, 3.5), (3, 1.0)]


def test_a_series_is_not_the_film_with_its_tmdb_id(read):
    imported = read(
        "TMDb ID,Type,Name,Rating,Your Rating,Date Rated\n"
        "603,movie,The Matrix,8.2,4,2024-03-01\n275,tv,A Series,7.1,5,2024-03-02\n"
    )
    assert pairs(imported) == [(1, 2.0)]
    assert imported.unmatched.rows() == [(3, "A Series", "not a movie: tv")]


def test_imdb_export_of_2012(read):
    imported = read(
        '"position","const","created","Title","Title type","You rated","Year"\n'
        '"1","tt0133093","Mon Jan 9 00:00:00 2012","The Matrix","Feature Film","3","1999"\n'
        '"2","tt0116282","Tue Jan 10 18:30:05 2012","Fargo","Feature Film","10","1996"\n'
    )
    assert imported.ratings.rows() == [
        (1, 1.5, datetime(2012, 1, 9)),
        (6, 5, datetime(2012, 1, 10, 18, 30, 5)),
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("mine.csv", "Date,Name,Year,Letterboxd URI\n2024-01-05,Fargo,1996,x\n"),
        ("mine.csv", "Position,Const,Title,Your Rating\n1,tt0116282,Fargo,\n"),
        ("My Watchlist.csv", "title\nFargo\n"),
    ],
)
def test_a_watchlist_holds_no_opinions(read, name, text):
    with pytest.raises(ReelrankError, match=r"a watchlist.* holds no opinions"):
        read(text, name=name)


def test_letterboxd_likes_are_top_ratings(read):
    assert pairs(read("Date,Name,Year,Letterboxd URI\n2024-01-05,Fargo,1996,x\n", name="films.csv")) == [
        (6, 5)
    ]


def test_a_slice_of_movielens_is_kept_exactly(read):
    imported = read("userId,movieId,rating,timestamp\n7,6,3.7,964982703\n7,99,4.0,964982704\n")
    assert imported.ratings.rows() == [(6, 3.7, datetime(2000, 7, 30, 18, 45, 3))]
    assert imported.unmatched.rows() == [(3, "99", "no movie has this id")]


@pytest.mark.parametrize(
    "text",
    [
        "TITLE\nthe matrix\nPsycho (1960)\n",
        "Movie\nthe matrix\npsycho 1960\n",
        "Movie\n1\n3\n",
        "movie_id\n1.0\n3.0\n",
        "id,Film,Year\n5,The Matrix,\n6,Psycho,1960\n",
        "id,title\n5,The Matrix\n6,Psycho (1998) id:3\n",
        "imdbID\nhttps://www.imdb.com/title/tt0133093/\n54215\n",
        "tmdb_id\n603\n539\n",
        "Name,Movie,Year\nAnn,The Matrix,1999\nAnn,Psycho,1960\n",
    ],
)
def test_a_list_without_ratings_is_all_top_ratings(read, text):
    assert read(text).ratings.rows() == [(1, 5.0, None), (3, 5.0, None)]


@pytest.mark.parametrize("header", ["movie_id", "item"])
def test_text_ids_keep_their_zeros(read, header):
    movies = MOVIES.head(2).with_columns(movie_id=pl.Series(["007", "a7"]))
    imported = read(f"{header},rating\n007,4\na7,2\n7,1\n", movies, LINKS.clear())
    assert pairs(imported) == [("007", 4.0), ("a7", 2.0)]


@pytest.mark.parametrize("unknown", ["n/a", "TBA", "-", r"\N"])
def test_a_year_without_a_digit_is_unknown(read, unknown):
    assert pairs(read(f"title,year,rating\nFargo,{unknown},4\n")) == [(6, 4.0)]


def test_options_settle_scale_and_date_order(read):
    imported = read("title,score,date\nFargo,80,01/02/2024\n", rating_scale=100, date_order="day-first")
    assert imported.ratings.rows() == [(6, 4.0, datetime(2024, 2, 1))]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("title,rating\nFargo,4\nAmelie,8\n", "line 3: the rating 8 is not from 0 to 5.*--rating-scale"),
        ("title,rating\nFargo,-1\n", "line 2: the rating -1 "),
        ("title,rating\nFargo,4\nAmelie,good\n", "line 3: 'good' is not a rating"),
        ("title,year\nFargo,96\n", "line 2: '96' is not a year"),
        ("title,date\nFargo,2024-01-05\nAmelie,soon\n", "line 3: .*'soon'"),
        ("userId,movieId,rating\n1,1,4\n2,1,4\n", "line 3: user '2' follows user '1'"),
        ("title,rating\nNo Such Film,4\n", 'Line 2, "No Such Film": not in the catalogue'),
        ("title,year\n,1999\n", "no title or id"),
        ("title,rating\n", "no rows"),
        ("picture,rating\nFargo,4\n", "does not name its movies"),
    ],
)
def test_errors_name_the_cause(read, text, message):
    with pytest.raises(ReelrankError, match=message):
        read(text)


def as_people_spell(title: str, rng: random.Random) -> tuple[str, int | None]:
    """Article first and no alternate title; at times other accents or dashes; half the years one off."""
    name, year = title.strip(), None
    if name[-6:-5] == "(" and name[-5:-1].isdigit():
        name, year = name[:-6].rstrip(), int(name[-5:-1]) + rng.choice([-1, 0, 0, 1])
    if name.endswith(")") and " (" in name:
        name = name[: name.index(" (")]
    rest, _, last = name.rpartition(", ")
    if rest and last in {"The", "A", "An", "La", "Le", "Les", "L'", "El", "Il", "Der", "Das"}:
        name = last + ("" if last == "L'" else " ") + rest
    if rng.random() < 0.3:
        name = "".join(c for c in unicodedata.normalize("NFD", name) if not unicodedata.combining(c))
        name = name.replace(" & ", " and ").replace(" - ", " – ").replace("'", "’").lower()
    return name, year


def match_generated_export(movies: pl.DataFrame, titles: Titles, path: Path, seed: int) -> tuple[int, int]:
    """How many of 2,000 drawn movies are matched rightly and wrongly. Each row's time is its true id."""
    rng = random.Random(seed)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["Timestamp", "Name", "Year", "Rating"])
        for movie_id, title in rng.sample(movies.select("movie_id", "title").rows(), 2000):
            writer.writerow([10**9 + movie_id, *as_people_spell(title, rng), 4])
    imported = read_ratings(small_file(path), Matcher(titles, LINKS.clear(), movies["movie_id"]), 5.0)
    right = imported.ratings.filter(pl.col("rated_at").dt.epoch("s") - 10**9 == pl.col("movie_id")).height
    return right, 2000 - right - imported.unmatched.height


def test_a_generated_export_of_the_real_catalogue_matches(tmp_path):
    source = Path(os.environ.get("REELRANK_TEST_DATA", ""), "ml-32m-catalogue", "movies.csv")
    if not source.exists():
        pytest.skip("needs ml-32m-catalogue under REELRANK_TEST_DATA")
    movies = pl.read_csv(source).select("title", movie_id="movieId", year=None, rating_count=0)
    titles = Titles(title_keys(movies))
    for seed in range(3):
        right, wrong = match_generated_export(movies, titles, tmp_path / "export.csv", seed)
        assert right >= 1960
        assert wrong == 0

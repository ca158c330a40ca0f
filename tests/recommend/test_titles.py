"""Title lookup on a small catalogue with the awkward cases of the real one."""

import logging

import polars as pl
import pytest

from reelrank.errors import ReelrankError
from reelrank.recommend.titles.keys import title_keys
from reelrank.recommend.titles.lookup import Titles

MOVIES = [
    (1, "Matrix, The (1999)", 1999, 900),
    (2, "Matrix Reloaded, The (2003)", 2003, 300),
    (3, "Amelie (Fabuleux destin d'Amélie Poulain, Le) (2001)", 2001, 400),
    (4, "Seven (a.k.a. Se7en) (1995)", 1995, 600),
    (5, "2001: A Space Odyssey (1968)", 1968, 350),
    (6, "1917 (2019)", 2019, 50),
    (7, "Blade Runner (1982)", 1982, 400),
    (8, "Blade Runner 2049 (2017)", 2017, 90),
    (9, "Psycho (1998)", 1998, 3),
    (10, "Psycho (1960)", 1960, 280),
    (11, "Emma (1996)", 1996, 80),
    (12, "Emma (1996)", 1996, 5),
    (13, "Godfather: Part II, The (1974)", 1974, 430),
    (14, "Fast & Furious (2009)", 2009, 30),
    (15, "WALL·E (2008)", 2008, 280),
    (16, "Star Wars: Episode IV - A New Hope (1977)", 1977, 850),
    (17, "Star Wars: Episode V - The Empire Strikes Back (1980)", 1980, 720),
    (18, "Batman (1989)", 1989, 500),
    (19, "The Batman (2022)", 2022, 20),
    (20, "Die, Mommie, Die (2003)", 2003, 1),
    (21, "Brøken, The (2008)", 2008, 1),
    (22, "Toy Story 2 (1999)", 1999, 300),
    (23, "Undated Wonder", None, 1),
    (24, None, None, 1),
    (25, "$ (1971)", 1971, 1),
    (26, "Heat", 1995, 290),
    (27, "Hamlet (1990)", 1990, 40),
    (28, "Hamlet (1991)", 1991, 50),
    (29, "Split (2017)", 2017, 60),
    (30, "Split (2016)", 2016, 1),
    (31, "Harry Potter and the Goblet of Fire (2005)", 2005, 200),
    (32, "Harry Potter: A History of Magic (2017)", 2017, 3),
    (33, "Avventura, L' (1960)", 1960, 9),
    (34, "Thing, The (1982)", 1982, 150),
    (35, "Thing (2015)", 2015, 2),
    (36, "Шинель (1959)", 1959, 1),
    (37, "Net, The (1995)", 1995, 120),
    (38, "Poker (2001)", 2001, 40),
    (39, "Fargo (1996)", 1996, 400),
    (40, "Fargo (1952)", 1952, 4),
    (41, "Big Sleep, The (1946)", 1946, 70),
    (42, "Step Brothers (2008)", 2008, 70),
]


def lookup(movies: list[tuple]) -> Titles:
    columns = ["movie_id", "title", "year", "rating_count"]
    return Titles(title_keys(pl.DataFrame(movies, columns, orient="row")))


@pytest.fixture(scope="module")
def titles() -> Titles:
    return lookup(MOVIES)


def offered(titles: Titles, text: str) -> list[str]:
    with pytest.raises(ReelrankError) as error:
        titles.find(text)
    return [line.strip() for line in str(error.value).splitlines() if line.startswith("  ")]


@pytest.mark.parametrize(
    ("text", "movie_id"),
    [
        ("the matrix", 1),
        ("Matrix, The (1999)", 1),
        ("  THE   MATRIX, 1999 ", 1),
        ("Amélie", 3),
        ("Seven (a.k.a. Se7en) (1995)", 4),
        ("2001: A Space Odyssey", 5),
        ("2001 a space odyssey 1968", 5),
        ("1917", 6),
        ("1917 [2019]", 6),
        ("blade runner", 7),
        ("blade runner 1982", 7),
        ("Blade Runner 2049", 8),
        ("Blade Runner 2049 (2017)", 8),
        ("psycho 1998", 9),
        ("id:12", 12),
        ("the godfather 2", 13),
        ("fast and furious", 14),
        ("wall-e", 15),
        ("batman", 18),
        ("the batman", 19),
        ("die mommie die", 20),
        ("the broken", 21),
        ("toy story II", 22),
        ("undated wonder", 23),
        ("id:24", 24),
        ("$", 25),
        ("Heat (1995)", 26),
        ("hamlet 1990", 27),
        ("L’Avventura", 33),
        ("the thing", 34),
        ("шинель", 36),
    ],
)
def test_spellings_of_a_title_resolve_silently(titles, caplog, text, movie_id):
    with caplog.at_level(logging.INFO, "reelrank"):
        assert titles.find(text) == movie_id
    assert not caplog.messages


@pytest.mark.parametrize(
    ("text", "movie_id"),
    [
        ("matrix", 1),
        ("the matirx", 1),
        ("the matrix 2000", 1),
        ("matrx reloded (2003)", 2),
        ("le fabuleux destin d'amelie poulain", 3),
        ("Se7en", 4),
        ("2001", 5),
        ("the blade runner", 7),
        ("psyhco 1960", 10),
        ("star wars 1977", 16),
        ("empire strikes back", 17),
        ("undated wonder 2020", 23),
    ],
)
def test_loose_matches_and_typos_are_announced(titles, caplog, text, movie_id):
    with caplog.at_level(logging.INFO, "reelrank"):
        assert titles.find(text) == movie_id
    assert caplog.messages == [f'Taking "{text}" to mean {MOVIES[movie_id - 1][1]}.']


@pytest.mark.parametrize(
    ("text", "movie_ids"),
    [
        ("psycho", [10, 9]),
        ("psyhco", [10, 9]),
        ("psycho 1975", [10, 9]),
        ("emma 1996", [11, 12]),
        ("star wars", [16, 17]),
        ("harry potter", [31, 32]),
        ("thing", [34, 35]),
    ],
)
def test_choices_come_most_rated_first_and_are_accepted_back(titles, text, movie_ids):
    assert [titles.find(choice) for choice in offered(titles, text)] == movie_ids


def test_only_true_namesakes_need_their_id(titles):
    assert offered(titles, "hamlet") == ["Hamlet (1991)", "Hamlet (1990)"]
    assert offered(titles, "emma") == ["Emma (1996) id:11", "Emma (1996) id:12"]


def test_a_namesake_with_a_hundred_times_the_ratings_wins_but_not_in_a_file(titles, caplog):
    with caplog.at_level(logging.INFO, "reelrank"):
        assert titles.find("fargo") == titles.find("fargo") == 39
    assert caplog.messages == ['Taking "fargo" to mean Fargo (1996), by far the most rated of 2.'] * 2
    assert titles.find("fargo 1952") == 40 and len(titles.match([("Fargo", None)])[0]) == 2


@pytest.mark.parametrize("text", ["Tenet", "Joker", "Poked", "The Big Step"])
def test_a_title_that_the_catalogue_lacks_is_no_typo(titles, text):
    with pytest.raises(ReelrankError, match=r"No movie matches .* The catalogue ends in 2022"):
        titles.find(text)


@pytest.mark.parametrize(
    ("text", "movie_ids"),
    [
        ("the mat", [1, 2]),
        ("RUNN", [7, 8]),
        ("amél", [3]),
        ("psycho 1998", [9]),
        ("walle", [15]),
        ("(", []),
        ("matirx", [1]),
    ],
)
def test_search_finds_what_is_being_typed(titles, text, movie_ids):
    assert titles.search(text, 2)[: len(movie_ids) or None] == movie_ids


def test_another_number_is_no_typo(titles):
    assert offered(titles, "toy story 10")[0] == "Toy Story 2 (1999)"


def test_words_from_the_middle_of_a_title_are_only_suggested(titles):
    assert offered(titles, "goblet") == ["Harry Potter and the Goblet of Fire (2005)"]


@pytest.mark.parametrize("text", ["", "(1999)", "zzzzqqqq", "id:99", "id:abc"])
def test_nothing_near(titles, text):
    assert offered(titles, text) == []


def test_text_ids():
    titles = lookup([("007", "Emma (1996)", 1996, 3), ("a-1", "Emma (1996)", 1996, 4)])
    assert [titles.find(choice) for choice in offered(titles, "emma")] == ["a-1", "007"]


def test_a_catalogue_without_titles():
    titles = lookup([(1, None, None, 3)])
    assert titles.find("id:1") == 1
    assert offered(titles, "emma") == []


@pytest.mark.parametrize(
    ("title", "year", "movie_ids"),
    [
        ("Psycho", 1961, [10]),
        ("Psycho", 1962, []),
        ("Psycho", None, [10, 9]),
        ("Hamlet", 1990, [28, 27]),  # may be the more rated one, a year off
        ("Hamlet", 1991, [28]),
        ("Hamlet", 1989, [27]),
        ("Hamlet (1990)", None, [27]),
        ("Split", 2017, [29]),
        ("Split", 2016, [29, 30]),
        ("Star Wars", 1977, [16]),
        ("The Matirx", 1999, []),
        ("Harry Potter", 2017, []),
    ],
)
def test_rows_of_a_file_are_never_guessed(titles, title, year, movie_ids):
    assert [movie.movie_id for movie in titles.match([(title, year)])[0]] == movie_ids


def test_a_file_whose_years_are_often_off_cannot_tell_neighbouring_namesakes_apart(titles):
    assert [len(movies) for movies in titles.match([("Split", 2017), ("Psycho", 1960)])] == [1, 1]
    assert [len(movies) for movies in titles.match([("Split", 2017), ("Psycho", 1961)])] == [2, 1]

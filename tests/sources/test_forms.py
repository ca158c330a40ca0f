"""One log, saved in the many ways that people save them."""

import gzip
from datetime import datetime

import pytest

from reelrank.errors import ReelrankError

HEADER = "userId,movieId,rating,timestamp\n"
CLEAN = HEADER + "Zoë,2,3.5,1112486027\nZoë,7,4,1008873300\n"
FIRST, SECOND = datetime(2005, 4, 2, 23, 53, 47), datetime(2001, 12, 20, 18, 35)
FORMS = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "carriage returns": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 1),
    "no last line end": CLEAN.strip(),
    "decimal commas": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
    "cp1252": CLEAN.encode("cp1252"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "blank rows": CLEAN.replace("\n", "\n\n,,,\n \n"),
    "title": "Rating,,,\nExported today\n\n" + CLEAN,
    "title, utf-16": ("Ratings,,,\r\n\r\n" + CLEAN.replace("\n", "\r\n")).encode("utf-16"),
    "title, carriage returns": "Ratings\r\r" + CLEAN.replace("\n", "\r"),
    "title, crlf": "Ratings\r\n\r\n" + CLEAN.replace("\n", "\r\n"),
    "title, other line ends": "Ratings\r\n\r\n" + CLEAN,
    "title of two lines": '"My\nratings",,,\n' + CLEAN,
    "spaces": CLEAN.replace(",", " ,\xa0"),
    "spaced quotes": CLEAN.replace("Zoë", ' "Zoë" '),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "no header": CLEAN.removeprefix(HEADER),
    "other names": "Rated At|Stars|ITEM_ID|note|User\n1112486027000|3.5|2|a,b|Zoë\n1008873300000|4|7||Zoë\n",
    "date and time": "user,item,rating,date,time\nZoë,2,3.5,2.4.2005,23:53:47\nZoë,7,4,20.12.2001,18:35\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_reads_as_the_clean_file(write, stage, form):
    staged = stage(write("log.csv", FORMS[form]))
    assert staged["raw_ratings"] == [("Zoë", 2, 3.5, FIRST), ("Zoë", 7, 4, SECOND)]


def test_odd_paths(write, stage):
    write("user=1/l'été [1] *?/ratings.csv", HEADER + "1,2,3,1112486027\n")
    path = write("user=1/l'été 1 xy/ratings.csv", HEADER + "9,9,9,1112486027\n")
    assert stage(path.parent.with_name("l'été [1] *?"))["raw_ratings"] == [(1, 2, 3, FIRST)]


@pytest.mark.parametrize("odd", ["007", "1.5", "1e2", "+7", "0x10", "1_0", "9223372036854775808", "NA"])
def test_an_odd_id_keeps_the_column_as_text(write, stage, odd):
    rows = stage(write("log.csv", f"{HEADER}0,5,3,1112486027\n{odd},6,3,1112486027\n"))["raw_ratings"]
    assert [row[:2] for row in rows] == sorted([("0", 5), (odd, 6)])


@pytest.mark.parametrize("odd", ["007", "1.5", "1e2", "+7", "9007199254740993"])
def test_a_late_odd_id_among_numbers_is_kept_as_given(write, stage, odd):
    body = "".join(f"{user},5,3,1112486027\n" for user in range(25_000))
    staged = stage(write("log.csv", f"{HEADER}{body}25000,{odd},3,1112486027\n"))
    assert str(staged["raw_ratings"][-1][1]) == odd


def test_late_surprises_in_a_long_file(write, stage):
    body = "".join(f"{user},5,3,1112486027\n" for user in range(40_000))
    staged = stage(write("log.csv", f"{HEADER}{body}Zoë,05,3,1112486027\n".encode("cp1252")))
    rows = staged["raw_ratings"]
    assert (len(rows), rows[2][:2], rows[-1][:2]) == (40_001, ("10", "5"), ("Zoë", "05"))


def test_repeats_are_kept_and_users_sorted(write, stage):
    path = write("log.csv", HEADER + "10,1,3,1112486027\n9,1,3,1112486027\n10,1,4,1112486028\n")
    assert [row[0] for row in stage(path)["raw_ratings"]] == [9, 10, 10]


def test_each_user_keeps_the_order_of_the_file(write, stage):
    rows = [(number % 7, number * 7919 % 300_007) for number in range(300_000)]
    staged = stage(write("log.csv", "user,item\n" + "".join(f"{user},{item}\n" for user, item in rows)))
    assert [row[:2] for row in staged["raw_ratings"]] == sorted(rows, key=lambda row: row[0])


def test_no_rating_column(write, stage, caplog):
    assert stage(write("log.csv", "user,item,time\n1,2,1112486027\n"))["raw_ratings"] == [(1, 2, 1, FIRST)]
    assert "--rating-column" in caplog.text


def test_named_columns(write, stage):
    path = write("log.csv", "Wer,Was,rating,Note,Wann\n1,2,0,9,1112486027\n")
    with pytest.raises(ReelrankError, match=r"no user column.*'Wer'.*--user-column"):
        stage(path)
    names = {"user_column": "wer", "movie_column": "Was", "rating_column": "Note", "time_column": "Wann"}
    assert stage(path, **names)["raw_ratings"] == [(1, 2, 9, FIRST)]
    with pytest.raises(ReelrankError, match="no column 'Nope'"):
        stage(path, **names | {"rating_column": "Nope"})


def test_a_late_date_shows_that_the_day_comes_first(write, stage):
    path = write("log.csv", HEADER + "1,2,3,02-04-2005 23:53\n1,3,3,20-12-2001 18:35\n")
    assert [row[3] for row in stage(path)["raw_ratings"]] == [FIRST.replace(second=0), SECOND]


def test_dates_that_never_show_their_order(write, stage):
    path = write("log.csv", HEADER + "1,2,3,01-01-2005\n1,3,3,02-04-2005\n")
    with pytest.raises(ReelrankError, match=r"'02-04-2005' \(line 3\).*--date-order"):
        stage(path)
    assert stage(path, date_order="month-first")["raw_ratings"][1][3] == datetime(2005, 2, 4)


def test_fractions_of_a_second_are_kept(write, stage):
    for time in ("1112486027.75", "1112486027750", "2005-04-02T23:53:47.75Z"):
        [row] = stage(write("log.csv", f"{HEADER}1,2,3,{time}\n"))["raw_ratings"]
        assert row[3] == FIRST.replace(microsecond=750_000)

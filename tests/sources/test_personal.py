import polars as pl
import pytest

from reelrank.errors import ReelrankError
from reelrank.sources import personal
from reelrank.sources.personal import parse_numbers, parse_times

HEADERS = ["Title", "Name", "Const"]


def read_rows(path, headers):
    return personal.read_rows(personal.small_file(path), headers)


def test_spreadsheet_export(write):
    text = 'My films;;\r\n\r\nName;Your Rating;Year\r\n Amélie ;4,5;2001\r\n;;\r\n"Up; Up";3\r\n'
    assert read_rows(write("me.csv", text.encode("utf-16")), HEADERS) == [
        (4, {"name": "Amélie", "yourrating": "4,5", "year": "2001"}),
        (6, {"name": "Up; Up", "yourrating": "3", "year": ""}),
    ]


def test_parquet(tmp_path):
    pl.DataFrame({"Title": ["Up", None], "rating": [4.5, 2]}).write_parquet(tmp_path / "me.parquet")
    assert read_rows(tmp_path / "me.parquet", HEADERS) == [
        (1, {"title": "Up", "rating": "4.5"}),
        (2, {"title": "", "rating": "2.0"}),
    ]


def test_one_column_keeps_its_commas(write):
    path = write("me.csv", 'title\nMatrix, The (1999)\n"Heat, The"\n')
    assert read_rows(path, HEADERS) == [(2, {"title": "Matrix, The (1999)"}), (3, {"title": "Heat, The"})]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("title", ["é", "8½", "Léon", "WALL·E", "It’s – “£5”", "¡Átame!", "À ½ ¿ × ÷ ©®"])
def test_short_texts_keep_their_accents(write, title, encoding):
    assert read_rows(write("me.csv", f"title\n{title}\n".encode(encoding)), HEADERS) == [
        (2, {"title": title})
    ]


def test_errors(write, tmp_path, monkeypatch):
    with pytest.raises(ReelrankError, match="no file"):
        read_rows(tmp_path / "none.csv", HEADERS)
    with pytest.raises(ReelrankError, match=r"needs a header row.*Const, Name, Title"):
        read_rows(write("me.csv", "Heat,4\n"), HEADERS)
    path = write("me.csv", "title,rating\nMatrix, The,4\n")
    with pytest.raises(ReelrankError, match="line 2: expected 2 fields but found 3"):
        read_rows(path, HEADERS)
    monkeypatch.setattr(personal, "MAX_BYTES", 10)
    with pytest.raises(ReelrankError, match="over the limit"):
        read_rows(path, HEADERS)


def test_one_moment_in_many_spellings():
    spellings = [
        "1112486027",
        "1112486027000",
        "1112486027000000",
        "1112486027000000000",
        "20050402235347",
        "2005-04-02 23:53:47",
        "2005/4/2 23:53:47 UTC",
        "2005-04-02T23:53:47.9Z",
        "2005-04-03T05:23:47+05:30",
        "2005-04-02 18:53:47 -0500",
        "Sat, 02 Apr 2005 23:53:47 GMT",
        "April 2nd, 2005 at 11:53:47 PM",
        "Sat Apr 2 23:53:47 2005",
        "Sat Apr 02 16:53:47 -0700 2005",
        "2-Apr-05 23:53:47",
        "4/2/05 11:53:47 pm",
    ]
    assert parse_times([*spellings, " "], "month-first") == [1112486027] * len(spellings) + [None]


def test_whole_columns_of_days():
    assert parse_times(["19700102", "20000101"], None) == [86_400, 946_684_800]
    assert parse_times(["36526.5"], None) == [946_728_000]
    assert parse_times(["1/2/1970 12:00 AM", "1/13/1970"], None) == [86_400, 12 * 86_400]
    assert parse_times([], None) == []


@pytest.mark.parametrize("value", ["soon", "2005-04-02 25:00", "2005-04-02 10:00 EST", "02/04/2005"])
def test_unclear_times_are_errors(value):
    with pytest.raises(ReelrankError, match=value):
        parse_times([value], None)


def test_numbers():
    assert parse_numbers(["4", " 4.5", "", "good", "inf", "1,234"]) == [4, 4.5, None, None, None, None]
    assert parse_numbers(["4,5", "1,234"]) == [4.5, 1.234]

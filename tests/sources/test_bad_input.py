import gzip
import zipfile

import pytest

from reelrank.errors import ReelrankError
from reelrank.sources.locate import locate

GOOD = "userId,movieId,rating,timestamp\n1,2,3,1112486027\n"


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,3", "expected 4 fields but found 2: '1,3'"),
        ("1,3,4,5,1112486027\n", "expected 4 fields but found 5"),
        ("1,3,4,1112486027,1,4,4,1112486027,9\n", "expected 4 fields but found 9"),
        ("1,3,4,111248602", "the time looks cut off: '111248602'"),
        ('1,3,4,"1112486027', "a quote is misplaced or never closed"),
        ("1,3,good,1112486027\n", "the rating is not a plain number: 'good'"),
        ("1,3,NaN,1112486027\n", "the rating is not a plain number: 'NaN'"),
        ("1,3,,1112486027\n", "the rating is missing"),
        (",3,4,1112486027\n", "the user id is missing: ',3,4,1112486027'"),
        ("1, ,4,1112486027\n", "the movie id is missing"),
        ("1,3,4,\n", "the time is missing"),
        ("1,3,4,2005-02-30\n", "the time is unreadable: '2005-02-30'"),
        ("1,3,4,inf\n", "the time is unreadable: 'inf'"),
    ],
)
def test_a_bad_row_stops_the_run(write, stage, row, message):
    with pytest.raises(ReelrankError, match=rf"log.csv, line 3: {message}.*--skip-bad-rows"):
        stage(write("log.csv", GOOD + row))


@pytest.mark.parametrize("step", [2, 9000])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_few_or_many_bad_rows_keep_their_lines(write, stage, step, end):
    rows = [f"{line},2,{'bad' if line % step == 0 else 3},1112486027" for line in range(3, 27_001)]
    path = write("log.csv", end.join(["A title", GOOD.split()[0], *rows]))
    staged = stage(path, skip_bad_rows=True)
    bad = [line for line in range(3, 27_001) if line % step == 0]
    assert [row[1:3] for row in staged["skipped_ratings"]] == [(line, "bad") for line in bad]
    assert [row[0] for row in staged["raw_ratings"]] == sorted({*range(3, 27_001)} - {*bad})


def test_skipped_rows_keep_their_lines_and_do_not_decide_types(write, stage):
    movies = write("movies.csv", 'movieId,title\n2,"Two\nlines"\n\n3,"Open\n4,"Up, Up"\n4,"Up, Up"\n4,Down\n')
    tags = write("tags.csv", "userId,movieId,tag,timestamp\n01,2,fun,1112486027\n")
    links = write("links.csv", "movieId,imdbId,tmdbId\n2,tt07,1.5\n4,tt07,\n")
    ratings = write("ratings.csv", GOOD + "\nann,3,good,1112486027\n1,4,5,1112486027\n")
    staged = stage(ratings, skip_bad_rows=True)
    assert [row[:3] for row in staged["raw_ratings"]] == [(1, 2, 3), (1, 4, 5)]
    assert [row[:2] for row in staged["raw_movies"]] == [(2, "Two\nlines"), (4, "Up, Up")]
    assert [row[:3] for row in staged["skipped_ratings"]] == [
        (str(movies), 5, '3,"Open'),
        (str(movies), 8, "4"),
        (str(ratings), 4, "good"),
    ]
    assert [row[:3] for row in staged["skipped_tags"]] == [(str(tags), 2, "01")]
    assert [row[:3] for row in staged["skipped_links"]] == [(str(links), 2, "1.5")]
    assert staged["links"] == [(4, 7, None)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("userId,movieId,rating,timestamp\n", "holds no ratings"),
        ("Some notes\n\nhere\nand\nthere\n", "has one column"),
        ("user,movie,rating,Rating,time\n", "several columns called 'rating'"),
        (
            GOOD + "1,3,4,13/01/2005\n1,4,4,01/13/2005\n",
            r"\(line 3\) has the day first.*\(line 4\) the month",
        ),
        (GOOD + "x" * 200_000, "line 3: longer than the limit"),
        (GOOD + GOOD[-17:] * 60 + "x" * 200_000 + ",3,4,1112486027\n", "line 63: longer than the limit"),
        (bytes(range(256)) * 4, "not text"),
        ('{"user": [1, 2], "item": [3, 4]}', "holds whole columns"),
        (b"PK\x03\x04", "Save the table as CSV"),
        (gzip.compress(GOOD.encode(), mtime=0)[:-6], "Cannot unpack"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_unusable_files(write, stage, content, message):
    with pytest.raises(ReelrankError, match=message):
        stage(write("log.csv", content))


def test_a_zip_cannot_write_outside(stage, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("../../ratings.csv", GOOD)
    assert len(stage(tmp_path / "a.zip")["raw_ratings"]) == 1
    assert not list(tmp_path.rglob("ratings.csv"))


def test_a_zip_that_swells_is_refused(stage, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("ratings.csv", bytes(51 * 10**6))
    with pytest.raises(ReelrankError, match="unpacks to more than the limit of 50 MB"):
        stage(tmp_path / "a.zip")


def test_data_that_cannot_be_located(write, tmp_path):
    with pytest.raises(ReelrankError, match="no file or folder ml-33m"):
        locate("ml-33m")
    with pytest.raises(ReelrankError, match="not a whole zip"):
        locate(write("a.zip", "PK"))
    with pytest.raises(ReelrankError, match="holds no ratings file"):
        locate(tmp_path / "data")
    write("ratings.csv", GOOD)
    with pytest.raises(ReelrankError, match="several ratings files"):
        locate(write("ratings.dat", "").parent)

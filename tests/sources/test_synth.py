import shutil

import pytest

from reelrank.errors import ReelrankError
from reelrank.sources import synth
from reelrank.sources.locate import locate
from reelrank.sources.synth import synthesize


@pytest.mark.parametrize(
    ("users", "movies", "ratings"), [(50, 200, 3000), (5, 8, 40), (1, 1, 1), (9, 900, 9)]
)
def test_sizes_are_exact(stage, tmp_path, monkeypatch, users, movies, ratings):
    monkeypatch.setattr(synth, "BLOCK_RATINGS", 700)
    synthesize(tmp_path / "s", users, movies, ratings)
    staged = stage(tmp_path / "s")
    rows = staged["raw_ratings"]
    assert len(rows) == len({row[:2] for row in rows}) == ratings
    assert {row[0] for row in rows} == set(range(1, users + 1))
    assert {row[1] for row in rows} <= {row[0] for row in staged["raw_movies"]}
    assert len(staged["raw_movies"]) == len(staged["links"]) == movies


def test_the_seed_decides(tmp_path):
    def made(seed):
        synthesize(tmp_path / "s", 20, 50, 300, seed)
        return {path.name: path.read_bytes() for path in (tmp_path / "s").iterdir()}

    assert made(1) == made(1) != made(2)


def test_it_stays_labelled_once_zipped(tmp_path):
    synthesize(tmp_path / "s", 2, 5, 6)
    assert locate(tmp_path / "s" / "ratings.csv").synthetic
    assert locate(shutil.make_archive(tmp_path / "z", "zip", tmp_path, "s")).synthetic


def test_other_files_are_left_alone(write):
    path = write("movies.csv", "mine")
    with pytest.raises(ReelrankError, match=r"movies\.csv exists"):
        synthesize(path.parent, 2, 5, 6)
    assert list(path.parent.iterdir()) == [path]
    assert path.read_text() == "mine"


def test_impossible_sizes(tmp_path):
    with pytest.raises(ReelrankError, match="allow 2 to 10 ratings"):
        synthesize(tmp_path, 2, 5, 11)

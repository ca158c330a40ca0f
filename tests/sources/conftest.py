from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

import duckdb
import numpy as np
import polars as pl
import pytest

from reelrank.sources.locate import locate
from reelrank.sources.reading import Reading
from reelrank.sources.stage import stage_links, stage_ratings, stage_tags, stage_test

TABLES = ("raw_ratings", "raw_movies", "skipped_ratings", "tags", "skipped_tags", "links", "skipped_links")
TABLES += ("raw_test", "skipped_test")


@dataclass
class Staged:
    con: duckdb.DuckDBPyConnection
    targets: dict[str, Path]

    def table(self, name):
        return self.con.read_parquet(str(self.targets[name]))

    def __getitem__(self, name):
        return self.table(name).fetchall()

    def types(self, name):
        return [str(kind) for kind in self.table(name).types]


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("REELRANK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("REELRANK_MIRROR", (tmp_path / "no-mirror").as_uri())


@pytest.fixture(scope="session")
def log():
    """60 users who each rate 25 of 150 movies, from 2005 to 2008."""
    random = np.random.default_rng(0)
    columns = {
        "userId": np.repeat(np.arange(1, 61), 25),
        "movieId": np.concatenate([random.permutation(150)[:25] + 1 for _ in range(60)]),
        "rating": random.choice([1, 2, 3, 3.5, 4, 4.5, 5], 1500),
        "timestamp": random.integers(1_105_000_000, 1_200_000_000, 1500),
    }
    return pl.DataFrame(columns)


@pytest.fixture(scope="session")
def catalogue():
    movies = pl.DataFrame({"movieId": range(1, 151)})
    return movies.with_columns(title=pl.format("Film {} (1999)", "movieId"), genres=pl.lit("Drama"))


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / "data" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def stage(tmp_path):
    """Stage DATA's ratings and movies, and its tags and links if it has them or `everything` is set."""

    def stage(data, *, everything=False, test=None, **options):
        out = Path(mkdtemp(dir=tmp_path))
        con = duckdb.connect(config={"threads": 1})
        con.execute("set global TimeZone = 'Asia/Kolkata'")  # must make no difference
        source, staged = locate(data, test), Staged(con, {name: out / f"{name}.parquet" for name in TABLES})
        common = source, Reading(**options), con, Path(mkdtemp(dir=out)), staged.targets
        stage_ratings(*common)
        id_types = dict(zip(("user_id", "movie_id"), staged.types("raw_ratings"), strict=False))
        for role, step in (("tags", stage_tags), ("links", stage_links)):
            if everything or role in source.files:
                step(*common, id_types)
        if test:
            stage_test(*common, id_types)
        return staged

    return stage

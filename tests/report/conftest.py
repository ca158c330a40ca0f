from pathlib import Path

import polars as pl
import pytest

import reelrank
from reelrank.sources.synth import synthesize


@pytest.fixture(scope="session")
def markup() -> str:
    return '</script><img src=x onerror="window.ran=1"><b>&amp;</b>'


@pytest.fixture(scope="session")
def data(markup: str, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Synthetic data in which every title, and one genre, holds HTML."""
    folder = tmp_path_factory.mktemp("data")
    synthesize(folder, users=150, movies=400, ratings=6000)
    pl.read_csv(folder / "movies.csv").with_columns(
        title=pl.lit(markup) + pl.col("title"), genres=pl.col("genres").str.replace("Drama", "<i>Drama</i>")
    ).write_csv(folder / "movies.csv")
    return folder


@pytest.fixture(scope="session")
def workspace(data: Path, tmp_path_factory: pytest.TempPathFactory) -> reelrank.Workspace:
    """A run with a ranker, and its report."""
    run = reelrank.benchmark(
        data,
        workspace=tmp_path_factory.mktemp("workspace"),
        strategies="popularity,item_cf,lightgbm",
        base_rounds=5,
        eval_share=0.4,
        threads=1,
    )
    run.report()
    return run

"""format_1.tar.xz holds models of synthetic data in format 1, each with the lists that it gave when it was fitted.

A new kind of part needs a further folder in it. Those that are there never change.
"""

import json
import pkgutil
import shutil
from importlib import import_module
from inspect import isabstract
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import reelrank
from reelrank.parts import Part

ASKED = {"user": {"user": 1}, "like": {"like": [1, 2]}}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    home = tmp_path_factory.mktemp("stored")
    shutil.unpack_archive(Path(__file__).with_name("format_1.tar.xz"), home)
    return sorted(home.iterdir())


def test_each_gives_the_lists_that_it_gave(folders):
    for folder in folders:
        model = reelrank.load(folder, trust_code=True)
        assert model.about.reelrank_model_format == 1
        for name, asked in ASKED.items():
            expected = pl.read_parquet(folder / f"{name}.parquet")
            assert_frame_equal(model.recommend(**asked).select(expected.columns), expected, rel_tol=1e-3)


def test_they_hold_every_kind_of_part(folders):
    for module in pkgutil.walk_packages(reelrank.__path__, "reelrank."):
        if module.name.startswith(("reelrank.models", "reelrank.rank", "reelrank.recommend")):
            import_module(module.name)
    kinds, waiting = set(), [Part]
    while waiting:
        waiting += (kind := waiting.pop()).__subclasses__()
        if kind.__module__.startswith("reelrank.") and not isabstract(kind) and kind is not Part:
            kinds.add(f"{kind.__module__}:{kind.__qualname__}")
    kinds.remove("reelrank.models.trending:_AtEachMoment")  # Only a benchmark has lists for several moments.
    graphs = (json.loads(next(folder.glob("*/parts.json")).read_bytes()) for folder in folders)
    assert kinds - {one["class"] for graph in graphs for one in graph["objects"]} == set()

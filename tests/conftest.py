import gc
import json
import os
import shutil
from pathlib import Path

import pytest
from support import QUICK

import reelrank
from reelrank.sources.synth import synthesize
from reelrank.workspace.manifest import Manifest

os.environ.setdefault("OMP_WAIT_POLICY", "passive")  # Some tests import LightGBM before reelrank can say so.
gc.set_threshold(200_000)  # as the program does


def pytest_configure(config):
    """Parallel workers get a core each: their libraries' threads would only wait for one another."""
    if (worker := os.environ.get("PYTEST_XDIST_WORKER")) and hasattr(os, "sched_setaffinity"):
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, [cores[int(worker.removeprefix("gw")) % len(cores)]])


def pytest_collection_modifyitems(items):
    """One worker compiles the kernels while another has files that need few. Short files come last, to end together."""
    order = (
        "test_every_split",
        "sources/",
        "test_docs",
        "workspace/",
        "evaluate/",
        "recommend/",
        "serve/",
        "cli/",
        "report/",
        "",
    )
    items.sort(
        key=lambda item: next(
            place for place, part in enumerate(order) if part in item.nodeid.partition("::")[0]
        )
    )


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REELRANK_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("REELRANK_WORKSPACE", raising=False)
        yield


@pytest.fixture(scope="session")
def small_movielens():
    if not os.environ.get("REELRANK_TEST_DATA"):
        pytest.skip("REELRANK_TEST_DATA does not name a folder that holds ml-latest-small")
    return Path(os.environ["REELRANK_TEST_DATA"]) / "ml-latest-small"


@pytest.fixture(scope="session")
def demo_data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data") / "demo"
    synthesize(folder, users=300, movies=400, ratings=15_000, seed=1)
    return folder


@pytest.fixture(scope="session")
def demo(demo_data, tmp_path_factory):
    """A full benchmark of the demo data. Tests that would change it use `demo_copy`."""
    return reelrank.benchmark(demo_data, workspace=tmp_path_factory.mktemp("demo"), threads=2, **QUICK)


@pytest.fixture(scope="session")
def served(demo, tmp_path_factory):
    """A copy in which the models that serve people are built once."""
    return reelrank.Workspace(shutil.copytree(demo.path, tmp_path_factory.mktemp("served") / "w"))


@pytest.fixture(scope="session")
def model(served, tmp_path_factory):
    return served.fit(tmp_path_factory.mktemp("model"))


@pytest.fixture(scope="session")
def browser():
    found = list(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))))
    if not found:
        pytest.skip("needs Chromium on the PATH")
    from playwright.sync_api import sync_playwright

    quiet = "--disable-background-networking --disable-component-update --disable-sync --no-first-run --disable-quic"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found[0], args=quiet.split())


@pytest.fixture
def demo_copy(demo, tmp_path):
    return reelrank.Workspace(shutil.copytree(demo.path, tmp_path / "copy"))


@pytest.fixture
def warm_cache(demo, tmp_path):
    """A workspace without runs, whose cache saves a test the reading and splitting of the demo data."""
    folder = shutil.copytree(
        demo.path, tmp_path / "w", ignore=shutil.ignore_patterns("*.duckdb", "models", "*.html")
    )
    (folder / "reelrank.json").write_text(json.dumps(vars(Manifest())))
    return folder

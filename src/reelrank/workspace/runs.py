"""Pointing a workspace at new data and settings, without losing its results to a mistake."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path

from reelrank.progress import log
from reelrank.settings import Settings
from reelrank.sources.locate import Source
from reelrank.workspace.facts import describe_inputs
from reelrank.workspace.manifest import Manifest
from reelrank.workspace.store import Store


@contextmanager
def new_run(store: Store, source: Source, settings: Settings) -> Iterator[None]:
    """Drop what has gone stale. If the block then fails, a finished benchmark comes back as it was.

    An interrupted run is no failure: it keeps what it has made, for the next one to carry on from.
    """
    store.lock()
    before, attic = deepcopy(store.manifest), store.scratch / "replaced"
    store.attic = attic if "leaderboard" in store else None
    manifest = store.manifest
    manifest.inputs = describe_inputs(source.files, manifest.inputs)
    manifest.data_name, manifest.synthetic = source.name, source.synthetic
    manifest.settings = settings.as_dict()
    store.take_manifest(manifest, without=store.stale())
    try:
        yield
    except Exception:
        if store.attic:
            store.attic = None
            _restore(store, before, attic)
            log.info("The run failed, so the workspace keeps its earlier results.")
        raise
    finally:
        store.attic = None


def _restore(store: Store, before: Manifest, attic: Path) -> None:
    store.drop(name for name, entry in store.manifest.entries.items() if entry != before.entries.get(name))
    for name, entry in before.entries.items():
        for kept in (attic / name).glob("*"):
            (store.root / entry.kind / name).mkdir(exist_ok=True)
            kept.replace(store.root / entry.kind / name / kept.name)
    store.take_manifest(before)

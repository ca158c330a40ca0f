"""Naming, adding and dropping runs."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

from reelrank.errors import ReelrankError
from reelrank.progress import log
from reelrank.workspace.manifest import Manifest, Run
from reelrank.workspace.store import Store

# A run's name is also a schema in SQL, where DuckDB has taken these.
_TAKEN = ("main", "temp", "system", "memory", "information_schema", "pg_catalog", "reelrank", "views")


def check_name(name: str) -> None:
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w.+=-]{0,59}", name) or name.lower() in _TAKEN:
        raise ReelrankError(
            f"A run cannot be called {name!r}. Use up to 60 letters, digits and _ . + = -, "
            f"and none of {', '.join(_TAKEN)}."
        )


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S")


def add_run(store: Store, run: Run) -> None:
    """Make it the latest. It replaces only a run with the same data, settings and lists.

    One without a name gets that run's, or the next of run1, run2… A different run that had its name gets one of those.
    """
    manifest = store.manifest
    store.list_tables(run)
    rivals = [old for old in manifest.runs if not run.name or old is manifest.named(run.name)]
    if same := next((old for old in reversed(rivals) if _identity(old) == _identity(run)), None):
        manifest.runs.remove(same)
        whole = {name: table for name, table in same.tables.items() if all(map(store.cache.find, table.keys))}
        run.name, run.tables = run.name or same.name, whole | run.tables
        run.unlisted = sorted({*same.unlisted, *run.unlisted})
    elif run.name and rivals:
        rivals[0].name = _next_name(manifest)
        log.warning(
            "The earlier run called %s differs from this one. It is kept as %s.", run.name, rivals[0].name
        )
    run.name = run.name or _next_name(manifest)
    manifest.runs.append(run)
    manifest.ranked = None
    store.save()


def drop_runs(store: Store, names: Sequence[str]) -> None:
    """Delete them, with the tables and models that no other run uses."""
    store.lock()
    doomed = [store.run(name) for name in names]
    store.manifest.runs = [run for run in store.manifest.runs if run not in doomed]
    store.manifest.ranked = None if store.manifest.ranked in doomed else store.manifest.ranked
    store.save(unwanted={key for run in doomed for key in run.keys})


def _identity(run: Run) -> object:
    checksums = {role: file["sha256"] for role, file in run.inputs.items()}
    return run.data_name, checksums, run.settings | {"test": None}, run.tables["leaderboard"].key


def _next_name(manifest: Manifest) -> str:
    numbers = [int(found[1]) for run in manifest.runs if (found := re.fullmatch(r"run(\d+)", run.name, re.I))]
    return f"run{max(numbers, default=0) + 1}"

"""Keeping the cache within its disk limit. What a run keeps, and all that the latest one uses, is never cleared."""

import os
from collections.abc import Collection
from pathlib import Path

from reelrank import defaults
from reelrank.workspace import layout
from reelrank.workspace.budget import parse_size
from reelrank.workspace.entry import Entry
from reelrank.workspace.manifest import Manifest

LIMIT_VARIABLE = "REELRANK_CACHE_LIMIT"


def cache_limit() -> int:
    return parse_size(os.environ.get(LIMIT_VARIABLE) or defaults.CACHE_LIMIT, LIMIT_VARIABLE)


def entries(root: Path, manifest: Manifest) -> dict[str, Entry]:
    """Everything that reelrank has stored here, whole or not, by key."""
    folders = (folder for kind in (layout.TABLES, layout.MODELS) for folder in (root / kind).glob("*-*"))
    return manifest.older | {f"{f.parent.name}/{f.name}": entry for f in folders if (entry := Entry.read(f))}


def surplus(stored: dict[str, Entry], manifest: Manifest, in_use: Collection[str], limit: int) -> set[str]:
    """The keys to clear: first those of no run, then those of the oldest runs."""
    runs = manifest.everything
    kept = {table.key for run in runs for table in run.tables.values() if table.is_kept}
    kept |= {*in_use, *(runs[-1].keys if runs else ())}
    last_used = {key: number for number, run in enumerate(runs) for key in run.keys}
    cleared, size = set(), 0
    for key in sorted(stored.keys() - kept, key=lambda key: (last_used.get(key, -1), key), reverse=True):
        size += sum(stored[key].files.values())
        if size > limit:
            cleared.add(key)
    return cleared

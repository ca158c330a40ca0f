"""Reading the manifest of an earlier format. No table is moved or rewritten."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from reelrank.workspace import layout

_CLEARABLE = ("all_", "early_", "sitting_", "late_", "title_keys")
_WHAT_RANKERS_SAW = ("candidates", "features", "flagship_candidates", "flagship_features")


def from_format_1(stored: dict[str, Any], root: Path) -> dict[str, Any]:
    """Format 1 held one run, in tables/NAME and models/NAME."""
    entries = stored["entries"]
    keys = {name: f"{entry['kind']}/{name}" for name, entry in entries.items()}
    tables = {name: entry for name, entry in entries.items() if entry["kind"] == layout.TABLES}
    last_change = datetime.fromtimestamp((root / layout.MANIFEST).stat().st_mtime, UTC)
    run = {key: stored[key] for key in ("data_name", "synthetic", "inputs", "settings")} | {
        "name": "run1" if "leaderboard" in tables else "top",
        "finished_at": last_change.strftime("%Y-%m-%d %H:%M:%S"),
        "outside": [
            name.removeprefix("lists_") for name, table in tables.items() if table["step"] == "evaluate"
        ],
        "tables": {
            name: {
                "key": keys[name],
                "about": table["about"],
                "is_kept": not name.startswith(_CLEARABLE) and name not in _WHAT_RANKERS_SAW,
            }
            for name, table in tables.items()
        },
        "unlisted": [key for name, key in keys.items() if name not in tables],
    }
    older = {
        keys[name]: {
            "files": {file: _size(root / keys[name] / file) for file in entry["files"]},
            "ranges": keys.get("user_ranges") if entry["by_users"] else None,
            **{fact: entry[fact] for fact in ("step", "seconds", "peak_bytes")},
        }
        for name, entry in entries.items()
    }
    return {
        "runs": [run] if "leaderboard" in tables else [],
        "ranked": run if "leaderboard" not in tables and "movies" in tables else None,
        "older": older,
        "views": None,
    }


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else -1

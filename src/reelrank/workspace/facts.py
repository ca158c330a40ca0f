"""The facts that a stored result depends on. When one changes, results that used it are dropped."""

import hashlib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import reelrank
from reelrank.sql_files import sql_files
from reelrank.workspace.manifest import Manifest


def current_facts(manifest: Manifest) -> dict[str, Any]:
    checksums = {f"file:{role}": file["sha256"] for role, file in manifest.inputs.items()}
    queries = {f"sql:{name}": file.digest for name, file in sql_files().items()}
    return (
        manifest.settings | checksums | queries | {"code": _code_version(), "synthetic": manifest.synthetic}
    )


def describe_inputs(
    files: Mapping[str, Path], known: Mapping[str, dict[str, Any]]
) -> dict[str, dict[str, Any]]:
    """Path, size and checksum of each input. A file untouched since it was last described is not read."""
    described = list(known.values())
    inputs = {}
    for role, path in files.items():
        status = path.stat()
        stamp = {
            "path": str(path),
            "bytes": status.st_size,
            "times": [status.st_mtime_ns, status.st_ctime_ns],
        }
        same = next((file for file in described if stamp.items() <= file.items()), None)
        inputs[role] = same or stamp | {"sha256": checksum(path)}
        described.append(inputs[role])
    return inputs


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def _code_version() -> str:
    """A digest of the code that computes results; the presentation packages do not count."""
    package = Path(reelrank.__file__).parent
    digest = hashlib.sha256()
    for path in sorted(package.rglob("*.py")):
        if path.relative_to(package).parts[0] not in ("cli", "report"):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]

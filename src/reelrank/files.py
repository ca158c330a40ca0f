"""Writing files safely: whole or not at all, and never over a file that reelrank did not write."""

import hashlib
import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from reelrank.errors import ReelrankError


def cache_folder() -> Path:
    """Where downloads and other per-user state live; REELRANK_CACHE moves it."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("REELRANK_CACHE") or user_cache_path("reelrank"))


def read_text(path: Path) -> str:
    return decoded(path.read_bytes(), str(path))


def decoded(content: bytes, name: str) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ReelrankError(f"{name} is not UTF-8 text. Save it as UTF-8.") from error


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def written_aside(target: Path, folder: Path | None = None) -> Iterator[Path]:
    """Yield an unused path, beside `target` or in `folder`, which takes its place if the block succeeds."""
    aside = (folder or target.parent) / f".{uuid.uuid4().hex[:12]}.{target.name}"
    try:
        yield aside
        aside.replace(target)
    finally:
        aside.unlink(missing_ok=True)


def check_output(target: Path) -> None:
    """Refuse a path unless it is free, an empty file, or an earlier output that nobody has changed."""
    if not target.parent.is_dir():
        raise ReelrankError(f"Cannot write {target}: the folder {target.parent} does not exist.")
    if not target.exists():
        return
    if not target.is_file():
        raise ReelrankError(f"{target} is not a regular file. To print instead, leave out --output.")
    if not is_own_output(target) and target.stat().st_size:
        raise ReelrankError(
            f"{target} exists and is not as reelrank wrote it. Choose another name, or remove it first."
        )


def check_not_input(target: Path, inputs: Iterable[str | Path]) -> None:
    """Even a file that reelrank wrote is the user's once they give it as an input."""
    for given in inputs:
        with suppress(OSError, ValueError):  # One of the two is no file.
            if target.samefile(given):
                raise ReelrankError(f"{target} is an input, so it is not overwritten. Choose another name.")


def is_own_output(path: Path) -> bool:
    """Did reelrank write it, and is it unchanged?"""
    receipt = _receipt(path)
    return receipt.exists() and receipt.read_text() == _stamp(path)


@contextmanager
def output_file(target: Path) -> Iterator[Path]:
    """Like `written_aside`, for a path that the user named."""
    check_output(target)
    with written_aside(target.resolve()) as aside:
        yield aside
    with suppress(OSError):  # Without a receipt, the next write to this path is merely refused.
        receipt = _receipt(target)
        receipt.parent.mkdir(parents=True, exist_ok=True)
        receipt.write_text(_stamp(target))


def _receipt(target: Path) -> Path:
    return cache_folder() / "written" / hashlib.sha256(os.fsencode(target.resolve())).hexdigest()


def _stamp(target: Path) -> str:
    status = target.stat()
    return f"{status.st_size} {status.st_mtime_ns}"

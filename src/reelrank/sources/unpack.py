"""Getting a file out of its zip or gzip, within limits."""

import gzip
import uuid
import zipfile
import zlib
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path, PurePosixPath
from typing import IO

from reelrank.errors import ReelrankError
from reelrank.sources.locate import Source

MAX_BYTES = 8 * 10**9
MAX_RATIO = 200  # ratings compress about 5 to 1
ALWAYS_ALLOWED_BYTES = 50 * 10**6


@dataclass(frozen=True)
class InputFile:
    path: Path  # uncompressed
    label: str  # what messages call it

    @property
    def name(self) -> str:
        return PurePosixPath(self.label.replace("\\", "/")).name.lower().removesuffix(".gz")

    def starts_with(self, *signatures: bytes) -> bool:
        try:
            with self.path.open("rb") as file:
                return file.read(8).startswith(signatures)
        except OSError as error:
            raise ReelrankError(f"Cannot read {self.label}: {error.strerror}.") from error


def unpack(source: Source, role: str, scratch: Path) -> InputFile:
    """The file for a role."""
    path = source.files[role]
    limit = min(MAX_BYTES, max(ALWAYS_ALLOWED_BYTES, MAX_RATIO * path.stat().st_size))
    return extract(InputFile(path, str(path)), source.members.get(role), limit, scratch)


def extract(packed: InputFile, member: str | None, limit: int, scratch: Path) -> InputFile:
    """Copies get names of our own, so an archive has no say in where they go."""
    path, file = packed.path, InputFile(packed.path, f"{packed.label}/{member}" if member else packed.label)
    try:
        if member:
            with zipfile.ZipFile(path) as archive:
                _check_size(archive.getinfo(member).file_size, limit, file.label)
                with archive.open(member) as stream:
                    file = _copy(stream, limit, file.label, scratch)
        if file.starts_with(b"\x1f\x8b"):
            with gzip.open(file.path) as inflated:
                file = _copy(inflated, limit, file.label, scratch)
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise ReelrankError(f"Cannot unpack {file.label}: {error}.") from error
    return file


def _copy(stream: IO[bytes] | BufferedIOBase, limit: int, label: str, scratch: Path) -> InputFile:
    target = scratch / uuid.uuid4().hex
    with target.open("wb") as copy:
        while block := stream.read(1 << 20):
            copy.write(block)
            _check_size(copy.tell(), limit, label)
    return InputFile(target, label)


def _check_size(size: int, limit: int, label: str) -> None:
    if size > limit:
        raise ReelrankError(
            f"{label} unpacks to more than the limit of {limit // 10**6:,} MB for that archive. "
            "If you trust it, unpack it yourself and pass the result."
        )

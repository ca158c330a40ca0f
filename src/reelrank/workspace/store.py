"""A workspace folder: reading its tables, and adding to it one step at a time."""

import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from reelrank.errors import ReelrankError
from reelrank.progress import log
from reelrank.settings import Settings
from reelrank.workspace import layout
from reelrank.workspace.budget import MB, Budget, return_freed_memory
from reelrank.workspace.facts import current_facts
from reelrank.workspace.manifest import FILE_NAME, Entry, Manifest
from reelrank.workspace.step import Step
from reelrank.workspace.views import write_views

if TYPE_CHECKING:
    import filelock
    import polars as pl

_VIEWS_LAG_SECONDS = 3


class WorkspaceBusyError(ReelrankError):
    """Another process is writing to the workspace."""


class Store:
    """Reading takes no lock. The first write takes one, which lasts until the `with` block ends."""

    def __init__(self, root: str | Path, budget: Budget, create: bool = False) -> None:
        self.root = Path(root).expanduser().resolve()
        self.scratch = self.root / layout.SCRATCH
        self.budget = budget
        self.attic: Path | None = None  # where dropped files go while a run may still be undone
        self.before_next_step: Callable[[], None] | None = None  # a check that only building calls for
        self._lock: filelock.BaseFileLock | None = None
        self._views_written = time.monotonic()
        self._stamp = self._manifest_stamp()
        if layout.is_workspace(self.root):
            self.manifest = Manifest.read(self.root)
        elif create:
            layout.check_free(self.root)
            self.manifest = Manifest()
        else:
            raise ReelrankError(
                f"There is no workspace at {root}. Run `reelrank benchmark`, or give --workspace."
            )

    def __enter__(self) -> "Store":
        lagging = self.manifest.views_root != str(self.root) or not (self.root / layout.VIEWS).exists()
        if lagging and layout.is_workspace(self.root):  # moved, copied or killed
            with suppress(WorkspaceBusyError, OSError):  # Reading needs no views, and a writer renews them.
                self.lock()
                self._write_views()
            self._unlock()
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            if self._lock and self.manifest.views_root is None:
                with suppress(*([Exception] if failure else [])):  # Do not hide the first error.
                    self._write_views()
        finally:
            self._unlock()

    @cached_property
    def settings(self) -> Settings:
        return Settings(**self.manifest.settings)

    @property
    def is_current(self) -> bool:
        """Has nobody else changed the workspace since it was opened?"""
        return self._stamp == self._manifest_stamp()

    def __contains__(self, name: str) -> bool:
        return name in self.manifest.entries

    def folder(self, name: str) -> Path:
        return self.root / self.manifest.entries[name].kind / name

    def paths(self, name: str) -> list[Path]:
        return [self.folder(name) / file for file in self.manifest.entries[name].files]

    def scan(self, name: str, part: int | None = None) -> "pl.LazyFrame":
        import polars as pl

        paths = self.paths(name)
        return pl.scan_parquet(paths if part is None else paths[part], glob=False, hive_partitioning=False)

    def take_manifest(self, manifest: Manifest, without: Iterable[str] = ()) -> None:
        self.manifest, self.settings = manifest, Settings(**manifest.settings)
        self.drop(without)
        manifest.views_root = None
        self._save()

    def stale(self) -> list[str]:
        """The entries made with other settings, files or code than today's, or whose files are gone."""
        facts = current_facts(self.manifest)
        return [
            name
            for name, entry in self.manifest.entries.items()
            if any(facts.get(fact) != value for fact, value in entry.facts.items())
            or not all(path.exists() for path in self.paths(name))
        ]

    def drop(self, names: Iterable[str]) -> None:
        """Remove entries, and everything made from them."""
        doomed = self.manifest.with_dependents(names)
        if not doomed:
            return
        self.lock()
        paths = {name: self.paths(name) for name in doomed}
        for name in doomed:
            del self.manifest.entries[name]
        self.manifest.views_root = None
        self._save()
        self._write_views()
        for name, files in paths.items():
            _discard(files, self.attic / name if self.attic else None)

    @contextmanager
    def step(self, label: str, needs: Iterable[str] = (), uses: Iterable[str] = ()) -> Iterator[Step]:
        """Make tables and models from the entries `needs` and the facts `uses`: all of them or none."""
        from reelrank.workspace.meter import Meter

        if check := self.before_next_step:
            self.before_next_step = None
            check()
        self.lock()
        step = Step(self.scratch, needs, uses)
        with Meter() as meter:
            yield step
            for output in step.outputs.values():
                output.flush()
        self.drop(step.outputs)
        facts = current_facts(self.manifest)
        for name, output in step.outputs.items():
            self.manifest.entries[name] = Entry(
                kind=output.kind,
                about=output.about,
                files=output.move_to(self.root / output.kind / name),
                needs=sorted(output.needs),
                facts={fact: facts.get(fact) for fact in sorted({"code", *output.uses})},
                by_users=output.by_users,
                step=label,
                seconds=round(meter.seconds, 3),
                peak_bytes=meter.peak_bytes,
            )
        self.manifest.views_root = None
        self._save()
        shutil.rmtree(step.folder)
        if time.monotonic() - self._views_written > _VIEWS_LAG_SECONDS:
            self._write_views()
        return_freed_memory()
        if meter.seconds >= 0.5:
            log.info("  %-34s %6.1f s %6.0f MB", label, meter.seconds, meter.peak_bytes / MB)

    def save_rows(self, name: str, about: str, rows: "pl.DataFrame", **made_from: Iterable[str]) -> None:
        """Store a small table, unless it is there already with the same rows."""
        if name not in self or not self.scan(name).collect().equals(rows):
            with self.step(name, **made_from) as step:
                step.table(name, about).append(rows)

    def lock(self) -> None:
        if self._lock:
            return
        import filelock

        self.root.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(self.root / layout.LOCK, timeout=0.5)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise WorkspaceBusyError(
                f"Another reelrank command is writing to {self.root}. Wait for it, or give another --workspace."
            ) from None
        if not self.is_current:
            lock.release()
            raise WorkspaceBusyError(f"Another reelrank command has just changed {self.root}. Try again.")
        self._lock = lock
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir()

    def _unlock(self) -> None:
        if self._lock:
            shutil.rmtree(self.scratch, ignore_errors=True)
            self._lock.release()
            self._lock = None

    def _save(self) -> None:
        self.manifest.write(self.root, self.scratch)
        self._stamp = self._manifest_stamp()

    def _manifest_stamp(self) -> tuple[int, int] | None:
        with suppress(FileNotFoundError, NotADirectoryError):
            status = (self.root / FILE_NAME).stat()
            return status.st_ino, status.st_mtime_ns
        return None

    def _write_views(self) -> None:
        try:
            write_views(self.root, self.manifest)
            self.manifest.views_root = str(self.root)
        except PermissionError:  # Windows does not replace an open file; the next command tries again.
            self.manifest.views_root = None
        self._views_written = time.monotonic()
        self._save()


def _discard(files: list[Path], keep_in: Path | None) -> None:
    if keep_in and not keep_in.exists():  # Only the version from before the run is worth keeping.
        keep_in.mkdir(parents=True)
        for path in filter(Path.exists, files):
            path.replace(keep_in / path.name)
    for path in files:
        path.unlink(missing_ok=True)
        with suppress(OSError):  # The folder stays while anything else is in it.
            path.parent.rmdir()

"""A workspace folder: its runs, its cache, and the lock that admits one writer."""

import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from reelrank.errors import ReelrankError
from reelrank.workspace import clearing, layout
from reelrank.workspace.budget import Budget
from reelrank.workspace.cache import Cache, Shown
from reelrank.workspace.manifest import Listed, Manifest, Run
from reelrank.workspace.views import write_views

if TYPE_CHECKING:
    import filelock

_LOCK_WAIT_SECONDS = 0.5  # long enough for another command to repoint the views


class Store:
    """Reading takes no lock. The first write takes one, which lasts until the `with` block ends."""

    def __init__(self, root: str | Path, budget: Budget, create: bool = False) -> None:
        self.root = Path(root).expanduser().resolve()
        self._lock: filelock.BaseFileLock | None = None
        self._listed = 0  # how many of the keys asked for `extend` has seen
        self._cache_limit = clearing.cache_limit()
        if not layout.is_workspace(self.root):
            if not create:
                raise ReelrankError(
                    f"There is no workspace at {root}. Run `reelrank benchmark`, or give --workspace."
                )
            layout.check_free(self.root)
        self._read()
        self.cache = Cache(budget, self.root, self.try_lock, self.manifest.older)

    def __enter__(self) -> Store:
        lagging = self.manifest.views != self._views_stamp()
        if lagging and self.manifest.everything:  # moved, copied, killed, damaged, or of an earlier format
            with suppress(OSError):  # Reading needs no views, and a writer renews them.
                if self.try_lock():
                    self.save()
            self._unlock()
        return self

    def __exit__(self, *_: object) -> None:
        self._unlock()

    @property
    def is_current(self) -> bool:
        """Has nobody else changed the workspace since it was read?"""
        return self._stamp == self._manifest_stamp()

    def run(self, name: str | None = None) -> Run:
        """The run of that name, or else the latest."""
        runs = self.manifest.everything
        if not runs:
            raise ReelrankError(f"{self.root} holds no finished benchmark. Run `reelrank benchmark` first.")
        if found := runs[-1] if name is None else self.manifest.named(name):
            return found
        raise ReelrankError(
            f"There is no run {name!r}. The workspace holds: {', '.join(run.name for run in runs)}."
        )

    def list_tables(self, run: Run) -> bool:
        """Enter in a run what this command has asked for. Returns whether any of that is new to it."""
        here = {
            key
            for key, stored in self.cache.asked.items()
            if stored.exists and self.root in stored.ensure()[0].parents
        }
        known = {table.key for table in run.tables.values()}
        fresh = {name: _listed(shown, here) for name, shown in self.cache.shown.items()}
        tables = run.tables | {
            name: table for name, table in fresh.items() if table.key not in known and table.keys <= here
        }
        unlisted = sorted((here | set(run.unlisted)) - {table.key for table in tables.values()})
        is_new = (tables, unlisted) != (run.tables, sorted(run.unlisted))
        run.tables, run.unlisted = tables, unlisted
        return is_new

    def extend(self, run: Run) -> None:
        """Add to a finished run the tables that a report or a recommendation has made, if the workspace is free."""
        is_more, self._listed = len(self.cache.asked) > self._listed, len(self.cache.asked)
        if is_more and self.list_tables(run) and self.try_lock():
            same = self.manifest.named(run.name)
            if same and same.finished_at == run.finished_at:
                self.list_tables(same)
                self.save()

    def save(self, unwanted: Collection[str] = ()) -> None:
        """Write the manifest and the views. Then delete the `unwanted` keys that no run uses, and any surplus."""
        manifest, stored = self.manifest, clearing.entries(self.root, self.manifest)
        doomed = (set(unwanted) & stored.keys()).difference(*(run.keys for run in manifest.everything))
        rest = {key: entry for key, entry in stored.items() if key not in doomed}
        doomed |= clearing.surplus(rest, manifest, self.cache.asked, self._cache_limit)
        for run in manifest.everything:
            run.cleared += [name for name, table in run.tables.items() if table.keys & doomed]
            run.tables = {name: table for name, table in run.tables.items() if not table.keys & doomed}
            run.unlisted = [key for key in run.unlisted if key not in doomed]
        is_sound, manifest.views = manifest.views == self._views_stamp(), None
        self._write()
        # Windows does not replace an open file; the next command tries again.
        with suppress(PermissionError):
            write_views(self.root, manifest, self.cache, is_sound)
            manifest.views = self._views_stamp()
        for key in doomed:
            stored[key].delete(self.root / key)
        manifest.older = {key: entry for key, entry in manifest.older.items() if key not in doomed}
        self._write()

    def lock(self) -> None:
        """For a command that adds or changes a run. The manifest may be read afresh."""
        if self._lock:
            return
        import filelock

        self.root.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(self.root / layout.LOCK, timeout=_LOCK_WAIT_SECONDS)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise ReelrankError(
                f"Another reelrank command is writing to {self.root}. Wait for it, or give another --workspace."
            ) from None
        try:
            shutil.rmtree(self.root / layout.SCRATCH, ignore_errors=True)
            (self.root / layout.SCRATCH).mkdir()
            if not self.is_current:
                self._read()
            if not layout.is_workspace(self.root):
                self._write()
        except BaseException:
            lock.release()
            raise
        self._lock = lock

    def try_lock(self) -> bool:
        """False if the workspace is busy or read-only."""
        with suppress(ReelrankError, OSError):
            self.lock()
        return self._lock is not None

    def _unlock(self) -> None:
        if self._lock:
            shutil.rmtree(self.root / layout.SCRATCH, ignore_errors=True)
            self._lock.release()
            self._lock = None

    def _read(self) -> None:
        self._stamp = self._manifest_stamp()
        self.manifest = Manifest.read(self.root) if self._stamp else Manifest()

    def _write(self) -> None:
        self.manifest.write(self.root)
        self._stamp = self._manifest_stamp()

    def _views_stamp(self) -> str:
        views = self.root / layout.VIEWS
        status = views.stat() if views.is_file() else None
        return (
            f"{status.st_size} bytes of {status.st_mtime_ns}, pointing at {self.root}" if status else "none"
        )

    def _manifest_stamp(self) -> tuple[int, int] | None:
        with suppress(FileNotFoundError, NotADirectoryError):
            status = (self.root / layout.MANIFEST).stat()
            return status.st_ino, status.st_mtime_ns
        return None


def _listed(shown: Shown, on_disk: Collection[str]) -> Listed:
    if shown.query is None or shown.table.key in on_disk:
        return Listed(shown.table.key, shown.about, shown.is_kept)
    reads = {name: table.key for name, table in shown.query.sources.items()}
    return Listed(shown.table.key, shown.about, shown.is_kept, shown.query.text, reads)

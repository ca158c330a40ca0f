"""Writing a model folder, or replacing the model in one."""

import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import filelock
import polars as pl

from reelrank.errors import ReelrankError
from reelrank.evaluate.entrants import Entrant, settings_of
from reelrank.files import written_aside
from reelrank.models.from_model import FromModel
from reelrank.models.from_sql import SqlScores
from reelrank.progress import log
from reelrank.recommend.built_kit import BuiltKit, Choice
from reelrank.recommend.folder import own_code
from reelrank.recommend.folder.encoding import Encoder, UnsavableError
from reelrank.recommend.folder.layout import FITS, GRAPH, MANIFEST, About
from reelrank.recommend.folder.loading import read_fit
from reelrank.recommend.folder.refitted import Refitted
from reelrank.recommend.kit import Kit
from reelrank.recommend.people import Person
from reelrank.recommend.recommender import Recommender
from reelrank.recommend.rehearsal import rehearse
from reelrank.workspace import layout
from reelrank.workspace.entry import Entry
from reelrank.workspace.runs import now

_CHECKED_USERS = 3


@contextmanager
def claimed(root: Path) -> Iterator[None]:
    """Hold a folder that is new, empty or a model's, for one fit. If that fails, the folder stays as it was."""
    if (root / MANIFEST).exists():
        About.read(root)
    else:
        leftovers = [folder.name for folder in root.glob(FITS) if Entry.read(folder)]
        layout.check_free(root, "--output", leftovers)
    is_new = not root.exists()
    root.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(root / layout.LOCK, timeout=0).acquire()
    except filelock.Timeout:
        raise ReelrankError(f"Another reelrank command is fitting {root}. Wait for it.") from None
    try:
        with lock:
            shutil.rmtree(root / layout.SCRATCH, ignore_errors=True)
            (root / layout.SCRATCH).mkdir()
            try:
                yield
            finally:
                shutil.rmtree(root / layout.SCRATCH, ignore_errors=True)
    finally:
        if is_new and not (root / MANIFEST).exists():
            with suppress(OSError):
                (root / layout.LOCK).unlink(missing_ok=True)
                root.rmdir()


def save_model(built: BuiltKit, choice: Choice, root: Path, data_name: str, with_histories: bool) -> None:
    """Into a `claimed` folder. The new model takes the place of the old only once it has been read back and tried."""
    entrant, fitted = built.entered(choice)
    pieces = {
        name: getattr(built, name)
        for name in ("chart", "predictor", "reasons", "tags", "links", "title_keys")
    }
    users = built.users.packed() if with_histories else None
    kit = Kit(
        entrant.name, fitted, catalogue=built.catalogue, lowest_rating=built.lowest_rating, users=users,
        synthetic=built.synthetic, has_text_users=built.has_text_users, **pieces,
    )  # fmt: skip
    people = [built.users.find(user) or Person() for user in built.users.ids.head(_CHECKED_USERS)]
    expected, name = rehearse(Recommender(kit), people), FITS.replace("*", uuid.uuid4().hex[:12])
    made = _written(kit, entrant, root / layout.SCRATCH / name)

    def gives_the_same(other: Kit) -> bool:
        return all(map(pl.DataFrame.equals, expected, rehearse(Recommender(other), people), strict=True))

    # One that draws at random as it scores differs from itself too.
    if not gives_the_same(read_fit(made, built.catalogue.budget, True)) and gives_the_same(kit):
        raise ReelrankError(
            f"Saved and read back, {kit.name} gives other lists. It must keep all that it learns in its own "
            "attributes or, if it is fitted again on loading, use a seed."
        )

    movies = built.catalogue.movies
    about = About(
        name, now(), entrant.name, settings_of(entrant.strategy) | dict(entrant.tuned), data_name, built.synthetic,
        int(movies["rating_count"].sum()), len(built.users.ids), len(movies), with_histories, version("reelrank"),
    )  # fmt: skip
    for path in (
        made.iterdir()
    ):  # so that a power cut cannot leave model.json naming files that never reached the disk
        with path.open("rb+") as file:
            os.fsync(file.fileno())
    made.rename(root / name)
    with written_aside(root / MANIFEST, root / layout.SCRATCH) as aside:
        aside.write_text(about.as_json(), "utf-8")
    for older in root.glob(FITS):
        if older.name != name and (entry := Entry.read(older)):
            entry.delete(older)
    if with_histories:
        log.warning(
            "The model holds the ids and ratings of %s users. --no-histories leaves them out.",
            f"{about.users:,}",
        )


def _written(kit: Kit, entrant: Entrant, folder: Path) -> Path:
    if kit.users is None and isinstance(kit.fitted, SqlScores) and (tables := kit.fitted.user_tables):
        raise ReelrankError(f"{kit.name} reads {tables[0]}, so it cannot do without users' histories.")
    try:
        return _encoded(kit, folder)
    except UnsavableError as error:
        problem = f"{kit.name} holds {error}, which cannot be saved without pickle"
        if not (isinstance(entrant.strategy, FromModel) and entrant.strategy.unfitted and kit.users):
            raise ReelrankError(
                f"{problem}. Keep arrays instead, or give its class a __getstate__."
            ) from None
    try:
        _encoded(replace(kit, fitted=Refitted(entrant.strategy.unfitted, kit.users)), folder)
    except UnsavableError as error:
        raise ReelrankError(f"Even before its fit, {kit.name} holds {error}. Make that in `fit`.") from None
    log.warning(
        "%s. So its `fit` runs again whenever the model is loaded; a __getstate__ avoids that.", problem
    )
    return folder


def _encoded(kit: Kit, folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    encoder, script = Encoder(folder), None
    try:
        graph = {"kit": encoder.encode(kit), "objects": encoder.objects}
        if "__main__" in encoder.foreign_modules:
            script, values = own_code.script_parts(isinstance(kit.fitted, Refitted))
            graph["script_values"] = encoder.encode(values)
    except RecursionError:
        raise UnsavableError("a reference to itself") from None
    (folder / GRAPH).write_text(json.dumps(graph | {"modules": sorted(encoder.foreign_modules)}), "utf-8")
    if encoder.foreign_modules:
        own_code.pack(encoder.foreign_modules, script, folder)
        own_code.vouch([folder / GRAPH, folder / own_code.ARCHIVE])
    Entry({path.name: path.stat().st_size for path in folder.iterdir()}, "fit", 0, 0).write(folder)
    return folder

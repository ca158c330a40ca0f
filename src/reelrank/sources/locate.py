"""Turning DATA (a folder, a zip, a ratings file or a name) into the files that play each role."""

import re
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath, PurePosixPath

from reelrank.errors import ReelrankError
from reelrank.files import cache_folder
from reelrank.progress import log
from reelrank.sources import SYNTHETIC_MARKER
from reelrank.sources.download import NAMES, download

_SUFFIX = r"\.(csv|tsv|txt|dat|parquet|jsonl?|ndjson)(\.gz)?"
_CATALOGUES = "movies?|movies_metadata|items|books|articles|artists|products"
_FILE_NAMES = {
    "ratings": rf"ratings?{_SUFFIX}|u\.data|.+\.inter",
    "movies": rf"({_CATALOGUES}){_SUFFIX}|.+\.item|meta_.+\.jsonl(\.gz)?",
    "tags": rf"tags?{_SUFFIX}",
    "links": rf"links?{_SUFFIX}",
    "genres": r"u\.genre",
}
_THINGS = "movie|film|item|title|catalog|meta|book|product|anime|game|song|track"
_LIKE_A_CATALOGUE = rf"(?!.*(rating|tag|test|train)s?[\W_]).*({_THINGS}).*{_SUFFIX}"


@dataclass(frozen=True)
class Source:
    name: str
    synthetic: bool
    files: dict[str, Path]  # by role; for a zip, the zip itself
    members: dict[str, str] = field(default_factory=dict)  # by role, the name inside the zip


def locate(data: str | Path | None, test: str | Path | None = None) -> Source:
    """Find DATA's files without reading them. Only the default, None, may fall back to a demo."""
    source = _default() if data is None else _given(data)
    if test is None:
        return source
    if not (path := Path(test).expanduser().absolute()).is_file():
        raise ReelrankError(f"There is no file {test}.")
    return replace(source, files=source.files | {"test": path})


def _given(data: str | Path) -> Source:
    path = Path(data).expanduser().absolute()
    try:
        if str(data) in NAMES and not path.exists():
            path = download(str(data)).absolute()
        if not (path.is_dir() or path.is_file()):
            raise ReelrankError(
                f"There is no file or folder {data}. DATA is a folder, a zip, a ratings file, "
                f"or one of {', '.join(NAMES)}."
            )
        if path.suffix.lower() == ".zip" and path.is_file():
            return _in_zip(path)
        return _on_disk(path)
    except OSError as error:
        raise ReelrankError(f"Cannot read {data}: {error.strerror or error}.") from error


def _default() -> Source:
    try:
        return _in_zip(download("ml-latest-small").absolute())
    except ReelrankError as error:
        log.warning("%s\nUsing a synthetic demo instead: its results say nothing about real movies.", error)
    folder = cache_folder().absolute() / "synthetic-demo"
    if not (folder / "ratings.csv").exists():
        from reelrank.sources.synth import synthesize

        synthesize(folder)
    return _on_disk(folder)


def _on_disk(path: Path) -> Source:
    if path.is_dir():
        path = path.resolve()
        paths = [file for file in path.iterdir() if file.is_file()]
        below = [] if _named("ratings", paths) else [file for file in path.glob("*/*") if file.is_file()]
        ratings = Path(_ratings_among([*paths, *below], path))
    else:
        ratings = path
    beside = [file for file in ratings.parent.iterdir() if file.is_file()]
    files = {role: Path(file) for role, file in _roles(ratings, beside).items()}
    is_usual = bool(_named("ratings", [ratings]))
    name = ratings.resolve().parent.name if is_usual and path.is_file() else path.name
    return Source(name, _is_synthetic(ratings, beside), files)


def _in_zip(path: Path) -> Source:
    try:
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if not name.endswith("/")]
    except zipfile.BadZipFile as error:
        raise ReelrankError(f"{path} is not a whole zip archive. Fetch or create it again.") from error
    members: dict[PurePath, str] = {PurePosixPath(name.replace("\\", "/")): name for name in names}
    ratings = _ratings_among(list(members), path)
    beside = [member for member in members if member.parent == ratings.parent]
    roles = {role: members[member] for role, member in _roles(ratings, beside).items()}
    return Source(path.stem, _is_synthetic(ratings, beside), dict.fromkeys(roles, path), roles)


def _named(role: str, paths: Iterable[PurePath]) -> list[PurePath]:
    return sorted(path for path in paths if re.fullmatch(_FILE_NAMES[role], path.name.lower()))


def _ratings_among(paths: list[PurePath], place: Path) -> PurePath:
    if found := _named("ratings", paths):
        if len(found) > 1:
            listed = ", ".join(map(str, found[:5]))
            raise ReelrankError(f"{place} holds several ratings files ({listed}). Pass the one you mean.")
        return found[0]
    known = {path for role in _FILE_NAMES for path in _named(role, paths)}
    others = [
        path
        for path in paths
        if path not in known and re.fullmatch(r"[^.].*\.(csv|tsv|parquet|jsonl)(\.gz)?", path.name.lower())
    ]
    if len(others) == 1:
        return others[0]
    raise ReelrankError(
        f"{place} holds no ratings file (ratings.csv, rating.csv, ratings.dat, u.data or the like). "
        "If yours has another name, pass the file itself."
    )


def _roles(ratings: PurePath, beside: Iterable[PurePath]) -> dict[str, PurePath]:
    others = [path for path in beside if path != ratings]
    roles = {"ratings": ratings}
    for role in ("movies", "tags", "links", "genres"):
        if found := _named(role, others):
            roles[role] = min(found, key=lambda path: _distance(path, ratings))
    similar = [path for path in others if re.fullmatch(_LIKE_A_CATALOGUE, path.name.lower())]
    for path in _named("movies", others) if "movies" in roles else sorted(similar):
        if path != roles.get("movies"):
            remedy = "" if "movies" in roles else f" If it is one, call it movies{path.suffix}."
            log.warning("%s is not read as the catalogue.%s", path, remedy)
    return roles


def _distance(path: PurePath, ratings: PurePath) -> tuple[bool, ...]:
    return (
        path.stem != ratings.stem,
        not path.name.lower().startswith("movie"),
        path.suffixes != ratings.suffixes,
    )


def _is_synthetic(ratings: PurePath, beside: Iterable[PurePath]) -> bool:
    return bool(_named("ratings", [ratings])) and any(path.name == SYNTHETIC_MARKER for path in beside)

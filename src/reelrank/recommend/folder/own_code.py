"""Someone's own classes, whose source travels in the model folder as code.zip."""

import ast
import hashlib
import sys
import sysconfig
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path
from site import getsitepackages, getusersitepackages
from types import ModuleType

from reelrank.errors import ReelrankError
from reelrank.files import cache_folder

ARCHIVE = "code.zip"
_SCRIPT = "own_script"  # the name that __main__ gets


def pack(modules: Iterable[str], folder: Path) -> None:
    """These modules and those that they import, unless they are installed."""
    waiting, sources = list(modules), {}
    while waiting:
        name = waiting.pop()
        if name == "__main__" and not _own_file(name):
            raise ReelrankError(
                "A class from a notebook or prompt cannot be saved. Import it from a .py file."
            )
        if (path := _own_file(name)) and (member := _member(name, path)) not in sources:
            tree = _definitions(path) if name == "__main__" else ast.parse(path.read_bytes())
            sources[member] = ast.unparse(tree).encode() if name == "__main__" else path.read_bytes()
            waiting += [name.rpartition(".")[0], *_imported(tree, sys.modules[name].__package__)]
    with zipfile.ZipFile(folder / ARCHIVE, "w") as archive:
        for member, source in sources.items():
            archive.writestr(member, source)
        for package in {str(parent) for member in sources for parent in Path(member).parents[:-1]}:
            archive.mkdir(package)


def unpack(folder: Path, wanted: Iterable[str]) -> dict[str, ModuleType]:
    """Import them from the archive, leaving any modules of the same names as they are."""
    with zipfile.ZipFile(folder / ARCHIVE) as archive:
        tops = {Path(member).parts[0].removesuffix(".py") for member in archive.namelist()}
    displaced = {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] in tops}
    sys.path.insert(0, str(folder / ARCHIVE))
    try:
        modules = {name: import_module(_SCRIPT if name == "__main__" else name) for name in wanted}
        for name in tops:  # A method may import one later, when a refit has deleted the archive.
            import_module(name)
        return modules
    except Exception as error:
        raise ReelrankError(f"The model's own code does not load: {type(error).__name__}: {error}") from error
    finally:
        sys.path.remove(str(folder / ARCHIVE))
        sys.modules.update(displaced)


def vouch(files: Iterable[Path]) -> None:
    """Remember that this account wrote them, and so has run their code already."""
    with suppress(OSError):
        (receipt := _receipt(files)).parent.mkdir(parents=True, exist_ok=True)
        receipt.touch()


def is_vouched_for(files: Iterable[Path]) -> bool:
    return _receipt(files).exists()


def _receipt(files: Iterable[Path]) -> Path:
    return (
        cache_folder() / "fitted" / hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
    )


def _own_file(name: str) -> Path | None:
    file = getattr(sys.modules.get(name), "__file__", None) or ""
    homes = [sysconfig.get_path("stdlib"), *getsitepackages(), getusersitepackages()]
    path = Path(file).resolve()
    is_installed = name.partition(".")[0] == "reelrank" or any(
        path.is_relative_to(Path(h).resolve()) for h in homes
    )
    return path if file.endswith(".py") and path.is_file() and not is_installed else None


def _member(name: str, path: Path) -> str:
    stem = _SCRIPT if name == "__main__" else name.replace(".", "/")
    return stem + "/__init__" * (path.name == "__init__.py") + ".py"


def _imported(tree: ast.AST, package: str | None) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (base, *(f"{base}.{alias.name}" for alias in node.names))


def _definitions(script: Path) -> ast.Module:
    """A script's imports and classes, and what those use. The rest of it would fit the model again."""
    body = ast.parse(script.read_bytes()).body
    kept: list[ast.stmt] = [
        node for node in body if isinstance(node, ast.Import | ast.ImportFrom | ast.ClassDef)
    ]
    for node in kept:  # which grows
        names = [name for name in ast.walk(node) if isinstance(name, ast.Name)]
        local = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        local |= {argument.arg for argument in ast.walk(node) if isinstance(argument, ast.arg)}
        used = {name.id for name in names} - local
        kept += [other for other in body if other not in kept and used & _defined(other)]
    return ast.Module([node for node in body if node in kept], [])


def _defined(node: ast.stmt) -> set[str]:
    if isinstance(node, ast.FunctionDef):
        return {node.name}
    names = ast.walk(node) if isinstance(node, ast.Assign | ast.AnnAssign) else ()
    return {name.id for name in names if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store)}

"""Someone's own classes, whose source travels in the model folder as code.zip."""

import ast
import hashlib
import symtable
import sys
import sysconfig
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path
from site import getsitepackages, getusersitepackages
from types import ModuleType
from typing import Any

from reelrank.errors import ReelrankError
from reelrank.files import cache_folder

ARCHIVE = "code.zip"
_SCRIPT = "script"  # what is kept of __main__


def script_parts(is_refitted: bool) -> tuple[ast.Module, dict[str, Any]]:
    """Of the running script: its imports, its classes and the functions that they use, and the values that they use.

    The rest of it would fit the model again. Unless the model `is_refitted` on loading, what `fit` uses is left out.
    """
    if not (script := _own_file("__main__")):
        raise ReelrankError("A class from a notebook or prompt cannot be saved. Import it from a .py file.")
    body, values = ast.parse(script.read_bytes()).body, vars(sys.modules["__main__"])
    kept: list[ast.stmt] = [
        node for node in body if isinstance(node, ast.Import | ast.ImportFrom | ast.ClassDef)
    ]
    used: set[str] = set()
    for node in kept:  # which grows
        for inner in ast.walk(node):
            if isinstance(inner, ast.FunctionDef) and inner.name == "fit" and not is_refitted:
                inner.body = [ast.Pass()]
        used |= set(_globals(symtable.symtable(ast.unparse(node), str(script), "exec")))
        kept += [
            one for one in body if isinstance(one, ast.FunctionDef) and one.name in used and one not in kept
        ]
    tree = ast.Module([node for node in body if node in kept], [])
    symbols = symtable.symtable(ast.unparse(tree), str(script), "exec").get_symbols()
    defined = {symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()}
    return tree, {
        name: values[name] for name in sorted(used - defined) if name in values and name[:2] != "__"
    }


def pack(modules: Iterable[str], script: ast.Module | None, folder: Path) -> None:
    """These modules and those that they import, unless they are installed."""
    waiting, sources = list(modules), {}
    if script:
        sources[_SCRIPT] = ast.unparse(script).encode()
        waiting += _imported(script, sys.modules["__main__"].__package__)
    while waiting:
        name = waiting.pop()
        if (
            name != "__main__"
            and (path := _own_file(name))
            and (member := _member(name, path)) not in sources
        ):
            sources[member] = path.read_bytes()
            waiting += [
                name.rpartition(".")[0],
                *_imported(ast.parse(sources[member]), sys.modules[name].__package__),
            ]
    with zipfile.ZipFile(folder / ARCHIVE, "w") as archive:
        for member, source in sources.items():
            archive.writestr(member, source)
        for package in {str(parent) for member in sources for parent in Path(member).parents[:-1]}:
            archive.mkdir(package)


@contextmanager
def unpacked(
    folder: Path, script_values: Callable[[], dict[str, Any]]
) -> Iterator[Callable[[str], ModuleType]]:
    """Yield what imports from the archive. Afterwards, the user's own modules of the same names are as they were."""
    with zipfile.ZipFile(folder / ARCHIVE) as archive:
        tops = {
            Path(member).parts[0].removesuffix(".py") for member in archive.namelist() if member != _SCRIPT
        }
        script = archive.read(_SCRIPT) if _SCRIPT in archive.namelist() else b""

    @cache
    def module(name: str) -> ModuleType:
        if name != "__main__":
            return import_module(name)
        made = sys.modules["own_script"] = ModuleType("own_script")
        vars(made).update(script_values())
        exec(script, vars(made))
        return made

    displaced = {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] in tops}
    sys.path.insert(0, str(folder / ARCHIVE))
    try:
        for name in tops:  # A method may import one later, when a refit has deleted the archive.
            import_module(name)
        yield module
    except Exception as error:
        raise ReelrankError(f"The model's own code does not load: {type(error).__name__}: {error}") from error
    finally:
        sys.path.remove(str(folder / ARCHIVE))
        sys.modules |= {
            name: old for name, old in displaced.items() if ARCHIVE not in str(vars(old).get("__file__"))
        }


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
    return name.replace(".", "/") + "/__init__" * (path.name == "__init__.py") + ".py"


def _imported(tree: ast.AST, package: str | None) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (base, *(f"{base}.{alias.name}" for alias in node.names))


def _globals(scope: symtable.SymbolTable) -> Iterator[str]:
    yield from (
        symbol.get_name() for symbol in scope.get_symbols() if symbol.is_global() and symbol.is_referenced()
    )
    for inner in scope.get_children():
        yield from _globals(inner)

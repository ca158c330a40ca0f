"""The version of a piece of code: a digest of its module and of all that the module imports.

So an edit rebuilds the results of the steps that run the edited code, and no others.
"""

import hashlib
import re
from functools import cache
from pathlib import Path

from reelrank.sql_files import sql_files

_PACKAGE = Path(__file__).parent
# These store, report and check. They compute no result.
_PLUMBING = re.compile(r"reelrank\.(workspace|errors|files|progress|sql_files|values|versions)\b")
_TYPING_ONLY = re.compile(r"^if TYPE_CHECKING:\n(?:(?: .*)?\n)*", re.M)
_IMPORT = re.compile(r"^ *from (reelrank[\w.]*) import (\([^)]*\)|.*)", re.M)


@cache
def version(module: str) -> str:
    found, waiting = set(), [module]
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += imports(name)
    return hashlib.sha256("".join(map(own_version, sorted(found))).encode()).hexdigest()[:12]


@cache
def imports(module: str) -> list[str]:
    """The modules of reelrank whose code it runs."""
    named = [
        candidate
        for package, names in _IMPORT.findall(_TYPING_ONLY.sub("", _source(module)))
        for candidate in (package, *(f"{package}.{name}" for name in re.findall(r"\b[a-z]\w*", names)))
    ]
    return [name for name in named if not _PLUMBING.match(name) and _source(name)]


@cache
def own_version(module: str) -> str:
    """Of its source alone, and that of the statistics which it asks for by name."""
    files = map(sql_files().get, sorted(set(re.findall(r'"(\w+)"', _source(module)))))
    text = _source(module) + "".join(file.text for file in files if file and file.folder == "stats")
    return hashlib.sha256(text.encode()).hexdigest()


@cache
def _source(module: str) -> str:
    path = _PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")
    return path.read_text("utf-8") if module.startswith("reelrank.") and path.is_file() else ""

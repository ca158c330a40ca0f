"""A graph of objects as JSON, with arrays and frames in files beside it, and back.

A value is a JSON scalar or list, or else an object with one key that says what it is. `{"object": 3}` refers to a
list of objects, each of which has a `class` and either the `arguments` of its constructor or, if it is not one of
reelrank's, its `state`.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from reelrank.data.mapping import mapped
from reelrank.parts import Part
from reelrank.values import Value
from reelrank.workspace.budget import Budget

_COLLECTIONS: dict[str, type] = {"tuple": tuple, "set": set, "frozenset": frozenset}
_DEFAULTS: dict[str, type] = {kind.__name__: kind for kind in (int, float, list, set, dict)}
_HEAP_TYPE = 1 << 9  # among a class's flags: it was written in Python


class UnsavableError(Exception):
    """With the kind of value, and the attributes that lead to it."""


class Encoder:
    def __init__(self, folder: Path) -> None:
        self.objects: list[dict[str, Any]] = []
        self.foreign_modules: set[str] = set()
        self._folder, self._files = folder, 0
        self._done: dict[
            int, tuple[object, Any]
        ] = {}  # It keeps each value alive, so that its id stays its own.

    def encode(self, value: Any) -> Any:
        if value is None or type(value) in (bool, int, str):
            return value
        if type(value) is float:
            return value if math.isfinite(value) else {"float": str(value)}
        if id(value) not in self._done:
            self._done[id(value)] = value, self._compound(value)
        return self._done[id(value)][1]

    def _compound(self, value: Any) -> Any:
        kind = type(value)
        if kind is list:
            return list(map(self.encode, value))
        if kind in _COLLECTIONS.values():
            return {kind.__name__: list(map(self.encode, value))}
        if kind is dict:
            return {"dict": [[self.encode(key), self._named(key, item)] for key, item in value.items()]}
        if kind is Counter:
            return {"counter": self.encode(dict(value))}
        if kind is defaultdict and value.default_factory in _DEFAULTS.values():
            return {"defaultdict": [value.default_factory.__name__, self.encode(dict(value))]}
        if kind is np.random.Generator and type(value.bit_generator) is np.random.PCG64:
            return {"generator": self.encode(value.bit_generator.state)}
        if isinstance(value, np.generic) and value.dtype.kind in "biuf":
            return {"number": [value.dtype.name, self.encode(value.item())]}
        if kind in (np.ndarray, np.matrix) and not value.dtype.hasobject:
            np.save(path := self._path("npy"), value, allow_pickle=False)
            return {
                "matrix" if kind is np.matrix else "array" if value.flags.writeable else "constant": path.name
            }
        if isinstance(value, pl.Series):
            return {"series": self.encode(value.to_frame())}
        if isinstance(value, pl.DataFrame | pl.LazyFrame):
            value.lazy().sink_parquet(path := self._path("parquet"), compression="lz4")
            return {"frame": path.name}
        if kind is Budget:
            return {"budget": None}
        self.objects.append({"class": f"{kind.__module__}:{kind.__qualname__}"} | self._inside(value))
        return {"object": len(self.objects) - 1}

    def _inside(self, value: Any) -> dict[str, Any]:
        kind = type(value)
        if _is_ours(kind.__module__) and isinstance(value, Part | Value):
            arguments = value.saved() if isinstance(value, Part) else vars(value)
            return {"arguments": {name: self.encode(item) for name, item in arguments.items()}}
        is_plain = all(
            base.__flags__ & _HEAP_TYPE and base.__module__ != "builtins" for base in kind.__mro__[:-1]
        )
        is_described = hasattr(value, "__dict__") or hasattr(value, "__setstate__")
        if _is_ours(kind.__module__) or "<locals>" in kind.__qualname__ or not (is_plain and is_described):
            raise UnsavableError(f"a {kind.__qualname__}")
        self.foreign_modules.add(kind.__module__)
        state = value.__getstate__()
        if isinstance(value, Part) and isinstance(state, dict):
            state = {name: item for name, item in state.items() if name != "_given"}
        return {"state": self.encode(state)}

    def _named(self, name: object, value: object) -> Any:
        try:
            return self.encode(value)
        except UnsavableError as error:
            raise UnsavableError(f"{error} in {name}") from None

    def _path(self, suffix: str) -> Path:
        self._files += 1
        return self._folder / f"{self._files:03d}.{suffix}"


class Decoder:
    """Arrays are mapped and frames read, so that their files may be deleted afterwards."""

    def __init__(self, folder: Path, objects: list[dict[str, Any]], budget: Budget) -> None:
        self._folder, self._objects = folder, objects
        self.foreign: Callable[[str], Any] = dict[
            str, Any
        ]().__getitem__  # gives modules that are not reelrank's
        self._done: dict[tuple[str, str | int], Any] = {}
        self._readers: Mapping[str, Callable[[Any], Any]] = {
            "float": float,
            "dict": lambda pairs: dict(self.decode(pairs)),
            "counter": lambda counts: Counter(self.decode(counts)),
            "defaultdict": lambda given: defaultdict(_DEFAULTS[given[0]], self.decode(given[1])),
            "generator": self._generator,
            "number": lambda given: np.dtype(given[0]).type(self.decode(given[1])),
            "array": self._array,
            "constant": lambda name: mapped(self._path(name)),
            "matrix": lambda name: np.asmatrix(self._array(name)),
            "series": lambda frame: self.decode(frame).to_series(),
            "frame": lambda name: pl.read_parquet(
                self._path(name), glob=False, hive_partitioning=False
            ).rechunk(),
            "budget": lambda _: budget,
            "object": self._object,
        }

    def decode(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return list(map(self.decode, value)) if isinstance(value, list) else value
        [(kind, given)] = value.items()
        if kind in _COLLECTIONS:
            return _COLLECTIONS[kind](self.decode(given))
        if not isinstance(given, str | int):
            return self._readers[kind](given)
        if (kind, given) not in self._done:
            self._done[kind, given] = self._readers[kind](given)
        return self._done[kind, given]

    def _object(self, number: int) -> Any:
        saved = self._objects[number]
        module, _, path = saved["class"].partition(":")
        kind = import_module(module) if _is_ours(module) and "__" not in module else self.foreign(module)
        for name in path.split("."):
            kind = getattr(kind, name)
        assert isinstance(kind, type)
        if _is_ours(module):
            if not issubclass(kind, Part | Value):
                raise TypeError(f"{path} is no part of a model")
            return kind(**{name: self.decode(item) for name, item in saved["arguments"].items()})
        made: Any = object.__new__(kind)
        state = self.decode(saved["state"])
        if hasattr(made, "__setstate__"):
            made.__setstate__(state)
        else:
            vars(made).update(state or {})
        return made

    def _generator(self, state: Any) -> np.random.Generator:
        generator = np.random.default_rng()
        generator.bit_generator.state = self.decode(state)
        return generator

    def _array(self, name: str) -> Any:
        """Changes to it stay in memory."""
        return np.asarray(np.load(self._path(name), mmap_mode="c", allow_pickle=False))

    def _path(self, name: str) -> Path:
        return self._folder / Path(name).name


def _is_ours(module: str) -> bool:
    return module.startswith("reelrank.")

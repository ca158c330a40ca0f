"""Models and splits are values: frozen dataclasses whose fields are their settings, or other values."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import Field, dataclass, field, fields, is_dataclass, replace
from numbers import Integral, Real
from typing import Any, cast

from reelrank.errors import ReelrankError

MOST = 10**9


def setting(
    default: Any,
    low: float = 1,
    high: float = MOST,
    *,
    kind: type | None = None,
    choices: tuple[str, ...] = (),
    shared: str | None = None,
    changes_results: bool = True,
) -> Any:
    """A checked field. A run's setting called `shared` sets it, in every value that has it."""
    checks = {"kind": kind or type(default), "low": low, "high": high, "choices": choices}
    return field(default=default, compare=changes_results, metadata={"checks": checks, "shared": shared})


def seed_setting() -> Any:
    return setting(100, 0, 2**31 - 1, shared="seed")


def warm_likes_setting() -> Any:
    return setting(5, shared="warm_likes")


@dataclass(frozen=True)
class Between:
    """The values that tuning may try: whole ones if both ends are. With `log`, each tenfold step is as likely."""

    low: float
    high: float
    log: bool = False

    def __post_init__(self) -> None:
        if not (self.low < self.high and (self.low > 0 or not self.log)):
            raise ReelrankError(f"{self} must rise, and with log=True start above zero.")


SearchSpace = Mapping[str, Between | Sequence[Any]]  # by setting: a range, or a list of choices


class Value:
    """A base for such dataclasses, which checks their settings."""

    def __post_init__(self) -> None:
        for item in _settings(self):
            given = getattr(self, item.name)
            if not (given is None and item.default is None):
                name = item.metadata["shared"] or item.name
                object.__setattr__(self, item.name, checked(name, given, **item.metadata["checks"]))


def checked(
    name: str, value: Any, kind: type, low: float = 0, high: float = math.inf, choices: tuple[str, ...] = ()
) -> Any:
    if kind in (int, float):
        is_number = isinstance(value, Integral if kind is int else Real) and not isinstance(value, bool)
        if is_number:
            value = cast(Any, kind)(value)  # NumPy's numbers too
        if not (is_number and low <= value <= high):
            noun = "a whole number" if kind is int else "a number"
            raise ReelrankError(f"{name} must be {noun} from {low:,} to {high:,}, not {value!r}.")
    elif not isinstance(value, kind) or (choices and value not in choices):
        wanted = " or ".join(choices) or ("text" if kind is str else "true or false")
        raise ReelrankError(f"{name} must be {wanted}, not {value!r}.")
    return value


def own_settings(value: object) -> dict[str, Any]:
    return {item.name: getattr(value, item.name) for item in _settings(value)}


def shared_settings(value: object) -> dict[str, Any]:
    """The settings of a value, and of the values inside it, that have a shared name."""
    own = {i.metadata["shared"]: getattr(value, i.name) for i in _settings(value) if i.metadata["shared"]}
    return inner_settings(value) | own


def inner_settings(value: object) -> dict[str, Any]:
    return {name: found for inner in _inner(value) for name, found in shared_settings(inner).items()}


def with_shared[Kind](value: Kind, settings: Mapping[str, Any]) -> Kind:
    """A copy in which each field that has a shared name takes the setting of that name, if one is given."""
    if isinstance(value, tuple):
        return type(value)(with_shared(inner, settings) for inner in value)
    if not (isinstance(value, Value) and is_dataclass(value)):
        return value
    changes = {
        item.name: settings.get(
            item.metadata.get("shared", ""), with_shared(getattr(value, item.name), settings)
        )
        for item in fields(value)
        if item.init
    }
    return replace(value, **changes)


def _settings(value: object) -> list[Field[Any]]:
    return [item for item in fields(value) if "checks" in item.metadata] if is_dataclass(value) else []


def _inner(value: object) -> Iterator[object]:
    if isinstance(value, tuple):
        yield from value
    elif isinstance(value, Value) and is_dataclass(value):
        yield from (getattr(value, item.name) for item in fields(value))

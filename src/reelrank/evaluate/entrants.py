"""From what --strategies names to strategies: built-in ones with any settings, SQL files and Python classes."""

import hashlib
import json
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import ModuleType
from typing import Any

from reelrank.errors import ReelrankError
from reelrank.files import read_text
from reelrank.listings import BUILT_IN, DEFAULTS, Listing, find_listing, load, own_name
from reelrank.models.from_model import Model, as_strategy
from reelrank.models.from_sql import FromSql
from reelrank.models.strategy import Strategy
from reelrank.settings import ALL, refuse_unknown
from reelrank.values import SearchSpace, inner_settings, own_settings, with_shared

Models = Sequence[Strategy | Model] | Mapping[str, Strategy | Model]
_WITH_SETTINGS = re.compile(r"(.*?)((?::\s*\w+\s*=[^:]*)*)", re.S)


@dataclass(frozen=True)
class Entrant:
    """A strategy under its name on the leaderboard."""

    name: str
    description: str
    strategy: Strategy
    label: str | None = None
    held: frozenset[str] = frozenset()  # settings that somebody chose, which tuning leaves alone
    tuned: Mapping[str, Any] = field(default_factory=dict)

    @property
    def search_space(self) -> SearchSpace:
        return {name: values for name, values in self.strategy.search_space.items() if name not in self.held}

    @property
    def usual(self) -> dict[str, Any]:
        """Its values of the settings in that space."""
        values = self.strategy.arguments()
        refuse_unknown(self.search_space, list(values), f"the search_space of {self.name}")
        return {name: values[name] for name in self.search_space if values[name] is not None}

    def tuned_to(self, settings: Mapping[str, Any]) -> Entrant:
        settings = {name: value for name, value in settings.items() if name not in self.held}
        if not settings:
            return self
        return replace(self, strategy=configured(self.strategy, settings, self.name), tuned=settings)


def choose(named: Sequence[str], models: Models, shared: Mapping[str, Any]) -> list[Entrant]:
    """Built-in strategies come first, in their usual order. `shared` holds the run's settings."""
    texts = (one for text in named or DEFAULTS for one in (BUILT_IN if text.lower() == ALL else [text]))
    entrants = [from_text(text, shared) for text in texts]
    models = [models] if isinstance(models, Strategy | Model) else models
    pairs = models.items() if isinstance(models, Mapping) else ((None, model) for model in models)
    entrants += [from_value(model, name) for name, model in pairs]
    by_name: dict[str, Entrant] = {}
    for entrant in entrants:
        if by_name.setdefault(entrant.name, entrant) != entrant:
            raise ReelrankError(
                f"Your strategies need different names, but two are called {entrant.name}. Add :name=NAME to one."
            )
    usual = [by_name.pop(name) for name in BUILT_IN if name in by_name]
    return [*usual, *by_name.values()]


def from_text(text: str, shared: Mapping[str, Any]) -> Entrant:
    """NAME, FILE.sql or FILE.py:Class, then any number of `:setting=value`, of which `name` is one."""
    what, tail = _WITH_SETTINGS.fullmatch(text).groups()  # type: ignore[union-attr]
    given = {
        key.strip(): value.strip() for key, value in (pair.split("=", 1) for pair in tail.split(":")[1:])
    }
    name, suffix = given.pop("name", None), "".join(f"_{key}_{value}" for key, value in given.items())
    settings = {key: _parsed(value) for key, value in given.items()}
    file, _, class_name = what.rpartition(":")
    if what.lower().endswith(".py"):
        raise ReelrankError(f"Name the class too, as in {what}:MyModel.")
    if file.lower().endswith(".py"):
        model = _from_class(file, class_name, settings)
        return replace(from_value(model, name or _class_name(model) + suffix), held=frozenset(settings))
    if what.lower().endswith(".sql"):
        query = configured(with_shared(FromSql(read_text(_existing(what))), shared), settings, what)
        return Entrant(own_name(name or Path(what).stem + suffix), "a SQL file", query)
    listing = find_listing(what)
    strategy = configured(with_shared(load(listing.home)(), shared), settings, listing.name)
    return _built_in(listing, strategy, settings, name)


def as_tuned(entrant: Entrant, settings: Mapping[str, Any]) -> Entrant:
    """With the values that the setting `tuned` has for it."""
    return entrant.tuned_to(settings.get("tuned", {}).get(entrant.name, {}))


def names_a_file(text: str) -> bool:
    return bool(re.search(r"\.(sql|py)(:|$)", text, re.I))


def from_value(model: Strategy | Model, name: str | None = None) -> Entrant:
    if not isinstance(model, Strategy | Model):
        raise ReelrankError(
            f"{model!r} is not an instance of a subclass of reelrank.Model or reelrank.Strategy."
        )
    for listing in BUILT_IN.values():
        if isinstance(model, Strategy) and type(model) is load(listing.home):
            return _built_in(listing, model, _changed(model), name)
    return Entrant(own_name(name or _class_name(model)), "a Python model", as_strategy(model))


def configured(strategy: Strategy, settings: Mapping[str, Any], name: str) -> Strategy:
    """With other values for its own settings, or for any inside it that have a shared name."""
    refuse_unknown(settings, list(strategy.arguments()), name)
    return strategy.with_arguments(settings)


def settings_of(strategy: Strategy) -> dict[str, Any]:
    """Its own settings, and those of its parts."""
    return own_settings(strategy) | inner_settings(strategy)


def _built_in(listing: Listing, strategy: Strategy, changed: Mapping[str, Any], name: str | None) -> Entrant:
    held = frozenset([*changed, *_changed(strategy)])
    if not changed and not name:
        return Entrant(listing.name, listing.description, strategy, listing.label, held)
    name = name or "_".join([listing.name, *(f"{key}_{_short(value)}" for key, value in changed.items())])
    how = "".join(f", {key} = {_short(value)}" for key, value in changed.items())
    return Entrant(own_name(name), f"as {listing.name}{how}", strategy, held=held)


def _changed(strategy: Strategy) -> dict[str, Any]:
    usual = settings_of(type(strategy)())
    return {key: value for key, value in settings_of(strategy).items() if value != usual.get(key)}


def _short(value: Any) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _parsed(text: str) -> Any:
    try:
        return json.loads(re.sub(r"^\.", "0.", text))
    except ValueError:
        return text


def _class_name(model: Strategy | Model) -> str:
    return getattr(model, "name", "") or type(model).__name__


def _from_class(file: str, class_name: str, settings: Mapping[str, Any]) -> Strategy | Model:
    kind = getattr(_run_file(_existing(file).resolve()), class_name, None)
    if not (isinstance(kind, type) and issubclass(kind, Strategy | Model)):
        raise ReelrankError(
            f"{file} has no subclass of reelrank.Model or reelrank.Strategy named {class_name}."
        )
    try:
        return kind(**settings)
    except TypeError as error:
        raise ReelrankError(
            f"{class_name} needs fit, a Model also score, and a constructor that takes the settings given: {error}"
        ) from error


def _run_file(path: Path) -> ModuleType:
    """Afresh, and under a name that no other module has, by which a model folder can find its classes."""
    source = path.read_bytes()
    module = ModuleType(f"own_{hashlib.sha256(source).hexdigest()[:12]}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    sys.path.append(str(path.parent))  # so that it can import the modules beside it
    exec(compile(source, path, "exec"), vars(module))
    return module


def _existing(file: str) -> Path:
    path = Path(file).expanduser()
    if not path.is_file():
        raise ReelrankError(f"The strategy file {file} does not exist.")
    return path

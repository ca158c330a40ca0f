"""Everything that can change a run's results. Memory and threads cannot, so they are not here.

The protocol's settings are fields below. Those of a split or a model are fields of its class, and a run sets them
by their shared names.
"""

import difflib
import math
import os
import tomllib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from datetime import UTC, date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reelrank.errors import ReelrankError
from reelrank.listings import BUILT_IN, DEFAULTS, METRICS, SPLITS, load
from reelrank.sources.reading import Reading
from reelrank.values import (
    Value,
    checked,
    seed_setting,
    setting,
    shared_settings,
    warm_likes_setting,
    with_shared,
)

if TYPE_CHECKING:
    from reelrank.data.splits.split import Split

MAX_K = 1000
ALL = "all"  # for `like` and `strategies`


@dataclass(frozen=True)
class Settings(Value):
    """The settings of a run, checked on creation. docs/settings.md explains each."""

    strategies: tuple[str, ...] = ()  # none named means the default ones that suit the data
    split: str | None = setting(None, kind=str, choices=tuple(SPLITS))  # None leaves it to the data
    test: str | None = setting(None, kind=str)
    folds: int = setting(1, 1, 100)
    tune: int = setting(0, 0, 10_000)
    tuned: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # by strategy: the settings that won
    core: int = setting(0, 0)
    likes_only: bool = setting(False)
    k: tuple[int, ...] = (5, 10)
    like: float | str | None = None
    eval_share: float = setting(0.15, 1e-6, 1)
    seed: int = seed_setting()
    warm_likes: int = warm_likes_setting()
    bootstrap_samples: int = setting(1000, 100, 100_000)
    damping: float = setting(5.0, 0)
    bayesian_damping: float = setting(50.0, 0)
    range_rows: int = setting(2_000_000, 1000)
    reading: Reading = Reading()
    shared: Mapping[str, Any] = field(default_factory=dict)  # those of splits and models

    def __post_init__(self) -> None:
        tidy = {"strategies": _names(self.strategies), "k": _list_lengths(self.k), "like": _like(self.like)}
        if isinstance(self.test, str | os.PathLike):
            tidy |= {"test": str(Path(self.test).expanduser().absolute()), "split": self.split or "given"}
        for name, value in tidy.items():
            object.__setattr__(self, name, value)
        super().__post_init__()
        if not (isinstance(self.tuned, dict) and all(isinstance(one, dict) for one in self.tuned.values())):
            raise ReelrankError("tuned must hold a table of settings for each strategy, as in [tuned.ease].")

    @classmethod
    def load(cls, file: str | Path | None = None, overrides: Mapping[str, Any] | None = None) -> Settings:
        """The defaults, then a TOML file, then the overrides that are not None."""
        try:
            values = tomllib.loads(Path(file).read_text("utf-8-sig")) if file else {}
        except (OSError, ValueError) as error:
            raise ReelrankError(f"Cannot read the settings in {file}: {error}") from error
        values |= {name: value for name, value in (overrides or {}).items() if value is not None}
        values |= {"cutoff": _utc(values.get("cutoff"))}
        parts = (
            *(load(home)(name) for name, home in SPLITS.items()),
            *(load(BUILT_IN[name].home)() for name in DEFAULTS),
        )
        defaults = shared_settings(parts)
        refuse_unknown(values, [*cls().as_dict(), *defaults])
        settings = cls.stored(values | shared_settings(with_shared(parts, values)))
        settings._check_split(defaults)
        return settings

    @classmethod
    def stored(cls, values: Mapping[str, Any]) -> Settings:
        """From `as_dict`. It loads no model, and so cannot check their settings."""
        own = {item.name for item in fields(cls)} & values.keys()
        reading = {item.name for item in fields(Reading)} & values.keys()
        shared = {name: value for name, value in values.items() if name not in own | reading}
        given = {name: values[name] for name in own}
        return cls(**given, reading=reading_of({name: values[name] for name in reading}), shared=shared)

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and name in (values := self.as_dict()):
            return values[name]
        raise AttributeError(name)

    def as_dict(self) -> dict[str, Any]:
        """Plain values, as JSON and TOML hold them."""
        own = {name: list(value) if isinstance(value, tuple) else value for name, value in vars(self).items()}
        del own["shared"], own["reading"]
        return own | dict(self.shared) | asdict(self.reading)

    def as_toml(self) -> str:
        """The winners of any tuning stand in for its trials."""
        import tomli_w

        values = self.as_dict() | {"tune": 0, "tuned": self.tuned or None}
        return tomli_w.dumps({name: value for name, value in values.items() if value is not None})

    @property
    def variables(self) -> dict[str, Any]:
        """What `getvariable` gives in the files of sql/."""
        like = -math.inf if self.like == ALL else self.like
        return self.as_dict() | {"like": like, "metrics": METRICS, "eval_from": 0.0, "draw": 0}

    def split_of(self, is_dated: bool) -> Split:
        name = self.split or ("user-time" if is_dated else "random")
        split: Split = with_shared(load(SPLITS[name])(name), self.as_dict())
        if split.needs_times and not is_dated:
            raise ReelrankError(
                f"The {name} split needs times, and the data has none. Leave out --split, or give --time-column."
            )
        return split

    def _check_split(self, defaults: Mapping[str, Any]) -> None:
        """A setting that the split would ignore is a mistake."""
        for name, split in {"cutoff": "global-time", "shots": "new-user", "test": "given"}.items():
            if self.split != split and getattr(self, name) != defaults.get(name):
                raise ReelrankError(f"--{name} belongs to the {split} split: add --split {split}.")
        if self.split not in (None, "random") and self.test_share != defaults["test_share"]:
            raise ReelrankError(
                "test_share belongs to the random split. The splits by time have train_share."
            )
        if self.split == "random" and self.train_share != defaults["train_share"]:
            raise ReelrankError("train_share belongs to the splits by time. The random split has test_share.")
        if self.split == "given" and not self.test:
            raise ReelrankError("The given split needs --test FILE.")


def reading_of(values: Mapping[str, Any]) -> Reading:
    options = {option.name: option for option in fields(Reading)}
    refuse_unknown(values, list(options))
    given: dict[str, Any] = {
        name: str(value) if type(value) is int else value
        for name, value in values.items()
        if value is not None
    }
    for name, value in given.items():
        kind = bool if isinstance(options[name].default, bool) else str
        checked(name, value, kind, choices=tuple(options[name].metadata.get("choices", ())))
    return Reading(**given)


def refuse_unknown(values: Mapping[str, Any], known: list[str], whose: str = "") -> None:
    for name in values:
        if name not in known:
            near = "".join(f" Did you mean {other}?" for other in difflib.get_close_matches(name, known, n=1))
            choices = f" It has: {', '.join(known) or 'none'}." if whose else ""
            raise ReelrankError(f"Unknown setting {name!r}{f' of {whose}' * bool(whose)}.{near or choices}")


def _names(given: Any) -> tuple[str, ...]:
    names = (
        given
        if isinstance(given, list | tuple)
        else [given]
        if not isinstance(given, str)
        else given.split(",")
    )
    if odd := [name for name in names if not isinstance(name, str | os.PathLike)]:
        raise ReelrankError(f"`strategies` takes names and files. Pass {odd[0]!r} in `models`.")
    return tuple(dict.fromkeys(str(name).strip() for name in names if str(name).strip()))


def _list_lengths(given: Any) -> tuple[int, ...]:
    lengths = given if isinstance(given, list | tuple | range) and given else [given]
    return tuple(sorted({checked("k", k, int, 1, MAX_K) for k in lengths}))


def _like(given: Any) -> float | str | None:
    if given is None or str(given).lower() == ALL:
        return given and ALL
    try:
        threshold: float = checked(
            "like", float(given) if isinstance(given, str) else given, float, 1e-6, 1e6
        )
    except ValueError:
        raise ReelrankError(f"like must be a number or {ALL}, not {given!r}.") from None
    return threshold


def _utc(given: str | date | None) -> str | None:
    if given is None:
        return None
    try:
        moment = datetime.fromisoformat(str(given))
        moment = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except ValueError, OverflowError:
        raise ReelrankError(f"cutoff must be a date such as 2016-01-31, not {given!r}.") from None
    return moment.isoformat(" ", "seconds")

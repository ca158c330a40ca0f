"""Everything that can change a result. Memory and threads cannot, so they are not here."""

import difflib
import math
import tomllib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

from reelrank.errors import ReelrankError
from reelrank.sources.reading import Reading

SPLITS = ("user-time", "global-time")
DATE_ORDERS = ("day-first", "month-first")
SIGNALS = ("network", "ease", "opinion", "transitions", "trending", "content", "activity")
MAX_K = 1000


def _whole(default: int, low: int = 1, high: int = 10**9) -> Any:
    return field(default=default, metadata={"kind": int, "low": low, "high": high})


def _real(default: float | None, low: float, high: float) -> Any:
    return field(default=default, metadata={"kind": float, "low": low, "high": high})


def _text(default: str | None = None, choices: tuple[str, ...] = ()) -> Any:
    return field(default=default, metadata={"kind": str, "choices": choices})


@dataclass(frozen=True)
class Settings:
    """The settings of a run, checked on creation. docs/commands.md explains each."""

    strategies: tuple[str, ...] = ()  # none named means all that suit the data

    # The protocol
    split: str = _text("user-time", SPLITS)
    cutoff: str | None = _text()
    train_share: float = _real(0.9, 0.01, 0.999)
    k: tuple[int, ...] = (5, 10)
    like: float | None = _real(None, 1e-6, 1e6)
    eval_share: float = _real(0.15, 1e-6, 1)
    seed: int = _whole(100, 0, 2**31 - 1)
    warm_likes: int = _whole(5)
    bootstrap_samples: int = _whole(1000, 100, 100_000)

    # Statistics and retrievers
    damping: float = _real(5.0, 0, 1e9)
    bayesian_damping: float = _real(50.0, 0, 1e9)
    half_life_days: float = _real(365.0, 0.001, 1e9)
    neighbours: int = _whole(50, 1, 500)

    # The flagship and its retrievers
    ease_movies: int = _whole(4000, 2, 40_000)
    ease_ridge: float = _real(300.0, 1, 1e9)
    network_steps: int = _whole(1400)
    flagship_rounds: int = _whole(400)
    left_out: str | None = _text(None, SIGNALS)

    # The classic rankers
    pool_size: int = _whole(200, 1, 2000)
    ranker_users: int = _whole(8000, 5)
    holdout_share: float = _real(0.15, 0.01, 0.5)
    leaves: int = _whole(31, 2, 127)
    sample_share: float = _real(0.8, 0.05, 1)
    base_negatives: int = _whole(4)
    base_rate: float = _real(0.125, 1e-4, 1)
    base_rounds: int = _whole(200)
    base_patience: int = _whole(20)
    meta_negatives: int = _whole(5)
    meta_rate: float = _real(0.03, 1e-4, 1)
    meta_rounds: int = _whole(500)
    meta_patience: int = _whole(30)
    xgboost_rounds: int = _whole(100)
    xgboost_depth: int = _whole(6, 1, 7)

    # Reading the input
    user_column: str | None = _text()
    movie_column: str | None = _text()
    rating_column: str | None = _text()
    time_column: str | None = _text()
    event_column: str | None = _text()
    like_values: str | None = _text()
    catalogue_id_column: str | None = _text()
    title_column: str | None = _text()
    genres_column: str | None = _text()
    year_column: str | None = _text()
    no_catalogue: bool = field(default=False, metadata={"kind": bool})
    keep_strays: bool = field(default=False, metadata={"kind": bool})
    date_order: str | None = _text(None, DATE_ORDERS)
    skip_bad_rows: bool = field(default=False, metadata={"kind": bool})
    range_rows: int = _whole(2_000_000, 1000)

    def __post_init__(self) -> None:
        tidy = {
            "strategies": _names(self.strategies),
            "k": _list_lengths(self.k),
            "cutoff": _utc(self.cutoff),
        }
        for setting in fields(self):
            value = tidy.get(setting.name, getattr(self, setting.name))
            if setting.metadata and not (value is None and setting.default is None):
                value = _checked(setting.name, value, **setting.metadata)
            object.__setattr__(self, setting.name, value)
        if self.cutoff and self.split != "global-time":
            raise ReelrankError("A cutoff date belongs to the global-time split: add --split global-time.")

    @classmethod
    def load(cls, file: str | Path | None = None, overrides: Mapping[str, Any] | None = None) -> "Settings":
        """The defaults, then a TOML file, then the overrides that are not None."""
        try:
            values = tomllib.loads(Path(file).read_text("utf-8-sig")) if file else {}
        except (OSError, ValueError) as error:
            raise ReelrankError(f"Cannot read the settings in {file}: {error}") from error
        values |= {name: value for name, value in (overrides or {}).items() if value is not None}
        known = [setting.name for setting in fields(cls)]
        for name in values:
            if name not in known:
                near = difflib.get_close_matches(name, known, n=1)
                raise ReelrankError(
                    f"Unknown setting {name!r}." + (f" Did you mean {near[0]}?" if near else "")
                )
        return cls(**values)

    def as_dict(self) -> dict[str, Any]:
        """Plain values, as JSON and TOML hold them."""
        return {
            name: list(value) if isinstance(value, tuple) else value for name, value in asdict(self).items()
        }

    def as_toml(self) -> str:
        import tomli_w

        return tomli_w.dumps({name: value for name, value in self.as_dict().items() if value is not None})

    @property
    def reading(self) -> Reading:
        return Reading(**{option.name: getattr(self, option.name) for option in fields(Reading)})


def _checked(
    name: str, value: Any, kind: type, low: float = 0, high: float = math.inf, choices: tuple[str, ...] = ()
) -> Any:
    if kind is float and type(value) is int:
        value = float(value)
    if kind in (int, float):
        if not isinstance(value, kind) or isinstance(value, bool) or not low <= value <= high:
            noun = "a whole number" if kind is int else "a number"
            raise ReelrankError(f"{name} must be {noun} from {low:,} to {high:,}, not {value!r}.")
    elif not isinstance(value, kind) or (choices and value not in choices):
        wanted = " or ".join(choices) or ("text" if kind is str else "true or false")
        raise ReelrankError(f"{name} must be {wanted}, not {value!r}.")
    return value


def _names(given: Any) -> tuple[str, ...]:
    names = given if isinstance(given, list | tuple) else str(given).split(",")
    return tuple(dict.fromkeys(str(name).strip() for name in names if str(name).strip()))


def _list_lengths(given: Any) -> tuple[int, ...]:
    lengths = given if isinstance(given, list | tuple) and given else [given]
    return tuple(sorted({_checked("k", k, int, 1, MAX_K) for k in lengths}))


def _utc(given: str | date | None) -> str | None:
    if given is None:
        return None
    try:
        moment = datetime.fromisoformat(str(given))
    except ValueError:
        raise ReelrankError(f"cutoff must be a date such as 2016-01-31, not {given!r}.") from None
    if moment.tzinfo:
        moment = moment.astimezone(UTC).replace(tzinfo=None)
    return moment.isoformat(" ", "seconds")

"""Numbers and names, as the page writes them."""

from collections.abc import Mapping
from typing import Any

METRICS = {
    "composite": "Composite",
    "ndcg": "NDCG",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "hit_rate": "Hit rate",
}


def count(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'s' * (round(number) != 1)}"


def percent(share: float) -> str:
    """One decimal, or two where that would round a share to all or nothing."""
    return f"{share:.2%}" if 0 < min(share, 1 - share) < 0.005 else f"{share:.1%}"


def band(low: int, high: int | None) -> str:
    return f"{low:,}+" if high is None else f"{low:,}" if low == high else f"{low:,}–{high:,}"


def interval(low: float | None, high: float | None) -> str:
    return "–" if low is None else f"{low:.4f} to {high:.4f}".replace("-", "−")


def title(movie: Mapping[str, Any]) -> str:
    return str(movie["title"] or f"Movie {movie['movie_id']}")

"""When a leaderboard has a winner, in the words that the terminal and the report share."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

FEWEST_USERS = 20  # Below this one user's luck decides, and a bootstrap has too little to resample.
Row = Mapping[str, Any]


def why_no_winner(rows: Sequence[Row]) -> str:
    """For the rows of one k and cohort, best first. Empty if the first wins."""
    first = rows[0]
    if first["users"] < FEWEST_USERS:
        users = f"{first['users']} user{'s are' if first['users'] > 1 else ' is'}"
        return f"{users} too few to judge by; it takes {FEWEST_USERS}"
    if not first["ndcg"]:
        return "no strategy has a single hit"
    if tied := [row["strategy"] for row in rows[1:] if row["ndcg"] == first["ndcg"]]:
        return f"{first['strategy']} ties with {', '.join(tied)}"
    return ""


def full_name(row: Row) -> str:
    return f"{row['label'] or ''} {row['strategy']}".strip()


def ndcg_in_words(k: int) -> str:
    return f"NDCG@{k} is 1 if a user's held-out likes top their list of {k}, and 0 if none is on it."


def cohorts_in_words(warm_likes: int) -> str:
    return (
        f"A warm user has at least {warm_likes} like{'s' * (warm_likes > 1)} in train; the others are cold."
    )


def likes_in_words(threshold: float, has_one_value: bool) -> str:
    is_any = threshold == -math.inf or has_one_value
    return "every rating is a like" if is_any else f"a like is a rating of {threshold:g} or more"


def headline_cohort(rows: Sequence[Row]) -> str:
    """The warm users, if there are enough of them to judge by."""
    users = {row["cohort"]: row["users"] for row in rows}
    return "warm" if users.get("warm", 0) >= min(FEWEST_USERS, users["all"]) else "all"


def cold_in_words(headline: Sequence[Row], cold: Sequence[Row]) -> str:
    """Who is best for the cold users, if a headline about warm ones leaves out a third or more."""
    if headline[0]["cohort"] != "warm" or not cold or 2 * cold[0]["users"] <= headline[0]["users"]:
        return ""
    words = (
        f" On the {cold[0]['users']:,} cold users, {full_name(cold[0])} is best, with {cold[0]['ndcg']:.4f}."
    )
    return "" if why_no_winner(cold) else words


def more_users_in_words(headline: Sequence[Row], eval_share: float) -> str:
    is_short = headline[0]["users"] < FEWEST_USERS and eval_share < 1
    return " To score more of them, add --eval-share 1." * is_short

"""The answer that opens the page: who won, by how much, and how far to trust it."""

from dataclasses import dataclass

from reelrank.evaluate.verdict import (
    cohorts_in_words,
    cold_in_words,
    more_users_in_words,
    ndcg_in_words,
    why_no_winner,
)
from reelrank.report.run import Run
from reelrank.report.words import count, interval


@dataclass(frozen=True)
class Verdict:
    headline: str
    detail: str
    tiles: list[tuple[str, str]]
    terms: str
    protocol: str
    caveat: str


def verdict(run: Run) -> Verdict:
    winner, *others = run.headline.to_dicts()
    name, metric = run.name(winner["strategy"]), f"NDCG@{run.k}"
    users = count(winner["users"], "warm user" if run.cohort == "warm" else "user")
    headline = f"{name} is the only strategy in this run"
    detail = f"It scores {metric} {winner['ndcg']:.4f} on {users}."
    tiles = [
        (f"{winner['ndcg']:.4f}", metric),
        (f"{winner['hit_rate']:.1%}", f"get a hit in their top {run.k}"),
    ]
    if others:
        second, rival = others[0], run.name(others[0]["strategy"])
        noise = "but its lead is within" if second["within_noise"] else "and its lead is beyond"
        headline = f"{name} wins, {noise} noise"
        relative = f", or {second['gap'] / second['ndcg']:.1%}" if second["ndcg"] else ""
        lead = (
            f" It leads {rival} by {second['gap']:.4f}{relative}; on the same users, the 95% interval "
            f"of that lead is {interval(second['gap_low'], second['gap_high'])}."
        )
        detail += lead
        clear = sum(not row["within_noise"] for row in others)
        tiles += [
            (f"+{second['gap']:.4f}", "over the runner-up"),
            (f"{clear} of {len(others)}", "rivals beaten beyond noise"),
        ]
    if reason := why_no_winner([winner, *others]):
        headline, detail, tiles = (
            f"No winner: {reason}",
            f"The highest {metric} on {users} is {winner['ndcg']:.4f}, that of {name}.",
            tiles[:2],
        )
    cold, share = run.standings.filter(cohort="cold", k=run.k).to_dicts(), run.settings.eval_share
    detail += cold_in_words([winner], cold) + more_users_in_words([winner], share)
    fold = f"a random {share:.0%} of all" if share < 1 else "here everybody"
    split = run.settings.split_of(run.is_dated)
    about = dict(run.read("strategies")["strategy", "description"].rows())
    ranks_by = "".join(
        f" {run.name(row['strategy'])} ranks by {about[row['strategy']]}." for row in [winner, *others[:1]]
    )
    terms = (
        f"{ndcg_in_words(run.k)} A hit is a held-out like on the list. The users scored are those of the eval fold, "
        f"{fold}, who have such a like.{ranks_by}"
    )
    return Verdict(headline, detail, tiles, terms, _protocol(run, split.how), split.caveat * run.is_dated)


def _protocol(run: Run, how: str) -> str:
    data, settings = run.snapshot, run.settings
    filters = [*["only likes"] * settings.likes_only, *[f"the {settings.core}-core"] * bool(settings.core)]
    pooled = (
        f" The leaderboard pools {settings.folds} folds, and counts each user once, by their mean; "
        "these counts and the other charts describe the first fold."
    )
    return (
        f"{count(data['ratings'], 'rating')} of {count(data['rated_movies'], 'movie')} by "
        f"{count(data['users'], 'user')}{', keeping ' * bool(filters)}{' and '.join(filters)}. "
        f"Under the {settings.split} split, {how}: "
        f"{data['train_ratings']:,} go to train and {data['test_ratings']:,} to test. "
        f"{run.likes.capitalize()}. {cohorts_in_words(settings.warm_likes)}{pooled * (settings.folds > 1)}"
    )

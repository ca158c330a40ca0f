"""The answer that opens the page: who won, by how much, and how far to trust it."""

from dataclasses import dataclass

from reelrank.report.run import Run
from reelrank.report.words import count, interval


@dataclass(frozen=True)
class Verdict:
    headline: str
    detail: str
    tiles: list[tuple[str, str]]
    protocol: str
    caveat: str


def verdict(run: Run) -> Verdict:
    winner, *others = run.headline.to_dicts()
    name, metric = run.name(winner["strategy"]), f"NDCG@{run.k}"
    users = count(winner["users"], f"{run.cohort} user")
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
        if second["ndcg"] == winner["ndcg"]:
            headline, lead = f"{name} ties with {rival}", f" So does {rival}."
        detail += lead
        clear = sum(not row["within_noise"] for row in others)
        tiles += [
            (f"+{second['gap']:.4f}", "over the runner-up"),
            (f"{clear} of {len(others)}", "rivals beaten beyond noise"),
        ]
    return Verdict(headline, detail, tiles, _protocol(run), _caveat(run))


def _protocol(run: Run) -> str:
    data, settings = run.snapshot, run.settings
    cut = f"at the {settings.train_share:g} quantile of"
    how = f"each user's ratings are cut {cut} their own timestamps"
    if settings.split == "global-time":
        how = "everyone is cut " + (
            f"at {settings.cutoff} UTC" if settings.cutoff else f"{cut} all timestamps"
        )
    return (
        f"{count(data['ratings'], 'rating')} of {count(data['rated_movies'], 'movie')} by "
        f"{count(data['users'], 'user')}. Under the {settings.split} split, {how}: "
        f"{data['train_ratings']:,} go to train and {data['test_ratings']:,} to test. "
        f"A like is a rating of {data['like_threshold']:g} or more, and a warm user has at least "
        f"{count(settings.warm_likes, 'train like')}."
    )


def _caveat(run: Run) -> str:
    if run.settings.split != "user-time":
        return ""
    return (
        "Nothing a scored user did from their cutoff on is seen, "
        "but other users' later train ratings do reach "
        "the models. For a test with no view of the future, run with --split global-time."
    )

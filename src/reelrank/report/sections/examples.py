"""A few users' histories beside the lists they were given."""

from reelrank.report.cards import Card, Grid, Section
from reelrank.report.run import Row, Run
from reelrank.report.words import count, title


def examples(run: Run) -> Section:
    cards = [_user(run, user) for user in run.read("example_users").to_dicts()]
    intro = (
        f"What {run.name(run.winner['strategy'])} recommended, from a very good case down to the median one."
    )
    return Section("Example lists", cards, intro)


def _user(run: Run, user: Row) -> Card:
    history = run.read("example_histories").filter(user_id=user["user_id"]).to_dicts()
    listed = run.read("example_lists").filter(user_id=user["user_id"]).to_dicts()
    hits = {place for place, movie in enumerate(listed) if movie["is_hit"]}
    rated = [(title(movie), f"{movie['rating']:g}") for movie in history]
    offered = [(movie["rank"], title(movie), "✓" * movie["is_hit"]) for movie in listed]
    grids = [
        *[Grid(["Latest train ratings", "Rating"], "wr", rated)] * bool(rated),
        Grid(["#", "Recommended", "Liked"], "rwr", offered, marked=hits),
    ]
    finding = (
        f"This list holds {len(hits)} of the user's {count(user['truth_size'], 'held-out like')}; "
        f"NDCG@{run.k} is {user['ndcg']:.3f}."
    )
    finding += " They have no train ratings, so this is the list for a newcomer." * (not rated)
    name = f"User {user['user_id']}, at the {user['percentile']}th percentile"
    return Card(
        name,
        finding,
        ["example_users", "example_histories", "example_lists"],
        None,
        grids,
        "full",
        key="pair",
    )

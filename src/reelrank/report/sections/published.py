"""The published figures for ML-32M beside this run's, when the input is that very data set."""

from reelrank.report.cards import Card, Grid, Section
from reelrank.report.run import Run, highest
from reelrank.report.words import METRICS

# Made-up data can copy the counts, so the mean, to the three decimals published, must agree too.
FINGERPRINT = {"ratings": 32_000_204, "users": 200_948, "rated_movies": 84_432, "mean_rating": 3.540}
_PROTOCOL = {"train_ratings": 28_583_599, "like_threshold": 4}
_INTRO = (
    "Each cell holds this run's figure, then the published one in brackets. "
    "The study scored 2,000 warm users, "
    "broke genre ties arbitrarily and let S5 see only S2's candidates, "
    "so expect S2, S4 and S5 to be higher here."
)


def comparison(run: Run) -> Section | None:
    if run.record.synthetic or not _matches(run, FINGERPRINT):
        return None
    cards = [card for k in reversed(run.settings.k) if (card := _at(run, k))]
    warning = (
        "" if _matches(run, _PROTOCOL) else " This run's split or like differs, so the two do not compare."
    )
    return Section("Published figures", cards, _INTRO + warning) if cards else None


def _matches(run: Run, facts: dict[str, float] | dict[str, int]) -> bool:
    return all(round(run.snapshot[fact], 3) == value for fact, value in facts.items())


def _at(run: Run, k: int) -> Card | None:
    ours = run.standings.filter(cohort="warm", k=k)
    both = ours.join(run.read("published_ml32m"), ["label", "k"], suffix="_published").sort("label")
    if both.is_empty():
        return None
    cells = [
        [
            run.name(row["strategy"]),
            *(f"{row[metric]:.4f} ({row[metric + '_published']:.4f})" for metric in METRICS),
        ]
        for row in both.to_dicts()
    ]
    best = highest(both, "ndcg_published")
    finding = (
        f"Of these, the study's best is {run.name(best['strategy'])}, "
        f"with NDCG {best['ndcg_published']:.4f}; "
        f"here it scores {best['ndcg']:.4f}."
    )
    grid = Grid(["Strategy", *METRICS.values()], "l" + "r" * len(METRICS), cells)
    return Card(
        f"Ours and published, k = {k}", finding, ["leaderboard", "published_ml32m"], None, [grid], "full"
    )

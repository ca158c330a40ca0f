"""The leaderboard, printed."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from reelrank.cli import options
from reelrank.cli.output import TEXT_FORMS, chosen_form, escaped, printable, show_frame, show_text, table
from reelrank.evaluate.verdict import headline_cohort, likes_in_words, why_no_winner
from reelrank.listings import METRICS

if TYPE_CHECKING:
    from reelrank.api.workspace import Workspace

_FOR_TERMINALS = (
    "precision",
    "recall",
    "f1",
    "hit_rate",
    "composite",
)  # Documents have room for every metric.
_KEY = "≈ marks a gap to the best that is within noise (paired bootstrap, 95%)."
_TUNED = "† marks settings that --tune chose on a validation cut; `reelrank settings` prints them."
_Row = dict[str, Any]


def show_leaderboard(workspace: "Workspace", form: str | None, output: Path | None) -> None:
    board, run, form = workspace.leaderboard(), workspace.record, chosen_form(form, output)
    if form not in TEXT_FORMS:
        show_frame(board, form, output, run.synthetic)
        return
    scale = (
        "select like_threshold, scale_top = (select min(lowest_rating) from movie_totals) from rating_scale"
    )
    likes, folds = likes_in_words(*workspace.sql(scale).row(0)), run.settings.get("folds", 1)
    title = f"{run.name}: {run.data_name}, {run.settings['split']} split{f', {folds} folds' * (folds > 1)}, {likes}"
    groups = {key: rows.to_dicts() for key, rows in board.group_by("cohort", "k", maintain_order=True)}
    verdict = _verdict(groups[headline_cohort(board.to_dicts()), board["k"].max()])
    sections = [_section(rows, run.synthetic, form) for rows in groups.values()]
    remarks = [
        _remark(text, form)
        for text in (
            _KEY,
            *[_TUNED] * bool(run.settings.get("tuned")),
            verdict,
            *[options.SYNTHETIC] * run.synthetic,
        )
    ]
    show_text("\n\n".join([_remark(title, form), *sections, *remarks]), output)


def _section(rows: list[_Row], synthetic: bool, form: str) -> str:
    first = rows[0]
    others = [name for name in METRICS if name != "ndcg" and name in first]
    metrics = [*(_FOR_TERMINALS if form == "table" else others), "ndcg"]
    cells = [
        [
            row["label"],
            row["strategy"] + " †" * row.get("is_tuned", False),
            *(row[metric] for metric in metrics),
            "" if row["ndcg_low"] is None else f"{row['ndcg_low']:.4f}–{row['ndcg_high']:.4f}",
            "winner" * (not why_no_winner(rows))
            if row is first
            else f"{row['gap']:.4f}" + " ≈" * row["within_noise"],
        ]
        for row in rows
    ]
    heading = f"{first['cohort'].capitalize()} users ({first['users']:,}), k = {first['k']}{', synthetic' * synthetic}"
    rendered = table(["", "strategy", *metrics, "95% interval", "gap"], cells, places=4, form=form)
    return _remark(heading, form) + "\n" * (1 + (form == "markdown")) + rendered


def _remark(text: str, form: str) -> str:
    """In LaTeX it is a comment, which leaves the captions to the author."""
    return f"% {printable(text)}" if form == "latex" else escaped(printable(text), form)


def _verdict(rows: list[_Row]) -> str:
    if reason := why_no_winner(rows):
        return f"No winner: {reason}."
    winner, *others = rows
    verdict = (
        f"Winner: {_name(winner)}, with NDCG@{winner['k']} {winner['ndcg']:.4f} on {winner['cohort']} users."
    )
    if not others:
        return verdict
    second = others[0]
    return (
        f"{verdict} Its lead over {_name(second)} is {second['gap']:.4f} ({second['gap_low']:.4f} to "
        f"{second['gap_high']:.4f}), which is {'within' if second['within_noise'] else 'beyond'} noise."
    )


def _name(row: _Row) -> str:
    return f"{row['label'] or ''} {row['strategy']}".strip()

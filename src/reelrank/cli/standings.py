"""The leaderboard, printed."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from reelrank.cli import options
from reelrank.cli.output import chosen_form, show_frame, show_text, table

if TYPE_CHECKING:
    from reelrank.api import Workspace

_METRICS = ("precision", "recall", "f1", "hit_rate", "composite", "ndcg")
_Row = dict[str, Any]


def show_leaderboard(workspace: "Workspace", form: str | None, output: Path | None) -> None:
    board = workspace.leaderboard()
    if chosen_form(form, output) != "table":
        show_frame(board, form, output, workspace.synthetic)
        return
    like = workspace.sql("select like_threshold from rating_scale").item()
    title = f"{workspace.data_name}, {workspace.settings.split} split, a like is {like:g} or more"
    groups = {key: rows.to_dicts() for key, rows in board.group_by("cohort", "k", maintain_order=True)}
    sections = [_section(rows, workspace.synthetic) for rows in groups.values()]
    headline = groups[board["cohort"][0], board["k"].max()]
    key = "≈ marks a gap to the winner that is within noise (paired bootstrap, 95%)."
    label = [options.SYNTHETIC] if workspace.synthetic else []
    show_text("\n\n".join([title, *sections, key, _verdict(headline), *label]), output)


def _section(rows: list[_Row], synthetic: bool) -> str:
    first = rows[0]
    cells = [
        [
            row["label"],
            row["strategy"],
            *(row[metric] for metric in _METRICS),
            "" if row["ndcg_low"] is None else f"{row['ndcg_low']:.4f}–{row['ndcg_high']:.4f}",
            "winner" if row is first else f"{row['gap']:.4f}" + " ≈" * row["within_noise"],
        ]
        for row in rows
    ]
    heading = (
        f"{first['cohort'].capitalize()} users ({first['users']:,}), k = {first['k']}"
        + ", synthetic" * synthetic
    )
    return f"{heading}\n{table(['', 'strategy', *_METRICS, '95% interval', 'gap'], cells, places=4)}"


def _verdict(rows: list[_Row]) -> str:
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

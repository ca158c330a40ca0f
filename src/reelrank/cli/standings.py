"""The leaderboard, printed."""

import shlex
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reelrank import defaults
from reelrank.cli import options
from reelrank.cli.output import TEXT_FORMS, chosen_form, escaped, printable, show_frame, show_text, table
from reelrank.evaluate.verdict import (
    cohorts_in_words,
    cold_in_words,
    full_name,
    headline_cohort,
    likes_in_words,
    more_users_in_words,
    ndcg_in_words,
    why_no_winner,
)
from reelrank.listings import BUILT_IN, METRICS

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
_WIDTH = 100
_Row = dict[str, Any]


def show_leaderboard(workspace: Workspace, form: str | None, output: Path | None, is_full: bool) -> None:
    """Unless more is asked for, or some `form`, it shows only the headline."""
    is_brief = not (is_full or form or output)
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
    headline = groups[headline_cohort(board.to_dicts()), board["k"].max()]
    verdict, sections = _verdict(headline), [_section(rows, run.synthetic, form) for rows in groups.values()]
    if is_brief:
        show_text(_brief(workspace, title, headline, groups.get(("cold", headline[0]["k"]), [])), output)
        return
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


def _brief(workspace: Workspace, title: str, rows: list[_Row], cold: list[_Row]) -> str:
    first, run = rows[0], workspace.record
    about = dict(workspace.sql("select strategy, description from strategies").rows())
    cells = [
        [
            row["label"],
            _marked(row),
            row["ndcg"],
            _gap(row, rows),
            round(100 * row["hit_rate"]),
            about[row["strategy"]],
        ]
        for row in rows
    ]
    key = [
        ndcg_in_words(first["k"]),
        "Hit % is the share of users with any on it.",
        *[_KEY] * (len(rows) > 1),
        cohorts_in_words(run.settings["warm_likes"]),
        *[_TUNED] * bool(run.settings.get("tuned")),
    ]
    verdict = (
        _verdict(rows) + cold_in_words(rows, cold) + more_users_in_words(rows, run.settings["eval_share"])
    )
    paragraphs = [
        printable(title) + f"\n{_heading(first, run.synthetic)}",
        table(["", "strategy", f"NDCG@{first['k']}", "gap", "hit %", "ranks by"], cells, places=4),
        *(
            textwrap.fill(printable(text), _WIDTH)
            for text in (" ".join(key), verdict, *[options.SYNTHETIC] * run.synthetic)
        ),
        _next_steps(workspace, first["strategy"]),
    ]
    return "\n\n".join(paragraphs)


def _next_steps(workspace: Workspace, best: str) -> str:
    is_usual = workspace.path == Path(defaults.WORKSPACE).resolve()
    where = "" if is_usual else f" --workspace {shlex.quote(str(workspace.path))}"
    chosen = f" --strategy {best}" * (best in BUILT_IN and best != defaults.STRATEGY)
    user = workspace.sql("select min(user_id) from eval_users").item()
    steps = {
        f"reelrank recommend --user {shlex.quote(str(user))}{chosen}{where}": "a list, with reasons",
        f"reelrank report{where}": "charts, and the data",
        "the same command with --full": "every k and cohort, more metrics",
    }
    return "\n".join(
        ["Next:", *(printable(f"  {step:{max(map(len, steps))}}  # {why}") for step, why in steps.items())]
    )


def _marked(row: _Row) -> str:
    return str(row["strategy"] + " †" * row.get("is_tuned", False))


def _gap(row: _Row, rows: list[_Row]) -> str:
    if row is rows[0]:
        return "winner" * (not why_no_winner(rows))
    return str(f"{row['gap']:.4f}" + " ≈" * row["within_noise"])


def _heading(first: _Row, synthetic: bool) -> str:
    return f"{first['cohort'].capitalize()} users ({first['users']:,}), k = {first['k']}{', synthetic' * synthetic}"


def _section(rows: list[_Row], synthetic: bool, form: str) -> str:
    first = rows[0]
    others = [name for name in METRICS if name != "ndcg" and name in first]
    metrics = [*(_FOR_TERMINALS if form == "table" else others), "ndcg"]
    cells = [
        [
            row["label"],
            _marked(row),
            *(row[metric] for metric in metrics),
            "" if row["ndcg_low"] is None else f"{row['ndcg_low']:.4f}–{row['ndcg_high']:.4f}",
            _gap(row, rows),
        ]
        for row in rows
    ]
    rendered = table(["", "strategy", *metrics, "95% interval", "gap"], cells, places=4, form=form)
    return _remark(_heading(first, synthetic), form) + "\n" * (1 + (form == "markdown")) + rendered


def _remark(text: str, form: str) -> str:
    """In LaTeX it is a comment, which leaves the captions to the author."""
    return f"% {printable(text)}" if form == "latex" else escaped(printable(text), form)


def _verdict(rows: list[_Row]) -> str:
    if reason := why_no_winner(rows):
        return f"No winner: {reason}."
    winner, *others = rows
    verdict = f"Winner: {full_name(winner)}, with NDCG@{winner['k']} {winner['ndcg']:.4f} on {winner['cohort']} users."
    if not others:
        return verdict
    second = others[0]
    return (
        f"{verdict} Its lead over {full_name(second)} is {second['gap']:.4f} ({second['gap_low']:.4f} to "
        f"{second['gap_high']:.4f}), which is {'within' if second['within_noise'] else 'beyond'} noise."
    )

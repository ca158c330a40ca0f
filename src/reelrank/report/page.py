"""Putting the sections together as one HTML file that needs no network."""

import html
import math
from datetime import date
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from reelrank.files import check_output, output_file, written_aside
from reelrank.report.run import Run
from reelrank.report.sections import (
    catalogue,
    damping,
    examples,
    genres,
    leaderboard,
    published,
    rankers,
    ratings,
    record,
    slider,
    time,
    users,
)
from reelrank.report.verdict import verdict
from reelrank.workspace import manifest
from reelrank.workspace.tables import Tables

FILE_NAME = "report.html"
_GENERATOR = '<meta name="generator" content="reelrank">'
_SECTIONS = (
    leaderboard.results,
    published.comparison,
    rankers.rankers,
    examples.examples,
    damping.damped_means,
    ratings.overview,
    users.activity,
    catalogue.popularity,
    genres.genres,
    time.timeline,
    users.cold_start,
    record.record,
)


def write_report(root: Path, described: manifest.Run, tables: Tables, output: Path | None) -> Path:
    """Write the page, building whichever of its tables the workspace lacks, and return its path."""
    target = output or root / FILE_NAME
    # A moved or copied workspace has no receipt for its own page.
    is_own_page = target.resolve() == root / FILE_NAME and _is_report(target)
    if not is_own_page:
        check_output(target)  # before the slow part
    page = _render(Run(described, tables))
    with written_aside(target.resolve()) if is_own_page else output_file(target) as aside:
        aside.write_text(page, "utf-8")
    return target


def _is_report(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return _GENERATOR.encode() in file.read(500)


def _render(run: Run) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("reelrank.report", "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    templates.filters["for_plotly"] = _for_plotly
    return templates.get_template("page.html").render(
        generator=_GENERATOR,
        run_name=run.record.name,
        finished_at=run.record.finished_at,
        notices=run.record.notices,
        data_name=run.record.data_name,
        synthetic=run.record.synthetic,
        verdict=verdict(run),
        sections=[section for build in _SECTIONS if (section := build(run))],
        stops=slider.stops(run),
        plotly=(files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8"),
    )


def _for_plotly(value: Any) -> Any:
    """Plotly reads HTML tags in any string, so all are escaped. Numbers lose the digits no chart can show."""
    match value:
        case dict():
            return {key: _for_plotly(item) for key, item in value.items()}
        case list() | tuple():
            return [_for_plotly(item) for item in value]
        case str() | date():
            return html.escape(str(value), quote=False)
        case float():
            return float(f"{value:.6g}") if math.isfinite(value) else None
    return value

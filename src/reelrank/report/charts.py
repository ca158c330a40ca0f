"""Plotly figures as plain dictionaries. assets/charts.js gives them their common look."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle
from typing import Any

from reelrank.report.cards import Figure

# From Okabe and Ito's palette, which stays distinct under each kind of colour blindness.
BLUE, ORANGE, SKY, GREY = "#0072b2", "#e69f00", "#56b4e9", "#6b7280"
_SERIES = (BLUE, ORANGE, SKY, "#009e73", "#cc79a7", "#000000")
_SHADES = [[0, "#cfe6f5"], [0.5, "#2f8fc6"], [1, "#06304f"]]
_LABEL_LENGTH = 28

Part = dict[str, Any]
Values = Iterable[Any]


def axis(title: str, form: str = "", **more: Any) -> Part:
    """`form` is a d3 format for values under the pointer."""
    ticks = {"tickformat": "~%"} if form.endswith("%") else {}
    return {"title": {"text": title}, "hoverformat": form, **ticks, **more}


def log_axis(title: str, form: str = ",") -> Part:
    return axis(title, form, type="log")


def category_axis(title: str) -> Part:
    return axis(title, type="category", nticks=0, tickangle="auto")


def figure(traces: Sequence[Part], x: Part, y: Part, height: int = 300, **layout: Any) -> Figure:
    legend = sum(bool(trace.get("name")) for trace in traces) > 1
    return {
        "data": [{"name": "", "showlegend": bool(trace.get("name"))} | trace for trace in traces],
        "layout": {"xaxis": x, "yaxis": y, "height": height, "showlegend": legend, **layout},
    }


def bars(x: Values, y: Values, colour: str | list[str] = BLUE, **more: Any) -> Part:
    return {"type": "bar", "x": list(x), "y": list(y), "marker": {"color": colour}, **more}


def line(x: Values, y: Values, colour: str = BLUE, shape: str = "linear", **more: Any) -> Part:
    xs = list(x)
    mode = "lines+markers" if len(xs) <= 40 and shape == "linear" else "lines"
    return {"x": xs, "y": list(y), "mode": mode, "line": {"color": colour, "shape": shape}, **more}


def dots(x: Values, y: Values, colour: Any = BLUE, marker: Part | None = None, **more: Any) -> Part:
    """With `labels`, the script writes each in the margin, with a line to its dot."""
    look = {"color": colour, "size": 10} | (marker or {})
    return {"x": list(x), "y": list(y), "mode": "markers", "marker": look, "cliponaxis": False, **more}


def rule(at: float, text: str, along: str = "x") -> Part:
    """A dotted line across the plot, for `shapes`."""
    across = "y" if along == "x" else "x"
    place = {"yanchor": "bottom", "xanchor": "center" if along == "x" else "right"}
    return {
        "type": "line",
        f"{along}0": at,
        f"{along}1": at,
        f"{across}ref": "paper",
        f"{across}0": 0,
        f"{across}1": 1,
        "line": {"color": "#1f2937", "width": 1, "dash": "dot"},
        "label": {"text": text, "textposition": "end", "textangle": 0, "font": {"size": 11}, **place},
    }


def in_turn(chosen: Iterable[bool]) -> list[str]:
    """As `accent`, but neighbours differ, so that a line that passes another dot is not taken for its own."""
    others = cycle(colour for colour in _SERIES if colour != ORANGE)
    return [ORANGE if is_chosen else next(others) for is_chosen in chosen]


def accent(chosen: Iterable[bool]) -> list[str]:
    return [ORANGE if is_chosen else BLUE for is_chosen in chosen]


def named_axis(names: Sequence[str], title: str) -> Part:
    """Names at positions 0, 1, …: as categories, two that shorten alike would merge."""
    short = list(map(shortened, names))
    return axis(title, tickvals=list(range(len(names))), ticktext=short, showgrid=False, zeroline=False)


def shortened(name: str) -> str:
    return name if len(name) <= _LABEL_LENGTH else name[: _LABEL_LENGTH - 1] + "…"


def rows_figure(names: Sequence[str], kind: str, traces: Sequence[Part], x: Part, pitch: int = 22) -> Figure:
    """One named row per item, the first on top."""
    y = named_axis(names, kind) | {"range": [len(names) - 0.4, -0.6]}
    hover = {"hovertext": list(names), "hovertemplate": "%{hovertext}: %{x}"}
    return figure([trace | hover for trace in traces], {"nticks": 5} | x, y, 100 + pitch * max(len(names), 5))


def ranking(
    names: Sequence[str], kind: str, series: Mapping[str, Values], x: Part, marked: str = ""
) -> Figure:
    """Horizontal bars: one per name and series. A lone series shows its values, and `marked` in orange."""
    places = range(len(names))
    traces = [
        bars(values, places, _SERIES[i % len(_SERIES)], name=name, orientation="h")
        for i, (name, values) in enumerate(series.items())
    ]
    if len(traces) == 1:
        traces[0]["marker"]["color"] = accent(name == marked for name in names)
        traces[0] |= {
            "texttemplate": f"%{{x:{x['hoverformat']}}}",
            "textposition": "outside",
            "cliponaxis": False,
        }
        x = x | {"nticks": 4, "range": [0, 1.3 * (max(value or 0 for value in traces[0]["x"]) or 1)]}
    return rows_figure(names, kind, traces, x | {"rangemode": "tozero"}, 16 + 6 * len(traces))


def heatmap(
    columns: Sequence[str], rows: Sequence[str], cells: Mapping[Any, float], titles: Sequence[str], form: str
) -> Figure:
    """`cells` is keyed by column and row; `titles` name the columns, the rows and the values."""
    trace = {
        "type": "heatmap",
        "z": [[cells.get((column, row)) for column in columns] for row in rows],
        "hovertext": [[f"{row}, {column}" for column in columns] for row in rows],
        "hovertemplate": f"%{{hovertext}}: %{{z:{form}}}",
        "hoverongaps": False,
        "xgap": 1,
        "ygap": 1,
        **_shading(titles[2]),
    }
    x = named_axis(columns, titles[0]) | {
        "tickangle": -90 if len(columns) > 8 else "auto",
        "tickfont": {"size": 10},
    }
    y = named_axis(rows, titles[1]) | {"autorange": "reversed"}
    return figure([trace], x, y, 230 + 17 * max(len(rows), 4))


def shaded_by_count(counts: Values, title: str) -> Part:
    """A marker whose shade follows the logarithm of a count."""
    shades = [round(math.log10(number), 2) for number in counts]
    ticks = {"tickvals": list(range(8)), "ticktext": [f"{10**power:,}" for power in range(8)]}
    return {"color": shades, "cmin": 0, "cmax": max(*shades, 1), "size": 7, **_shading(title, **ticks)}


def _shading(title: str, **ticks: Any) -> Part:
    """The key lies above the plot, as a phone has no width to spare."""
    bar = {"title": {"text": title, "side": "top"}, "orientation": "h", "thickness": 8, "outlinewidth": 0}
    bar |= {"nticks": 5, "tickangle": 0, "ypad": 2, **ticks}
    return {"colorscale": _SHADES, "colorbar": bar}

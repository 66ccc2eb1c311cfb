"""Charts as Vega-Lite specifications, drawn once as SVG for both reports.

Users' text appears only as data, never in a field's name or an expression. A chart is about as wide as a phone,
so that its text stays readable there; wider pages put two side by side.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from formatlab.reports import words
from formatlab.reports.scatter import Axis, Point, pareto_front, place_labels

Spec = dict[str, Any]
WIDTH, HEIGHT = 370, 270
INK, QUIET, RULE, LINE = "#1c2430", "#566173", "#b9c1cd", "#e4e8ee"
FONT_SIZE = 12
_SHAPES = ("circle", "square", "triangle-down", "cross", "diamond", "triangle-up", "triangle-right", "triangle-left")
_LABELS = {"labelColor": QUIET, "labelFontSize": FONT_SIZE}
_CONFIG = {
    "font": "Helvetica, Arial, 'Liberation Sans', sans-serif",
    "view": {"stroke": None},
    "axis": _LABELS
    | {"titleColor": QUIET, "titleFontSize": FONT_SIZE, "titleFontWeight": "normal", "titlePadding": 8}
    | {"gridColor": LINE, "domain": False, "ticks": False, "labelPadding": 6}
    | {"domainColor": RULE, "tickColor": RULE, "labelFlush": False},
    "legend": _LABELS
    | {"orient": "bottom", "columns": 4, "columnPadding": 12, "offset": 12, "labelLimit": 95}
    | {"symbolOpacity": 1},
    "text": {"fontSize": FONT_SIZE, "color": INK},
    "title": {"anchor": "start", "color": INK, "fontSize": 14, "offset": 12, "limit": WIDTH + 40}
    | {"subtitleColor": QUIET, "subtitleFontSize": FONT_SIZE, "subtitlePadding": 5},
}


@dataclass(frozen=True)
class Bar:
    label: str
    value: float
    text: str
    colour: str
    tick: float | None = None
    """A value to compare it with."""


def draw(title: str, spec: Spec, subtitle: str = "") -> str:
    import vl_convert  # starts a JavaScript engine, so only where there is a chart

    heading = {"text": words.visible(title)} | ({"subtitle": words.visible(subtitle)} if subtitle else {})
    whole = {**spec, "title": heading, "config": _CONFIG, "background": "white", "padding": 6}
    return str(vl_convert.vegalite_to_svg(whole, allowed_base_urls=[]))


def bars(items: Sequence[Bar], axis_title: str) -> Spec:
    """Rows are keyed by position, since labels may be equal."""
    values = [
        {"row": row, "label": words.visible(bar.label), "value": bar.value, "text": bar.text, "colour": bar.colour}
        | {"tick": bar.tick, "end": max(bar.value, bar.tick or 0), "about": words.visible(f"{bar.label}: {bar.text}")}
        for row, bar in enumerate(items)
    ]
    top = 1.35 * max(max(bar.value, bar.tick or 0) for bar in items) or 1
    axis = {"title": axis_title, "tickCount": 4, "grid": False, "domain": True, "ticks": True}
    x = {"type": "quantitative", "scale": {"domain": [0, top]}, "axis": axis}
    colour = {"field": "colour", "type": "nominal", "scale": None}
    return {
        "width": WIDTH + 62,
        "height": {"step": 24},
        "autosize": {"type": "fit-x"},
        "data": {"values": values},
        "encoding": {"y": {"field": "row", "type": "ordinal", "axis": None}, "description": {"field": "about"}},
        "layer": [
            {
                "mark": {"type": "bar", "height": 14, "cornerRadiusEnd": 2},
                "encoding": {"x": {"field": "value", **x}, "color": colour},
            },
            {
                "mark": {"type": "tick", "color": INK, "thickness": 2, "size": 20, "opacity": 1, "invalid": "filter"},
                "encoding": {"x": {"field": "tick", **x}},
            },
            {
                "mark": {"type": "text", "align": "left", "dx": 6, "aria": False},
                "encoding": {"x": {"field": "end", **x}, "text": {"field": "text"}},
            },
            {
                "mark": {"type": "text", "align": "right", "dx": -8, "limit": 170, "aria": False},
                "encoding": {"x": {"value": 0}, "text": {"field": "label"}},
            },
        ],
    }


def scatter(points: Sequence[Point], colours: Mapping[str, str], x_title: str, y_title: str) -> Spec:
    """On logarithmic axes, where less is better on both. `colours` is by group."""
    across, up = Axis.around([p.x for p in points], WIDTH), Axis.around([p.y for p in points], HEIGHT)
    front = pareto_front([point for point in points if point.eligible])
    named = [*(p for p in points if p.chosen), *(p for p in front if not p.chosen)]
    labels = place_labels(named, points, front, across, up)
    groups = [words.visible(group) for group in colours]

    def layer(shown: Sequence[Point], mark: Spec, **encoding: Any) -> Spec:
        values = [
            {"x": p.x, "y": p.y, "group": words.visible(p.group), "about": words.visible(p.about)}
            | {"opacity": 0.9 if p.eligible else 0.3}
            for p in shown
        ]
        position = {"x": _log_axis("x", across, x_title), "y": _log_axis("y", up, y_title)}
        return {"data": {"values": values}, "mark": mark, "encoding": position | encoding}

    def by_group(choices: Sequence[str]) -> Spec:
        return {"field": "group", "type": "nominal", "title": None, "scale": {"domain": groups, "range": choices}}

    pixels = {"type": "quantitative", "scale": None}
    return {
        "width": WIDTH,
        "height": HEIGHT,
        "layer": [
            layer(front, {"type": "line", "color": "#8b95a5", "strokeWidth": 1.2, "strokeDash": [4, 3], "aria": False}),
            layer(
                points,
                {"type": "point", "filled": True, "size": 64},
                color=by_group(list(colours.values())),
                shape=by_group([_SHAPES[i % len(_SHAPES)] for i in range(len(groups))]),
                opacity={"field": "opacity", **pixels},
                description={"field": "about"},
            ),
            layer([p for p in points if p.chosen], {"type": "point", "size": 300, "color": INK, "strokeWidth": 1.2}),
            {
                "data": {"values": [{"left": left, "middle": middle, "text": text} for text, left, middle in labels]},
                "mark": {"type": "text", "align": "left", "aria": False},
                "encoding": {
                    "x": {"field": "left", **pixels},
                    "y": {"field": "middle", **pixels},
                    "text": {"field": "text"},
                },
            },
        ],
    }


def _log_axis(field: str, axis: Axis, title: str) -> Spec:
    decades = range(math.floor(math.log10(axis.low)), math.ceil(math.log10(axis.high)) + 1)
    span = axis.high / axis.low
    steps = (1,) if span > 3000 else (1, 3) if span > 100 else (1, 2, 5) if span > 8 else (1, 1.5, 2, 3, 5, 7)
    ticks = [tick for decade in decades for step in steps if axis.low <= (tick := step * 10.0**decade) <= axis.high]
    return {
        "field": field,
        "type": "quantitative",
        "scale": {"type": "log", "domain": [axis.low, axis.high], "nice": False},
        "axis": {"title": f"{title}, log scale", "values": ticks, "format": ",.3~r"},
    }

"""Vega-Lite charts as inline SVG. They take their colours from the stylesheet."""

from typing import Any

import vl_convert
from markupsafe import Markup

from blindcal.report.summary import Ranked

INK = "currentColor"
FONT = "system-ui, Helvetica, Arial, sans-serif"
TEXT = {"labelColor": INK, "labelFont": FONT, "labelFontSize": 11}
TITLE = {"titleColor": INK, "titleFont": FONT, "titleFontSize": 11, "titleFontWeight": "normal"}
CONFIG = {
    "background": "transparent",
    # Text is measured here but drawn in the reader's font, which may be wider.
    "padding": {"left": 18, "top": 6, "right": 10, "bottom": 6},
    "view": {"stroke": None},
    "mark": {"color": INK, "aria": False},
    "rule": {"color": INK},
    "header": {**TEXT, "labelFontWeight": "bold", "labelLimit": 130, "labelPadding": 6},
    "axis": {**TEXT, **TITLE, "domain": False, "ticks": False, "labelPadding": 6},
    "axisQuantitative": {"gridColor": INK, "gridOpacity": 0.15},
}
INTERVAL = {"type": "rule", "strokeWidth": 2}
DASHED = {"type": "rule", "strokeDash": [4, 3]}
DOT = {"type": "circle", "size": 60, "opacity": 1}
DIAMOND = {"type": "point", "shape": "diamond", "size": 70, "opacity": 1}
HIGH = {"field": "high"}
IN_PLACE = {"field": "place", "op": "min"}


def interval_chart(figures: list[dict[str, Any]], title: str, required: float | None) -> Markup:
    """A row for each figure, with a dashed line at the requirement. Empty without figures."""
    if not figures:
        return Markup()
    rows = [figure | {"place": place} for place, figure in enumerate(figures)]
    lowest = min(0, required or 0, *(each["low"] or each["value"] for each in figures))
    x = _number("value", title, [lowest, 1], tickCount=5)
    y = {
        "field": "name",
        "title": None,
        "sort": IN_PLACE,
        "axis": {"labelLimit": 150, "labelPadding": 10},
    }
    layers = [
        {"mark": INTERVAL, "encoding": {"x": x | {"field": "low"}, "x2": HIGH, "y": y}},
        {"mark": DOT, "encoding": {"x": x, "y": y}, "transform": [{"filter": "datum.is_judge"}]},
        {
            "mark": DIAMOND,
            "encoding": {"x": x, "y": y},
            "transform": [{"filter": "!datum.is_judge"}],
        },
    ]
    if required is not None:
        layers.append(
            {"mark": DASHED, "encoding": {"x": x}, "data": {"values": [{"value": required}]}}
        )
    return _svg({"data": {"values": rows}, "layer": layers, "width": 260, "height": {"step": 20}})


def reliability_chart(judges: Ranked) -> Markup:
    """Accuracy against confidence, a panel for each judge. Empty without a filled bin."""
    rows = [
        {"judge": name, "place": place, "confidence": each["confidence"], **each["accuracy"]}
        for place, (name, judge) in enumerate(judges)
        for each in judge["calibration"]["bins"]
        if each["count"]
    ]
    if not rows:
        return Markup()
    x = _number("confidence", "Confidence", [0, 1], values=[0, 0.5, 1])
    y = _number("value", "Share right", [0, 1], values=[0, 0.5, 1])
    corners = {"x": {"datum": 0}, "y": {"datum": 0}, "x2": {"datum": 1}, "y2": {"datum": 1}}
    once = [{"aggregate": [{"op": "count", "as": "bins"}]}]
    layers = [
        {"mark": INTERVAL, "encoding": {"x": x, "y": y | {"field": "low"}, "y2": HIGH}},
        {"mark": DOT, "encoding": {"x": x, "y": y}},
        {"mark": DASHED, "encoding": corners, "transform": once},
    ]
    return _svg(
        {
            "data": {"values": rows},
            "facet": {"field": "judge", "title": None, "sort": IN_PLACE},
            "spec": {"layer": layers, "width": 110, "height": 110},
            "columns": 3,
            "spacing": 20,
        }
    )


def _number(field: str, title: str, domain: list[float], **axis: Any) -> dict[str, Any]:
    return {
        "field": field,
        "type": "quantitative",
        "title": title,
        "scale": {"domain": domain},
        "axis": {"labelFlush": False, **axis},
    }


def _svg(spec: dict[str, Any]) -> Markup:
    """Safe as markup: names reach Vega as data only, which it escapes."""
    return Markup(vl_convert.vegalite_to_svg({**spec, "config": CONFIG}, allowed_base_urls=[]))

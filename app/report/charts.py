"""Charts as inline SVG, narrow enough for a phone. They take their colours from the stylesheet."""

from typing import Any

from markupsafe import Markup

from app.report.summary import Ranked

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


def interval_chart(figures: list[dict[str, Any]], title: str, required: float | None) -> Markup:
    """A row for each figure, with a dashed line at the requirement. Empty without figures."""
    if not figures:
        return Markup()
    import altair as alt  # Slow to import, and only a report needs it.

    rows = [figure | {"place": place} for place, figure in enumerate(figures)]
    lowest = min(0, required or 0, *(row["low"] or row["value"] for row in rows))
    x = alt.X("value:Q", title=title).scale(domain=[lowest, 1]).axis(tickCount=5, labelFlush=False)
    y = alt.Y("name:N", title=None).sort(field="place", op="min").axis(labelLimit=150)
    base = alt.Chart(alt.InlineData(rows))
    judges, levels = (
        base.transform_filter("datum.is_judge"),
        base.transform_filter("!datum.is_judge"),
    )
    layers = [
        base.mark_rule(strokeWidth=2).encode(alt.X("low:Q", title=title), y, x2="high:Q"),
        judges.mark_circle(size=60, opacity=1).encode(x, y),
        levels.mark_point(shape="diamond", size=70, opacity=1).encode(x, y),
    ]
    if required is not None:
        line = alt.Chart(alt.InlineData([{"value": required}]))
        layers.append(line.mark_rule(strokeDash=[4, 3]).encode(x))
    return _svg(alt.layer(*layers).properties(width=260, height=alt.Step(20)))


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
    import altair as alt

    scale, ticks = alt.Scale(domain=[0, 1]), [0, 0.5, 1]
    x = alt.X("confidence:Q", title="Confidence", scale=scale).axis(values=ticks, labelFlush=False)
    y = alt.Y("value:Q", title="Share right", scale=scale).axis(values=ticks)
    base = alt.Chart()
    diagonal = base.transform_aggregate(bins="count()").mark_rule(strokeDash=[4, 3])
    panel = alt.layer(
        diagonal.encode(x=alt.datum(0), y=alt.datum(0), x2=alt.datum(1), y2=alt.datum(1)),
        base.mark_rule(strokeWidth=2).encode(x, alt.Y("low:Q", title="Share right"), y2="high:Q"),
        base.mark_circle(size=50, opacity=1).encode(x, y),
        data=alt.InlineData(rows),
    ).properties(width=110, height=110)
    by_judge = alt.Facet("judge:N", title=None).sort(field="place", op="min")
    return _svg(panel.facet(by_judge, columns=3, spacing=20))


def _svg(chart: Any) -> Markup:
    """Safe as markup: names reach Vega as data only, which it escapes."""
    import vl_convert

    spec = {**chart.to_dict(validate=False), "config": CONFIG}
    return Markup(vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]))

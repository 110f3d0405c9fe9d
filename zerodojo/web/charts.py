"""Line charts that follow the theme, and whose lines differ by more than their colour."""

from collections.abc import Sequence
from typing import Any

from nicegui import ui

_COLOURS = ("#3b82c4", "#e2711d", "#16a085", "#c65fa0", "#8f7ee6", "#b08a00")
_DASHES = ("solid", [8, 4], [2, 3], [10, 3, 2, 3], [14, 6], [2, 3, 2, 8])
_SYMBOLS = ("circle", "rect", "triangle", "diamond", "emptyCircle", "emptyRect", "emptyTriangle")
PENS = len(_DASHES)
_MOST_SYMBOLS = 25
# A grey that can be read on both the light and the dark page.
_INK, _RULE = "#7d8590", "#7d859033"
POINT_LABEL = {"show": True, "color": _INK, "position": "top"}


def line_chart(title: str, x_name: str, **y_axis: Any) -> ui.echart:
    axis = {"type": "value", "axisLabel": {"color": _INK, "hideOverlap": True}}
    axis |= {"splitLine": {"lineStyle": {"color": _RULE}}, "axisLine": {"show": False}}
    axis |= {"axisTick": {"show": False}, "nameTextStyle": {"color": _INK}}
    options = {
        "animation": False,
        "aria": {"enabled": True, "label": {"description": title}},
        "tooltip": {"trigger": "axis", "confine": True},
        "legend": {"type": "scroll", "top": 0, "itemWidth": 34, "textStyle": {"color": _INK}},
        "grid": {"left": 8, "right": 16, "top": 20, "bottom": 22, "containLabel": True},
        "xAxis": axis | {"name": x_name, "nameLocation": "middle", "nameGap": 24},
        "yAxis": axis | y_axis,
        "series": [],
    }
    return ui.echart(options, renderer="svg").classes("chart")


def line(name: str, points: Sequence[tuple[float, float]], pen: int = 0) -> dict[str, Any]:
    return {
        "type": "line",
        "name": name,
        "data": list(points),
        "color": _COLOURS[pen % PENS],
        "lineStyle": {"type": _DASHES[pen % PENS], "width": 2},
        "symbol": _SYMBOLS[pen % len(_SYMBOLS)],
        "symbolSize": 6,
        "showSymbol": len(points) <= _MOST_SYMBOLS,
    }


def draw(chart: ui.echart, series: list[dict[str, Any]], legend: bool = False) -> None:
    chart.options["series"] = series
    chart.options["legend"]["show"] = legend
    chart.options["grid"]["top"] = 40 if legend else 20
    chart.update()

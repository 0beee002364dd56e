"""One look for every Plotly chart."""

from typing import Any

import streamlit as st

from lungline.core.reports import colours

Spec = dict[str, Any]


def axis(title: str, **options: Any) -> Spec:
    lines = {"showgrid": True, "gridcolor": colours.BORDER, "zeroline": False}
    return {"title": {"text": title, "standoff": 6}, "fixedrange": True, **lines, **options}


def share_axis(title: str, **options: Any) -> Spec:
    """From 0 to 100%."""
    return axis(title, **{"range": [-0.02, 1.03], "tickformat": ".0%", "dtick": 0.25, **options})


def show_chart(
    traces: list[Spec], *, x: Spec, y: Spec, key: str, height: int = 300, **layout: Any
) -> None:
    """Draw traces given as dictionaries. Plotly reads tags in names, so pass no user's text."""
    import plotly.graph_objects as go

    defaults = {
        # The theme comes from Streamlit; checking Plotly's own takes longer than the chart.
        "template": {},
        "margin": {"l": 0, "r": 16, "t": 28, "b": 0},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "dragmode": False,
    }
    scatters = [{"type": "scatter", **trace} for trace in traces]
    figure = go.Figure(scatters, {**defaults, "xaxis": x, "yaxis": y, **layout}, _validate=False)
    st.plotly_chart(figure, height=height, key=key, config={"displayModeBar": False})

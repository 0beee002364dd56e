"""A chart on a PDF page, with its grid, labels and legend."""

import numpy as np

from .chart import Axis, Plot, Series
from .pdf import MUTED, RULE, Document

_LEFT, _TOP, _BOTTOM, _RIGHT = 13, 6, 9, 4


def plot(
    pdf: Document, box: tuple[float, float, float, float], x: Axis, y: Axis, series: list[Series]
) -> None:
    """Draw within `box` (left, top, width, height), and leave the cursor under it."""
    left, top = box[0] + _LEFT, box[1] + _TOP
    width, height = box[2] - _LEFT - _RIGHT, box[3] - _TOP - _BOTTOM
    area, bottom = Plot(x, y, left, top, width, height), top + height
    pdf.style(7, colour=MUTED)
    pdf.set_draw_color(RULE)
    pdf.set_line_width(0.15)
    for tick, across in zip(x.ticks, area.across(x.ticks), strict=True):
        pdf.line(across, top, across, bottom)
        _write(pdf, across, bottom + 2.5, format(tick, x.form))
    for tick, down in zip(y.ticks, area.down(y.ticks), strict=True):
        pdf.line(left, down, left + width, down)
        _write(pdf, left - 1.5, down, format(tick, y.form), anchor=1)
    _write(pdf, left + width / 2, bottom + 6.5, x.label)
    with pdf.rotation(90, box[0] + 2, top + height / 2):
        _write(pdf, box[0] + 2, top + height / 2, y.label)

    legend = left
    for one in series:
        strokes = list(area.strokes(one))
        if one.name:
            sample = [legend + 2] if one.mark == "dots" else [legend, legend + 4]
            strokes += area.through(np.array([(across, top - 3) for across in sample]), one)
            _write(pdf, legend + 5, top - 3, one.name, anchor=0)
            legend += pdf.get_string_width(one.name) + 8
        with pdf.local_context(draw_color=one.colour, fill_color=one.colour, line_width=0.4):
            for corners in strokes:
                if len(corners) > 1:
                    pdf.polyline([(across, down) for across, down in corners])
                else:
                    pdf.circle(corners[0][0], corners[0][1], 1, "F")
    pdf.set_y(box[1] + box[3])


def _write(pdf: Document, x: float, y: float, text: str, anchor: float = 0.5) -> None:
    """Text centred on `y`; `anchor` is the share of it that lies left of `x`."""
    width = pdf.get_string_width(text)
    pdf.set_xy(x - anchor * width, y - 1.5)
    pdf.cell(width, 3, text)

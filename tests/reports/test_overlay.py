import numpy as np

from lungline.core.clinical.boxes import Box, BoxLabel, Detection
from lungline.core.inference.lines import LineMark
from lungline.core.media.beam import Beam
from lungline.core.reports import colours
from lungline.core.reports.overlay import draw_overlay

BEAM = Beam.fan((400, 300), apex=(200, -40), half_angle_rad=0.55, near=70, far=330)
GREY = np.full((300, 400, 3), 60, np.uint8)


def changed(drawn):
    y, x = np.nonzero((drawn != GREY).any(axis=2))
    return x + 0.5, y + 0.5


def test_a_quiet_heatmap_or_no_opacity_leaves_the_picture_alone():
    assert np.array_equal(draw_overlay(GREY, BEAM, np.zeros((12, 12), np.uint8)), GREY)
    assert np.array_equal(
        draw_overlay(GREY, BEAM, np.full((12, 12), 255, np.uint8), opacity=0), GREY
    )


def test_heat_lands_where_the_beam_coordinates_say():
    heat = np.zeros((12, 12), np.uint8)
    heat[8, 2] = 255
    u, v = BEAM.from_picture(*changed(draw_overlay(GREY, BEAM, heat)))
    assert np.allclose([u.mean(), v.mean()], [2.5 / 12, 8.5 / 12], atol=0.01)
    assert (GREY == 60).all()


def test_a_mark_follows_its_beam_line_down_from_the_pleura():
    u, v = BEAM.from_picture(*changed(draw_overlay(GREY, BEAM, lines=[LineMark(0.2, 0.05, 0.3)])))
    assert np.abs(u - 0.2).max() < 0.04
    assert 0.27 < v.min() < 0.3 and v.max() > 0.95


def test_a_box_is_drawn_in_its_colour_with_its_tag_inside_the_picture():
    corner = Detection(0, BoxLabel.CONSOLIDATION, Box(0.9, 0.5, 1, 1), 0.8)
    drawn = draw_overlay(GREY, None, boxes=[corner])
    assert tuple(drawn[200, 360]) == colours.rgb(colours.CONSOLIDATION)
    assert changed(drawn)[0].min() < 340

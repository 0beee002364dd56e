import numpy as np
import pytest

from lungline.core.inference.feed import Feed, RecentAverage
from lungline.core.inference.inputs import InputSpec, Layout, Scaling
from lungline.core.media.beam import Beam
from lungline.core.media.frame import Frame

SPEC = InputSpec(Layout.BEAM, 16, Scaling.STANDARD, memory_s=0.5)
CORNER = np.array([[1, 0], [0, 0]], np.uint8)


def average_after_a_step(fps, copies=1):
    """The average half a second after the picture turns from 20 to 220."""
    average = RecentAverage(0.5)
    for index in range(int(4.5 * fps) * copies):
        frame = Frame(index, index / fps / copies, None, repeat=index % copies > 0)
        level = average.push(CORNER * (20 + 200 * (frame.time_s >= 4)), frame)
    return level[0, 0]


@pytest.mark.parametrize(("fps", "copies"), [(10, 1), (20, 1), (60, 1), (20, 3)])
def test_memory_is_the_same_at_any_frame_rate(fps, copies):
    assert average_after_a_step(fps, copies) == pytest.approx(20 + 200 * (1 - np.exp(-1)), abs=1)


def test_there_is_no_motion_at_the_start_or_across_a_change_of_beam():
    pictures = np.random.default_rng(0).integers(1, 255, (3, 32, 32, 3), np.uint8)
    pictures[:, 16:] //= 8
    whole, part = Beam.whole((32, 32)), Beam.rectangle((32, 32), (4, 4, 28, 28))
    feed = Feed([SPEC])
    moved = [
        bool(SPEC.scale(*feed.push(Frame(i, i / 20, pictures[i]), beam)[SPEC])[..., 1].any())
        for i, beam in enumerate([whole, whole, part])
    ]
    assert moved == [False, True, False]


def test_a_menu_is_not_remembered_as_movement_in_the_scan_after_it():
    average = RecentAverage(0.5)
    for index, sample in enumerate([90 * CORNER, 200 * CORNER[::-1], 90 * CORNER]):
        recent = average.push(sample, Frame(index, index / 20, None))
    assert (recent == sample).all()


def test_a_black_frame_leaves_no_trace():
    average = RecentAverage(0.5)
    for index, level in enumerate([90, 0, 90]):
        recent = average.push(level * CORNER, Frame(index, index / 20, None))
    assert (recent == 90 * CORNER).all()


def test_gain_cancels_out():
    sample, recent = np.random.default_rng(0).integers(1, 120, (2, 16, 16), np.uint8)
    np.testing.assert_allclose(
        SPEC.scale(2 * sample, 2 * recent), SPEC.scale(sample, recent), atol=1e-4
    )

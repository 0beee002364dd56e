"""Scans with a known beam, for the finder's and the tracker's tests."""

import numpy as np

from lungline.core.media.beam import Beam
from lungline.core.simulation.other_modes import on_picture
from lungline.core.simulation.texture import centres, smooth_noise

SIZE = (400, 300)
CONVEX = Beam.fan(SIZE, apex=(200, -70), half_angle_rad=0.52, near=100, far=350)
SECTOR = Beam.fan(SIZE, apex=(200, 12), half_angle_rad=0.7, near=8, far=270)
LINEAR = Beam.rectangle(SIZE, (90, 20, 310, 280))
CROPPED = Beam.fan((300, 300), apex=(150, -140), half_angle_rad=0.6, near=140, far=438)


def scan(beam, seed=0, shade=1.0):
    """Speckle that fades with depth. `shade` multiplies it, in beam coordinates at 96×96."""
    rng = np.random.default_rng(seed)
    speckle = np.exp(0.2 * smooth_noise((96, 96), (80, 40), rng))
    return on_picture(0.5 * np.exp(-centres(96)[:, None]) * speckle * shade, beam)


def scans(beam, count=4, shade=1.0):
    return [scan(beam, seed, shade) for seed in range(count)]


def shadow(left, right, top=0.2):
    """A shade that blacks out these beam lines below `top`."""
    u, v = centres(96), centres(96)[:, None]
    return 1.0 - ((u > left) & (u < right) & (v > top))


def overlap(first, second):
    return (first & second).sum() / (first | second).sum()

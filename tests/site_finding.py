"""A finding that Lungline has never heard of, and a tiny model for it: a picture that is bright."""

import numpy as np

from lungline.core.clinical.findings import Finding
from lungline.core.clinical.rules import InWindow
from lungline.core.inference.card import Card, Head
from lungline.core.inference.inputs import InputSpec, Layout, Scaling
from lungline.core.media.beam_finder import find_beam
from lungline.core.simulation.phantom import simulate
from lungline.core.simulation.phantom_scene import Scene

HIGH_GAIN = Finding(
    "high_gain", label="High gain", colour="#9BE564", keys=("", "g"), rule=InWindow(seconds=1)
)
SPEC = InputSpec(Layout.BEAM, 16, Scaling.IMAGENET)


def scan(bright, seed=0):
    return simulate(Scene(gain_db=9 if bright else -3, duration_s=1.5), seed)


def brightness_head(sign=1):
    """A head whose probability passes a half midway between a dim scan and a bright one."""
    levels = []
    for bright in (False, True):
        pixels = [frame.pixels for frame in scan(bright).frames()]
        levels.append(float(SPEC.scale(SPEC.sample(pixels[0], find_beam(pixels))).mean()))
    return Head(bias=-sign * float(np.mean(levels)), slope=8 / (levels[1] - levels[0]))


def write_model(folder, signs=None, **card):
    """Each named output's evidence is the picture's own brightness, times its sign."""
    import keras

    from lungline.core.training.shared.export import write_bundle

    image, outputs = keras.Input(SPEC.shape), {}
    for name, sign in (signs or {"evidence": 1}).items():
        layer = keras.layers.Conv2D(2, 1, use_bias=False, name=name)
        outputs[name] = layer(image)
        layer.set_weights([np.reshape([0, sign], (1, 1, 1, 2))])
    fields = {
        "task": HIGH_GAIN.key,
        "head": brightness_head(),
        "declares": (HIGH_GAIN.to_dict(),),
        **card,
    }
    card = Card(name="tiny", architecture="brightness", input=SPEC, **fields)
    return write_bundle(folder, keras.Model(image, outputs), card, None)

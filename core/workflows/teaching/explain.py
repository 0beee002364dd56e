"""Four explanation methods from tf-keras-vis, for comparing on one frame.

Importing this loads TensorFlow, which takes seconds: import it only when a user asks. The heatmap
that the app serves needs none of it (see `classifier`).
"""

import warnings
from collections.abc import Iterable
from enum import StrEnum
from threading import Lock

import keras
import numpy as np
from tf_keras_vis.gradcam import Gradcam
from tf_keras_vis.gradcam_plus_plus import GradcamPlusPlus
from tf_keras_vis.saliency import Saliency
from tf_keras_vis.scorecam import Scorecam
from tf_keras_vis.utils.scores import CategoricalScore

from lungline.core.clinical.findings import Finding
from lungline.core.errors import LunglineError
from lungline.core.inference import chest
from lungline.core.inference.analysis import Analysis
from lungline.core.inference.bundle import Bundle
from lungline.core.inference.feed import Feed
from lungline.core.inference.inputs import brighter_side_first
from lungline.core.inference.marks import MarkEraser
from lungline.core.media.frame import Frame
from lungline.core.training.shared.networks import load_keras

# Score-CAM runs the network once a channel, so it keeps the channels that vary most.
SCORE_CAM_CHANNELS = 64
PRESENT = 1  # A network for one finding has the logits (absent, present).


class Method(StrEnum):
    GRAD_CAM = "Grad-CAM"
    GRAD_CAM_PLUS_PLUS = "Grad-CAM++"
    SCORE_CAM = "Score-CAM"
    SALIENCY = "Saliency"


class Explainer:
    """A frame classifier's network in Keras. Safe to share between threads."""

    def __init__(self, bundle: Bundle, finding: Finding) -> None:
        is_chest = bundle.card.architecture == chest.ARCHITECTURE
        self._logit = chest.PARTS.index(finding) if is_chest else PRESENT
        self._input = bundle.card.input
        self._model = load_keras(bundle)
        self._channels = min(SCORE_CAM_CHANNELS, self._model.get_layer("features").output.shape[-1])
        self._lock = Lock()
        keras.config.disable_interactive_logging()  # Score-CAM would print progress bars.

    def explain(self, frames: Iterable[Frame], analysis: Analysis) -> dict[Method, np.ndarray]:
        """Each method's map of the finding in the last of `frames`, as bytes in beam coordinates.

        The frames before it give a network that sees motion what it saw when it was served. The
        methods' units differ, so each map is stretched to its own peak. Unlike the served heatmap,
        it therefore looks hot even where the evidence is slight.
        """
        feed, eraser, beam = Feed([self._input]), MarkEraser(), None
        for frame in frames:
            beam = analysis.beam_at(frame.index)
            if beam and beam.size != frame.pixels.shape[1::-1]:
                beam = None  # Blank frames of another size, from before this beam was found.
            samples = feed.push(eraser.erase(frame, beam), beam)
        if beam is None:
            raise LunglineError("No beam was found in this frame, so there is nothing to explain.")
        image = self._input.scale(*samples[self._input])
        order = brighter_side_first(image)
        image = image[None, :, order]
        score = CategoricalScore(self._logit)
        layer = {"penultimate_layer": "features", "seek_penultimate_conv_layer": False}
        with self._lock, warnings.catch_warnings():
            # tf-keras-vis wraps the one input in a list, which Keras accepts but remarks on.
            warnings.filterwarnings("ignore", "The structure of `inputs`")
            maps = {
                Method.GRAD_CAM: Gradcam(self._model, clone=False)(score, image, **layer),
                Method.GRAD_CAM_PLUS_PLUS: GradcamPlusPlus(self._model, clone=False)(
                    score, image, **layer
                ),
                Method.SCORE_CAM: Scorecam(self._model, clone=False)(
                    score, image, max_N=self._channels, **layer
                ),
                Method.SALIENCY: Saliency(self._model, clone=False)(score, image),
            }
        return {
            method: (255 * self._input.to_beam(found[0, :, order].astype(np.float32), beam))
            .round()
            .astype(np.uint8)
            for method, found in maps.items()
        }

"""Not a lung, no answer: decides which frames the finding models may judge.

`ViewCheck` reads one frame, on any thread. `ViewSmoother` turns the readings of one stream into
views, using only the frames so far.
"""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from lungline.core.media.beam import Beam, BeamKind
from lungline.core.media.beam_tracker import BLANK_CONTRAST, is_blank
from lungline.core.media.cuts import is_cut, layout

from .bundle import Bundle, BundleError
from .colour import colour_share
from .grain import is_graphics, is_sweep
from .network import Network
from .views import View

# What the network can refuse a frame as. Its outputs are lung, then these in this order.
REFUSALS = (View.NO_CONTACT, View.NOT_ULTRASOUND, View.M_MODE, View.OTHER_ORGAN)
MIN_COLOUR_SHARE = 0.006
SMOOTHING_S = 0.75
# One frame's say is capped, in log-odds past the threshold, so that a history can be outvoted.
MAX_SAY = 3.0
# A picture with no echoes and this share of lettering is a form, not M-mode or a probe in air.
FORM_LETTERING = 0.03
# Flow shows only in part of each heartbeat, so Doppler is taken to stay on for this long.
DOPPLER_HOLD_S = 1.5


@dataclass(frozen=True, eq=False, slots=True)
class ViewEvidence:
    """What one frame looks like by itself.

    Attributes:
        ruled: Set when there is nothing to show the network.
        margins: For each of `REFUSALS`, how far its log-odds against lung are past its limit.
        sample: The beam in grey, for telling cuts and graphics whatever the network says.
        erased: The share of the beam that was marks.
    """

    ruled: View | None = None
    coloured: bool = False
    margins: np.ndarray | None = None
    sample: np.ndarray | None = None
    erased: float = 0.0


def rule_out(pixels: np.ndarray, beam: Beam | None) -> View | None:
    """Why a picture cannot be shown to any network, if it cannot."""
    if is_blank(pixels):
        return View.BLANK
    return View.NO_BEAM if beam is None else None


class ViewCheck:
    """The rules and the network. The card's `limits` are the log-odds at which it refuses."""

    def __init__(self, bundle: Bundle, network: Network | None = None) -> None:
        self._input = bundle.card.input
        self._network = network or Network(bundle)
        try:
            self._limits = _limits_from(bundle.card.settings["limits"])
        except (KeyError, TypeError, ValueError) as error:
            raise BundleError(
                f"{bundle.folder}: its card lacks the view check's limits."
            ) from error
        if self._network.shapes.get("views") != (1 + len(REFUSALS),):
            raise BundleError(f"{bundle.folder}: its network is not a view check.")

    def read(
        self,
        pixels: np.ndarray,
        beam: Beam | None,
        erased: float = 0.0,
        seen: tuple[np.ndarray, np.ndarray] | None = None,
    ) -> ViewEvidence:
        """`seen` is the frame's sample and view logits, if the network has already read it."""
        if beam is None:
            return ViewEvidence(rule_out(pixels, beam))
        sample = seen[0] if seen else self._input.sample(pixels, beam)
        # A beam with contrast is in no blank picture, and is much quicker to tell.
        is_flat = cv2.meanStdDev(sample, mask=sample)[1].item() < BLANK_CONTRAST
        if is_flat and (sample.max() < BLANK_CONTRAST or is_blank(pixels)):
            return ViewEvidence(View.BLANK)
        logits = seen[1] if seen else self._network(self._input.scale(sample))["views"]
        margins = logits[1:] - logits[0] - self._limits
        if beam.kind is BeamKind.LINEAR and margins.max() <= 0 and is_sweep(sample):
            margins[REFUSALS.index(View.M_MODE)] = MAX_SAY
        coloured = colour_share(pixels, beam) >= MIN_COLOUR_SHARE
        return ViewEvidence(None, coloured, margins, sample, erased)


def _as_graphics(margins: np.ndarray, lettered: bool) -> np.ndarray:
    """Make "not ultrasound" the reason, unless the network is sure of one that has no grain."""
    may_stay = np.isin(REFUSALS, [] if lettered else [View.M_MODE, View.NO_CONTACT])
    return np.where(
        may_stay, margins, np.where(np.equal(REFUSALS, View.NOT_ULTRASOUND), MAX_SAY, -MAX_SAY)
    )


def _limits_from(named: Mapping[str, float]) -> np.ndarray:
    return np.array([float(named[view.name.lower()]) for view in REFUSALS])


def named_limits(limits: np.ndarray) -> dict[str, float]:
    return {view.name.lower(): round(float(x), 2) for view, x in zip(REFUSALS, limits, strict=True)}


class ViewSmoother:
    """Judges each frame together with those just before it.

    A refused frame breaks a run, so one odd frame in real lung must not be refused; nor may a few
    lung-like frames in a heart clip make a run. A blank frame or graphics is refused at once, and
    nothing is carried over a cut.
    """

    def __init__(self) -> None:
        self._recent: deque[tuple[float, np.ndarray]] = deque(maxlen=64)
        self._was_coloured = False
        self._doppler_until_s = -np.inf
        self._layout: np.ndarray | None = None
        self._graphics = False
        self._undoubted = 0  # How many frames in a row have been past no limit.

    def push(self, reading: ViewEvidence, time_s: float, *, repeat: bool = False) -> View:
        if reading.margins is None:
            return reading.ruled or View.LUNG
        margins = reading.margins
        if reading.sample is not None:
            self._look_at(reading.sample, reading.erased)
        if self._graphics:
            margins = _as_graphics(margins, lettered=reading.erased > FORM_LETTERING)
        if reading.coloured and ((self._was_coloured and not repeat) or not self._recent):
            self._doppler_until_s = time_s + DOPPLER_HOLD_S
        self._was_coloured = reading.coloured
        # The two frames before are kept at any frame rate: together they outvote a lone one.
        while len(self._recent) > 2 and self._recent[0][0] < time_s - SMOOTHING_S:
            self._recent.popleft()
        self._recent.append((time_s, margins))
        self._undoubted = self._undoubted + 1 if max(margins.tolist()) <= 0 else 0
        if self._graphics:
            return REFUSALS[int(margins.argmax())]
        return self._judge(time_s <= self._doppler_until_s)

    def _look_at(self, sample: np.ndarray, erased: float) -> None:
        before, self._layout = self._layout, layout(sample)
        if is_cut(before, self._layout):
            self._recent.clear()
            self._doppler_until_s = -np.inf
        # Graphics come with a cut or with lettering, so a steady scan is spared the test.
        if not self._recent or erased or self._graphics:
            self._graphics = is_graphics(sample, erased)

    def _judge(self, doppler: bool) -> View:
        # Nearly always every frame is of lung, and there is nothing to weigh.
        if self._undoubted >= len(self._recent):
            return View.COLOUR_DOPPLER if doppler else View.LUNG
        past = np.array([margins for _, margins in self._recent])
        votes = past.clip(-MAX_SAY, MAX_SAY).mean(axis=0)
        # Two frames in a row that leave no doubt do not wait for the average to catch up.
        refused = (votes > 0) | (past[-2:].min(axis=0) > MAX_SAY)
        if not refused.any():
            return View.COLOUR_DOPPLER if doppler else View.LUNG
        view = REFUSALS[int(np.argmax(np.where(refused, past.mean(axis=0), -np.inf)))]
        return View.COLOUR_DOPPLER if doppler and view is not View.NOT_ULTRASOUND else view

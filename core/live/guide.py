"""What to save, and where: the guided exam, and the rules for saving by hand.

It has no thread and no clock. Time is the frames' own, so an exam can be replayed at any speed.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from lungline.core.clinical.zones import Zone
from lungline.core.errors import LunglineError
from lungline.core.inference.assessment import Points, assess

from .findings import Findings, analysis_of
from .quality import Advice
from .recording import Shot

BREATH_S = 3.0
LEAST_GOOD_SHARE = 0.7
SHORTEST_CLIP_S = 1.0
# Out of contact for this long, the probe has been lifted. A rib or the heart in view is no lift.
LIFT_S = 0.4
# After the last zone there may be no lift, but there must be a moment in which to repeat it.
LAST_ZONE_S = 3.0


@dataclass(frozen=True)
class Route:
    """How far an exam has got. With no `zones`, clips go to the library alone.

    Attributes:
        zone: Where the probe belongs. None once the exam is over.
        captured: `zone` has been captured, and the probe has not been lifted since.
        last: The zone most recently captured or skipped.
    """

    zones: tuple[Zone, ...] = ()
    zone: Zone | None = None
    captured: bool = False
    filled: frozenset[Zone] = frozenset()
    skipped: frozenset[Zone] = frozenset()
    last: Zone | None = None

    @property
    def is_over(self) -> bool:
        return bool(self.zones) and self.zone is None

    @property
    def upcoming(self) -> Zone | None:
        """The next zone that needs a clip, going round the chest once."""
        start = self.zones.index(self.zone) + 1 if self.zone else 0
        passed = {self.zone, *self.filled, *self.skipped}
        return next((z for z in self.zones[start:] + self.zones[:start] if z not in passed), None)

    def at(self, zone: Zone | None) -> "Route":
        return replace(self, zone=zone, captured=False, skipped=self.skipped - {zone})


class Move(NamedTuple):
    """Something to store: where the exam now stands, and any clip for `route.zone`."""

    route: Route
    shots: Sequence[Shot] = ()
    partial: str | None = None


class Guide:
    """Follows a stream's findings, and hands each move to `keep`, in order.

    Attributes:
        automatic: Whether it captures by itself.
        progress: The share of a breath of good lung that it has seen in this zone.
    """

    def __init__(self, keep: Callable[[Move], object], route: Route | None = None) -> None:
        self.automatic = True
        self.progress = 0.0
        self._keep = keep
        self._touched_s = self._now_s = self._arrived_s = float("-inf")
        self.resume(route or Route())

    def resume(self, route: Route) -> None:
        """Go on from here, as if nothing later had been saved."""
        self.route = route
        self._saved_s = float("-inf")

    def follow(self, findings: Findings, points: Points, partial: str | None = None) -> None:
        """Call it after each frame has been added to `findings`."""
        newest, route = findings.recent[-1], self.route
        self._now_s = newest.time_s
        if newest.advice is not Advice.NO_CONTACT or self._touched_s < 0:
            self._touched_s = newest.time_s
        if route.zone is None:
            return
        if route.captured:
            is_lifted = self._now_s - self._touched_s >= LIFT_S
            if is_lifted or (not route.upcoming and self._now_s - self._saved_s >= LAST_ZONE_S):
                self._go(findings, route.at(route.upcoming))
            return
        best, good_s = _best_stretch(findings.zone)
        self.progress = min(1.0, good_s / BREATH_S)
        if self.automatic and self.progress == 1:
            # A finding that is on the screen must be in the clip, wherever it was seen.
            if _detected(best, points) >= _detected(findings.zone, points):
                findings.keep_only(best)
            self._save(findings.zone, partial)

    def capture(self, shots: Sequence[Shot], partial: str | None = None) -> None:
        """Save the stretch that was behind the call on the screen, or say why not."""
        route = self.route
        if route.is_over:
            raise LunglineError("The exam is over.")
        shots = shots if shots and shots[0].time_s > self._arrived_s else ()
        new_s = sum(shot.moving_s for shot in shots if shot.time_s > self._saved_s)
        if route.captured and self._saved_s < 0:
            # It was captured before this stream began, and the probe may have moved since.
            raise LunglineError("This zone has its clip. Lift the probe, or press Repeat.")
        if shots and shots[0].time_s <= self._saved_s and new_s < BREATH_S:
            raise LunglineError("This is saved already.")
        if route.zone in route.filled and new_s < BREATH_S:
            raise LunglineError(f"Scan for {BREATH_S:g} seconds to replace this zone's clip.")
        if new_s < SHORTEST_CLIP_S:
            raise LunglineError("There is nothing to save yet. Scan for a second first.")
        self._save(shots, partial)

    def repeat(self, findings: Findings) -> None:
        """Scan the zone last captured or skipped again. Its clip stays until there is a new one."""
        self.go_to(findings, self.route.last or self.route.zone)

    def skip(self, findings: Findings) -> None:
        """Move on without a lift, whether or not this zone has a clip."""
        route = self.route
        if route.zone:
            skipped = route.skipped | ({route.zone} - route.filled)
            route = replace(route, skipped=skipped, last=route.zone).at(route.upcoming)
        self._go(findings, route)

    def go_to(self, findings: Findings, zone: Zone | None) -> None:
        self._go(findings, self.route.at(zone))

    def _go(self, findings: Findings, route: Route) -> None:
        findings.next_zone()
        self._arrived_s, self.progress = self._now_s, 0.0
        if route != self.route:
            self.route = route
            self._keep(Move(route))

    def _save(self, shots: Sequence[Shot], partial: str | None) -> None:
        self._saved_s = shots[-1].time_s
        if zone := self.route.zone:
            filled, self.progress = self.route.filled | {zone}, 1.0
            self.route = replace(self.route, captured=True, filled=filled, last=zone)
        self._keep(Move(self.route, shots, partial))


def _best_stretch(zone: Sequence[Shot]) -> tuple[Sequence[Shot], float]:
    """The newest frames, back to where they hold a breath of good lung and little else, with the
    seconds of good lung in them. So the search for the window is left out."""
    good_s = moving_s = best_s = 0.0
    count = 0
    for taken, shot in enumerate(reversed(zone), 1):
        moving_s += shot.moving_s
        good_s += shot.moving_s * (shot.advice is Advice.GOOD)
        if good_s > best_s and good_s >= LEAST_GOOD_SHARE * moving_s:
            count, best_s = taken, good_s
            if round(best_s, 6) >= BREATH_S:
                break
    return zone[len(zone) - count :], round(best_s, 6)


def _detected(shots: Sequence[Shot], points: Points) -> set[str]:
    calls = assess(analysis_of(shots, points), points).calls
    return {finding for finding, made in calls.items() if made.positive}

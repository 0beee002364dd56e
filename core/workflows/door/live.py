"""Where each guided exam has got to, so that a reload or a lost connection goes on from there."""

import json
from dataclasses import replace
from typing import TYPE_CHECKING

from .access import Access, Act, operation

if TYPE_CHECKING:
    from lungline.core.live.guide import Route


class LiveAccess(Access):
    @operation(Act.VIEW)
    def route(self, exam_id: str) -> "Route":
        """Where it was left, or else at its first empty zone. Over, if it has none."""
        from lungline.core.live.guide import Route

        exam = self._library.exams.get(exam_id)
        zone, route = exam.protocol.zone, Route(exam.protocol.zones, filled=frozenset(exam.clips))
        if not (stored := self._library.settings.for_user("").get(_key(exam_id))):
            return route.at(route.upcoming)
        here, captured, last, skipped = json.loads(stored)
        return replace(
            route,
            zone=zone(here),
            captured=captured and zone(here) in route.filled,
            last=last and zone(last),
            skipped=frozenset(map(zone, skipped)) - route.filled,
        )

    @operation(Act.CHANGE)
    def set_route(self, exam_id: str, route: "Route") -> None:
        last, skipped = route.last and route.last.code, [zone.code for zone in route.skipped]
        stored = (
            json.dumps([route.zone.code, route.captured, last, skipped]) if route.zone else None
        )
        self._library.settings.for_user("").set(_key(exam_id), stored)


def _key(exam_id: str) -> str:
    return f"live.route.{exam_id}"

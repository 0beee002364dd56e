"""An exam's clips as thumbnails, to be dragged or keyed into zones."""

import base64
from collections.abc import Callable, Mapping, Sequence

import streamlit as st

from lungline.core.clinical.exam import Exam, Place, Tray
from lungline.core.clinical.zones import Side, Zone
from lungline.core.workflows.door.exams import Tile
from lungline.pages.components.common.web import component_beside


def zone_board(
    exam: Exam,
    tiles: Sequence[Tile],
    on_move: Callable[[Mapping[str, Place | None]], object],
    on_undo: Callable[[], None],
) -> None:
    key, state = f"zone_board_{exam.id}", st.session_state
    places: dict[str, Place] = {_code(each): each for each in (*exam.protocol.zones, *Tray)}

    # A trigger fires again when the next click interrupts its rerun, so each is acted on once.
    def undone() -> None:
        if (turn := state[key].undo) and turn != state.get(f"{key}_undone"):
            state[f"{key}_undone"] = turn
            on_undo()

    def moved() -> None:
        if (asked := state[key].move) and asked["turn"] != state.get(f"{key}_done"):
            state[f"{key}_done"] = asked["turn"]
            on_move({clip_id: places.get(code) for clip_id, code in asked["moves"].items()})

    data = {
        "sides": [
            [{"code": zone.code, "name": zone.name} for zone in exam.protocol.zones_on(side)]
            for side in Side
        ],
        "tiles": [
            {
                "id": tile.clip.id,
                "name": tile.clip.name,
                "words": tile.description or tile.clip.name.rpartition("/")[2],
                "thumbnail": tile.thumbnail and base64.b64encode(tile.thumbnail).decode(),
                "place": _code(exam.places[tile.clip.id]),
                "proposed": tile.proposed and tile.proposed.code,
                "warning": tile.other_patient and f"Another patient's? {tile.other_patient}",
                "read": tile.clip.id in exam.confirmations,
            }
            for tile in tiles
        ],
        "locked": bool(exam.signature),
        "done": state.get(f"{key}_done"),
    }
    asked = component_beside(__file__)(
        key=key,
        data=[data],
        on_move_change=moved,
        on_undo_change=undone,
        on_open_change=lambda: None,
    )
    if asked.open:
        st.switch_page("pages/review.py", query_params={"clip": asked.open})


def _code(place: Place) -> str:
    return place.code if isinstance(place, Zone) else place.value

"""Zones proposed from descriptions and names. Sites number them differently, so a person checks."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath
from typing import TypeVar

from .zones import Protocol, Side, Site, Zone

PROPOSAL_CAUTION = (
    "A name is only a hint: sites number their zones differently, and the publishers of "
    "COVID-BLUES do not say which BLUE point each number is."
)

Key = TypeVar("Key")

_SHORT_WORDS = {
    **{"rt": "right", "lt": "left", "ant": "anterior", "lat": "lateral", "post": "posterior"},
    **{"sup": "upper", "superior": "upper", "inf": "lower", "inferior": "lower"},
}
_PLACE_WORDS = {word for place in (*Side, *Site) for word in place.lower().split()} - {
    "blue",
    "point",
}


def zone_in_name(name: str, protocol: Protocol) -> Zone | None:
    """The one zone that a name points to, as in `bed4_R1.mp4` or `left-lower-lateral.dcm`.

    A name that contradicts itself, as `left_R1.mp4` does, points to none.
    """
    parts = re.split(r"[\W_]+", PurePosixPath(name).name.lower())
    words = {_SHORT_WORDS.get(part, part) for part in parts}
    codes = {word for word in words if re.fullmatch(r"[lr]\d", word)}
    named = [
        zone
        for zone in protocol.zones
        if zone.code.lower() in codes or set(zone.name.lower().split()) - {"point"} <= words
    ]
    if len(named) != 1:
        return None
    (zone,) = named
    agrees = codes <= {zone.code.lower()} and words & _PLACE_WORDS <= set(zone.name.lower().split())
    return zone if agrees else None


def zone_in_texts(texts: Iterable[str], protocol: Protocol) -> Zone | None:
    """The zone that a clip's description and name point to, unless they point to two."""
    zones = {zone_in_name(text, protocol) for text in texts} - {None}
    return zones.pop() if len(zones) == 1 else None


def only_protocol(texts: Sequence[str]) -> Protocol | None:
    """The protocol that a clip must belong to, as one called "right PLAPS" or "R6" must."""
    fitting = [protocol for protocol in Protocol if zone_in_texts(texts, protocol)]
    return fitting[0] if len(fitting) == 1 else None


def propose(names: Mapping[Key, str], protocol: Protocol) -> dict[Zone, list[Key]]:
    """The clips whose names point to each zone."""
    pointed_to = {key: zone_in_name(name, protocol) for key, name in names.items()}
    return {
        zone: keys
        for zone in protocol.zones
        if (keys := [key for key in names if pointed_to[key] == zone])
    }

"""Doors as browsers with no sign-in get them."""

from lungline.core.workflows.door import Door, Visitor


def door_at(home, browser="first", name=None, blinded=None):
    door = Door.open(home).for_visitor(Visitor(browser=browser))
    if name:
        door.me.say_name(name)
    if blinded is not None:
        door.me.set_blinded(blinded)
    return door


def has_seen(library, clip_id, reader):
    return not library.exposures.unexposed(clip_id, reader, "")

"""How long each frame of an animated PNG or WebP shows. Pillow tells only as it decodes them."""

import os
import struct
from collections.abc import Iterator
from typing import BinaryIO


def frame_durations_s(file: BinaryIO, image_format: str | None) -> Iterator[float]:
    """Nothing for a still or another format. It moves the file's position."""
    if image_format == "PNG":
        file.seek(8)
        while len(head := file.read(8)) == 8:
            length, name = struct.unpack(">I4s", head)
            if name == b"fcTL" and len(control := file.read(length)) == 26:
                numerator, denominator = struct.unpack_from(">HH", control, 20)
                yield numerator / (denominator or 100)
                length = 0
            file.seek(length + 4, os.SEEK_CUR)  # the checksum
    elif image_format == "WEBP":
        file.seek(12)
        while len(head := file.read(24)) == 24:
            name, length = struct.unpack_from("<4sI", head)
            if name == b"ANMF":
                yield int.from_bytes(head[20:23], "little") / 1000
            file.seek(length + length % 2 - 16, os.SEEK_CUR)

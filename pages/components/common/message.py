"""Values and arrays as one block of bytes, which script/message.js reads back."""

import json
import struct
from typing import Any

import numpy as np


def pack(value: dict[str, Any]) -> bytes:
    """A JSON header's length, the header, then the raw arrays that it points to."""
    blocks: list[bytes] = []

    def set_aside(array: np.ndarray) -> dict[str, Any]:
        if array.dtype == bool:
            array = array.view(np.uint8)
        offset = sum(map(len, blocks))
        blocks.append(array.tobytes())
        layout = {"dtype": array.dtype.name, "shape": array.shape}
        return {**layout, "offset": offset, "length": array.nbytes}

    header = json.dumps(value, default=set_aside, allow_nan=False).encode()
    return b"".join([struct.pack("<I", len(header)), header, *blocks])

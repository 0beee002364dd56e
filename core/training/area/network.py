"""A small U-Net that says, for each cell of a picture, where in a scan it lies."""

from typing import Any

import keras
from keras import layers, ops

from lungline.core.media.area.sight import BOUNDS, CHANNELS, FILMED, INSIDE, PLACE, SHAPE, TURNS
from lungline.core.training.shared.networks import Tensor, conv_norm

ARCHITECTURE = "area-unet"


def build_network() -> keras.Model:
    def block(x: Tensor, filters: int, name: str, size: int = 3, stride: int = 1) -> Tensor:
        return layers.ReLU()(conv_norm(x, filters, size, stride, (name, f"{name}-norm")))

    image = keras.Input(SHAPE, name="image")
    x = block(image, 32, "stem", 6, 4)
    skips = []
    for level, filters in enumerate((48, 64, 96)):
        skips.append(x)
        x = block(x, filters, f"down{level}", 4 if level == 0 else 3, 2)
        x = layers.Add()([x, block(x, filters, f"down{level}-more")])
    # Every cell's answer depends on the whole picture.
    whole = layers.Dense(160, activation="relu", name="gather")(layers.Flatten()(x))
    x = layers.Add()(
        [x, layers.Reshape((4, 4, 96))(layers.Dense(4 * 4 * 96, name="spread")(whole))]
    )
    for level, (filters, size) in enumerate(((64, 3), (48, 3), (32, 1))):
        x = layers.Conv2D(filters, 1, name=f"narrow{level}")(x)
        x = layers.UpSampling2D(2, interpolation="bilinear")(x)
        beside = conv_norm(skips.pop(), filters, 1, 1, (f"skip{level}", f"skip{level}-norm"))
        x = block(
            layers.ReLU()(layers.Add()([x, beside])) if size == 1 else layers.Add()([x, beside]),
            filters,
            f"up{level}",
            size,
        )
    start = keras.initializers.RandomNormal(stddev=0.01)
    cells = layers.Conv2D(CHANNELS, 1, kernel_initializer=start, name="cells", dtype="float32")(x)
    return keras.Model(image, {"cells": cells})


def area_loss(outputs: dict[str, Any], batch: dict[str, Any]) -> Any:
    cells, inside = outputs["cells"], batch["inside"]
    # Each picture counts the same, however small its scan.
    share = inside / (ops.sum(inside, axis=(1, 2), keepdims=True) + 8)

    def over_scans(errors: Any) -> Any:
        return ops.mean(ops.sum(share * errors, axis=(1, 2)))

    turns, filmed = batch["turns"][:, None, None], batch["filmed"][:, None, None]
    # Beam coordinates are read only after the scan has been turned upright.
    place = ops.sum(ops.abs(cells[..., PLACE] / 4 + 0.5 - batch["place"]), -1) * turns[..., 0]
    return (
        2 * ops.mean(ops.softplus(cells[..., INSIDE]) - inside * cells[..., INSIDE])
        + 8 * over_scans(place)
        + over_scans(ops.sum(ops.abs(cells[..., BOUNDS] / 4 - batch["bounds"]), -1))
        - 0.5 * over_scans(ops.sum(turns * ops.log_softmax(cells[..., TURNS]), -1))
        + 0.15 * over_scans(ops.softplus(cells[..., FILMED]) - filmed * cells[..., FILMED])
    )

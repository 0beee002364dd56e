"""The detector's network: a single-shot head on MobileNetV3-Large (Kessler et al., step 3)."""

from typing import Any, NamedTuple

import keras
from keras import layers

from lungline.core.clinical.boxes import BoxLabel

Tensor = Any
HEAD_WIDTH = 64


class Block(NamedTuple):
    """An inverted residual block; `squeeze` is the width of its squeeze-and-excitation, or 0."""

    kernel: int
    expanded: int
    filters: int
    squeeze: int = 0
    stride: int = 1


# Howard et al.'s table, down to a sixteenth of the input; the layers are named as timm's are.
STAGES = (
    (Block(3, 16, 16),),
    (Block(3, 64, 24, stride=2), Block(3, 72, 24)),
    (Block(5, 72, 40, 24, stride=2), Block(5, 120, 40, 32), Block(5, 120, 40, 32)),
    (Block(3, 240, 80, stride=2), Block(3, 200, 80), Block(3, 184, 80), Block(3, 184, 80)),
    (Block(3, 480, 112, 120), Block(3, 672, 112, 168)),
)
# These keep their ImageNet weights: they only find edges, and are the slowest to train.
FROZEN = ("conv_stem", "bn1", "blocks-0", "blocks-1", "blocks-2")


def mobilenet_detector(image: Tensor) -> dict[str, Tensor]:
    """One cell for 8×8 pixels; `lungline.core.inference.detector` says what the outputs mean."""
    x = _unit(image, 16, 3, ("conv_stem", "bn1"), "hard_silu", stride=2)
    stages = []
    for number, stage in enumerate(STAGES):
        for index, block in enumerate(stage):
            x = _block(x, block, f"blocks-{number}-{index}-", "relu" if number < 3 else "hard_silu")
        stages.append(x)

    coarse = _unit(x, HEAD_WIDTH, 1, ("coarse", "coarse-norm"), "relu")
    # A lobe can fill most of the picture, so a cell has to see that far.
    coarse = _unit(coarse, HEAD_WIDTH, 5, ("context", "context-norm"), None)
    fine = _unit(stages[2], HEAD_WIDTH, 1, ("fine", "fine-norm"), None)
    x = layers.ReLU()(layers.Add()([fine, layers.UpSampling2D(2)(coarse)]))
    x = _unit(x, HEAD_WIDTH, 3, ("merge", "merge-norm"), "relu")
    return {
        "scores": _output(x, len(BoxLabel), -3.0, "scores"),
        "reaches": _output(x, 4 * len(BoxLabel), -2.2, "reaches"),
    }


def _block(x: Tensor, block: Block, name: str, activation: str) -> Tensor:
    expands = block.expanded != x.shape[-1]
    norms = (f"{name}bn{number}" for number in (1, 2, 3))
    y = _unit(x, block.expanded, 1, (name + "conv_pw", next(norms)), activation) if expands else x
    y = _unit(y, None, block.kernel, (name + "conv_dw", next(norms)), activation, block.stride)
    if block.squeeze:
        gate = layers.GlobalAveragePooling2D(keepdims=True)(y)
        gate = _conv(block.squeeze, 1, name + "se-conv_reduce", activation="relu")(gate)
        gate = _conv(block.expanded, 1, name + "se-conv_expand", activation="hard_sigmoid")(gate)
        y = layers.Multiply()([y, gate])
    projection = name + ("conv_pwl" if expands else "conv_pw")
    y = _unit(y, block.filters, 1, (projection, next(norms)), None)
    return layers.Add()([x, y]) if x.shape == y.shape else y


def _unit(
    x: Tensor,
    filters: int | None,
    size: int,
    names: tuple[str, str],
    activation: str | None,
    stride: int = 1,
) -> Tensor:
    """Convolution (depthwise with no `filters`), normalisation and activation."""
    x = _conv(filters, size, names[0], strides=stride, use_bias=False)(x)
    learns = not names[1].startswith(FROZEN)
    x = layers.BatchNormalization(momentum=0.9, epsilon=1e-5, name=names[1], trainable=learns)(x)
    return layers.Activation(activation)(x) if activation else x


def _conv(filters: int | None, size: int, name: str, **options: Any) -> layers.Layer:
    options.update(padding="same", name=name, trainable=not name.startswith(FROZEN))
    return (
        layers.Conv2D(filters, size, **options)
        if filters
        else layers.DepthwiseConv2D(size, **options)
    )


def _output(x: Tensor, channels: int, start: float, name: str) -> Tensor:
    return layers.Conv2D(
        channels,
        1,
        kernel_initializer=keras.initializers.RandomNormal(stddev=0.01),
        bias_initializer=keras.initializers.Constant(start),
        name=name,
        dtype="float32",
    )(x)

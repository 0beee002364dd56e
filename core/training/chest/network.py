"""The chest network's layers: a shortened ResNet18, and a small decoder back to 24×24 cells."""

from typing import Any

import keras
import numpy as np
from huggingface_hub import hf_hub_download
from keras import layers, ops
from safetensors.numpy import load_file

from lungline.core.inference.chest import BEAM_LINES, CELLS, LINE_CELLS, LINE_SHARPNESS, PARTS
from lungline.core.inference.view_check import REFUSALS

Tensor = Any

CHECKPOINT = "timm/resnet18.tv_in1k"


def chest_network(image: Tensor) -> dict[str, Tensor]:
    """Outputs `evidence`, `lines` and `views`; `logits` pools the evidence, a part at a time."""
    # ImageNet's edge filters stay as they are, which saves a quarter of the training time.
    edges = layers.Conv2D(64, 7, 2, "same", activation="relu", trainable=False, name="edges")(image)
    edges = layers.MaxPooling2D(3, 2)(layers.ZeroPadding2D(((1, 0), (1, 0)))(edges))
    # These filters learn, and they alone see the motion channel.
    start = keras.initializers.RandomNormal(stddev=0.01)
    own = layers.Conv2D(64, 4, 4, kernel_initializer=start, name="patches")(image)
    fine = _block(layers.Add()([edges, own]), 64, 1, "layer1-0")
    middle = _block(fine, 128, 2, "layer2-0")
    coarse = _block(_block(middle, 256, 2, "layer3-0"), 256, 1, "layer3-1")
    coarse = layers.ReLU()(_conv(coarse, 128, 1, "coarse"))

    # Rows stay apart, because depth matters: a chest wall is only ever at the top.
    side = coarse.shape[1]
    rows = layers.Reshape((side * 128,))(ops.mean(coarse, axis=2))
    scene = layers.Dense(128, activation="relu", name="scene")(rows)
    by_row = layers.Reshape((side, 1, 128))(layers.Dense(side * 128, name="by-row")(scene))
    # A B-line or a shadow runs the whole length of its beam line.
    by_column = layers.Conv2D(128, (side, 1), name="by-column")(coarse)
    x = layers.ReLU()(coarse + by_row + by_column)

    x = _merge(_merge(x, middle, 64, "middle"), fine, 32, "fine")
    features = layers.Identity(name="features")(x)
    evidence = layers.Conv2D(len(PARTS), 1, use_bias=False, name="evidence", dtype="float32")(
        features
    )
    padded = layers.ZeroPadding2D((0, 1))(features)
    columns = layers.Conv2D(64, (CELLS, 3), activation="relu", name="columns")(padded)
    return {
        "evidence": evidence,
        "lines": layers.Conv2D(2 * BEAM_LINES // CELLS, 1, name="lines", dtype="float32")(columns),
        "views": layers.Dense(1 + len(REFUSALS), name="views", dtype="float32")(scene),
        "logits": PartLogits(name="logits", dtype="float32")(evidence),
    }


class PartLogits(layers.Layer):
    """`ChestFrame.pooled`, with gradients."""

    def call(self, maps: Tensor) -> Tensor:
        whole = ops.logsumexp(maps, axis=(1, 2)) - float(np.log(CELLS * CELLS))
        index = PARTS.index("b_lines")
        along = ops.mean(ops.top_k(ops.swapaxes(maps[..., index], 1, 2), LINE_CELLS)[0], axis=2)
        best = ops.logsumexp(LINE_SHARPNESS * along, axis=1, keepdims=True) - float(np.log(CELLS))
        return ops.where(np.arange(len(PARTS)) == index, best / LINE_SHARPNESS, whole)


def load_edges(model: keras.Model) -> None:
    """ResNet18's first layer for a grey picture, with its normalisation folded in."""
    tensors = load_file(hf_hub_download(CHECKPOINT, "model.safetensors"))
    scale = tensors["bn1.weight"] / np.sqrt(tensors["bn1.running_var"] + 1e-5)
    grey = tensors["conv1.weight"].sum(axis=1).transpose(1, 2, 0) * scale
    bias = tensors["bn1.bias"] - scale * tensors["bn1.running_mean"]
    model.get_layer("edges").set_weights([np.stack([grey, 0 * grey], axis=2), bias])


def _conv(x: Tensor, filters: int, size: int, name: str, stride: int = 1, norm: str = "") -> Tensor:
    x = layers.Conv2D(filters, size, stride, "same", use_bias=False, name=name)(x)
    return layers.BatchNormalization(momentum=0.97, epsilon=1e-5, name=norm or f"{name}-norm")(x)


def _block(x: Tensor, filters: int, stride: int, name: str) -> Tensor:
    y = layers.ReLU()(_conv(x, filters, 3, f"{name}-conv1", stride, f"{name}-bn1"))
    y = _conv(y, filters, 3, f"{name}-conv2", 1, f"{name}-bn2")
    if stride > 1:
        x = _conv(x, filters, 1, f"{name}-downsample-0", stride, f"{name}-downsample-1")
    return layers.ReLU()(layers.Add()([x, y]))


def _merge(coarse: Tensor, fine: Tensor, filters: int, name: str) -> Tensor:
    """The coarse map's judgement at the fine map's resolution."""
    raised = layers.Conv2DTranspose(filters, 2, 2, name=f"{name}-raise")(coarse)
    merged = layers.ReLU()(layers.Add()([raised, _conv(fine, filters, 1, f"{name}-side")]))
    return layers.ReLU()(_conv(merged, filters, 3, f"{name}-merge"))

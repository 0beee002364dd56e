"""ImageNet weights from timm's checkpoints, loaded into Keras layers of the same names."""

import keras
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file


def load_imagenet(model: keras.Model, repository: str) -> None:
    """Fill each layer named as in the checkpoint, with `-` for its dots; leave the others."""
    tensors = load_file(hf_hub_download(repository, "model.safetensors"))
    for layer in model.layers:
        prefix = layer.name.replace("-", ".") + "."
        if prefix + "weight" not in tensors:
            continue
        if isinstance(layer, keras.layers.BatchNormalization):
            parts = ("weight", "bias", "running_mean", "running_var")
            layer.set_weights([tensors[prefix + part] for part in parts])
            continue
        kernel = tensors[prefix + "weight"].transpose(2, 3, 1, 0)
        if isinstance(layer, keras.layers.DepthwiseConv2D):
            kernel = kernel.transpose(0, 1, 3, 2)
        elif (channels := layer.kernel.shape[2]) < 3:
            # A grey picture is one whose three colours are equal. Motion starts out quieter.
            kernel = np.sum(kernel, axis=2, keepdims=True) * np.array([[1], [0.3]])[:channels]
        layer.set_weights([kernel, tensors[prefix + "bias"]] if layer.use_bias else [kernel])

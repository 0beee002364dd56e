"""Runs a LiteRT file."""

from queue import Empty, SimpleQueue

import numpy as np
from ai_edge_litert.interpreter import Interpreter


class _Runner:
    """One interpreter on one core: spreading frames over cores beats splitting layers."""

    def __init__(self, content: bytes) -> None:
        self.interpreter = Interpreter(model_content=content, num_threads=1)
        self.interpreter.allocate_tensors()
        (signature,) = self.interpreter.get_signature_list()
        named = self.interpreter.get_signature_runner(signature)
        (self.input,) = (details["index"] for details in named.get_input_details().values())
        self.outputs = {name: d["index"] for name, d in named.get_output_details().items()}

    def run(self, image: np.ndarray) -> dict[str, np.ndarray]:
        self.interpreter.set_tensor(self.input, image[None])
        self.interpreter.invoke()
        return {name: self.interpreter.get_tensor(at)[0] for name, at in self.outputs.items()}


class LiteModel:
    """One image in, named outputs back. Any number of threads may call it at once."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._idle: SimpleQueue[_Runner] = SimpleQueue()

    def __call__(self, image: np.ndarray) -> dict[str, np.ndarray]:
        try:
            runner = self._idle.get_nowait()
        except Empty:
            runner = _Runner(self._content)
        outputs = runner.run(image)
        self._idle.put(runner)
        return outputs

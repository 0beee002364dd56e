"""Runs a bundle's LiteRT file."""

from queue import Empty, SimpleQueue

import numpy as np

from .bundle import Bundle, BundleError


class _Runner:
    """One interpreter on one core: spreading frames over cores beats splitting layers."""

    def __init__(self, content: bytes) -> None:
        # Imported late: the process that hands out clips never runs a network.
        from ai_edge_litert.interpreter import Interpreter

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


class Network:
    """One frame in, named outputs back. Any number of threads may call it at once."""

    def __init__(self, bundle: Bundle) -> None:
        self._content = bundle.served_path.read_bytes()
        self._idle: SimpleQueue[_Runner] = SimpleQueue()
        try:
            blank = self(np.zeros(bundle.card.input.shape, np.float32))
        except (ValueError, RuntimeError) as error:
            raise BundleError(f"{bundle.folder}: its network cannot be run: {error}") from error
        self.shapes = {name: output.shape for name, output in blank.items()}

    def __call__(self, image: np.ndarray) -> dict[str, np.ndarray]:
        try:
            runner = self._idle.get_nowait()
        except Empty:
            runner = _Runner(self._content)
        outputs = runner.run(image)
        self._idle.put(runner)
        return outputs

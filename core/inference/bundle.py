"""A model on disk: a folder of three files, none of which can hold code."""

from dataclasses import dataclass
from pathlib import Path

from lungline.core.errors import LunglineError
from lungline.core.files import checksum
from lungline.core.paths import SHIPPED_MODELS

from .card import Card

CARD = "card.json"
SERVED = "model.tflite"
WEIGHTS = "weights.safetensors"
FILES = (CARD, SERVED, WEIGHTS)


class BundleError(LunglineError):
    """A folder that does not hold a usable model."""


@dataclass(frozen=True)
class Bundle:
    """The LiteRT file that serves, float16 weights for Keras, and the card."""

    folder: Path
    card: Card

    @classmethod
    def open(cls, folder: Path | str) -> "Bundle":
        folder = Path(folder)
        if missing := [name for name in FILES if not (folder / name).is_file()]:
            raise BundleError(f"{folder} is not a model: it lacks {', '.join(missing)}.")
        try:
            read = Card.from_own_json if folder.parent == SHIPPED_MODELS else Card.from_json
            card = read((folder / CARD).read_bytes())
        except (ValueError, TypeError, KeyError, LunglineError) as error:
            cause = str(error).rstrip(".")
            raise BundleError(f"{folder}: {CARD} cannot be read: {cause}.") from error
        if checksum(folder / SERVED) != card.model_sha256:
            raise BundleError(f"{folder}: {SERVED} is damaged, or is not the one on its card.")
        return cls(folder, card)

    @property
    def served_path(self) -> Path:
        return self.folder / SERVED

    @property
    def weights_path(self) -> Path:
        return self.folder / WEIGHTS

"""The models on offer, and the ones in use."""

from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO

from lungline.core.inference.bundle import Bundle
from lungline.core.inference.models import Models
from lungline.core.store.modelling.model_registry import Listing

from .access import Access, Act, operation


class ModelAccess(Access):
    @operation(Act.VIEW)
    def load(self) -> Models:
        return self._models()

    @operation(Act.VIEW)
    def listing(self) -> Listing:
        return self._library.shelf.listing()

    @operation(Act.VIEW)
    def chosen(self) -> tuple[Path, ...]:
        return self._library.shelf.chosen()

    @operation(Act.VIEW)
    def in_use(self) -> dict[str, Path]:
        return self._library.shelf.in_use()

    @operation(Act.VIEW)
    def owns(self, bundle: Bundle) -> bool:
        return self._library.shelf.owns(bundle)

    @operation(Act.CHANGE)
    def choose(self, bundle: Bundle, task: str | None = None) -> None:
        self._library.shelf.choose(bundle, task)

    @operation(Act.CHANGE)
    def set_aside(self, bundle: Bundle) -> None:
        self._library.shelf.set_aside(bundle)

    @operation(Act.CHANGE)
    def choose_defaults(self) -> None:
        self._library.shelf.choose_defaults()

    @operation(Act.CHANGE, local=True)
    def add_folder(self, source: Path) -> Bundle:
        return self._library.shelf.add_folder(source)

    @operation(Act.CHANGE)
    def add_upload(self, files: Mapping[str, BinaryIO]) -> Bundle:
        return self._library.shelf.add_upload(files)

    @operation(Act.ERASE)
    def remove(self, bundle: Bundle) -> None:
        self._library.shelf.remove(bundle)

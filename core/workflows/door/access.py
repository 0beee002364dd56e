"""The check that every use of the library passes.

To add an operation, give one of the `Access` classes a method, and mark it with `@operation`.
Pass clips' records through `self._actor.shown`, and hand out an answer only for the clips that
`self._actor.reveal` returns.
"""

from collections.abc import Callable
from enum import StrEnum, auto
from functools import wraps
from typing import Any, TypeVar, cast

from lungline.core.errors import ConflictError, LunglineError
from lungline.core.inference.bundle import BundleError
from lungline.core.inference.models import Models
from lungline.core.media.errors import MediaError
from lungline.core.store.database import DiskFullError
from lungline.core.store.library import Library
from lungline.core.store.patients import SharedIdError

from .actor import Actor

Method = TypeVar("Method", bound=Callable[..., Any])

# The errors that name a file or a patient, and what a blinded reader is told instead.
_NAMELESS: dict[type[LunglineError], str] = {
    MediaError: "This clip cannot be shown. Switch Blinded off to see why.",
    ConflictError: "That was changed elsewhere. Look at it again.",
    SharedIdError: "More than one patient has that ID. Switch Blinded off to choose.",
}


class Act(StrEnum):
    """What an operation does. `SIGN` stores something under the actor's name."""

    VIEW = auto()
    CHANGE = auto()
    SIGN = auto()
    EXPORT = auto()
    DELETE = auto()


class Access:
    """One group of the door's operations."""

    def __init__(self, library: Library, actor: Actor) -> None:
        self._library = library
        self._actor = actor

    def _models(self) -> Models:
        try:
            return self._library.shelf.load()
        except BundleError as error:
            raise BundleError(f"{error} Choose another model on the Models page.") from error


def operation(
    act: Act, *, unblinded: bool = False, local: bool = False
) -> Callable[[Method], Method]:
    """`unblinded` refuses a blinded reader, as every export does. `local` refuses anyone who is
    not at the library's own machine."""

    def guard(method: Method) -> Method:
        @wraps(method)
        def guarded(self: Access, *arguments: Any, **options: Any) -> Any:
            actor = self._actor
            if local and not actor.visitor.is_local:
                raise LunglineError("That can be done only at the machine that runs Lungline.")
            if act is Act.SIGN and not actor.name:
                raise LunglineError("Say who is reading first.")
            if unblinded or act is Act.EXPORT:
                actor.require_unblinded()
            try:
                return method(self, *arguments, **options)
            except DiskFullError:
                if act is not Act.DELETE:
                    raise
                with self._library.database.reserve_freed():
                    return method(self, *arguments, **options)
            except LunglineError as error:
                for kind, nameless in _NAMELESS.items():
                    if isinstance(error, kind) and actor.blinded:
                        raise kind(nameless) from None
                raise

        vars(guarded)["act"] = act
        return cast(Method, guarded)

    return guard

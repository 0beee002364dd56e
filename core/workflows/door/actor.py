"""Who is acting, and what blinding keeps from them. No other module decides either.

Names give answers away ("Cov_", "b-lines.mp4"), and so does the order in which folders were
imported. So a blinded reader gets every clip under a code, in the order of their checksums.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from lungline.core.errors import LunglineError
from lungline.core.store.clips import ClipRecord
from lungline.core.store.library import Library

BLINDED, READER = "blinded", "reader"
_NO_TIME = datetime.fromtimestamp(0, UTC)


class BlindedError(LunglineError):
    """What was asked for would show a blinded reader an answer or a name."""


@dataclass(frozen=True, kw_only=True)
class Visitor:
    """A signed-in `account`, a command's system `account`, or else a `browser` with no sign-in."""

    account: str = ""
    browser: str = ""
    signed_in: bool = False

    @property
    def is_local(self) -> bool:
        """Whether they sit at the machine that holds the library."""
        return not self.signed_in


class Actor:
    def __init__(self, library: Library, visitor: Visitor) -> None:
        self._library = library
        self.visitor = visitor
        self.browser_settings = library.settings.for_user(f"browser {visitor.browser}")

    @property
    def name(self) -> str:
        """Empty until someone at the browser has said who they are."""
        return self._library.readers.known_as(self._name_given)

    @property
    def _name_given(self) -> str:
        """Settings are kept under it, so that renaming a reader cannot lift their blinding."""
        return self.visitor.account or self.browser_settings.get(f"browser.{READER}") or ""

    @property
    def blinded(self) -> bool:
        """A command is never blinded: whoever runs one can read the files themselves."""
        if self.visitor.account and self.visitor.is_local:
            return False
        return bool(self._library.settings.for_user(self.settings_user).get(BLINDED))

    @property
    def settings_user(self) -> str:
        return self.visitor.account or self._name_given.casefold()

    def require_unblinded(self) -> None:
        if self.blinded:
            raise BlindedError("That would show answers or names. Switch Blinded off first.")

    def hidden(self, clip_ids: Iterable[str]) -> set[str]:
        """The clips on which no answer may be shown: when blinded, those not yet read."""
        if not self.blinded:
            return set()
        return set(clip_ids) - self._library.readings.by_reader(self.name).keys()

    def reveal(self, clip_ids: Iterable[str]) -> set[str]:
        """The clips whose answers may be handed out, which from now on count as seen."""
        wanted = set(clip_ids)
        allowed = wanted - self.hidden(wanted)
        self.has_seen(allowed)
        return allowed

    def has_seen(self, clip_ids: Iterable[str]) -> None:
        self._library.exposures.record(clip_ids, self.name, self.visitor.browser)

    def reads_blinded(self, clip_id: str) -> bool:
        """Whether a reading made now is blinded beyond doubt."""
        return bool(self.hidden([clip_id])) and self._library.exposures.unexposed(
            clip_id, self.name, self.visitor.browser
        )

    def shown(self, clips: Iterable[ClipRecord]) -> list[ClipRecord]:
        """The records as this person may see them."""
        if not self.blinded:
            return list(clips)
        return [
            replace(clip, name=code_name(clip.id), patient=None, added_at=_NO_TIME, origin=None)
            for clip in sorted(clips, key=lambda clip: clip.id)
        ]


def code_name(clip_id: str) -> str:
    return f"Clip {clip_id[:4]}-{clip_id[4:8]}"

"""The clips themselves: each stored once, under its checksum, whatever it was called."""

import io
import itertools
import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import BinaryIO, NamedTuple

from lungline.core.errors import LunglineError
from lungline.core.files import checksum
from lungline.core.media.clip import open_clip
from lungline.core.tables.catalogue import PublicClip, public_clip

from .clip_files import ClipFiles, write_private
from .database import Database, now
from .readings import Reading, insert_readings
from .scratch import Scratch

PUBLISHERS = "Published labels"
_DOUBTFUL = "Published as having no B-lines, but with severity 2 or 3: the label is left open."


@dataclass(frozen=True)
class ClipRecord:
    """`id` is the file's SHA-256. `name` is unique: a second "a.mp4" is shown as "a.mp4 (2)".

    `origin` is the checksum of the file that a saved replay was first recorded from.
    """

    id: str
    file: str
    name: str
    patient: str | None
    size: int
    simulated: bool
    added_at: datetime
    origin: str | None

    @property
    def checksums(self) -> frozenset[str]:
        """A model that trained on any of these files has seen this clip's pictures."""
        return frozenset(filter(None, (self.id, self.origin)))

    @property
    def public(self) -> PublicClip | None:
        return public_clip(self.id)


class Added(NamedTuple):
    clip: ClipRecord
    is_new: bool


class Clips:
    def __init__(self, database: Database, files: ClipFiles, scratch: Scratch) -> None:
        self._database = database
        self._files = files
        self._scratch = scratch

    def add(
        self,
        source: Path | bytes | BinaryIO,
        name: str,
        *,
        patient: str | None = None,
        simulated: bool = False,
        origin: str | None = None,
    ) -> Added:
        """Copy a clip in, unless the same bytes are here already. `name` may include folders.

        A file that is not a readable clip is refused. A public clip brings its published labels.
        """
        name = storable(name)
        with self._scratch.folder() as folder:
            staged = folder / f"clip{_suffix(name)}"
            if isinstance(source, Path):
                # Look first, so that a huge or foreign file is refused without being copied.
                found_patient = _inspect(source, name)
                with source.open("rb") as file:
                    write_private(file, staged)
            else:
                write_private(io.BytesIO(source) if isinstance(source, bytes) else source, staged)
                found_patient = _inspect(staged, name)
            return self._place(staged, name, patient or found_patient, simulated, origin)

    def _place(
        self, staged: Path, name: str, patient: str | None, simulated: bool, origin: str | None
    ) -> Added:
        clip_id = checksum(staged)
        public = public_clip(clip_id)
        file = clip_id + staged.suffix
        self._files.expect(file)
        with self._database.write() as db:
            is_new = _row(db, clip_id) is None
            if is_new:
                patient = patient or (public.patient if public else None)
                size, added_at = staged.stat().st_size, now().isoformat()
                title = _free_name(db, name)
                db.execute(
                    "INSERT INTO clips VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                    (clip_id, file, title, patient, size, simulated, added_at, origin),
                )
                if public:
                    _describe_public(db, public)
            elif simulated:
                db.execute("UPDATE clips SET simulated = 1 WHERE id = ?", (clip_id,))
            db.execute("INSERT OR IGNORE INTO clip_names VALUES (?, ?)", (clip_id, name))
            db.execute("DELETE FROM loose_files WHERE file = ?", (file,))
            clip = clip_record(_row(db, clip_id))
            # Adding a clip again also restores a file that was lost.
            if is_new or not (self._files.folder / clip.file).exists():
                staged.replace(self._files.folder / clip.file)
        return Added(clip, is_new)

    def find(self, clip_id: str) -> ClipRecord | None:
        with self._database.read() as db:
            row = _row(db, clip_id)
        return clip_record(row) if row else None

    def get(self, clip_id: str) -> ClipRecord:
        clip = self.find(clip_id)
        if clip is None:
            raise LunglineError("That clip is not in the library.")
        return clip

    def all(self) -> list[ClipRecord]:
        """In the order they were added."""
        return list(map(clip_record, self._database.rows("SELECT * FROM clips ORDER BY rowid")))

    def of_patients_with(self, checksums: Iterable[str]) -> list[ClipRecord]:
        """Every clip of the patients who have one of these files, or a replay of one."""
        rows = self._database.rows(
            "WITH files AS (SELECT value FROM json_each(?)) SELECT * FROM clips WHERE patient IN"
            " (SELECT patient FROM clips WHERE id IN files OR origin IN files)",
            [json.dumps(list(checksums))],
        )
        return list(map(clip_record, rows))

    def titles(self) -> dict[str, str]:
        """Clip id to its name, newest first. In a large library it is much quicker than `all`."""
        rows = self._database.rows("SELECT id, name FROM clips ORDER BY rowid DESC")
        return dict(map(tuple, rows))

    def count(self) -> int:
        return self._database.value("SELECT count(*) FROM clips")

    def path(self, clip_id: str) -> Path:
        return self._files.folder / self.get(clip_id).file

    def names(self) -> dict[str, list[str]]:
        """Clip id to every name that a label table might use for it."""
        names = defaultdict(list)
        for clip_id, name in self._database.rows(
            "SELECT clip_id, name FROM clip_names UNION SELECT id, file FROM clips"
        ):
            names[clip_id].append(name)
        return dict(names)

    def patients(self) -> list[str]:
        query = "SELECT DISTINCT patient FROM clips WHERE patient IS NOT NULL ORDER BY patient"
        return [patient for (patient,) in self._database.rows(query)]

    def set_patient(self, clip_ids: Iterable[str], patient: str) -> None:
        """An empty name makes the patient unknown."""
        with self._database.write() as db:
            for clip_id in clip_ids:
                set_patient(db, clip_id, patient)

    def attributes(self) -> dict[str, dict[str, str]]:
        """Clip id to its site, probe and other label-table columns."""
        attributes: dict[str, dict[str, str]] = defaultdict(dict)
        for clip_id, key, value in self._database.rows("SELECT * FROM attributes"):
            attributes[clip_id][key] = value
        return dict(attributes)

    def delete(self, clip_ids: Iterable[str]) -> None:
        """Remove clips with everything derived from them or said about them."""
        self._files.delete(clip_ids)


def clip_record(row: sqlite3.Row) -> ClipRecord:
    return ClipRecord(
        id=row["id"],
        file=row["file"],
        name=row["name"],
        patient=row["patient"],
        size=row["size"],
        simulated=bool(row["simulated"]),
        added_at=datetime.fromisoformat(row["added_at"]),
        origin=row["origin"],
    )


def set_patient(db: sqlite3.Connection, clip_id: str, patient: str) -> None:
    db.execute("UPDATE clips SET patient = ? WHERE id = ?", (patient.strip() or None, clip_id))


def set_attributes(db: sqlite3.Connection, clip_id: str, attributes: Mapping[str, str]) -> None:
    db.executemany(
        "INSERT OR REPLACE INTO attributes VALUES (?, ?, ?)",
        [(clip_id, key, value) for key, value in attributes.items() if value],
    )


def storable(text: str) -> str:
    """Old exports have file names that are not UTF-8, which SQLite would refuse."""
    return text.encode(errors="replace").decode()


def _row(db: sqlite3.Connection, clip_id: str) -> sqlite3.Row:
    return db.execute("SELECT * FROM clips WHERE id = ?", (clip_id,)).fetchone()


def _suffix(name: str) -> str:
    """The only part of a user's name that reaches the disk."""
    match = re.search(r"\.[a-z][a-z0-9]{1,4}\Z", name.lower())
    return match.group() if match else ""


def _free_name(db: sqlite3.Connection, name: str) -> str:
    """The bare name if it is free, then the name with its folders, then a numbered one."""
    numbered = (f"{name} ({copy})" for copy in itertools.count(2))
    return next(
        candidate
        for candidate in itertools.chain([PurePosixPath(name).name, name], numbered)
        if not db.execute("SELECT 1 FROM clips WHERE name = ?", (candidate,)).fetchone()
    )


def _inspect(path: Path, name: str) -> str | None:
    """Make sure that a first frame decodes, and return the patient ID if the file has one."""
    with open_clip(path, name) as clip:
        next(clip.frames())
        study = clip.info.study
    return (study.patient_id or None) if study else None


def _describe_public(db: sqlite3.Connection, clip: PublicClip) -> None:
    severity = "" if clip.severity is None else str(clip.severity)
    set_attributes(
        db,
        clip.sha256,
        {"dataset": clip.dataset, "site": clip.site, "probe": clip.probe, "severity": severity},
    )
    if clip.b_lines is not None or clip.consolidation is not None:
        reading = Reading(
            clip.sha256,
            PUBLISHERS,
            b_lines=None if clip.doubtful else clip.b_lines,
            consolidation=clip.consolidation,
            note=_DOUBTFUL if clip.doubtful else "",
        )
        insert_readings(db, [reading])

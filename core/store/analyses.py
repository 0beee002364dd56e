"""What the models said about each clip, computed once for each set of model versions."""

import sqlite3
import threading
from functools import lru_cache
from weakref import WeakValueDictionary

from lungline.core.inference.analyser import Progress, Read, analyse_clip, plain_read
from lungline.core.inference.analysis import Analysis
from lungline.core.inference.models import Models
from lungline.core.media.errors import MediaError

from .clips import Clips
from .corrections import Corrections, stored_mask
from .database import Database
from .thumbnails import make_thumbnail
from .traces import insert_trace

_KEPT_UNPACKED = 4
_UNANALYSED = (
    "FROM clips WHERE NOT EXISTS (SELECT 1 FROM analyses WHERE clip_id = clips.id AND models = ?)"
)


class Analyses:
    def __init__(self, database: Database, clips: Clips, corrections: Corrections) -> None:
        self._database = database
        self._clips = clips
        self._corrections = corrections
        self._in_progress: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._guard = threading.Lock()
        # Unpacking ten minutes takes 60 ms. A row's id is never used again, so none goes stale.
        self._unpacked = lru_cache(_KEPT_UNPACKED)(self._unpack)

    def get(
        self,
        clip_id: str,
        models: Models,
        progress: Progress | None = None,
        read: Read = plain_read,
    ) -> Analysis:
        """The stored analysis, or a new one. Whoever asks second waits for the first."""
        with self._guard:
            lock = self._in_progress.setdefault(clip_id, threading.Lock())
        with lock:
            stored = self.stored(clip_id, models.key)
            return self._analyse(clip_id, models, progress, read) if stored is None else stored

    def stored(self, clip_id: str, models_key: str) -> Analysis | None:
        query = "SELECT id FROM analyses WHERE clip_id = ? AND models = ? AND error IS NULL"
        analysis_id = self._database.value(query, (clip_id, models_key))
        return None if analysis_id is None else self._unpacked(analysis_id)

    def waiting(self, models_key: str, limit: int = -1) -> list[str]:
        """The clips that these models have not tried yet, oldest first."""
        query = f"SELECT id {_UNANALYSED} ORDER BY rowid LIMIT ?"
        return [clip_id for (clip_id,) in self._database.rows(query, (models_key, limit))]

    def count_waiting(self, models_key: str) -> int:
        return self._database.value(f"SELECT count(*) {_UNANALYSED}", (models_key,))

    def record_failure(self, clip_id: str, models_key: str, message: str) -> None:
        """Keep the clip out of the background queue. Opening it still tries again."""
        self._database.execute(
            "INSERT OR IGNORE INTO analyses SELECT NULL, id, ?, ? FROM clips WHERE id = ?",
            (models_key, message, clip_id),
        )

    def _unpack(self, analysis_id: int) -> Analysis | None:
        query = "SELECT data FROM analysis_data WHERE analysis_id = ?"
        data = self._database.value(query, (analysis_id,))
        return Analysis.from_bytes(data) if data else None

    def _analyse(
        self, clip_id: str, models: Models, progress: Progress | None, read: Read
    ) -> Analysis:
        clip, path = self._clips.get(clip_id), self._clips.path(clip_id)
        beam = self._corrections.mask(clip_id)
        try:
            analysis = analyse_clip(
                path, models, beam=beam, name=clip.name, progress=progress, read=read
            )
        except MediaError as error:
            self.record_failure(clip_id, models.key, str(error))
            raise
        thumbnail = make_thumbnail(path, analysis)
        with self._database.write() as db:
            # If the mask was corrected meanwhile, this result is already out of date.
            if stored_mask(db, clip_id) == beam:
                insert_analysis(db, clip_id, models.key, analysis, thumbnail)
        return analysis


def insert_analysis(
    db: sqlite3.Connection,
    clip_id: str,
    models_key: str,
    analysis: Analysis,
    thumbnail: bytes | None,
) -> None:
    db.execute("DELETE FROM analyses WHERE clip_id = ? AND models = ?", (clip_id, models_key))
    (analysis_id,) = db.execute(
        "INSERT INTO analyses VALUES (NULL, ?, ?, NULL) RETURNING id", (clip_id, models_key)
    ).fetchone()
    db.execute("INSERT INTO analysis_data VALUES (?, ?)", (analysis_id, analysis.to_bytes()))
    if thumbnail:
        db.execute("INSERT INTO thumbnails VALUES (?, ?)", (analysis_id, thumbnail))
    for finding in analysis.versions:
        for overridden in (False, True):
            trace = analysis.trace(finding, override=overridden)
            insert_trace(db, analysis_id, finding, overridden, trace)

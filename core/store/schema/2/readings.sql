-- Every spelling and former name by which a reader is known. Other tables hold the `name`, in a
-- column called `reader` or `learner`, where renaming and merging find it.
CREATE TABLE readers (
    key  TEXT PRIMARY KEY,
    name TEXT NOT NULL
) WITHOUT ROWID;

-- A table of labels that was applied, so that it can be undone.
CREATE TABLE label_imports (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    name        TEXT NOT NULL,
    imported_at TEXT NOT NULL
);

CREATE TABLE label_import_changes (
    import_id INTEGER NOT NULL REFERENCES label_imports ON DELETE CASCADE,
    clip_id   TEXT NOT NULL REFERENCES clips ON DELETE CASCADE,
    key       TEXT NOT NULL,             -- an attribute, or empty for the patient
    before    TEXT,
    after     TEXT NOT NULL,
    PRIMARY KEY (import_id, clip_id, key)
) WITHOUT ROWID;
CREATE INDEX label_import_changes_by_clip ON label_import_changes (clip_id);

DROP VIEW current_readings;
DROP INDEX readings_by_clip;
ALTER TABLE readings RENAME TO clip_readings;

-- Rows are only ever added. Each reader's last one counts, and the rest are history.
CREATE TABLE readings (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    clip_id    TEXT NOT NULL REFERENCES clips ON DELETE CASCADE,
    reader     TEXT NOT NULL,
    read_at    TEXT NOT NULL,
    answers    TEXT NOT NULL,            -- JSON: {finding: answer}, without those not assessed
    doubtful   TEXT NOT NULL DEFAULT '[]',
    inadequate INTEGER NOT NULL,
    note       TEXT NOT NULL,
    blinded    INTEGER,                  -- NULL: nobody recorded it
    ruling     INTEGER NOT NULL DEFAULT 0,
    confirms   INTEGER NOT NULL,
    import_id  INTEGER REFERENCES label_imports ON DELETE CASCADE,
    outdated   INTEGER NOT NULL DEFAULT 0  -- imported after a newer one, so it never counted
);
CREATE INDEX readings_by_clip ON readings (clip_id, reader);
CREATE INDEX readings_by_import ON readings (import_id) WHERE import_id IS NOT NULL;

-- Schema 1 kept a zone's confirmation apart from the clip's labels. Both keep their say: the
-- confirmations go in first, so a label stays its reader's last reading, and only they confirm.
-- Patching an empty object leaves out the nulls.
INSERT INTO readings (clip_id, reader, read_at, answers, inadequate, note, confirms)
SELECT clip_id, reader, confirmed_at,
       json_patch('{}', json_object(
           'b_lines', b_lines <> 'none',
           'b_line_count', CASE b_lines WHEN 'none' THEN 0 WHEN 'one_or_two' THEN 1
                                        WHEN 'three_or_more' THEN 2 END,
           'consolidation', consolidation, 'effusion', effusion, 'sliding', sliding,
           'aeration', aeration)),
       inadequate, note, 1
FROM zone_readings JOIN exam_clips USING (exam_id, zone) ORDER BY confirmed_at;

INSERT INTO readings (clip_id, reader, read_at, answers, inadequate, note, blinded, confirms)
SELECT clip_id, reader, read_at,
       json_patch('{}', json_object(
           'b_lines', b_lines,
           'b_line_count', CASE WHEN NOT b_lines THEN 0 WHEN grade = 'mild' THEN 1
                                WHEN grade IS NOT NULL THEN 2 END,
           'grade', CASE grade WHEN 'mild' THEN 0 WHEN 'moderate' THEN 1 WHEN 'severe' THEN 2 END,
           'heterogeneous', nullif(heterogeneous, 0),
           'consolidation', consolidation, 'effusion', effusion)),
       inadequate, note, blinded, 0
FROM clip_readings ORDER BY id;

DROP TABLE clip_readings;
DROP TABLE zone_readings;

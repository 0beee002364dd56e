-- An exam that came from a DICOM study. Its `protocol` is empty until one is chosen, and its
-- `patient` is NULL if the study gave no ID.
ALTER TABLE exams ADD COLUMN study_uid TEXT NOT NULL DEFAULT '';
ALTER TABLE exams ADD COLUMN stated_name TEXT NOT NULL DEFAULT '';  -- of a patient with no ID
ALTER TABLE exams ADD COLUMN dated INTEGER NOT NULL DEFAULT 1;      -- 0: only its import's time
ALTER TABLE exams ADD COLUMN accession TEXT NOT NULL DEFAULT '';
ALTER TABLE exams ADD COLUMN operator TEXT NOT NULL DEFAULT '';
ALTER TABLE exams ADD COLUMN machine TEXT NOT NULL DEFAULT '';
ALTER TABLE exams ADD COLUMN indication TEXT NOT NULL DEFAULT '';
ALTER TABLE exams ADD COLUMN impression TEXT NOT NULL DEFAULT '';
CREATE INDEX exams_by_study ON exams (study_uid);

ALTER TABLE exam_clips RENAME TO one_clip_a_zone;
CREATE TABLE exam_clips (
    exam_id TEXT NOT NULL REFERENCES exams ON DELETE CASCADE,
    clip_id TEXT NOT NULL REFERENCES clips ON DELETE CASCADE,
    place   TEXT NOT NULL,               -- a zone's code, 'waiting' or 'aside'
    turn    TEXT NOT NULL DEFAULT '',    -- sorts an exam's clips as they were scanned
    PRIMARY KEY (exam_id, clip_id)
) WITHOUT ROWID;
CREATE INDEX exam_clips_by_clip ON exam_clips (clip_id);
INSERT INTO exam_clips SELECT exam_id, clip_id, zone, '' FROM one_clip_a_zone;
DROP TABLE one_clip_a_zone;

-- Signers are in columns of their own name, since renaming a reader must not alter a signature.
CREATE TABLE signatures (
    exam_id   TEXT PRIMARY KEY REFERENCES exams ON DELETE CASCADE,
    signer    TEXT NOT NULL,
    signed_at TEXT NOT NULL,
    models    TEXT NOT NULL,             -- JSON: versions, findings with their thresholds, scope
    readings  TEXT NOT NULL,             -- JSON: the rows of `readings` that stood
    found     TEXT NOT NULL,             -- the models' findings, as in `exam_findings`
    change    TEXT                       -- JSON: what the note said of earlier exams
);

-- What the models and the clinicians' drawings showed when the exam was signed.
CREATE TABLE signed_clips (
    exam_id  TEXT NOT NULL REFERENCES signatures ON DELETE CASCADE,
    clip_id  TEXT NOT NULL REFERENCES clips ON DELETE CASCADE,
    about    TEXT NOT NULL,              -- JSON
    analysis BLOB,                       -- NULL: the clip could not be read
    PRIMARY KEY (exam_id, clip_id)
);
CREATE INDEX signed_clips_by_clip ON signed_clips (clip_id);

CREATE TABLE addenda (
    exam_id  TEXT NOT NULL REFERENCES signatures ON DELETE CASCADE,
    signer   TEXT NOT NULL,
    added_at TEXT NOT NULL,
    text     TEXT NOT NULL
);
CREATE INDEX addenda_by_exam ON addenda (exam_id);

CREATE TABLE over_reads (
    exam_id  TEXT NOT NULL REFERENCES exams ON DELETE CASCADE,
    reader   TEXT NOT NULL,
    read_at  TEXT NOT NULL,
    grade    INTEGER NOT NULL,
    feedback TEXT NOT NULL,
    PRIMARY KEY (exam_id, reader)
);

-- The models' findings in each exam, in words, so that thousands can be searched at once. A row
-- goes when anything that it follows from changes, and is made again when it is next wanted.
CREATE TABLE exam_findings (
    exam_id TEXT NOT NULL REFERENCES exams ON DELETE CASCADE,
    basis   TEXT NOT NULL,               -- a hash of the models and thresholds
    words   TEXT NOT NULL,
    PRIMARY KEY (exam_id, basis)
) WITHOUT ROWID;

CREATE TRIGGER exam_gains_clip AFTER INSERT ON exam_clips
BEGIN DELETE FROM exam_findings WHERE exam_id = new.exam_id; END;
CREATE TRIGGER exam_moves_clip AFTER UPDATE ON exam_clips
BEGIN DELETE FROM exam_findings WHERE exam_id = new.exam_id; END;
CREATE TRIGGER exam_loses_clip AFTER DELETE ON exam_clips
BEGIN DELETE FROM exam_findings WHERE exam_id = old.exam_id; END;
CREATE TRIGGER exam_gains_analysis AFTER INSERT ON analyses
BEGIN UPDATE exam_clips SET place = place WHERE clip_id = new.clip_id; END;
CREATE TRIGGER exam_loses_analysis AFTER DELETE ON analyses
BEGIN UPDATE exam_clips SET place = place WHERE clip_id = old.clip_id; END;
CREATE TRIGGER exam_gains_override AFTER INSERT ON view_overrides
BEGIN UPDATE exam_clips SET place = place WHERE clip_id = new.clip_id; END;

-- A study's exam goes with its last clip unless someone has written in it, so no name lingers.
CREATE TRIGGER exam_goes_with_its_study AFTER DELETE ON exam_clips
WHEN old.clip_id NOT IN (SELECT id FROM clips) BEGIN
    DELETE FROM exams WHERE id = old.exam_id AND study_uid <> ''
    AND note || indication || impression = ''
    AND NOT EXISTS (SELECT 1 FROM exam_clips WHERE exam_id = old.exam_id);
END;

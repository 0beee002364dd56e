-- Reports for the PACS. One waits for as long as it has its content.
CREATE TABLE outbox (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    exam_id  TEXT NOT NULL REFERENCES exams ON DELETE CASCADE,
    title    TEXT NOT NULL,
    edition  TEXT NOT NULL,              -- a hash of what the report says
    tries    INTEGER NOT NULL DEFAULT 0,
    due_at   REAL NOT NULL DEFAULT 0,    -- seconds since 1970
    problem  TEXT NOT NULL DEFAULT '',
    sent_to  TEXT,
    sent_at  TEXT,
    content  BLOB
);
CREATE INDEX outbox_by_exam ON outbox (exam_id);
CREATE INDEX outbox_waiting ON outbox (due_at) WHERE content IS NOT NULL;

-- A report that still waits must not go out under a name that has since been corrected.
CREATE TRIGGER outbox_follows_patient AFTER UPDATE OF patient ON exams
WHEN old.patient IS NOT new.patient BEGIN
    UPDATE outbox SET content = NULL, problem = 'The exam''s patient was changed.'
    WHERE exam_id = new.id AND content IS NOT NULL;
END;
CREATE TRIGGER outbox_follows_details AFTER UPDATE OF issuer, name, birth_date ON patients
WHEN (old.issuer, old.name, old.birth_date) IS NOT (new.issuer, new.name, new.birth_date) BEGIN
    UPDATE outbox SET content = NULL, problem = 'The patient''s details were changed.'
    WHERE content IS NOT NULL AND exam_id IN (SELECT id FROM exams WHERE patient = new.label);
END;
-- Nor must it go out by itself when its exam is restored from the bin.
CREATE TRIGGER outbox_follows_deletion BEFORE DELETE ON exams BEGIN
    UPDATE outbox SET content = NULL, problem = 'The exam was deleted.'
    WHERE exam_id = old.id AND content IS NOT NULL;
END;

-- The files that watched folders have given already, so that a deleted clip does not come back.
CREATE TABLE watched_files (mark BLOB PRIMARY KEY) WITHOUT ROWID;

CREATE INDEX clips_by_instance ON clip_studies (json_extract(study, '$.sop_instance_uid'));

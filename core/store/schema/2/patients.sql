CREATE TABLE patients (
    label      TEXT PRIMARY KEY,         -- the ID, and what tells it from others that are the same
    id         TEXT NOT NULL,
    id_key     TEXT NOT NULL,            -- the ID whatever its case
    label_key  TEXT NOT NULL UNIQUE,
    issuer     TEXT NOT NULL,
    name       TEXT NOT NULL,
    birth_date TEXT
);
CREATE INDEX patients_by_id ON patients (id_key);

-- What a DICOM clip's header says of its patient, study, time, operator and machine.
CREATE TABLE clip_studies (
    clip_id TEXT PRIMARY KEY REFERENCES clips ON DELETE CASCADE,
    study   TEXT NOT NULL                -- JSON
) WITHOUT ROWID;

-- upgrade_to_2.py turns the typed patients into records, and then drops these columns.
ALTER TABLE clips RENAME COLUMN patient TO typed_patient;
ALTER TABLE exams RENAME COLUMN patient TO typed_patient;
ALTER TABLE clips ADD COLUMN patient TEXT REFERENCES patients ON UPDATE CASCADE;
ALTER TABLE exams ADD COLUMN patient TEXT REFERENCES patients ON UPDATE CASCADE;
CREATE INDEX clips_by_patient ON clips (patient);
CREATE INDEX exams_by_patient ON exams (patient);

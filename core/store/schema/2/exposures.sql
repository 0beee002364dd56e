-- Who may have seen an answer on a clip. There is no reference to `clips`: a public clip can be
-- seen before it is added, and deleting a clip and adding it again makes nobody forget it.
ALTER TABLE exposures RENAME TO old_exposures;
CREATE TABLE exposures (
    clip    TEXT NOT NULL,               -- the first 16 digits of its checksum
    reader  TEXT NOT NULL,               -- empty until the viewer has said who they are
    browser TEXT NOT NULL,               -- empty once it is certain that nobody else was looking
    PRIMARY KEY (clip, reader, browser) ON CONFLICT REPLACE
) WITHOUT ROWID;

INSERT INTO exposures SELECT substr(clip_id, 1, 16), reader, '' FROM old_exposures;
DROP TABLE old_exposures;

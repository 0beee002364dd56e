-- One deletion, and every row that went with it.
CREATE TABLE bin (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    deleted_at TEXT NOT NULL,
    deleted_by TEXT NOT NULL
);

CREATE TABLE bin_rows (
    item   INTEGER NOT NULL REFERENCES bin ON DELETE CASCADE,
    source TEXT NOT NULL,                -- the table
    row    TEXT NOT NULL                 -- JSON; a patient is there in full, and bytes are in hex
);
CREATE INDEX bin_rows_by_item ON bin_rows (item, source);
CREATE INDEX bin_rows_by_source ON bin_rows (source);

-- A clip's file stays where it is until the clip is erased.
CREATE VIEW binned_files AS
SELECT item, json_extract(row, '$.file') AS file FROM bin_rows WHERE source = 'clips';

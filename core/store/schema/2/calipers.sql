CREATE TABLE calipers (
    clip_id  TEXT NOT NULL REFERENCES clips ON DELETE CASCADE,
    reader   TEXT NOT NULL,
    name     TEXT NOT NULL,              -- chosen by the browser, so that a repeat adds nothing
    frame    INTEGER NOT NULL,
    ends     TEXT NOT NULL,              -- JSON: [x0, y0, x1, y1] in pixels
    known_mm REAL,                       -- only the one that sets the scale has it
    PRIMARY KEY (clip_id, reader, name)
);

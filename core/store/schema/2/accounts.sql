-- Who has signed in. The name is theirs for good, whatever becomes of their address.
CREATE TABLE accounts (
    issuer  TEXT NOT NULL,
    subject TEXT NOT NULL,
    name    TEXT NOT NULL UNIQUE,
    PRIMARY KEY (issuer, subject)
) WITHOUT ROWID;

-- A deleted session's row is blank. It stays until its entries are swept away, and no branch shares them.
ALTER TABLE sessions ADD COLUMN deleted INTEGER NOT NULL DEFAULT 0;
CREATE INDEX deleted_sessions ON sessions (id) WHERE deleted;

-- A branch's transcript begins with the entries of others. Each row stands for those of `owner` up to
-- `last`, from where the row before it ends.
CREATE TABLE shared (
    session TEXT NOT NULL REFERENCES sessions,
    last    INTEGER NOT NULL,
    owner   TEXT NOT NULL REFERENCES sessions,
    PRIMARY KEY (session, last)
) STRICT, WITHOUT ROWID;
CREATE INDEX shared_by_owner ON shared (owner, last);

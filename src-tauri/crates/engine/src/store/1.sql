-- `record` is the truth. The other columns are copied from it, to be searched and sorted.
CREATE TABLE sessions (
    id         TEXT PRIMARY KEY,
    title      TEXT NOT NULL,
    dir        TEXT NOT NULL,
    archived   INTEGER NOT NULL,
    -- Has an open loop or is unseen, so every snapshot holds it.
    pinned     INTEGER NOT NULL,
    -- Has work that a restart would interrupt.
    working    INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    record     TEXT NOT NULL
) STRICT;
CREATE INDEX sessions_by_time ON sessions (updated_at);
CREATE INDEX pinned_sessions ON sessions (id) WHERE pinned;
CREATE INDEX working_sessions ON sessions (id) WHERE working;

CREATE TABLE entries (
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    id      INTEGER NOT NULL,
    at      INTEGER NOT NULL,
    parent  INTEGER,
    body    TEXT NOT NULL,
    kind    TEXT NOT NULL GENERATED ALWAYS AS (body ->> 'kind') STORED,
    UNIQUE (session, id)
) STRICT;
CREATE INDEX entries_by_kind ON entries (session, kind, id);

-- The trees, check results and tool results that a loop has met, for the stall rule.
CREATE TABLE seen (
    session     TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    loop        INTEGER NOT NULL,
    fingerprint INTEGER NOT NULL,
    PRIMARY KEY (session, loop, fingerprint)
) STRICT, WITHOUT ROWID;

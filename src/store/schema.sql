-- A part is the work done under one identity: one shard of one campaign.
CREATE TABLE part (
    key TEXT PRIMARY KEY,
    seed TEXT NOT NULL,
    shard TEXT NOT NULL,
    -- The part that was opened last has the greatest.
    opened INTEGER NOT NULL,
    seconds REAL NOT NULL,
    interrupted_seconds REAL NOT NULL
);

-- Settings, and the versions of tools.
CREATE TABLE fact (
    part TEXT NOT NULL,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (part, name)
) WITHOUT ROWID;

CREATE TABLE corpus (
    part TEXT NOT NULL,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (part, name)
) WITHOUT ROWID;

-- The turns that are done, from `start` to just before `stop`. Turn T of shard I/N is test T * N + I.
CREATE TABLE done (
    part TEXT NOT NULL,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL
);

-- `what` is JSON.
CREATE TABLE tally (
    part TEXT NOT NULL,
    what TEXT NOT NULL,
    value INTEGER NOT NULL
);

CREATE TABLE retired (
    part TEXT NOT NULL,
    reference TEXT NOT NULL,
    target TEXT NOT NULL,
    signature TEXT
);

-- The failures that wait to be reduced. `source` and `reference` are there if a reference itself fails.
CREATE TABLE queue (
    part TEXT NOT NULL,
    turn INTEGER NOT NULL,
    signature TEXT NOT NULL,
    target TEXT NOT NULL,
    -- reported, unconfirmed or sampled
    stage TEXT NOT NULL,
    seconds REAL NOT NULL,
    source INTEGER,
    reference TEXT
);

-- What the scheduler has learnt, the epochs that are still needed, the dates of the runs, and
-- remarks on references, as JSON.
CREATE TABLE note (
    part TEXT NOT NULL,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (part, name)
) WITHOUT ROWID;

CREATE TABLE history (
    part TEXT NOT NULL,
    seconds REAL NOT NULL,
    tests INTEGER NOT NULL,
    findings INTEGER NOT NULL
);

CREATE TABLE first_seen (
    part TEXT NOT NULL,
    signature TEXT NOT NULL,
    seconds REAL NOT NULL
);

-- Times are milliseconds since 1970, ids are 16 bytes, and hashes are 32.

CREATE TABLE state (
    clock INTEGER NOT NULL,    -- the latest audit time, below which none may go
    erasures INTEGER NOT NULL, -- how many transactions have erased something
    scrubbed INTEGER NOT NULL  -- how many of them are known to be gone from the write-ahead log
) STRICT;
INSERT INTO state VALUES (0, 0, 0);

CREATE TABLE episodes (
    id INTEGER PRIMARY KEY,
    episode_id BLOB NOT NULL UNIQUE,
    authored_by TEXT NOT NULL,
    opened_at INTEGER NOT NULL,
    seal TEXT -- JSON; null while the episode is open
) STRICT;

-- In the next three tables `id` is `episodes.id << 32 | position`, so an episode is a range of rows.

CREATE TABLE entries (
    id INTEGER PRIMARY KEY,
    entry_id BLOB NOT NULL UNIQUE,
    entry_type TEXT NOT NULL,
    provided_to TEXT NOT NULL,
    provided_at INTEGER NOT NULL,
    next_segment INTEGER NOT NULL, -- how many segments had been written by then
    content_hash BLOB,             -- null if declared incomplete
    salted INTEGER NOT NULL,
    verifiable INTEGER NOT NULL,   -- whether a copy is held, or was at the seal
    media_type TEXT,
    source_version_hash BLOB,
    resolves BLOB,
    classification TEXT,
    erased INTEGER NOT NULL,
    content_row INTEGER,           -- the first of consecutive rows of `contents`
    content_length INTEGER,
    salt_row INTEGER,
    source_row INTEGER
) STRICT;

CREATE TABLE segments (
    id INTEGER PRIMARY KEY,
    node_id BLOB NOT NULL,
    author TEXT NOT NULL,
    content_hash BLOB NOT NULL,
    ephemeral INTEGER NOT NULL
) STRICT;

CREATE TABLE signals (id INTEGER PRIMARY KEY, content_hash BLOB NOT NULL) STRICT;

-- What erasure destroys. Rows are only appended, or overwritten with zeros of the same length, and
-- have no index: anything else lets SQLite leave a stale copy behind when it moves a row.
CREATE TABLE contents (id INTEGER PRIMARY KEY, bytes BLOB NOT NULL) STRICT;
CREATE TABLE salts (id INTEGER PRIMARY KEY, bytes BLOB NOT NULL) STRICT;
CREATE TABLE sources (id INTEGER PRIMARY KEY, bytes BLOB NOT NULL) STRICT;

-- A tombstone, less the entry's hash, which only the seal fixes.
CREATE TABLE erasures (
    entry INTEGER PRIMARY KEY, -- entries.id
    tombstone_id BLOB NOT NULL,
    erased_at INTEGER NOT NULL,
    authority TEXT NOT NULL,
    request_id TEXT NOT NULL,
    erased_by TEXT NOT NULL
) STRICT;

CREATE TABLE audit (
    id INTEGER PRIMARY KEY,
    chain_key TEXT NOT NULL,
    sequence INTEGER NOT NULL,
    record TEXT NOT NULL, -- JSON
    UNIQUE (chain_key, sequence)
) STRICT;

-- In the tables below `record` is JSON, and the other columns are read from it, so they cannot
-- disagree with it.

CREATE TABLE witnesses (
    id INTEGER PRIMARY KEY,
    record TEXT NOT NULL,
    episode_id BLOB AS (unhex(record ->> '$.node_id', '-')),
    commitment_hash TEXT AS (record ->> '$.commitment_hash'),
    fingerprint TEXT AS (record ->> '$.public_key_fingerprint'),
    UNIQUE (episode_id, commitment_hash, fingerprint)
) STRICT;

CREATE TABLE links (
    id INTEGER PRIMARY KEY,
    record TEXT NOT NULL,
    link_id BLOB UNIQUE AS (unhex(record ->> '$.link.link_id', '-')),
    source BLOB AS (unhex(record ->> '$.link.source_episode', '-')),
    target BLOB AS (unhex(record ->> '$.link.target_episode', '-')),
    link_type TEXT AS (record ->> '$.link.link_type'),
    deadline TEXT AS (record ->> '$.ttl_deadline')
) STRICT;
CREATE INDEX links_by_ends ON links (source, target, link_type);
CREATE INDEX quarantine_queues ON links (source, deadline) WHERE deadline NOT NULL;

CREATE TABLE proposals (
    id INTEGER PRIMARY KEY,
    record TEXT NOT NULL,
    proposal_id BLOB UNIQUE AS (unhex(record ->> '$.proposal_id', '-'))
) STRICT;

-- Names are compared as their JSON text, which keeps every character, a NUL included.

CREATE TABLE memberships (
    id INTEGER PRIMARY KEY,
    record TEXT NOT NULL,
    record_id BLOB UNIQUE AS (unhex(record ->> '$.record_id', '-')),
    episode_id BLOB AS (unhex(record ->> '$.episode_id', '-')),
    group_system TEXT AS (record -> '$.group_system'),
    group_id TEXT AS (record -> '$.group_id'),
    active INTEGER AS (record ->> '$.superseded_by_record_id' IS NULL)
) STRICT;
CREATE INDEX memberships_by_group ON memberships (group_system, group_id);
-- The active-record index of ASTP §20 →11.1.2.
CREATE UNIQUE INDEX active_memberships ON memberships (episode_id, group_system, group_id) WHERE active;

CREATE TABLE declarations (
    id INTEGER PRIMARY KEY,
    record TEXT NOT NULL,
    group_system TEXT AS (record -> '$.group_system'),
    group_id TEXT AS (record -> '$.group_id')
) STRICT;
CREATE INDEX declarations_by_group ON declarations (group_system, group_id);

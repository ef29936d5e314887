-- What only SQLite needs for schema 3: the columns that PostgreSQL has, so that one statement serves
-- both. `../../schema/3.sql` follows. The tables of erasable values are left as they are.

-- Every write of schema 2 begins by reading this, so a program that was left running can store nothing more.
ALTER TABLE state DROP COLUMN clock;

ALTER TABLE episodes ADD COLUMN master INTEGER; -- this and the next are always null
ALTER TABLE episodes ADD COLUMN sealed BLOB;
ALTER TABLE episodes RENAME COLUMN seal TO seal_2;
ALTER TABLE episodes ADD COLUMN seal BLOB; -- JSON, which may be compressed
UPDATE episodes SET seal = CAST(seal_2 AS BLOB), seal_2 = NULL;
ALTER TABLE episodes DROP COLUMN seal_2;
CREATE INDEX open_episodes ON episodes (id) WHERE seal IS NULL;

ALTER TABLE episodes ADD COLUMN label_count INTEGER NOT NULL DEFAULT 0;
UPDATE episodes SET label_count =
    (SELECT count(*) FROM labels WHERE episode = episodes.id AND bytes != zeroblob(length(bytes)));
-- The checksum of the label with the same `id`. It is erased with that label.
CREATE TABLE label_checksums (id INTEGER PRIMARY KEY, bytes BLOB NOT NULL) STRICT;

-- `id` stays the key of these tables, since rows that are appended by it fill their pages.
ALTER TABLE entries ADD COLUMN episode INTEGER AS (id >> 32);
ALTER TABLE entries ADD COLUMN position INTEGER AS (id & 0xffffffff);
ALTER TABLE segments ADD COLUMN episode INTEGER AS (id >> 32);
ALTER TABLE segments ADD COLUMN position INTEGER AS (id & 0xffffffff);
ALTER TABLE signals ADD COLUMN episode INTEGER AS (id >> 32);
ALTER TABLE signals ADD COLUMN position INTEGER AS (id & 0xffffffff);
ALTER TABLE ledger RENAME TO ledger_2;
ALTER TABLE ledger_2 ADD COLUMN episode INTEGER AS (id >> 32);
ALTER TABLE ledger_2 ADD COLUMN position INTEGER AS (id & 0xffffffff);

ALTER TABLE entries RENAME COLUMN content_row TO content;
ALTER TABLE entries RENAME COLUMN salt_row TO salt;
ALTER TABLE entries RENAME COLUMN source_row TO source;
ALTER TABLE entries RENAME COLUMN title_row TO title;
ALTER TABLE segments RENAME COLUMN content_row TO content;
ALTER TABLE segments RENAME COLUMN salt_row TO salt;
ALTER TABLE signals RENAME COLUMN content_row TO content;
ALTER TABLE signals RENAME COLUMN salt_row TO salt;

ALTER TABLE erasures RENAME TO erasures_2;
CREATE TABLE erasures (
    episode INTEGER NOT NULL,
    track TEXT NOT NULL,
    position INTEGER NOT NULL,
    tombstone_id BLOB NOT NULL,
    entry_hash BLOB,
    earlier_tombstone_id BLOB,
    erased_at INTEGER NOT NULL,
    authority TEXT NOT NULL,
    request_id TEXT NOT NULL,
    erased_by TEXT NOT NULL,
    master INTEGER, -- always null
    PRIMARY KEY (episode, track, position)
) STRICT, WITHOUT ROWID;
INSERT INTO erasures
    SELECT place >> 32, track, place & 0xffffffff, tombstone_id, entry_hash, earlier_tombstone_id, erased_at,
        authority, request_id, erased_by, NULL
    FROM erasures_2;
DROP TABLE erasures_2;

-- `migration.rs` moves the records over, compressed.
ALTER TABLE audit RENAME TO audit_2;
CREATE TABLE audit (
    id INTEGER PRIMARY KEY,
    chain BLOB NOT NULL, -- a hash of the chain's key
    sequence INTEGER NOT NULL,
    delta_type TEXT NOT NULL,
    written_at INTEGER NOT NULL,
    record BLOB NOT NULL,
    UNIQUE (chain, sequence)
) STRICT;

-- A leaf is here only within the transaction that makes it.
CREATE TABLE log_queue (
    id INTEGER PRIMARY KEY,
    position INTEGER NOT NULL,
    episode_id BLOB NOT NULL,
    erased_id BLOB,
    hash BLOB,
    nodes BLOB NOT NULL,
    anchored_at INTEGER
) STRICT;

-- Erasable values that come and go. A slot is overwritten in place, with zeros or with the next value.
CREATE TABLE slots (id INTEGER PRIMARY KEY, bytes BLOB NOT NULL) STRICT;
CREATE TABLE free_slots (size INTEGER, slot INTEGER, PRIMARY KEY (size, slot)) STRICT, WITHOUT ROWID;

-- Below, the other columns are taken from the JSON in `record`. `in_group` is a hash of a group's names.

ALTER TABLE witnesses RENAME TO witnesses_2;
CREATE TABLE witnesses (
    id INTEGER PRIMARY KEY,
    episode_id BLOB NOT NULL,
    commitment_hash BLOB NOT NULL,
    fingerprint BLOB NOT NULL,
    record TEXT NOT NULL,
    UNIQUE (episode_id, commitment_hash, fingerprint)
) STRICT;
INSERT INTO witnesses SELECT id, episode_id, unhex(commitment_hash), unhex(fingerprint), record FROM witnesses_2;
DROP TABLE witnesses_2;

ALTER TABLE links RENAME TO links_2;
CREATE TABLE links (
    id INTEGER PRIMARY KEY,
    link_id BLOB NOT NULL UNIQUE,
    source BLOB NOT NULL,
    target BLOB NOT NULL,
    link_type TEXT NOT NULL,
    has_deadline INTEGER NOT NULL,
    record TEXT NOT NULL
) STRICT;
INSERT INTO links SELECT id, link_id, source, target, link_type, deadline NOT NULL, record FROM links_2;
DROP TABLE links_2;
CREATE INDEX links_by_ends ON links (source, target);
CREATE INDEX quarantine_queues ON links (source) WHERE has_deadline;

ALTER TABLE proposals RENAME TO proposals_2;
CREATE TABLE proposals (id INTEGER PRIMARY KEY, proposal_id BLOB NOT NULL UNIQUE, record TEXT NOT NULL) STRICT;
INSERT INTO proposals SELECT id, proposal_id, record FROM proposals_2;
DROP TABLE proposals_2;

-- `migration.rs` moves the rows of these two, since it takes a hash.

ALTER TABLE memberships RENAME TO memberships_2;
DROP INDEX memberships_by_group;
DROP INDEX active_memberships;
CREATE TABLE memberships (
    id INTEGER PRIMARY KEY,
    record_id BLOB NOT NULL UNIQUE,
    episode_id BLOB NOT NULL,
    in_group BLOB NOT NULL,
    active INTEGER NOT NULL,
    record TEXT NOT NULL
) STRICT;
CREATE INDEX memberships_by_group ON memberships (in_group);
-- The active-record index of ASTP §20 →11.1.2.
CREATE UNIQUE INDEX active_memberships ON memberships (episode_id, in_group) WHERE active;

ALTER TABLE declarations RENAME TO declarations_2;
DROP INDEX declarations_by_group;
CREATE TABLE declarations (id INTEGER PRIMARY KEY, in_group BLOB NOT NULL, record TEXT NOT NULL) STRICT;
CREATE INDEX declarations_by_group ON declarations (in_group);

-- What schema 3 adds to both databases. Write types in capitals, from these five:
--
--              INTEGER  BOOLEAN  TEXT   BLOB   UUID
-- SQLite       INTEGER  INTEGER  TEXT   BLOB   BLOB
-- PostgreSQL   bigint   boolean  bytea  bytea  uuid
--
-- PostgreSQL is not told STRICT or WITHOUT ROWID. Times are milliseconds since 1970.

ALTER TABLE episodes ADD COLUMN conversation INTEGER; -- the `id` of its conversation's first episode
ALTER TABLE episodes ADD COLUMN active_at INTEGER;    -- when a turn last arrived through a service
ALTER TABLE episodes ADD COLUMN has_unread_input BOOLEAN NOT NULL DEFAULT false;
ALTER TABLE episodes ADD COLUMN begun_under INTEGER NOT NULL DEFAULT 2;
CREATE INDEX episodes_by_conversation ON episodes (conversation) WHERE conversation IS NOT NULL;
CREATE INDEX episodes_by_time ON episodes ((coalesce(first_turn_at, opened_at)), id);
CREATE INDEX episodes_by_activity ON episodes (active_at) WHERE seal IS NULL AND active_at IS NOT NULL;

-- An episode's head: where each of its lists ends.
ALTER TABLE episodes ADD COLUMN entries INTEGER NOT NULL DEFAULT 0;
ALTER TABLE episodes ADD COLUMN segments INTEGER NOT NULL DEFAULT 0;
ALTER TABLE episodes ADD COLUMN signals INTEGER NOT NULL DEFAULT 0;
ALTER TABLE episodes ADD COLUMN messages INTEGER NOT NULL DEFAULT 0;
ALTER TABLE episodes ADD COLUMN calls INTEGER NOT NULL DEFAULT 0;
ALTER TABLE episodes ADD COLUMN last_call INTEGER;
ALTER TABLE episodes ADD COLUMN erasure_note TEXT; -- JSON
ALTER TABLE episodes ADD COLUMN operations INTEGER NOT NULL DEFAULT 0;
ALTER TABLE episodes ADD COLUMN next_handle INTEGER NOT NULL DEFAULT 0;
ALTER TABLE episodes ADD COLUMN audit_sequence INTEGER NOT NULL DEFAULT 0;
ALTER TABLE episodes ADD COLUMN audit_hash BLOB;
ALTER TABLE episodes ADD COLUMN audit_at INTEGER;
ALTER TABLE episodes ADD COLUMN edge BLOB; -- if null in an open episode, its turns give it
DROP TABLE tips;

ALTER TABLE entries ADD COLUMN role TEXT;
ALTER TABLE entries ADD COLUMN aged_from INTEGER; -- when retention counts from, if not its own time
ALTER TABLE segments ADD COLUMN aged_from INTEGER;
ALTER TABLE signals ADD COLUMN aged_from INTEGER;
ALTER TABLE segments ADD COLUMN call BLOB; -- in place of `inputs_hash`
ALTER TABLE signals ADD COLUMN call BLOB;

-- A row holds the operations from `position` on, as `rows/ledger.rs` packs them.
CREATE TABLE ledger (
    episode INTEGER NOT NULL,
    position INTEGER NOT NULL,
    operations BLOB NOT NULL,
    PRIMARY KEY (episode, position)
) STRICT;

CREATE TABLE calls (
    episode INTEGER NOT NULL,
    position INTEGER NOT NULL,
    record BLOB NOT NULL,
    fingerprints INTEGER, -- an erasable value, kept like a salt
    PRIMARY KEY (episode, position)
) STRICT;

CREATE TABLE call_keys (
    key BLOB NOT NULL, -- a hash, keyed by the store's secret
    episode INTEGER NOT NULL,
    position INTEGER NOT NULL,
    expires_at INTEGER,
    PRIMARY KEY (key, episode, position)
) STRICT, WITHOUT ROWID;
CREATE INDEX call_keys_by_expiry ON call_keys (expires_at) WHERE expires_at IS NOT NULL;

-- In the next two tables `master` and `sealed` stand for an erasable value: see `Sealed` in `driver.rs`.

CREATE TABLE store_secret (
    name BLOB PRIMARY KEY,
    master INTEGER NOT NULL,
    sealed BLOB NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE waiting (
    name BLOB PRIMARY KEY, -- a hash of the call's id
    arrived_at INTEGER NOT NULL,
    due INTEGER NOT NULL,
    length INTEGER NOT NULL,
    master INTEGER NOT NULL,
    sealed BLOB NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX waiting_by_due ON waiting (due);

-- The checkpoints that an authority stamped, or that witnesses cosigned. Rows are only appended.
CREATE TABLE log_stamps (
    is_cosigned BOOLEAN NOT NULL,
    size INTEGER NOT NULL,
    note TEXT NOT NULL,
    token BLOB,
    PRIMARY KEY (is_cosigned, size)
) STRICT;
INSERT INTO log_stamps SELECT true, size, note, NULL FROM log_checkpoints WHERE has_quorum;

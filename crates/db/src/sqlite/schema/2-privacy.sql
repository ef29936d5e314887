-- `bytes` is the hold as JSON. It is erasable, like `labels`.
CREATE TABLE holds (id INTEGER PRIMARY KEY, name TEXT NOT NULL, bytes BLOB NOT NULL) STRICT;

-- How many of the erasures the file has been rebuilt since.
ALTER TABLE state ADD COLUMN compacted INTEGER NOT NULL DEFAULT 0;

-- The record of a tombstone, as `packed.rs` writes it. `record` is then JSON's null.
ALTER TABLE audit ADD COLUMN packed BLOB;

-- Whether the log has its seal, and the backup that this store was restored from did not.
ALTER TABLE episodes ADD COLUMN seal_is_lost INTEGER NOT NULL DEFAULT 0;

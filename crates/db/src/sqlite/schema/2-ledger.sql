-- The write intent log (ASTP §12), numbered like `entries`. It is never backfilled.
CREATE TABLE ledger (
    id INTEGER PRIMARY KEY,
    intent_id BLOB NOT NULL,
    operation TEXT NOT NULL,
    node_id BLOB NOT NULL,
    committed_at INTEGER NOT NULL,
    leaf_hash BLOB,
    pre_state_hash BLOB, -- for a segment, these two are the spine roots of its delta (§7.1)
    post_state_hash BLOB
) STRICT;

-- The right edge of each open episode's spine, from which an append takes O(log n).
CREATE TABLE tips (episode INTEGER PRIMARY KEY, leaf_count INTEGER NOT NULL, peaks BLOB NOT NULL) STRICT;

ALTER TABLE episodes ADD COLUMN workspace_id TEXT; -- null if begun under schema 1
ALTER TABLE episodes ADD COLUMN awaits_witnesses INTEGER NOT NULL DEFAULT 0;

-- An entry erased in an open episode has a tombstone at once, and another if the seal moves its hash.
ALTER TABLE erasures ADD COLUMN entry_hash BLOB;
ALTER TABLE erasures ADD COLUMN earlier_tombstone_id BLOB;

-- The transparency log. Rows of `log_leaves` are only ever appended.

CREATE TABLE log_leaves (
    position INTEGER PRIMARY KEY,
    episode_id BLOB NOT NULL,
    erased_id BLOB,      -- null for a seal
    hash BLOB,           -- of the anchor or the tombstone; null where a source or label was forgotten
    nodes BLOB NOT NULL, -- the subtrees that end with this leaf, from height 1 up
    anchored_at INTEGER  -- with its episode's row, this opens a seal's anchor
) STRICT;
CREATE INDEX log_leaves_by_episode ON log_leaves (episode_id);

-- One row, once the log has a key. The private half is a file.
CREATE TABLE log_identity (
    id INTEGER PRIMARY KEY CHECK (id = 0) DEFAULT 0,
    default_origin TEXT NOT NULL,
    public_key BLOB NOT NULL
) STRICT, WITHOUT ROWID;

-- The newest cosigned checkpoint, and the newest that met the policy's quorum.
CREATE TABLE log_checkpoints (
    size INTEGER PRIMARY KEY,
    note TEXT NOT NULL,
    has_quorum INTEGER NOT NULL
) STRICT;

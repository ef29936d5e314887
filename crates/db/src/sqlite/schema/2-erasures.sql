-- A message can be erased as well as an entry.

ALTER TABLE erasures RENAME TO erasures_1;
CREATE TABLE erasures (
    track TEXT NOT NULL,    -- the table of what was erased: entries, segments or signals
    place INTEGER NOT NULL, -- its `id` there
    tombstone_id BLOB NOT NULL,
    erased_at INTEGER NOT NULL,
    authority TEXT NOT NULL,
    request_id TEXT NOT NULL,
    erased_by TEXT NOT NULL,
    PRIMARY KEY (track, place)
) STRICT, WITHOUT ROWID;
INSERT INTO erasures (track, place, tombstone_id, erased_at, authority, request_id, erased_by)
    SELECT 'entries', entry, tombstone_id, erased_at, authority, request_id, erased_by FROM erasures_1;
DROP TABLE erasures_1;

-- The file's schema cookie when it was last known to hold no stale copy of a row. `VACUUM` changes
-- the cookie, so a difference shows that another program has rebuilt the file.
ALTER TABLE state ADD COLUMN clean_cookie INTEGER;

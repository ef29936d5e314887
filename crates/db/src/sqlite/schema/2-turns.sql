-- Times, titles and messages. A `time_source` is 'given' or 'recorded'; null if written under schema 1.

ALTER TABLE episodes ADD COLUMN first_turn_at INTEGER;
ALTER TABLE episodes ADD COLUMN first_turn_source TEXT;
UPDATE episodes SET first_turn_at = (SELECT provided_at FROM entries WHERE entries.id = episodes.id << 32);

ALTER TABLE entries ADD COLUMN time_source TEXT;
ALTER TABLE entries ADD COLUMN title_row INTEGER;
CREATE TABLE titles (id INTEGER PRIMARY KEY, bytes BLOB NOT NULL) STRICT; -- erasable, like `sources`

-- Segments and signals come to have the same columns, since either can be a message.

ALTER TABLE segments ADD COLUMN signal INTEGER NOT NULL DEFAULT 0;
ALTER TABLE segments ADD COLUMN schema_version TEXT NOT NULL DEFAULT '1.0.0';
ALTER TABLE segments ADD COLUMN written_at INTEGER;
ALTER TABLE segments ADD COLUMN time_source TEXT;
ALTER TABLE segments ADD COLUMN next_entry INTEGER NOT NULL DEFAULT 0;
ALTER TABLE segments ADD COLUMN next_segment INTEGER NOT NULL DEFAULT 0;
ALTER TABLE segments ADD COLUMN text_hash BLOB; -- null unless it is a message, like those below
ALTER TABLE segments ADD COLUMN inputs_hash BLOB;
ALTER TABLE segments ADD COLUMN content_row INTEGER;
ALTER TABLE segments ADD COLUMN content_length INTEGER;
ALTER TABLE segments ADD COLUMN salt_row INTEGER;
ALTER TABLE segments ADD COLUMN erased INTEGER NOT NULL DEFAULT 0;
CREATE INDEX segments_by_id ON segments (node_id);

ALTER TABLE signals RENAME TO signals_1;
CREATE TABLE signals (
    id INTEGER PRIMARY KEY,
    node_id BLOB NOT NULL UNIQUE,
    author TEXT NOT NULL DEFAULT '',
    content_hash BLOB NOT NULL,
    ephemeral INTEGER NOT NULL DEFAULT 0,
    signal INTEGER NOT NULL DEFAULT 1,
    schema_version TEXT NOT NULL DEFAULT '1.0.0',
    written_at INTEGER,
    time_source TEXT,
    next_entry INTEGER NOT NULL DEFAULT 0,
    next_segment INTEGER NOT NULL DEFAULT 0,
    text_hash BLOB,
    inputs_hash BLOB,
    content_row INTEGER,
    content_length INTEGER,
    salt_row INTEGER,
    erased INTEGER NOT NULL DEFAULT 0
) STRICT;
INSERT INTO signals (id, node_id, content_hash) SELECT id, randomblob(16), content_hash FROM signals_1;
DROP TABLE signals_1;

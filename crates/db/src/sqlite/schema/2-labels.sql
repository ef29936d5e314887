-- `bytes` is `key=value`. It is erasable, like `sources`, and so has no index.
CREATE TABLE labels (id INTEGER PRIMARY KEY, episode INTEGER NOT NULL, bytes BLOB NOT NULL) STRICT;
CREATE INDEX labels_by_episode ON labels (episode);

-- The trees of large sealed episodes, in blocks. They can be rebuilt, so any row may be deleted.
CREATE TABLE trees (
    episode INTEGER NOT NULL,
    track TEXT NOT NULL,
    number INTEGER NOT NULL,
    bytes BLOB NOT NULL,
    UNIQUE (episode, track, number)
) STRICT;

-- Times are milliseconds since 1970. Users' text and JSON are UTF-8 in `bytea`, since `text` cannot hold
-- a NUL and depends on the database's encoding. Every column named `sealed` is encrypted by the client.

CREATE TABLE state (version bigint NOT NULL, store_id uuid NOT NULL);

-- The master keys that are not destroyed yet. The last is in use; nothing needs a retired one.
CREATE TABLE masters (
    master bigint PRIMARY KEY,
    fingerprint bytea NOT NULL,
    retired boolean NOT NULL DEFAULT false
);

CREATE TABLE episodes (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    episode_id uuid NOT NULL UNIQUE,
    authored_by bytea NOT NULL,
    opened_at bigint NOT NULL,
    first_turn_at bigint,
    first_turn_source text,
    workspace_id bytea,
    seal bytea,
    awaits_witnesses boolean NOT NULL DEFAULT false,
    seal_is_lost boolean NOT NULL DEFAULT false,
    master bigint NOT NULL,
    sealed bytea NOT NULL -- the episode's key, under `master`
);
CREATE INDEX ON episodes (master);
CREATE INDEX ON episodes (id) WHERE seal IS NULL;

-- In the next three tables `content`, `salt`, `source` and `title` are handles in `secrets`.

CREATE TABLE entries (
    episode bigint,
    position bigint,
    entry_id uuid NOT NULL UNIQUE,
    entry_type text NOT NULL,
    provided_to bytea NOT NULL,
    provided_at bigint NOT NULL,
    time_source text,
    next_segment bigint NOT NULL,
    content_hash bytea,
    salted boolean NOT NULL,
    verifiable boolean NOT NULL,
    media_type bytea,
    source_version_hash bytea,
    resolves uuid,
    classification bytea,
    erased boolean NOT NULL,
    content bigint,
    content_length bigint,
    salt bigint,
    source bigint,
    title bigint,
    PRIMARY KEY (episode, position)
);

CREATE TABLE segments (
    episode bigint,
    position bigint,
    node_id uuid NOT NULL UNIQUE,
    signal boolean NOT NULL,
    ephemeral boolean NOT NULL,
    author bytea NOT NULL,
    schema_version bytea NOT NULL,
    content_hash bytea NOT NULL,
    written_at bigint,
    time_source text,
    next_entry bigint NOT NULL,
    next_segment bigint NOT NULL,
    text_hash bytea,
    inputs_hash bytea,
    erased boolean NOT NULL,
    content bigint,
    content_length bigint,
    salt bigint,
    PRIMARY KEY (episode, position)
);

CREATE TABLE signals (LIKE segments INCLUDING ALL);

CREATE TABLE secrets (
    episode bigint,
    handle bigint,
    chunk bigint,
    sealed bytea NOT NULL, -- under the episode's key
    PRIMARY KEY (episode, handle, chunk)
);
-- Ciphertext does not compress.
ALTER TABLE secrets ALTER COLUMN sealed SET STORAGE EXTERNAL;

CREATE TABLE labels (
    episode bigint,
    tag bytea,             -- a hash of the label, keyed by a master key
    sealed bytea NOT NULL, -- under the episode's key
    PRIMARY KEY (episode, tag)
);
CREATE INDEX ON labels (tag);

CREATE TABLE erasures (
    episode bigint,
    track text,
    position bigint,
    tombstone_id uuid NOT NULL,
    entry_hash bytea,
    earlier_tombstone_id uuid,
    erased_at bigint NOT NULL,
    authority bytea NOT NULL,
    request_id bytea NOT NULL,
    erased_by bytea NOT NULL,
    master bigint, -- it is final once this key is destroyed; null if the server never had a value
    PRIMARY KEY (episode, track, position)
);
CREATE INDEX ON erasures (master);

CREATE TABLE ledger (
    episode bigint,
    position bigint,
    intent_id uuid NOT NULL,
    operation text NOT NULL,
    node_id uuid NOT NULL,
    committed_at bigint NOT NULL,
    leaf_hash bytea,
    pre_state_hash bytea,
    post_state_hash bytea,
    PRIMARY KEY (episode, position)
);

CREATE TABLE tips (episode bigint PRIMARY KEY, leaf_count bigint NOT NULL, peaks bytea NOT NULL);

CREATE TABLE trees (
    episode bigint,
    track text,
    number bigint,
    bytes bytea NOT NULL,
    PRIMARY KEY (episode, track, number)
);

CREATE TABLE audit (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    chain bytea NOT NULL, -- a hash of the chain's key, which may be too long for an index
    chain_key bytea NOT NULL,
    sequence bigint NOT NULL,
    delta_type bytea NOT NULL,
    at bigint NOT NULL,
    record bytea NOT NULL,
    UNIQUE (chain, sequence)
);

-- A leaf is in `log_queue` from the commit of its seal or erasure until it is numbered.
CREATE TABLE log_leaves (
    position bigint PRIMARY KEY,
    episode_id uuid NOT NULL,
    erased_id uuid,
    hash bytea,
    nodes bytea NOT NULL,
    anchored_at bigint
);
CREATE INDEX ON log_leaves (episode_id);
CREATE TABLE log_queue (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, LIKE log_leaves);
CREATE INDEX ON log_queue (episode_id);

CREATE TABLE log_identity (default_origin bytea NOT NULL, public_key bytea NOT NULL);
CREATE UNIQUE INDEX ON log_identity ((true));
CREATE TABLE log_checkpoints (size bigint PRIMARY KEY, note bytea NOT NULL, has_quorum boolean NOT NULL);

CREATE TABLE settings (name text PRIMARY KEY, value bytea NOT NULL);
CREATE TABLE receipts (key bytea PRIMARY KEY, note bytea NOT NULL);

-- These two belong to no episode, so they lie directly under a master key. `name` is a hash.

CREATE TABLE holds (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name bytea NOT NULL UNIQUE,
    master bigint NOT NULL,
    sealed bytea NOT NULL
);
CREATE TABLE parked (LIKE holds INCLUDING ALL, due timestamptz NOT NULL);
CREATE INDEX ON parked (due);

-- Below, the other columns are taken from the JSON in `record`. `in_group` is a hash of a group's names.

CREATE TABLE witnesses (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    episode_id uuid NOT NULL,
    commitment_hash bytea NOT NULL,
    fingerprint bytea NOT NULL,
    record bytea NOT NULL,
    UNIQUE (episode_id, commitment_hash, fingerprint)
);

CREATE TABLE links (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    link_id uuid NOT NULL UNIQUE,
    source uuid NOT NULL,
    target uuid NOT NULL,
    link_type text NOT NULL,
    has_deadline boolean NOT NULL,
    record bytea NOT NULL
);
CREATE INDEX ON links (source, target);
CREATE INDEX ON links (source) WHERE has_deadline;

CREATE TABLE proposals (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    proposal_id uuid NOT NULL UNIQUE,
    record bytea NOT NULL
);

CREATE TABLE memberships (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    record_id uuid NOT NULL UNIQUE,
    episode_id uuid NOT NULL,
    in_group bytea NOT NULL,
    active boolean NOT NULL,
    record bytea NOT NULL
);
CREATE INDEX ON memberships (episode_id);
CREATE INDEX ON memberships (in_group);
-- The active-record index of ASTP section 20, at 11.1.2.
CREATE UNIQUE INDEX ON memberships (episode_id, in_group) WHERE active;

CREATE TABLE declarations (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    in_group bytea NOT NULL,
    record bytea NOT NULL
);
CREATE INDEX ON declarations (in_group);

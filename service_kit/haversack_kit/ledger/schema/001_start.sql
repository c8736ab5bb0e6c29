CREATE TABLE @migrations (name $name PRIMARY KEY);

-- One row. head.py says what its columns mean.
CREATE TABLE @head (
    id $name NOT NULL,
    position BIGINT NOT NULL DEFAULT 0,
    floor BIGINT NOT NULL DEFAULT 0,
    opened_at BIGINT NOT NULL DEFAULT 0,
    began_ms BIGINT NOT NULL DEFAULT 0,
    whole_ms BIGINT NOT NULL DEFAULT 0,
    is_opening SMALLINT NOT NULL DEFAULT 1
);

-- Each connection that an archiver has written with, and the last position that it wrote.
CREATE TABLE @terms (id $name PRIMARY KEY, last_position BIGINT NOT NULL);

-- The feed. page.py says what its columns mean, and each service adds some.
CREATE TABLE @rows (
    position $position NOT NULL,
    entry_ms BIGINT NOT NULL,
    entry_seq BIGINT NOT NULL,
    digest BIGINT NOT NULL,
    number INTEGER NOT NULL,
    kind SMALLINT NOT NULL,
    standing SMALLINT NOT NULL,
    outbox $name NOT NULL,
    body $bytes NOT NULL,
    PRIMARY KEY (position)
) $partitioned;
CREATE INDEX @rows_by_outbox ON @rows (outbox, entry_ms);

-- The last entry that was taken from each outbox, and the position at which that was done.
CREATE TABLE @cursors (
    outbox $name PRIMARY KEY,
    entry_ms BIGINT NOT NULL,
    entry_seq BIGINT NOT NULL,
    digest BIGINT NOT NULL,
    position BIGINT NOT NULL
);
CREATE INDEX @cursors_by_position ON @cursors (position);

-- These two are on the feed too. Here they outlast retention.
CREATE TABLE @publications (version BIGINT PRIMARY KEY, body $bytes NOT NULL);
CREATE TABLE @gaps (from_ms BIGINT NOT NULL, until_ms BIGINT NOT NULL);

-- A row is one status of a roll, a change of pity or an erasure. Its outbox is its owner's bucket.
ALTER TABLE @rows ADD COLUMN owner $name;
ALTER TABLE @rows ADD COLUMN time_us BIGINT;
ALTER TABLE @rows ADD COLUMN roll_id $name;
ALTER TABLE @rows ADD COLUMN status SMALLINT;
ALTER TABLE @rows ADD COLUMN receiver $name;
ALTER TABLE @rows ADD COLUMN origin $name;
CREATE INDEX @rows_by_owner ON @rows (owner, kind, time_us);
CREATE INDEX @rows_by_roll ON @rows (roll_id);
-- The grants that one player drew for another, from which an erasure takes the receiver's id.
CREATE INDEX @rows_by_receiver ON @rows (receiver) WHERE kind = 3 AND receiver <> owner;

-- What the inventory answered to a roll that has a once key, for as long as a repeat gets that.
CREATE TABLE @answers (
    owner $name NOT NULL,
    roll_id $name NOT NULL,
    expires_at_ms BIGINT NOT NULL,
    body $bytes NOT NULL,
    PRIMARY KEY (owner, roll_id)
);
CREATE INDEX @answers_by_expiry ON @answers (expires_at_ms);

-- Where the record is cut. cuts.py has the names.
CREATE TABLE @cuts (name $name PRIMARY KEY, searched BIGINT NOT NULL, position BIGINT NOT NULL);

-- Daily totals, which name no player, so erasure and retention leave them. totals.py says what a case is.
CREATE TABLE @cases (
    id BIGINT PRIMARY KEY,
    origin $name NOT NULL,
    day BIGINT NOT NULL,
    version BIGINT NOT NULL,
    circumstances $bytes NOT NULL,
    draws BIGINT NOT NULL
);
CREATE INDEX @cases_by_origin ON @cases (origin, day, version);
CREATE TABLE @hits (
    case_id BIGINT NOT NULL,
    definition $name NOT NULL,
    draws BIGINT NOT NULL,
    amount $amount NOT NULL,
    PRIMARY KEY (case_id, definition)
);

-- A row is one status of a roll, a change of pity or an erasure. Its outbox is its owner's bucket.
ALTER TABLE @rows ADD COLUMN owner $name;
ALTER TABLE @rows ADD COLUMN time_us BIGINT;
ALTER TABLE @rows ADD COLUMN roll_id $name;
ALTER TABLE @rows ADD COLUMN status SMALLINT;
ALTER TABLE @rows ADD COLUMN receiver $name;
ALTER TABLE @rows ADD COLUMN origin $name;
CREATE INDEX @rows_by_owner ON @rows (owner, kind, time_us);
CREATE INDEX @rows_by_roll ON @rows (roll_id);

-- Up to which position rolls may be missing, and how far retention has looked for them. cuts.py has the names.
CREATE TABLE @cuts (name $name PRIMARY KEY, position BIGINT NOT NULL, searched BIGINT NOT NULL);

-- Daily totals, which name no player, so erasure and retention leave them. totals.py says what a case is.
CREATE TABLE @cases (
    id BIGINT PRIMARY KEY,
    origin $name NOT NULL,
    day BIGINT NOT NULL,
    version BIGINT NOT NULL,
    context $bytes NOT NULL,
    draws BIGINT NOT NULL
);
CREATE INDEX @cases_by_origin ON @cases (origin, day);
CREATE TABLE @hits (
    case_id BIGINT NOT NULL,
    definition $name NOT NULL,
    draws BIGINT NOT NULL,
    amount $amount NOT NULL,
    PRIMARY KEY (case_id, definition)
);

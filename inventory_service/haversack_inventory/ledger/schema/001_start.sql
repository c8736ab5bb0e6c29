-- A row is one event, and its outbox is its owner.
ALTER TABLE @rows ADD COLUMN time_ms BIGINT;
ALTER TABLE @rows ADD COLUMN definition $name;
ALTER TABLE @rows ADD COLUMN item_id $name;
ALTER TABLE @rows ADD COLUMN related_id $name;
ALTER TABLE @rows ADD COLUMN roll_id $name;
-- Only a source or a sink has these two.
ALTER TABLE @rows ADD COLUMN cause $name;
ALTER TABLE @rows ADD COLUMN amount BIGINT;
CREATE INDEX @rows_of_economy ON @rows (definition, time_ms) WHERE cause IS NOT NULL;
CREATE INDEX @rows_by_definition ON @rows (outbox, definition, entry_ms);
CREATE INDEX @rows_by_item ON @rows (item_id, entry_ms);
CREATE INDEX @rows_by_related_item ON @rows (related_id, entry_ms) WHERE related_id IS NOT NULL;
CREATE INDEX @rows_by_roll ON @rows (roll_id) WHERE roll_id IS NOT NULL;

-- What each owner has, by its events. There is no row for an amount of 0.
CREATE TABLE @holdings (
    owner $name NOT NULL,
    definition $name NOT NULL,
    amount $amount NOT NULL,
    PRIMARY KEY (owner, definition)
);
CREATE INDEX @holdings_by_amount ON @holdings (definition, amount);

-- Every change of a holding, by day. It names no owner, so erasure and retention leave it. sums.py has the flows.
CREATE TABLE @totals (
    definition $name NOT NULL,
    day BIGINT NOT NULL,
    flow SMALLINT NOT NULL,
    cause $name NOT NULL,
    amount $amount NOT NULL,
    PRIMARY KEY (definition, day, flow, cause)
);
CREATE INDEX @totals_by_day ON @totals (day);

-- What was given less what was received, for the exchanges in which that is not 0.
CREATE TABLE @unmatched (
    giver $name NOT NULL,
    receiver $name NOT NULL,
    request_id $name NOT NULL,
    definition $name NOT NULL,
    amount $amount NOT NULL,
    time_ms BIGINT NOT NULL,
    PRIMARY KEY (giver, receiver, request_id, definition)
);

-- Each id's latest life, when the archiver must look at it again, and before when its history is missing.
-- `folded` is the id without letter case.
CREATE TABLE @lives (
    owner $name PRIMARY KEY,
    folded $name NOT NULL,
    created_at_ms BIGINT NOT NULL DEFAULT 0,
    expires_at_ms BIGINT NOT NULL DEFAULT 0,
    ended_at_ms BIGINT,
    review_at_ms BIGINT,
    cut_before_ms BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX @lives_by_folded ON @lives (folded);
CREATE INDEX @lives_by_review ON @lives (review_at_ms) WHERE review_at_ms IS NOT NULL;
CREATE INDEX @lives_by_end ON @lives (ended_at_ms) WHERE ended_at_ms IS NOT NULL;

-- These find the rows that a page has just brought to 0.
CREATE INDEX @holdings_at_zero ON @holdings (owner) WHERE amount = 0;
CREATE INDEX @totals_at_zero ON @totals (day) WHERE amount = 0;
CREATE INDEX @unmatched_at_zero ON @unmatched (time_ms) WHERE amount = 0;

-- Every kind of source, with workers wherever they are allowed.
\set SHOW_CONTEXT never
SET max_parallel_workers_per_gather = 2;
SET min_parallel_table_scan_size = 0;

-- 3,000 messages in chains of five, for 1,000 orders.
CREATE TABLE messages AS
SELECT n AS id, 'm' || n AS message, CASE WHEN n % 5 <> 1 THEN 'm' || n - 1 END AS reply_to,
       'o' || (n - 1) / 3 AS order_id
FROM generate_series(1, 3000) AS n;

CREATE FUNCTION found(source text) RETURNS text LANGUAGE sql AS $$
    SELECT string_agg(format('%s: %s of %s', rule, instances, non_null_events), ', ')
    FROM eventmine.correlation_rules(source)
$$;

CREATE TEMP TABLE temporary_copy AS TABLE messages;
CREATE VIEW renamed AS SELECT * FROM messages;
CREATE MATERIALIZED VIEW materialized AS TABLE messages;
CREATE SCHEMA "My Logs";
CREATE TABLE "My Logs"."Év; (1)" AS TABLE messages;

CREATE TABLE parted (LIKE messages) PARTITION BY HASH (id);
CREATE TABLE parted_0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE parted_1 (order_id text, reply_to text, message text, id int);
ALTER TABLE parted ATTACH PARTITION parted_1 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO parted TABLE messages;

CREATE TABLE parent AS SELECT * FROM messages WHERE id % 2 = 0;
CREATE TABLE child (extra int) INHERITS (parent);
INSERT INTO child SELECT * FROM messages WHERE id % 2 = 1;

CREATE TABLE altered AS SELECT 0 AS dropped, * FROM messages;
ALTER TABLE altered DROP dropped, ADD all_null text;

SELECT source, found(source)
FROM unnest(ARRAY[
    'messages', 'PUBLIC.Messages', 'temporary_copy', 'renamed', 'materialized',
    '"My Logs"."Év; (1)"', 'parted', 'parent', 'altered', 'TABLE messages;',
    'SELECT*FROM"messages"', '(SELECT * FROM messages ORDER BY id DESC) -- all',
    'WITH m AS MATERIALIZED (TABLE messages) TABLE m', 'SELECT * FROM messages WHERE id <= 1500',
    'SELECT * FROM messages WHERE false', 'SELECT FROM messages', $$VALUES ('a'), ('a')$$
]) AS source;

-- Nothing to count
CREATE TABLE empty (LIKE messages);
SELECT * FROM eventmine.attribute_profile('empty', attributes => '{id}');
SELECT * FROM eventmine.attribute_profile('altered', attributes => '{all_null,id}');
SELECT * FROM eventmine.rule_stats('empty', 'message = reply_to');
SELECT * FROM eventmine.correlation_plan('empty', groups => 2);
SELECT * FROM eventmine.process_instances('empty', 'order_id', order_by => '{message,id}');
SELECT eventmine.distinct_ratio(id), eventmine.shared_ratio(id, id), eventmine.pi_ratio(id, id)
FROM empty;

-- The caller's snapshot: its own changes, but not those of the statement that is running.
BEGIN;
DELETE FROM messages WHERE id > 300;
SELECT found('messages');
WITH gone AS (DELETE FROM messages RETURNING 1)
SELECT (SELECT count(*) FROM gone) AS deleted, non_null_events
FROM eventmine.attribute_profile('messages', attributes => '{id}');
ROLLBACK;

-- Source order is physical order, whatever indexes and settings there are.
CREATE TABLE shuffled (k int PRIMARY KEY);
INSERT INTO shuffled VALUES (3), (1), (2);
VACUUM shuffled;
SET enable_seqscan = off;
SELECT * FROM eventmine.correlate('shuffled', 'k', event_id => 'k');
SELECT * FROM eventmine.correlate('TABLE shuffled ORDER BY k DESC', 'k', event_id => 'k');
SET enable_bitmapscan = off;
SELECT * FROM eventmine.correlate('SELECT * FROM shuffled WHERE k > 0', 'k', event_id => 'k');
SELECT * FROM eventmine.correlate($$
    WITH high AS (SELECT * FROM shuffled WHERE k > 1)
    TABLE high UNION ALL SELECT * FROM shuffled WHERE k <> 2 AND k > 0
$$, 'k', event_id => 'k');
RESET enable_bitmapscan;
RESET enable_seqscan;

-- A serializable read conflicts with a write to a partition that was empty, too.
CREATE TABLE months (n int) PARTITION BY RANGE (n);
CREATE TABLE this_month PARTITION OF months FOR VALUES FROM (0) TO (10000);
CREATE TABLE next_month PARTITION OF months DEFAULT;
INSERT INTO months SELECT generate_series(1, 1000);
BEGIN ISOLATION LEVEL SERIALIZABLE;
SELECT distinct_values FROM eventmine.attribute_profile('months');
SELECT relation::regclass FROM pg_locks WHERE mode = 'SIReadLock' AND pid = pg_backend_pid()
ORDER BY 1;
COMMIT;

-- Privileges, by table and by column, and row-level security
CREATE ROLE regress_eventmine_reader;
SET ROLE regress_eventmine_reader;
SELECT found('messages');
RESET ROLE;
GRANT SELECT (order_id) ON messages TO regress_eventmine_reader;
GRANT SELECT ON parted TO regress_eventmine_reader;
ALTER TABLE parted ENABLE ROW LEVEL SECURITY;
CREATE POLICY early ON parted USING (id <= 600);
SET ROLE regress_eventmine_reader;
SELECT found('messages');
SELECT * FROM eventmine.attribute_profile('messages', attributes => '{order_id}');
SELECT found('parted');
SELECT found('parted_0');
RESET ROLE;

SET client_min_messages = warning;
DROP OWNED BY regress_eventmine_reader;
DROP ROLE regress_eventmine_reader;
DROP SCHEMA "My Logs" CASCADE;
DROP TABLE messages, parted, parent, altered, empty, shuffled, months CASCADE;
DROP FUNCTION found;

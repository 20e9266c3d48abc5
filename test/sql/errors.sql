\set SHOW_CONTEXT never
CREATE TABLE t (id int, a text, b text, "Mixed" text, "MIXED" text, place point);
INSERT INTO t VALUES (1, 'x', 'x'), (2, 'x', 'y');

-- Sources
SELECT * FROM eventmine.correlation_rules('nowhere');
SELECT * FROM eventmine.correlation_rules(NULL);
SELECT * FROM eventmine.correlation_rules(' ');
SELECT * FROM eventmine.correlation_rules('my events');
SELECT * FROM eventmine.correlation_rules('SELECT a, nothing FROM t');
SELECT * FROM eventmine.correlation_rules('SELECT a, b AS a FROM t');
SELECT * FROM eventmine.correlation_rules('SELECT 1 / (id - 2) FROM t');

-- Sources that write
CREATE SEQUENCE counter;
CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM t RETURNING 1';
CREATE VIEW wiping AS SELECT wipe();
SELECT * FROM eventmine.correlation_rules('SELECT * FROM t; DROP TABLE t');
SELECT * FROM eventmine.correlation_rules('DELETE FROM t RETURNING *');
SELECT * FROM eventmine.correlation_rules('WITH d AS (DELETE FROM t RETURNING *) TABLE d');
SELECT * FROM eventmine.correlation_rules('SELECT * INTO copy FROM t');
SELECT * FROM eventmine.correlation_rules('SELECT * FROM t FOR UPDATE');
SELECT * FROM eventmine.correlation_rules('wiping');
SELECT * FROM eventmine.correlation_rules($$SELECT nextval('counter')$$);
CREATE FUNCTION unlock_and_wipe() RETURNS int LANGUAGE sql
    AS 'RESET transaction_read_only; SELECT wipe()';
-- Versions differ in who refuses it.
DO $$ BEGIN
    PERFORM eventmine.correlation_rules('SELECT unlock_and_wipe()');
EXCEPTION WHEN read_only_sql_transaction OR feature_not_supported THEN
    RAISE NOTICE 'refused';
END $$;
SELECT count(*), to_regclass('copy'), nextval('counter') FROM t;

-- The transaction may write again, after a read and after a failed one, and keeps its settings.
BEGIN;
SET LOCAL work_mem = '5MB';
SELECT count(*) FROM eventmine.attribute_profile($$SELECT set_config('work_mem', '1MB', false)$$);
SAVEPOINT attempt;
SELECT * FROM eventmine.attribute_profile('wiping');
ROLLBACK TO attempt;
SELECT current_setting('work_mem') AS work_mem, wipe();
ROLLBACK;

-- Thresholds
SELECT * FROM eventmine.correlation_rules('t', alpha => 5);
SELECT * FROM eventmine.correlation_rules('t', beta => -0.1);
SELECT * FROM eventmine.correlation_rules('t', min_pi_ratio => 'NaN');
SELECT * FROM eventmine.correlation_rules('t', alpha => NULL);
SELECT * FROM eventmine.correlation_rules('t', only_interesting => NULL);
SELECT rule FROM eventmine.correlation_rules('t', beta => 0.01);
SELECT * FROM eventmine.correlation_plan('t', groups => 0);

-- Attributes
SELECT * FROM eventmine.attribute_profile('t', attributes => '{a,c}');
SELECT * FROM eventmine.attribute_profile('t', attributes => '{a.b}');
SELECT * FROM eventmine.attribute_profile('t', attributes => '{a,NULL}');
SELECT * FROM eventmine.attribute_profile('t', attributes => '{mixed}');
SELECT * FROM eventmine.correlate('SELECT a FROM t', 'a');
SELECT * FROM eventmine.process_instances('t', 'a', ts => 'place');
SELECT * FROM eventmine.process_instances('t', 'a', order_by => '{id,time}');

-- Rules
SELECT * FROM eventmine.rule_stats('t', NULL);
SELECT * FROM eventmine.rule_stats('t', '');
SELECT * FROM eventmine.rule_stats('t', 'a = c');
SELECT * FROM eventmine.rule_stats('t', 'a =');
SELECT * FROM eventmine.rule_stats('t', 'a == b');
SELECT * FROM eventmine.rule_stats('t', 'a = b = id');
SELECT * FROM eventmine.rule_stats('t', 'order id');
SELECT * FROM eventmine.rule_stats('t', 'a AND OR b');
SELECT * FROM eventmine.rule_stats('t', '(a OR b) AND id');
SELECT * FROM eventmine.rule_stats('t', 'a = "b');
SELECT * FROM eventmine.rule_stats('t', repeat('a OR ', 1000) || 'a');

-- Limits
SET eventmine.max_result_rows = 1;
SELECT * FROM eventmine.correlate('t', 'a');
SELECT * FROM eventmine.attribute_profile('t');
SELECT * FROM eventmine.process_instances('t', 'a');
RESET eventmine.max_result_rows;

SET eventmine.max_memory = '1MB';
SELECT * FROM eventmine.rule_stats('SELECT generate_series(1, 1000000) AS n', 'n');
SELECT eventmine.distinct_ratio(n) FROM (SELECT generate_series(1, 1000000)) AS s (n);
SELECT eventmine.distinct_ratio(n % 10) FROM generate_series(1, 100000) AS n;
RESET eventmine.max_memory;

-- A file's name in place of its contents
SELECT eventmine.import_csv('imported', '/data/export 2.CSV');
SELECT eventmine.import_xes('imported', 'log.xes.gz');
SELECT eventmine.model_from_pnml('net.pnml'::bytea);
SELECT eventmine.model_from_pnml('C:\models\net.pnml');
SELECT eventmine.model_from_dsl('pipeline.dsl');
SELECT eventmine.model_from_tree('orders.tree');
SELECT eventmine.import_csv('imported', E'file\nexport.csv');
DROP TABLE imported;

-- A window is checked without a ts too
SELECT eventmine.explain_pattern('t', 'PATTERN SEQ(x a, y b) WITHIN banana');

-- Messages, with no origin
SELECT eventmine.episodes($$SELECT * FROM (VALUES ('a', NULL, 1), ('b', 1, NULL))
    AS v (activity, sent, received)$$, 1, 2);

DROP VIEW wiping;
DROP FUNCTION wipe, unlock_and_wipe;
DROP SEQUENCE counter;
DROP TABLE t;

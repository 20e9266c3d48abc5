-- Stored logs: the views, the export, names and privileges.
SET TimeZone = 'UTC';
SET DateStyle = 'ISO';
\set SHOW_CONTEXT never

SELECT * FROM eventmine.import_xes('orders', '<log xes.version="1849-2016">
  <extension name="Concept" prefix="concept" uri="urn:example:concept"/>
  <global><string key="org:resource" value="nobody"/></global>
  <classifier name="Activity" keys="concept:name"/>
  <string key="source" value="shop"/>
  <trace><string key="concept:name" value="1"/><date key="due" value="2024-03-09"/>
    <event><string key="concept:name" value="R&amp;D"/><int key="n" value="1"/>
      <date key="time:timestamp" value="2024-03-01T10:00:00+01:00"/><int key="mix" value="1"/>
      <string key="org:resource" value="a"/><string key="org:resource" value="b"/></event>
    <event><float key="n" value="2.5"/><string key="mix" value="x"/>
      <list key="parts"><values><id key="p" value="x"/></values></list></event></trace>
  <event><string key="concept:name" value="alone"/><boolean key="ok" value="1"/></event>
  <trace><string key="concept:name" value="1"/></trace>
</log>');
TABLE eventmine.stored_logs;
SELECT case_name, events, attributes FROM eventmine.log_traces ORDER BY case_id;
SELECT case_name, seq, activity, resource, ts, attributes FROM eventmine.log_events ORDER BY id;
SELECT eventmine.export_xes('orders') \g (format=unaligned)

SELECT eventmine.create_log_view('orders', 'orders');
SELECT attname, atttypid::regtype FROM pg_attribute
WHERE attrelid = 'orders'::regclass AND attnum > 8 ORDER BY attnum;
SELECT seq, mix, n, ok, parts, "case:due" FROM orders ORDER BY id;
SELECT eventmine.create_log_view('orders', 'orders');
SELECT eventmine.create_log_view('orders', 'two words');
DROP VIEW orders;

-- Names.
SELECT * FROM eventmine.import_xes('orders', '<log/>');
SELECT * FROM eventmine.store_log('orders', 'SELECT 1 AS case_id, 2 AS activity, 3 AS ts');
SELECT eventmine.create_log('orders');
SELECT eventmine.create_log('');
SELECT eventmine.create_log(repeat('x', 256));
SELECT eventmine.export_xes('Orders');
SELECT eventmine.drop_log('Orders');
SELECT eventmine.create_log_view('Orders', 'v');
SELECT * FROM eventmine.import_xes('l', NULL);
SELECT * FROM eventmine.import_xes('l', '<log/>', time_zone => 'Mars');

-- Rows that were entered before their log are neither mixed with a file nor left behind.
INSERT INTO eventmine.step (log, id) VALUES ('early', 's'), ('stray', 's');
SELECT * FROM eventmine.import_xes('early', '<log/>');
SELECT eventmine.create_log('early'), eventmine.drop_log('stray');
SELECT log, id FROM eventmine.step;

-- Entered phases are events too.
INSERT INTO eventmine.execution_trace (log, id) VALUES ('early', 't');
INSERT INTO eventmine.step_phase (log, execution_trace_id, id, name, step_id, ts)
VALUES ('early', 't', 'p2', 'Completed', 's', '2024-01-02'),
       ('early', 't', 'p1', 'Started', 's', '2024-01-01');
SELECT log, traces, events, first_ts, last_ts FROM eventmine.stored_logs WHERE log = 'early';
SELECT case_name, events FROM eventmine.log_traces WHERE log = 'early';
SELECT case_name, seq, activity, ts FROM eventmine.log_events WHERE log = 'early' ORDER BY seq;

-- Privileges.
CREATE ROLE regress_log_user;
SET ROLE regress_log_user;
SELECT count(*) FROM eventmine.export_xes('orders');
\set VERBOSITY terse
SELECT eventmine.grant_access('regress_log_user');
\set VERBOSITY default
RESET ROLE;
SELECT eventmine.grant_access('regress_log_user');
SET ROLE regress_log_user;
SELECT count(*) FROM eventmine.export_xes('orders');
SELECT * FROM eventmine.import_xes('mine', '<log/>');
RESET ROLE;
SELECT eventmine.grant_access('regress_log_user', can_write => true);
SET ROLE regress_log_user;
SELECT * FROM eventmine.import_xes('mine', '<log><trace><event/></trace></log>');
RESET ROLE;

-- A policy holds for the import too.
ALTER TABLE eventmine._event ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON eventmine._event USING (log = 'mine');
SET ROLE regress_log_user;
SELECT * FROM eventmine.import_xes('mine', '<log><event/></log>', replace => true);
SELECT * FROM eventmine.import_xes('theirs', '<log><event/></log>');
RESET ROLE;
DROP POLICY own ON eventmine._event;
ALTER TABLE eventmine._event DISABLE ROW LEVEL SECURITY;

-- The rows that a view looks up by key are under policies and privileges as well.
ALTER TABLE eventmine.step ENABLE ROW LEVEL SECURITY;
CREATE POLICY shown ON eventmine.step USING (id = 'open');
INSERT INTO eventmine.step (log, id, name) VALUES ('early', 'open', 'Open'), ('early', 'x', 'Secret');
INSERT INTO eventmine.step_phase (log, execution_trace_id, id, step_id)
VALUES ('early', 't', 'p8', 'open'), ('early', 't', 'p9', 'x');
SET ROLE regress_log_user;
SELECT step FROM eventmine.phase_events WHERE log = 'early' AND ts IS NULL ORDER BY seq;
RESET ROLE;
DROP POLICY shown ON eventmine.step;
ALTER TABLE eventmine.step DISABLE ROW LEVEL SECURITY;
REVOKE ALL ON eventmine.step FROM regress_log_user;
SET ROLE regress_log_user;
\set VERBOSITY terse
SELECT step FROM eventmine.phase_events WHERE log = 'early';
SELECT eventmine._row(NULL::pg_authid, 'early', 'x');
\set VERBOSITY default
RESET ROLE;
DROP OWNED BY regress_log_user;
DROP ROLE regress_log_user;

BEGIN READ ONLY;
SELECT * FROM eventmine.import_xes('l', '<log/>');
ROLLBACK;

SELECT count(eventmine.drop_log(log)) FROM eventmine.stored_logs;
SELECT (SELECT count(*) FROM eventmine._log) + (SELECT count(*) FROM eventmine._trace)
     + (SELECT count(*) FROM eventmine._event) + (SELECT count(*) FROM eventmine.step_phase)
       AS rows_left;

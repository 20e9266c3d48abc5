-- A little of everything that a user can store, and questions about it. test/upgrade/freeze keeps
-- a dump of this with its release's answers, which every later library must give from that dump.
-- A question names its columns, since a later release may add some.
SET search_path = public, eventmine;
SELECT extversion <> '0.1.0' AS has_traces FROM pg_extension WHERE extname = 'eventmine' \gset

CREATE TABLE questions (number serial PRIMARY KEY, question text, answer text);

-- Asks a question, and undoes what that wrote.
CREATE FUNCTION answer_to(question text) RETURNS text LANGUAGE plpgsql
SET search_path = public, eventmine SET TimeZone = 'UTC' AS $$
DECLARE
    answer text;
BEGIN
    EXECUTE format($q$SELECT string_agg(r::text, ' ' ORDER BY r::text COLLATE "C") FROM (%s) AS r$q$,
                   question) INTO answer;
    RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
    RETURN answer;
END $$;

CREATE VIEW events AS
SELECT n AS id, n / 4 AS case_id, (ARRAY['order', 'café', 'ship', 'pay', 'ship'])[1 + n % 4 + n / 4 % 2] AS activity,
       timestamptz '2024-01-01 00:00+00' + n * n * interval '1.5 s' AS ts, n * 0.5 AS cost,
       jsonb_build_object('to', jsonb_build_object('town', 't' || n % 3)) AS parcel
FROM generate_series(0, 23) AS n;

CREATE VIEW hosts AS
SELECT n % 3 AS origin, n AS seq, n / 2 % 2 AS activity, n AS sent,
       CASE WHEN n % 4 = 0 THEN n - 1 END AS received
FROM generate_series(1, 40) AS n;

SELECT store_log('orders', 'SELECT * FROM events WHERE id < 8', order_by => '{id}');
SELECT import_xes('imported', convert_to($$<log><string key="source" value="a &amp; b"/><trace>
    <string key="concept:name" value="run 1"/><string key="PipelineID" value="p"/><event>
    <string key="concept:name" value="load"/><date key="time:timestamp" value="2024-01-01T10:00:00+02:00"/>
    <string key="StepID" value="load"/><string key="StepContinuumLayer" value="Edge"/>
    <string key="DataSourceID" value="raw"/><string key="DataSourceType" value="Output"/>
    <list key="tags"><values><int key="n" value="1"/><boolean key="n" value="true"/></values></list>
    </event></trace></log>$$, 'UTF8'));

-- Some rows wait for their causes, which the last question brings.
SELECT create_episode_stream('hosts', min_support => 2, max_span => 3, last_events => 30, max_wait => 100);
SELECT append_events('hosts', 'SELECT * FROM hosts WHERE seq <= 24 OR origin <> 0');

CREATE TABLE models AS SELECT model_from_tree($$->(X('order', tau), +('café', 'ship'), *('pay', 'ship'))$$) AS model;

INSERT INTO questions (question) VALUES
    ($$SELECT log, traces, events FROM stored_logs WHERE log IN ('orders', 'imported')$$),
    ($$SELECT log, id, case_name, activity, ts, attributes FROM log_events WHERE log IN ('orders', 'imported')$$),
    ($$SELECT md5(string_agg(line, '')) FROM export_xes('orders') AS line$$),
    ($$SELECT md5(string_agg(line, '')) FROM export_xes('imported') AS line$$),
    ($$SELECT data_source, continuum_layer FROM dark_data_by_layer WHERE log = 'imported'$$),
    ($$SELECT case_id, cost FROM models, align('events', model, order_by => '{id}')$$),
    ($$SELECT accepted, waiting FROM episode_streams$$),
    ($$SELECT episode, support FROM stream_episodes('hosts')$$),
    ($$SELECT accepted, waiting, late FROM append_events('hosts', 'SELECT * FROM hosts WHERE seq > 24 AND origin = 0')$$);

\if :has_traces
CREATE TABLE cases AS
SELECT case_id, trace_agg(activity, ts, id, CASE WHEN id % 3 = 0 THEN ts - interval '1 s' END) AS trace
FROM events GROUP BY case_id ORDER BY case_id;
CREATE TABLE summaries AS
SELECT graph_agg(trace) AS graph, train_forecast('cases') AS forecast,
       calendar('Europe/Berlin', '01:05', holidays => '{2024-01-02}') AS calendar
FROM cases;

SELECT import_ocel('objects', convert_to($${"objects": [{"id": "o1", "type": "order", "relationships": [{"objectId": "i1", "qualifier": "has"}],
    "attributes": [{"name": "price", "time": "2024-01-01T00:00:00Z", "value": 2.5}]}, {"id": "i1", "type": "item"}],
    "events": [{"id": "e1", "type": "order", "time": "2024-01-01T09:00:00Z", "attributes": [{"name": "rush", "value": true}],
                "relationships": [{"objectId": "o1", "qualifier": "new"}, {"objectId": "i1", "qualifier": "new"}]},
               {"id": "e2", "type": "ship", "time": "2024-01-02T09:00:00Z",
                "relationships": [{"objectId": "i1", "qualifier": "sent"}]}]}$$, 'UTF8'));

SELECT import_openlineage('warehouse', $$SELECT '{"eventType": "COMPLETE", "eventTime": "2024-01-01T02:00:00Z",
    "run": {"runId": "r1"}, "job": {"namespace": "etl", "name": "load"}, "inputs": [{"namespace": "dw", "name": "raw"}],
    "outputs": [{"namespace": "dw", "name": "clicks", "outputFacets": {"outputStatistics": {"size": 1024}}}]}'::jsonb AS line$$);

-- The poll stops inside the third case, so that a run is open.
SELECT create_alert('shipped', 'events', $$PATTERN SEQ("order" o, ship s) WHERE [case_id] AND s.cost > PREV(s.cost)
                                           WITHIN 1 hour RETURN o.id, s.id$$, quiet => '1 s');
SELECT count(*) FROM poll_alert('shipped', '2024-01-01 00:02:10+00');

INSERT INTO questions (question) VALUES
    ($$SELECT case_id, variant(trace), started(trace), ended(trace) FROM cases$$),
    -- These are the bytes of a trace and a graph on disk, and an index depends on the hash.
    ($$SELECT _trace_send(trace), _trace_hash(trace) FROM cases$$),
    ($$SELECT _graph_send(graph) FROM summaries$$),
    ($$SELECT from_activity, to_activity, frequency, mean_duration FROM summaries, graph_edges(graph)$$),
    ($$SELECT case_id, remaining_time(prefix(trace, 2), forecast),
              round(chance_of(prefix(trace, 2), forecast, 'pay')::numeric, 6) FROM cases, summaries$$),
    ($$SELECT working_time('2024-01-01 00:00+00', '2024-01-04 00:00+00', calendar) FROM summaries$$),
    ($$SELECT md5(string_agg(line, '')) FROM export_ocel('objects') AS line$$),
    ($$SELECT event_id, object_id, object_type, qualifier FROM ocel_links$$),
    ($$SELECT data_source, reason, volume FROM dark_data('warehouse')$$),
    ($$SELECT id, partition, result FROM raised_alerts$$),
    ($$SELECT id, partition, result FROM poll_alert('shipped', '2024-01-02 00:00+00')$$);
\endif

UPDATE questions SET answer = answer_to(question);

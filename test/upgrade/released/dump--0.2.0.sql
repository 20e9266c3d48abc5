
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

CREATE SCHEMA eventmine;

COMMENT ON SCHEMA eventmine IS 'Process mining. Names that start with an underscore are internal.';

CREATE EXTENSION IF NOT EXISTS eventmine WITH SCHEMA eventmine;

COMMENT ON EXTENSION eventmine IS 'process mining: cases, maps, conformance, patterns, episodes and forecasts';

CREATE FUNCTION public.answer_to(question text) RETURNS text
    LANGUAGE plpgsql
    SET search_path TO 'public', 'eventmine'
    SET "TimeZone" TO 'UTC'
    AS $_$
DECLARE
    answer text;
BEGIN
    EXECUTE format($q$SELECT string_agg(r::text, ' ' ORDER BY r::text COLLATE "C") FROM (%s) AS r$q$,
                   question) INTO answer;
    RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
    RETURN answer;
END $_$;

SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE public.cases (
    case_id integer,
    trace eventmine.trace
);

CREATE VIEW public.events AS
 SELECT n.n AS id,
    (n.n / 4) AS case_id,
    (ARRAY['order'::text, 'café'::text, 'ship'::text, 'pay'::text, 'ship'::text])[((1 + (n.n % 4)) + ((n.n / 4) % 2))] AS activity,
    ('2024-01-01 00:00:00+00'::timestamp with time zone + (((n.n * n.n))::double precision * '00:00:01.5'::interval)) AS ts,
    ((n.n)::numeric * 0.5) AS cost,
    jsonb_build_object('to', jsonb_build_object('town', ('t'::text || (n.n % 3)))) AS parcel
   FROM generate_series(0, 23) n(n);

CREATE VIEW public.hosts AS
 SELECT (n.n % 3) AS origin,
    n.n AS seq,
    ((n.n / 2) % 2) AS activity,
    n.n AS sent,
        CASE
            WHEN ((n.n % 4) = 0) THEN (n.n - 1)
            ELSE NULL::integer
        END AS received
   FROM generate_series(1, 40) n(n);

CREATE TABLE public.models (
    model jsonb
);

CREATE TABLE public.questions (
    number integer NOT NULL,
    question text,
    answer text
);

CREATE SEQUENCE public.questions_number_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE public.questions_number_seq OWNED BY public.questions.number;

CREATE TABLE public.summaries (
    graph eventmine.graph,
    forecast jsonb,
    calendar jsonb
);

ALTER TABLE ONLY public.questions ALTER COLUMN number SET DEFAULT nextval('public.questions_number_seq'::regclass);

COPY eventmine._access (role, can_read, can_write, logs, streams, open_tables, policy_tables) FROM stdin;
\.

COPY eventmine._alert (alert, owner, source, pattern, lateness, quiet, arrival, activity, ts, search_path, time_zone, date_style, interval_style, watermark, last_arrival, arrival_gaps, raised, suppressed, late) FROM stdin;
shipped	postgres	events	PATTERN SEQ("order" o, ship s) WHERE [case_id] AND s.cost > PREV(s.cost)\n                                           WITHIN 1 hour RETURN o.id, s.id	00:00:00	00:00:01	id	activity	ts	public, eventmine	UTC	ISO, MDY	postgres	2024-01-01 00:02:10+00	23	{}	1	0	0
\.

COPY eventmine._alert_row (place, ts, ts_fraction, due, purpose, alert, key, activity, fields) FROM stdin;
-9223372036854775808	2024-01-01 00:00:13.5+00	0	\N	p	shipped	\\xe4f60d0aa6d7f3d3b6a6494b1c861b99f649c6f9ec51abaf201b20f297327c95	\N	{"id": "3", "cost": "1.5", "case_id": "0"}
-9223372036854775808	2024-01-01 00:01:13.5+00	0	\N	p	shipped	\\xe79e418e48623569d75e2a7b09ae88ed9b77b126a445b9ff9dc6989a08efa079	ship	{"id": "7", "cost": "3.5", "case_id": "1"}
0	2024-01-01 00:01:36+00	0	2024-01-01 01:01:36+00	s	shipped	\\x913da1f8df6f8fd47593840d533ba0458cc9873996bf310460abb495b34c232a	order	{"id": "8", "cost": "4.0", "case_id": "2"}
-9223372036854775808	2024-01-01 00:02:01.5+00	0	\N	p	shipped	\\x913da1f8df6f8fd47593840d533ba0458cc9873996bf310460abb495b34c232a	\N	{"id": "9", "cost": "4.5", "case_id": "2"}
\.

COPY eventmine._episode_event (place, arrival, seq, ts, ts_fraction, tick, tick_fraction, state, stream, case_id, origin, activity, sent, received, clock) FROM stdin;
0	1	1	\N	0	0	0	k	hosts	\N	1	0	1	\N	\N
1	2	2	\N	0	0	0	k	hosts	\N	2	1	2	\N	\N
2	3	3	\N	0	0	0	k	hosts	\N	0	1	3	\N	\N
3	4	4	\N	0	1	0	k	hosts	\N	1	0	4	3	\N
4	5	5	\N	0	1	0	k	hosts	\N	2	0	5	\N	\N
5	6	6	\N	0	1	0	k	hosts	\N	0	1	6	\N	\N
6	7	7	\N	0	2	0	k	hosts	\N	1	1	7	\N	\N
7	8	8	\N	0	3	0	k	hosts	\N	2	0	8	7	\N
8	9	9	\N	0	2	0	k	hosts	\N	0	0	9	\N	\N
9	10	10	\N	0	3	0	k	hosts	\N	1	1	10	\N	\N
10	11	11	\N	0	4	0	k	hosts	\N	2	1	11	\N	\N
11	12	12	\N	0	5	0	k	hosts	\N	0	0	12	11	\N
12	13	13	\N	0	4	0	k	hosts	\N	1	0	13	\N	\N
13	14	14	\N	0	5	0	k	hosts	\N	2	1	14	\N	\N
14	15	15	\N	0	6	0	k	hosts	\N	0	1	15	\N	\N
15	16	16	\N	0	7	0	k	hosts	\N	1	0	16	15	\N
16	17	17	\N	0	6	0	k	hosts	\N	2	0	17	\N	\N
17	18	18	\N	0	7	0	k	hosts	\N	0	1	18	\N	\N
18	19	19	\N	0	8	0	k	hosts	\N	1	1	19	\N	\N
19	20	20	\N	0	9	0	k	hosts	\N	2	0	20	19	\N
20	21	21	\N	0	8	0	k	hosts	\N	0	0	21	\N	\N
21	22	22	\N	0	9	0	k	hosts	\N	1	1	22	\N	\N
22	23	23	\N	0	10	0	k	hosts	\N	2	1	23	\N	\N
23	24	24	\N	0	11	0	k	hosts	\N	0	0	24	23	\N
24	25	25	\N	0	10	0	k	hosts	\N	1	0	25	\N	\N
25	26	26	\N	0	11	0	k	hosts	\N	2	1	26	\N	\N
26	27	28	\N	0	11	0	w	hosts	\N	1	0	28	27	\N
27	28	29	\N	0	12	0	k	hosts	\N	2	0	29	\N	\N
28	29	31	\N	0	12	0	b	hosts	\N	1	1	31	\N	\N
29	30	32	\N	0	13	0	b	hosts	\N	2	0	32	31	\N
30	31	34	\N	0	13	0	b	hosts	\N	1	1	34	\N	\N
31	32	35	\N	0	14	0	b	hosts	\N	2	1	35	\N	\N
32	33	37	\N	0	14	0	b	hosts	\N	1	0	37	\N	\N
33	34	38	\N	0	15	0	b	hosts	\N	2	1	38	\N	\N
34	35	40	\N	0	15	0	w	hosts	\N	1	0	40	39	\N
\.

COPY eventmine._episode_stream (stream, min_support, max_span, within, max_size, max_width, max_skew, last_events, drift_block, drift_threshold, max_wait, shape, first_place, next_place, accepted, window_events, waiting, unmatched, late, latest_drift) FROM stdin;
hosts	2	3	\N	3	2	\N	30	\N	0.5	100	3	0	35	35	27	8	0	0	\N
\.

COPY eventmine._event (id, case_id, ts, seq, log, activity, lifecycle, resource, attributes, types, verbatim) FROM stdin;
1	1	2024-01-01 00:00:00+00	1	orders	order	\N	\N	{"id": 0, "cost": 0.0, "parcel": {"to": {"town": "t0"}}}	{"cost": "float"}	{"": "<int key=\\"id\\" value=\\"0\\"/>\\n<float key=\\"cost\\" value=\\"0.0\\"/>\\n<string key=\\"parcel.to.town\\" value=\\"t0\\"/>\\n", "id": "", "cost": "", "parcel": ""}
2	1	2024-01-01 00:00:01.5+00	2	orders	café	\N	\N	{"id": 1, "cost": 0.5, "parcel": {"to": {"town": "t1"}}}	{"cost": "float"}	{"": "<int key=\\"id\\" value=\\"1\\"/>\\n<float key=\\"cost\\" value=\\"0.5\\"/>\\n<string key=\\"parcel.to.town\\" value=\\"t1\\"/>\\n", "id": "", "cost": "", "parcel": ""}
3	1	2024-01-01 00:00:06+00	3	orders	ship	\N	\N	{"id": 2, "cost": 1.0, "parcel": {"to": {"town": "t2"}}}	{"cost": "float"}	{"": "<int key=\\"id\\" value=\\"2\\"/>\\n<float key=\\"cost\\" value=\\"1.0\\"/>\\n<string key=\\"parcel.to.town\\" value=\\"t2\\"/>\\n", "id": "", "cost": "", "parcel": ""}
4	1	2024-01-01 00:00:13.5+00	4	orders	pay	\N	\N	{"id": 3, "cost": 1.5, "parcel": {"to": {"town": "t0"}}}	{"cost": "float"}	{"": "<int key=\\"id\\" value=\\"3\\"/>\\n<float key=\\"cost\\" value=\\"1.5\\"/>\\n<string key=\\"parcel.to.town\\" value=\\"t0\\"/>\\n", "id": "", "cost": "", "parcel": ""}
5	2	2024-01-01 00:00:24+00	1	orders	café	\N	\N	{"id": 4, "cost": 2.0, "parcel": {"to": {"town": "t1"}}}	{"cost": "float"}	{"": "<int key=\\"id\\" value=\\"4\\"/>\\n<float key=\\"cost\\" value=\\"2.0\\"/>\\n<string key=\\"parcel.to.town\\" value=\\"t1\\"/>\\n", "id": "", "cost": "", "parcel": ""}
6	2	2024-01-01 00:00:37.5+00	2	orders	ship	\N	\N	{"id": 5, "cost": 2.5, "parcel": {"to": {"town": "t2"}}}	{"cost": "float"}	{"": "<int key=\\"id\\" value=\\"5\\"/>\\n<float key=\\"cost\\" value=\\"2.5\\"/>\\n<string key=\\"parcel.to.town\\" value=\\"t2\\"/>\\n", "id": "", "cost": "", "parcel": ""}
7	2	2024-01-01 00:00:54+00	3	orders	pay	\N	\N	{"id": 6, "cost": 3.0, "parcel": {"to": {"town": "t0"}}}	{"cost": "float"}	{"": "<int key=\\"id\\" value=\\"6\\"/>\\n<float key=\\"cost\\" value=\\"3.0\\"/>\\n<string key=\\"parcel.to.town\\" value=\\"t0\\"/>\\n", "id": "", "cost": "", "parcel": ""}
8	2	2024-01-01 00:01:13.5+00	4	orders	ship	\N	\N	{"id": 7, "cost": 3.5, "parcel": {"to": {"town": "t1"}}}	{"cost": "float"}	{"": "<int key=\\"id\\" value=\\"7\\"/>\\n<float key=\\"cost\\" value=\\"3.5\\"/>\\n<string key=\\"parcel.to.town\\" value=\\"t1\\"/>\\n", "id": "", "cost": "", "parcel": ""}
9	3	2024-01-01 08:00:00+00	1	imported	load	\N	\N	{"tags": [1, true], "StepID": "load", "DataSourceID": "raw", "DataSourceType": "Output", "StepContinuumLayer": "Edge"}	\N	{"tags": "<list key=\\"tags\\">\\n\\t<values>\\n\\t\\t<int key=\\"n\\" value=\\"1\\"/>\\n\\t\\t<boolean key=\\"n\\" value=\\"true\\"/>\\n\\t</values>\\n</list>\\n"}
\.

COPY eventmine._header (log, seq, xml) FROM stdin;
orders	1	<log xes.version="1849-2016" xes.features="nested-attributes" xmlns="http://www.xes-standard.org/">\n\t<extension name="Concept" prefix="concept" uri="http://www.xes-standard.org/concept.xesext"/>\n\t<extension name="Time" prefix="time" uri="http://www.xes-standard.org/time.xesext"/>\n\t<extension name="Lifecycle" prefix="lifecycle" uri="http://www.xes-standard.org/lifecycle.xesext"/>\n\t<extension name="Organizational" prefix="org" uri="http://www.xes-standard.org/org.xesext"/>\n\t<string key="concept:name" value="orders"/>\n
imported	1	<log>\n\t<string key="source" value="a &amp; b"/>\n
warehouse	1	<log xes.version="1849-2016" xes.features="nested-attributes" xmlns="http://www.xes-standard.org/">\n\t<extension name="Concept" prefix="concept" uri="http://www.xes-standard.org/concept.xesext"/>\n\t<extension name="Time" prefix="time" uri="http://www.xes-standard.org/time.xesext"/>\n\t<extension name="Lifecycle" prefix="lifecycle" uri="http://www.xes-standard.org/lifecycle.xesext"/>\n\t<extension name="Organizational" prefix="org" uri="http://www.xes-standard.org/org.xesext"/>\n\t<string key="concept:name" value="warehouse"/>\n
\.

COPY eventmine._log (log, traces, events, first_ts, last_ts, attributes, has_run_details) FROM stdin;
orders	2	8	2024-01-01 00:00:00+00	2024-01-01 00:01:13.5+00	{"concept:name": "orders"}	t
imported	1	1	2024-01-01 08:00:00+00	2024-01-01 08:00:00+00	{"source": "a & b"}	t
warehouse	0	0	\N	\N	{"concept:name": "warehouse"}	t
\.

COPY eventmine._ocel_event (seq, ts, log, id, activity, attributes) FROM stdin;
1	2024-01-01 09:00:00+00	objects	e1	order	{"rush": true}
2	2024-01-02 09:00:00+00	objects	e2	ship	{}
\.

COPY eventmine._ocel_link (seq, ts, ordinal, log, event_id, activity, object_id, object_type, qualifier) FROM stdin;
1	2024-01-01 09:00:00+00	1	objects	e1	order	o1	order	new
1	2024-01-01 09:00:00+00	2	objects	e1	order	i1	item	new
2	2024-01-02 09:00:00+00	1	objects	e2	ship	i1	item	sent
\.

COPY eventmine._ocel_log (log, events, objects, links, first_ts, last_ts) FROM stdin;
objects	2	2	3	2024-01-01 09:00:00+00	2024-01-02 09:00:00+00
\.

COPY eventmine._ocel_object (log, id, type) FROM stdin;
objects	i1	item
objects	o1	order
\.

COPY eventmine._ocel_object_link (ordinal, log, source_id, target_id, qualifier) FROM stdin;
1	objects	o1	i1	has
\.

COPY eventmine._ocel_type (ordinal, of_events, log, type, attribute, value_type) FROM stdin;
1	f	objects	item	\N	\N
2	f	objects	order	\N	\N
3	f	objects	order	price	float
4	t	objects	order	\N	\N
5	t	objects	order	rush	boolean
6	t	objects	ship	\N	\N
\.

COPY eventmine._ocel_value (ts, ordinal, log, object_id, name, value) FROM stdin;
2024-01-01 00:00:00+00	1	objects	o1	price	2.5
\.

COPY eventmine._raised_alert (id, decided_at, alert, key, partition, result) FROM stdin;
1	2024-01-01 00:00:06+00	shipped	\\xe4f60d0aa6d7f3d3b6a6494b1c861b99f649c6f9ec51abaf201b20f297327c95	{"case_id": 0}	[0, 2]
\.

COPY eventmine._run (log, id, parent_id, ancestor_id) FROM stdin;
warehouse	r1	\N	\N
\.

COPY eventmine._trace (case_id, events, log, name, attributes, types, verbatim) FROM stdin;
1	4	orders	0	\N	\N	\N
2	4	orders	1	\N	\N	\N
3	1	imported	run 1	{"PipelineID": "p"}	\N	\N
\.

COPY eventmine.cpu (log, id, cores, speed, producer) FROM stdin;
\.

COPY eventmine.data_source (log, id, name, volume, velocity) FROM stdin;
imported	raw	\N	\N	\N
warehouse	dw/raw	dw/raw	\N	\N
warehouse	dw/clicks	dw/clicks	\N	\N
\.

COPY eventmine.environment_variable (log, id, key, value) FROM stdin;
\.

COPY eventmine.execution_trace (log, id, case_id) FROM stdin;
imported	run 1	3
warehouse	r1	4
\.

COPY eventmine.gpu (log, id, cores, speed, producer, memory) FROM stdin;
\.

COPY eventmine.network (log, id, bandwidth, latency) FROM stdin;
\.

COPY eventmine.pipeline (log, id, name, communication_medium) FROM stdin;
imported	p	\N	\N
warehouse	etl	etl	\N
\.

COPY eventmine.ram (log, id, volume, speed, producer, type) FROM stdin;
\.

COPY eventmine.step (log, id, name, pipeline_id, continuum_layer, type) FROM stdin;
imported	load	\N	p	Edge	\N
warehouse	etl/load	etl/load	etl	\N	\N
\.

COPY eventmine.step_data_source (log, step_id, data_source_id, type) FROM stdin;
imported	load	raw	Output
warehouse	etl/load	dw/raw	Input
warehouse	etl/load	dw/clicks	Output
\.

COPY eventmine.step_phase (log, execution_trace_id, id, name, step_id, outcome, ts, event_id, seq, run_id, continuum_layer) FROM stdin;
imported	run 1	1	\N	load	\N	2024-01-01 08:00:00+00	9	1	\N	\N
warehouse	r1	0e2cdd7bc742800-4ea71bcd100975ad	COMPLETE	etl/load	t	2024-01-01 02:00:00+00	10	\N	r1	\N
\.

COPY eventmine.step_phase_data_source (log, execution_trace_id, step_phase_id, data_source_id, type, volume) FROM stdin;
imported	run 1	1	raw	Output	\N
warehouse	r1	0e2cdd7bc742800-4ea71bcd100975ad	dw/raw	Input	\N
warehouse	r1	0e2cdd7bc742800-4ea71bcd100975ad	dw/clicks	Output	1024
\.

COPY eventmine.step_phase_environment_variable (log, execution_trace_id, step_phase_id, environment_variable_id) FROM stdin;
\.

COPY eventmine.step_phase_technology (log, execution_trace_id, step_phase_id, technology_id) FROM stdin;
\.

COPY eventmine.storage (log, id, volume, speed, producer, type) FROM stdin;
\.

COPY eventmine.technology (log, id, name, os) FROM stdin;
\.

COPY eventmine.technology_cpu (log, technology_id, cpu_id) FROM stdin;
\.

COPY eventmine.technology_gpu (log, technology_id, gpu_id) FROM stdin;
\.

COPY eventmine.technology_network (log, technology_id, network_id) FROM stdin;
\.

COPY eventmine.technology_ram (log, technology_id, ram_id) FROM stdin;
\.

COPY eventmine.technology_storage (log, technology_id, storage_id) FROM stdin;
\.

COPY public.cases (case_id, trace) FROM stdin;
0	[{"activity": "order", "started": "2023-12-31T23:59:59Z", "ts": "2024-01-01T00:00:00Z"}, {"activity": "café", "ts": "2024-01-01T00:00:01.5Z"}, {"activity": "ship", "ts": "2024-01-01T00:00:06Z"}, {"activity": "pay", "started": "2024-01-01T00:00:12.5Z", "ts": "2024-01-01T00:00:13.5Z"}]
1	[{"activity": "café", "ts": "2024-01-01T00:00:24Z"}, {"activity": "ship", "ts": "2024-01-01T00:00:37.5Z"}, {"activity": "pay", "started": "2024-01-01T00:00:53Z", "ts": "2024-01-01T00:00:54Z"}, {"activity": "ship", "ts": "2024-01-01T00:01:13.5Z"}]
2	[{"activity": "order", "ts": "2024-01-01T00:01:36Z"}, {"activity": "café", "started": "2024-01-01T00:02:00.5Z", "ts": "2024-01-01T00:02:01.5Z"}, {"activity": "ship", "ts": "2024-01-01T00:02:30Z"}, {"activity": "pay", "ts": "2024-01-01T00:03:01.5Z"}]
3	[{"activity": "café", "started": "2024-01-01T00:03:35Z", "ts": "2024-01-01T00:03:36Z"}, {"activity": "ship", "ts": "2024-01-01T00:04:13.5Z"}, {"activity": "pay", "ts": "2024-01-01T00:04:54Z"}, {"activity": "ship", "started": "2024-01-01T00:05:36.5Z", "ts": "2024-01-01T00:05:37.5Z"}]
4	[{"activity": "order", "ts": "2024-01-01T00:06:24Z"}, {"activity": "café", "ts": "2024-01-01T00:07:13.5Z"}, {"activity": "ship", "started": "2024-01-01T00:08:05Z", "ts": "2024-01-01T00:08:06Z"}, {"activity": "pay", "ts": "2024-01-01T00:09:01.5Z"}]
5	[{"activity": "café", "ts": "2024-01-01T00:10:00Z"}, {"activity": "ship", "started": "2024-01-01T00:11:00.5Z", "ts": "2024-01-01T00:11:01.5Z"}, {"activity": "pay", "ts": "2024-01-01T00:12:06Z"}, {"activity": "ship", "ts": "2024-01-01T00:13:13.5Z"}]
\.

COPY public.models (model) FROM stdin;
{"final": [{"sink": 1}], "places": ["source", "sink", "p1", "p2", "p3", "p4", "p5", "p6", "p7"], "initial": {"source": 1}, "version": 1, "transitions": [{"id": "t1", "activity": "order", "consumes": {"source": 1}, "produces": {"p1": 1}}, {"id": "t2", "silent": true, "consumes": {"source": 1}, "produces": {"p1": 1}}, {"id": "t3", "silent": true, "consumes": {"p1": 1}, "produces": {"p3": 1, "p5": 1}}, {"id": "t4", "silent": true, "consumes": {"p4": 1, "p6": 1}, "produces": {"p2": 1}}, {"id": "t5", "activity": "café", "consumes": {"p3": 1}, "produces": {"p4": 1}}, {"id": "t6", "activity": "ship", "consumes": {"p5": 1}, "produces": {"p6": 1}}, {"id": "t7", "activity": "pay", "consumes": {"p2": 1}, "produces": {"p7": 1}}, {"id": "t8", "activity": "ship", "consumes": {"p7": 1}, "produces": {"p2": 1}}, {"id": "t9", "silent": true, "consumes": {"p7": 1}, "produces": {"sink": 1}}]}
\.

COPY public.questions (number, question, answer) FROM stdin;
1	SELECT log, traces, events FROM stored_logs WHERE log IN ('orders', 'imported')	(imported,1,1) (orders,2,8)
2	SELECT log, id, case_name, activity, ts, attributes FROM log_events WHERE log IN ('orders', 'imported')	(imported,9,"run 1",load,"2024-01-01 08:00:00+00","{""tags"": [1, true], ""StepID"": ""load"", ""DataSourceID"": ""raw"", ""concept:name"": ""load"", ""DataSourceType"": ""Output"", ""time:timestamp"": ""2024-01-01T08:00:00.000+00:00"", ""StepContinuumLayer"": ""Edge""}") (orders,1,0,order,"2024-01-01 00:00:00+00","{""id"": 0, ""cost"": 0.0, ""parcel"": {""to"": {""town"": ""t0""}}, ""concept:name"": ""order"", ""time:timestamp"": ""2024-01-01T00:00:00.000+00:00""}") (orders,2,0,café,"2024-01-01 00:00:01.5+00","{""id"": 1, ""cost"": 0.5, ""parcel"": {""to"": {""town"": ""t1""}}, ""concept:name"": ""café"", ""time:timestamp"": ""2024-01-01T00:00:01.500+00:00""}") (orders,3,0,ship,"2024-01-01 00:00:06+00","{""id"": 2, ""cost"": 1.0, ""parcel"": {""to"": {""town"": ""t2""}}, ""concept:name"": ""ship"", ""time:timestamp"": ""2024-01-01T00:00:06.000+00:00""}") (orders,4,0,pay,"2024-01-01 00:00:13.5+00","{""id"": 3, ""cost"": 1.5, ""parcel"": {""to"": {""town"": ""t0""}}, ""concept:name"": ""pay"", ""time:timestamp"": ""2024-01-01T00:00:13.500+00:00""}") (orders,5,1,café,"2024-01-01 00:00:24+00","{""id"": 4, ""cost"": 2.0, ""parcel"": {""to"": {""town"": ""t1""}}, ""concept:name"": ""café"", ""time:timestamp"": ""2024-01-01T00:00:24.000+00:00""}") (orders,6,1,ship,"2024-01-01 00:00:37.5+00","{""id"": 5, ""cost"": 2.5, ""parcel"": {""to"": {""town"": ""t2""}}, ""concept:name"": ""ship"", ""time:timestamp"": ""2024-01-01T00:00:37.500+00:00""}") (orders,7,1,pay,"2024-01-01 00:00:54+00","{""id"": 6, ""cost"": 3.0, ""parcel"": {""to"": {""town"": ""t0""}}, ""concept:name"": ""pay"", ""time:timestamp"": ""2024-01-01T00:00:54.000+00:00""}") (orders,8,1,ship,"2024-01-01 00:01:13.5+00","{""id"": 7, ""cost"": 3.5, ""parcel"": {""to"": {""town"": ""t1""}}, ""concept:name"": ""ship"", ""time:timestamp"": ""2024-01-01T00:01:13.500+00:00""}")
3	SELECT md5(string_agg(line, '')) FROM export_xes('orders') AS line	(d10e4c28b82c699fff1796d17cbfa424)
4	SELECT md5(string_agg(line, '')) FROM export_xes('imported') AS line	(5a5cecc98dac449d8afa09b54b23134b)
5	SELECT data_source, continuum_layer FROM dark_data_by_layer WHERE log = 'imported'	(raw,Edge)
6	SELECT case_id, cost FROM models, align('events', model, order_by => '{id}')	(0,0) (1,1) (2,0) (3,1) (4,0) (5,1)
7	SELECT accepted, waiting FROM episode_streams	(35,8)
8	SELECT episode, support FROM stream_episodes('hosts')	("0 -> 0 -> 1",5) ("0 -> 0",11) ("0 -> 1 -> 0",5) ("0 -> 1 -> 1",5) ("0 -> 1",5) ("0|1 -> 0",6) ("1 -> 0 -> 0",5) ("1 -> 0 -> 1",5) ("1 -> 0",13) ("1 -> 0|1",6) ("1 -> 1 -> 0",6) ("1 -> 1",6) (0,14) (0|0,7) (0|1,13) (1,13) (1|1,6)
9	SELECT accepted, waiting, late FROM append_events('hosts', 'SELECT * FROM hosts WHERE seq > 24 AND origin = 0')	(5,0,0)
10	SELECT case_id, variant(trace), started(trace), ended(trace) FROM cases	(0,"{order,café,ship,pay}","2023-12-31 23:59:59+00","2024-01-01 00:00:13.5+00") (1,"{café,ship,pay,ship}","2024-01-01 00:00:24+00","2024-01-01 00:01:13.5+00") (2,"{order,café,ship,pay}","2024-01-01 00:01:36+00","2024-01-01 00:03:01.5+00") (3,"{café,ship,pay,ship}","2024-01-01 00:03:35+00","2024-01-01 00:05:37.5+00") (4,"{order,café,ship,pay}","2024-01-01 00:06:24+00","2024-01-01 00:09:01.5+00") (5,"{café,ship,pay,ship}","2024-01-01 00:10:00+00","2024-01-01 00:13:13.5+00")
11	SELECT _trace_send(trace), _trace_hash(trace) FROM cases	("\\\\x010604030f06636166c3a9057368697004706179000102015d80bfdbf88a2ca8b107d00fe8ef07d89e08",-597057577) ("\\\\x010604030f06636166c3a90573686970047061790001020175809795f88a2cf8d20198f201d00fd8b002",997547679) ("\\\\x010604030f06636166c3a905736869700470617900010201d7b0bfacf88a2cd00ff8c904e8f804889805d00f",-1528910327) ("\\\\x0106040415066f7264657206636166c3a9057368697004706179000102035d80fc9df88a2ce8fe02d00fa8bd0398ec03",-1089659692) ("\\\\x0106040415066f7264657206636166c3a905736869700470617900010203758090c1f88a2cb88506d8a406d00f98e306",-628787744) ("\\\\x0106040415066f7264657206636166c3a905736869700470617900010203d7b09092f88a2cd00fb817a846c865d00f",585515003)
12	SELECT _graph_send(graph) FROM summaries	("\\\\x01060406636166c3a9060603000280897a80897a0004000102066f72646572030303000180897a80897a000200010004706179060600030280897a80897a00040001020573686970090600030380897a80897a0006000104040003060606c0a8a504c0a0d93900880300060001340124010c010d01060100030303c08db701c0bd9a2f009601a0c21e030001890101210203030303c0afcc12c0dfaf40008202a0c21e0300012501150302060606c0ba9906c0c4c13d00ac0300060001290122010a010e0106")
13	SELECT from_activity, to_activity, frequency, mean_duration FROM summaries, graph_edges(graph)	(café,ship,6,00:00:32.666667) (order,café,3,00:00:25.166667) (pay,ship,3,00:00:43.166667) (ship,pay,6,00:00:35.666667)
14	SELECT case_id, remaining_time(prefix(trace, 2), forecast),\n              round(chance_of(prefix(trace, 2), forecast, 'pay')::numeric, 6) FROM cases, summaries	(0,00:01:24,0.654762) (1,00:00:31.5,0.709583) (2,00:01:24,0.654762) (3,00:00:31.5,0.709583) (4,00:01:24,0.654762) (5,00:00:31.5,0.709583)
15	SELECT working_time('2024-01-01 00:00+00', '2024-01-04 00:00+00', calendar) FROM summaries	(31:50:00)
16	SELECT md5(string_agg(line, '')) FROM export_ocel('objects') AS line	(73f895a3d086048ca50753225a21cfbd)
17	SELECT event_id, object_id, object_type, qualifier FROM ocel_links	(e1,i1,item,new) (e1,o1,order,new) (e2,i1,item,sent)
18	SELECT data_source, reason, volume FROM dark_data('warehouse')	(dw/clicks,"never read",1024)
19	SELECT id, partition, result FROM raised_alerts	(1,"{""case_id"": 0}","[0, 2]")
20	SELECT id, partition, result FROM poll_alert('shipped', '2024-01-02 00:00+00')	(2,"{""case_id"": 2}","[8, 10]") (3,"{""case_id"": 4}","[16, 18]")
\.

COPY public.summaries (graph, forecast, calendar) FROM stdin;
graph1:AQYEBmNhZsOpBgYDAAKAiXqAiXoABAABAgZvcmRlcgMDAwABgIl6gIl6AAIAAQAEcGF5BgYAAwKAiXqAiXoABAABAgVzaGlwCQYAAwOAiXqAiXoABgABBAQAAwYGBsCopQTAoNk5AIgDAAYAATQBJAEMAQ0BBgEAAwMDwI23AcC9mi8AlgGgwh4DAAGJAQEhAgMDAwPAr8wSwN+vQACCAqDCHgMAASUBFQMCBgYGwLqZBsDEwT0ArAMABgABKQEiAQoBDgEG	{"cases": 6, "chain": [[[4, 6]], [[1, 3]], [[0, 3], [4, 3]], [[0, 3], [3, 6]]], "start": {"next": [[1, 3], [2, 3]], "time": {"unit": 1000, "trees": [], "baseline": 85960734, "remaining": [0, 0, 0, 0, 28500, 53100, 78300, 104000, 129500, 154000, 179100, 193500, 193500, 195180, 195180]}, "trees": []}, "events": 24, "unseen": {"next": [[4, 9], [0, 6], [3, 6], [1, 3]], "time": {"unit": 1, "trees": [], "baseline": 35653994, "remaining": [0, 0, 0, 0, 0, 12107502, 19566938, 35653994, 55361032, 67618568, 107114461, 130830773, 156633812, 195179181, 195179181]}, "trees": []}, "version": 1, "activities": [{"next": [[4, 6]], "time": {"unit": 1000, "trees": [], "baseline": 59972050, "remaining": [0, 0, 0, 0, 27000, 50550, 57900, 84000, 110700, 120150, 164700, 193500, 193500, 195180, 195180]}, "trees": [], "states": ["state", 1], "activity": "café"}, {"next": [[1, 3]], "time": {"unit": 1000, "trees": [], "baseline": 85960734, "remaining": [0, 0, 0, 0, 0, 27899, 56700, 85500, 114300, 143100, 157500, 157500, 157500, 195180, 195180]}, "trees": [], "states": ["state", 2], "activity": "order"}, {"next": [[0, 3], [4, 3]], "time": {"unit": 1000, "trees": [], "baseline": 0, "remaining": [0, 0, 0, 0, 0, 0, 0, 9750, 24300, 41100, 57900, 130831, 156634, 195180, 195180]}, "trees": [], "states": ["state", 3], "activity": "pay"}, {"next": [[3, 6], [0, 3]], "time": {"unit": 1000, "trees": [], "baseline": 31622130, "remaining": [0, 0, 0, 0, 0, 0, 7500, 31500, 36000, 55500, 84000, 132000, 156634, 195180, 195180]}, "trees": [["steps", 6250, 3250, 500], ["before1", 1, ["steps", 8500, 1300, 200], ["steps", 3571, 6143, 286]], ["steps", 6250, 3250, 500], ["steps", 6250, 3250, 500]], "states": ["state", 4], "activity": "ship"}]}	{"days": [1, 2, 3, 4, 5], "opens": "01:05:00", "closes": "17:00:00", "version": 1, "holidays": ["2024-01-02"], "time_zone": "Europe/Berlin"}
\.

SELECT pg_catalog.setval('eventmine._case_id_seq', 4, true);

SELECT pg_catalog.setval('eventmine._event_id_seq', 10, true);

SELECT pg_catalog.setval('public.questions_number_seq', 20, true);

ALTER TABLE ONLY public.questions
    ADD CONSTRAINT questions_pkey PRIMARY KEY (number);


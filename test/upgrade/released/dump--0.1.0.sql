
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

COMMENT ON EXTENSION eventmine IS 'process mining: event correlation, process maps and XES logs';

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

SET default_tablespace = '';

SET default_table_access_method = heap;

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

ALTER TABLE ONLY public.questions ALTER COLUMN number SET DEFAULT nextval('public.questions_number_seq'::regclass);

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
1	1	2024-01-01 00:00:00+00	1	orders	order	\N	\N	{"id": 0, "cost": 0.0, "parcel": {"to": {"town": "t0"}}}	{"cost": "float"}	{"parcel": "<container key=\\"parcel\\">\\n\\t<container key=\\"to\\">\\n\\t\\t<string key=\\"town\\" value=\\"t0\\"/>\\n\\t</container>\\n</container>\\n"}
2	1	2024-01-01 00:00:01.5+00	2	orders	café	\N	\N	{"id": 1, "cost": 0.5, "parcel": {"to": {"town": "t1"}}}	{"cost": "float"}	{"parcel": "<container key=\\"parcel\\">\\n\\t<container key=\\"to\\">\\n\\t\\t<string key=\\"town\\" value=\\"t1\\"/>\\n\\t</container>\\n</container>\\n"}
3	1	2024-01-01 00:00:06+00	3	orders	ship	\N	\N	{"id": 2, "cost": 1.0, "parcel": {"to": {"town": "t2"}}}	{"cost": "float"}	{"parcel": "<container key=\\"parcel\\">\\n\\t<container key=\\"to\\">\\n\\t\\t<string key=\\"town\\" value=\\"t2\\"/>\\n\\t</container>\\n</container>\\n"}
4	1	2024-01-01 00:00:13.5+00	4	orders	pay	\N	\N	{"id": 3, "cost": 1.5, "parcel": {"to": {"town": "t0"}}}	{"cost": "float"}	{"parcel": "<container key=\\"parcel\\">\\n\\t<container key=\\"to\\">\\n\\t\\t<string key=\\"town\\" value=\\"t0\\"/>\\n\\t</container>\\n</container>\\n"}
5	2	2024-01-01 00:00:24+00	1	orders	café	\N	\N	{"id": 4, "cost": 2.0, "parcel": {"to": {"town": "t1"}}}	{"cost": "float"}	{"parcel": "<container key=\\"parcel\\">\\n\\t<container key=\\"to\\">\\n\\t\\t<string key=\\"town\\" value=\\"t1\\"/>\\n\\t</container>\\n</container>\\n"}
6	2	2024-01-01 00:00:37.5+00	2	orders	ship	\N	\N	{"id": 5, "cost": 2.5, "parcel": {"to": {"town": "t2"}}}	{"cost": "float"}	{"parcel": "<container key=\\"parcel\\">\\n\\t<container key=\\"to\\">\\n\\t\\t<string key=\\"town\\" value=\\"t2\\"/>\\n\\t</container>\\n</container>\\n"}
7	2	2024-01-01 00:00:54+00	3	orders	pay	\N	\N	{"id": 6, "cost": 3.0, "parcel": {"to": {"town": "t0"}}}	{"cost": "float"}	{"parcel": "<container key=\\"parcel\\">\\n\\t<container key=\\"to\\">\\n\\t\\t<string key=\\"town\\" value=\\"t0\\"/>\\n\\t</container>\\n</container>\\n"}
8	2	2024-01-01 00:01:13.5+00	4	orders	ship	\N	\N	{"id": 7, "cost": 3.5, "parcel": {"to": {"town": "t1"}}}	{"cost": "float"}	{"parcel": "<container key=\\"parcel\\">\\n\\t<container key=\\"to\\">\\n\\t\\t<string key=\\"town\\" value=\\"t1\\"/>\\n\\t</container>\\n</container>\\n"}
9	3	2024-01-01 08:00:00+00	1	imported	load	\N	\N	{"tags": [1, true], "StepID": "load", "DataSourceID": "raw", "DataSourceType": "Output", "StepContinuumLayer": "Edge"}	\N	{"tags": "<list key=\\"tags\\">\\n\\t<values>\\n\\t\\t<int key=\\"n\\" value=\\"1\\"/>\\n\\t\\t<boolean key=\\"n\\" value=\\"true\\"/>\\n\\t</values>\\n</list>\\n"}
\.

COPY eventmine._header (log, seq, xml) FROM stdin;
orders	1	<log xes.version="1849-2016" xes.features="nested-attributes" xmlns="http://www.xes-standard.org/">\n\t<extension name="Concept" prefix="concept" uri="http://www.xes-standard.org/concept.xesext"/>\n\t<extension name="Time" prefix="time" uri="http://www.xes-standard.org/time.xesext"/>\n\t<extension name="Lifecycle" prefix="lifecycle" uri="http://www.xes-standard.org/lifecycle.xesext"/>\n\t<extension name="Organizational" prefix="org" uri="http://www.xes-standard.org/org.xesext"/>\n\t<string key="concept:name" value="orders"/>\n
imported	1	<log>\n\t<string key="source" value="a &amp; b"/>\n
\.

COPY eventmine._log (log, traces, events, first_ts, last_ts, attributes) FROM stdin;
orders	2	8	2024-01-01 00:00:00+00	2024-01-01 00:01:13.5+00	{"concept:name": "orders"}
imported	1	1	2024-01-01 08:00:00+00	2024-01-01 08:00:00+00	{"source": "a & b"}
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
\.

COPY eventmine.environment_variable (log, id, key, value) FROM stdin;
\.

COPY eventmine.execution_trace (log, id, case_id) FROM stdin;
imported	run 1	3
\.

COPY eventmine.gpu (log, id, cores, speed, producer, memory) FROM stdin;
\.

COPY eventmine.network (log, id, bandwidth, latency) FROM stdin;
\.

COPY eventmine.pipeline (log, id, name, communication_medium) FROM stdin;
imported	p	\N	\N
\.

COPY eventmine.ram (log, id, volume, speed, producer, type) FROM stdin;
\.

COPY eventmine.step (log, id, name, pipeline_id, continuum_layer, type) FROM stdin;
imported	load	\N	p	Edge	\N
\.

COPY eventmine.step_data_source (log, step_id, data_source_id, type) FROM stdin;
imported	load	raw	Output
\.

COPY eventmine.step_phase (log, execution_trace_id, id, name, step_id, outcome, ts, event_id, seq) FROM stdin;
imported	run 1	1	\N	load	\N	2024-01-01 08:00:00+00	9	1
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

COPY public.models (model) FROM stdin;
{"final": [{"sink": 1}], "places": ["source", "sink", "p1", "p2", "p3", "p4", "p5", "p6", "p7"], "initial": {"source": 1}, "version": 1, "transitions": [{"id": "t1", "activity": "order", "consumes": {"source": 1}, "produces": {"p1": 1}}, {"id": "t2", "silent": true, "consumes": {"source": 1}, "produces": {"p1": 1}}, {"id": "t3", "silent": true, "consumes": {"p1": 1}, "produces": {"p3": 1, "p5": 1}}, {"id": "t4", "silent": true, "consumes": {"p4": 1, "p6": 1}, "produces": {"p2": 1}}, {"id": "t5", "activity": "café", "consumes": {"p3": 1}, "produces": {"p4": 1}}, {"id": "t6", "activity": "ship", "consumes": {"p5": 1}, "produces": {"p6": 1}}, {"id": "t7", "activity": "pay", "consumes": {"p2": 1}, "produces": {"p7": 1}}, {"id": "t8", "activity": "ship", "consumes": {"p7": 1}, "produces": {"p2": 1}}, {"id": "t9", "silent": true, "consumes": {"p7": 1}, "produces": {"sink": 1}}]}
\.

COPY public.questions (number, question, answer) FROM stdin;
1	SELECT log, traces, events FROM stored_logs WHERE log IN ('orders', 'imported')	(imported,1,1) (orders,2,8)
2	SELECT log, id, case_name, activity, ts, attributes FROM log_events WHERE log IN ('orders', 'imported')	(imported,9,"run 1",load,"2024-01-01 08:00:00+00","{""tags"": [1, true], ""StepID"": ""load"", ""DataSourceID"": ""raw"", ""concept:name"": ""load"", ""DataSourceType"": ""Output"", ""time:timestamp"": ""2024-01-01T08:00:00.000+00:00"", ""StepContinuumLayer"": ""Edge""}") (orders,1,0,order,"2024-01-01 00:00:00+00","{""id"": 0, ""cost"": 0.0, ""parcel"": {""to"": {""town"": ""t0""}}, ""concept:name"": ""order"", ""time:timestamp"": ""2024-01-01T00:00:00.000+00:00""}") (orders,2,0,café,"2024-01-01 00:00:01.5+00","{""id"": 1, ""cost"": 0.5, ""parcel"": {""to"": {""town"": ""t1""}}, ""concept:name"": ""café"", ""time:timestamp"": ""2024-01-01T00:00:01.500+00:00""}") (orders,3,0,ship,"2024-01-01 00:00:06+00","{""id"": 2, ""cost"": 1.0, ""parcel"": {""to"": {""town"": ""t2""}}, ""concept:name"": ""ship"", ""time:timestamp"": ""2024-01-01T00:00:06.000+00:00""}") (orders,4,0,pay,"2024-01-01 00:00:13.5+00","{""id"": 3, ""cost"": 1.5, ""parcel"": {""to"": {""town"": ""t0""}}, ""concept:name"": ""pay"", ""time:timestamp"": ""2024-01-01T00:00:13.500+00:00""}") (orders,5,1,café,"2024-01-01 00:00:24+00","{""id"": 4, ""cost"": 2.0, ""parcel"": {""to"": {""town"": ""t1""}}, ""concept:name"": ""café"", ""time:timestamp"": ""2024-01-01T00:00:24.000+00:00""}") (orders,6,1,ship,"2024-01-01 00:00:37.5+00","{""id"": 5, ""cost"": 2.5, ""parcel"": {""to"": {""town"": ""t2""}}, ""concept:name"": ""ship"", ""time:timestamp"": ""2024-01-01T00:00:37.500+00:00""}") (orders,7,1,pay,"2024-01-01 00:00:54+00","{""id"": 6, ""cost"": 3.0, ""parcel"": {""to"": {""town"": ""t0""}}, ""concept:name"": ""pay"", ""time:timestamp"": ""2024-01-01T00:00:54.000+00:00""}") (orders,8,1,ship,"2024-01-01 00:01:13.5+00","{""id"": 7, ""cost"": 3.5, ""parcel"": {""to"": {""town"": ""t1""}}, ""concept:name"": ""ship"", ""time:timestamp"": ""2024-01-01T00:01:13.500+00:00""}")
3	SELECT md5(string_agg(line, '')) FROM export_xes('orders') AS line	(ad3f5df19bbf7fa1bfeef487aa643115)
4	SELECT md5(string_agg(line, '')) FROM export_xes('imported') AS line	(5a5cecc98dac449d8afa09b54b23134b)
5	SELECT data_source, continuum_layer FROM dark_data_by_layer WHERE log = 'imported'	(raw,Edge)
6	SELECT case_id, cost FROM models, align('events', model, order_by => '{id}')	(0,0) (1,1) (2,0) (3,1) (4,0) (5,1)
7	SELECT accepted, waiting FROM episode_streams	(35,8)
8	SELECT episode, support FROM stream_episodes('hosts')	("0 -> 0 -> 1",5) ("0 -> 0",11) ("0 -> 1 -> 0",5) ("0 -> 1 -> 1",5) ("0 -> 1",5) ("0|1 -> 0",6) ("1 -> 0 -> 0",5) ("1 -> 0 -> 1",5) ("1 -> 0",13) ("1 -> 0|1",6) ("1 -> 1 -> 0",6) ("1 -> 1",6) (0,14) (0|0,7) (0|1,13) (1,13) (1|1,6)
9	SELECT accepted, waiting, late FROM append_events('hosts', 'SELECT * FROM hosts WHERE seq > 24 AND origin = 0')	(5,0,0)
\.

SELECT pg_catalog.setval('eventmine._case_id_seq', 3, true);

SELECT pg_catalog.setval('eventmine._event_id_seq', 9, true);

SELECT pg_catalog.setval('public.questions_number_seq', 9, true);

ALTER TABLE ONLY public.questions
    ADD CONSTRAINT questions_pkey PRIMARY KEY (number);


\echo Use "CREATE EXTENSION eventmine" to load this file. \quit

COMMENT ON SCHEMA eventmine IS 'Process mining. Names that start with an underscore are internal.';
GRANT USAGE ON SCHEMA eventmine TO PUBLIC;

CREATE FUNCTION eventmine._plan_call(internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'eventmine_plan_call' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._plan_call IS
    'Internal: planner support for the functions that read a source.';

-- The paper's three ratios, as aggregates.

CREATE FUNCTION eventmine._distinct_ratio_add(internal, "any") RETURNS internal
    AS 'MODULE_PATHNAME', 'eventmine_distinct_ratio_add' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._distinct_ratio_add IS 'Internal: may change in any release.';

CREATE FUNCTION eventmine._shared_ratio_add(internal, "any", "any") RETURNS internal
    AS 'MODULE_PATHNAME', 'eventmine_shared_ratio_add' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._shared_ratio_add IS 'Internal: may change in any release.';

CREATE FUNCTION eventmine._pi_ratio_add(internal, "any", "any") RETURNS internal
    AS 'MODULE_PATHNAME', 'eventmine_pi_ratio_add' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._pi_ratio_add IS 'Internal: may change in any release.';

CREATE FUNCTION eventmine._ratio_combine(internal, internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'eventmine_ratio_combine' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._ratio_combine IS 'Internal: may change in any release.';

CREATE FUNCTION eventmine._ratio_serialize(internal) RETURNS bytea
    AS 'MODULE_PATHNAME', 'eventmine_ratio_serialize' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._ratio_serialize IS 'Internal: may change in any release.';

CREATE FUNCTION eventmine._ratio_deserialize(bytea, internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'eventmine_ratio_deserialize' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._ratio_deserialize IS 'Internal: may change in any release.';

CREATE FUNCTION eventmine._ratio_final(internal) RETURNS float8
    AS 'MODULE_PATHNAME', 'eventmine_ratio_final' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._ratio_final IS 'Internal: may change in any release.';

CREATE AGGREGATE eventmine.distinct_ratio("any") (
    SFUNC = eventmine._distinct_ratio_add, STYPE = internal, SSPACE = 512,
    COMBINEFUNC = eventmine._ratio_combine, FINALFUNC = eventmine._ratio_final,
    SERIALFUNC = eventmine._ratio_serialize, DESERIALFUNC = eventmine._ratio_deserialize,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE eventmine.distinct_ratio("any") IS
    'Distinct values over non-null values.';

CREATE AGGREGATE eventmine.shared_ratio("any", "any") (
    SFUNC = eventmine._shared_ratio_add, STYPE = internal, SSPACE = 768,
    COMBINEFUNC = eventmine._ratio_combine, FINALFUNC = eventmine._ratio_final,
    SERIALFUNC = eventmine._ratio_serialize, DESERIALFUNC = eventmine._ratio_deserialize,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE eventmine.shared_ratio("any", "any") IS
    'Values found in both arguments, over the larger number of distinct values.';

CREATE AGGREGATE eventmine.pi_ratio("any", "any") (
    SFUNC = eventmine._pi_ratio_add, STYPE = internal, SSPACE = 1024,
    COMBINEFUNC = eventmine._ratio_combine, FINALFUNC = eventmine._ratio_final,
    SERIALFUNC = eventmine._ratio_serialize, DESERIALFUNC = eventmine._ratio_deserialize,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE eventmine.pi_ratio("any", "any") IS
    'Instances of the rule a = b, over the events in which a or b is not null.';

-- RF-GraP: which attributes tie events together.

CREATE TYPE eventmine.attribute_profile_row AS (
    attribute text, non_null_events bigint, distinct_values bigint, distinct_ratio float8
);
COMMENT ON TYPE eventmine.attribute_profile_row IS 'A row of attribute_profile().';

CREATE FUNCTION eventmine.attribute_profile(
    source text, attributes text[] DEFAULT NULL, null_values text[] DEFAULT '{}'
) RETURNS SETOF eventmine.attribute_profile_row
    AS 'MODULE_PATHNAME', 'eventmine_attribute_profile'
    LANGUAGE C STABLE PARALLEL UNSAFE ROWS 50 SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.attribute_profile IS
    'Counts the non-null and the distinct values of each attribute.';

CREATE TYPE eventmine.correlation_rules_row AS (
    rule text, kind text, attribute_a text, attribute_b text, ratio float8,
    instances bigint, correlated_events bigint, non_null_events bigint, pi_ratio float8,
    interesting boolean
);
COMMENT ON TYPE eventmine.correlation_rules_row IS 'A row of correlation_rules().';

CREATE FUNCTION eventmine.correlation_rules(
    source text, alpha float8 DEFAULT 0.01, beta float8 DEFAULT 0.5,
    min_pi_ratio float8 DEFAULT 0.05, attributes text[] DEFAULT NULL,
    only_interesting boolean DEFAULT true, null_values text[] DEFAULT '{}'
) RETURNS SETOF eventmine.correlation_rules_row
    AS 'MODULE_PATHNAME', 'eventmine_correlation_rules'
    LANGUAGE C STABLE PARALLEL UNSAFE ROWS 50 SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.correlation_rules IS
    'Finds the key and reference rules that tie events into process instances.';

CREATE TYPE eventmine.correlation_plan_row AS (
    group_no int, attributes text[], rules text[], cells bigint
);
COMMENT ON TYPE eventmine.correlation_plan_row IS 'A row of correlation_plan().';

CREATE FUNCTION eventmine.correlation_plan(
    source text, groups int, alpha float8 DEFAULT 0.01, attributes text[] DEFAULT NULL,
    null_values text[] DEFAULT '{}'
) RETURNS SETOF eventmine.correlation_plan_row
    AS 'MODULE_PATHNAME', 'eventmine_correlation_plan'
    LANGUAGE C STABLE PARALLEL UNSAFE ROWS 10 SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.correlation_plan IS
    'Shows how correlation_rules() divides the candidate rules among so many processes.';

CREATE TYPE eventmine.c2mb_row AS (value text, attribute text, events text[]);
COMMENT ON TYPE eventmine.c2mb_row IS 'A row of c2mb().';

CREATE FUNCTION eventmine.c2mb(
    source text, attributes text[], event_id text DEFAULT 'id', null_values text[] DEFAULT '{}'
) RETURNS SETOF eventmine.c2mb_row
    AS 'MODULE_PATHNAME', 'eventmine_c2mb'
    LANGUAGE C STABLE PARALLEL UNSAFE ROWS 10000 SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.c2mb IS
    'Lists, for each value and attribute, the events that hold that value there.';

CREATE TYPE eventmine.suggest_cases_row AS (
    rank int, rule text, score float8, instances bigint, coverage float8, same_as text[],
    activity text, ts text
);
COMMENT ON TYPE eventmine.suggest_cases_row IS 'A row of suggest_cases().';

CREATE FUNCTION eventmine.suggest_cases(
    source text, activity text DEFAULT NULL, ts text DEFAULT NULL, attributes text[] DEFAULT NULL,
    max_rules int DEFAULT 10, null_values text[] DEFAULT '{}'
) RETURNS SETOF eventmine.suggest_cases_row
    AS 'MODULE_PATHNAME', 'eventmine_suggest_cases'
    LANGUAGE C STABLE PARALLEL UNSAFE ROWS 10 SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.suggest_cases IS
    'Ranks the rules that could be the case id by the order of activities that they reveal.';


-- What a coordinator asks of each shard. postgres_fdw ships it because it is an ordinary aggregate.

CREATE FUNCTION eventmine._summary_add(internal, bytea, VARIADIC "any") RETURNS internal
    AS 'MODULE_PATHNAME', 'eventmine_summary_add' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._summary_add IS 'Internal: may change in any release.';

CREATE FUNCTION eventmine._summary_final(internal) RETURNS bytea
    AS 'MODULE_PATHNAME', 'eventmine_summary_final' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._summary_final IS 'Internal: may change in any release.';

CREATE AGGREGATE eventmine._summary(bytea, VARIADIC "any") (
    SFUNC = eventmine._summary_add, STYPE = internal,
    FINALFUNC = eventmine._summary_final, FINALFUNC_MODIFY = READ_WRITE, PARALLEL = SAFE
);
COMMENT ON AGGREGATE eventmine._summary(bytea, VARIADIC "any") IS
    'Internal: a summary of some columns, or of the cases in them, for a coordinator to merge.';
-- The process instances of one rule.

CREATE TYPE eventmine.process_instances_row AS (instance bigint, size bigint, events text[]);
COMMENT ON TYPE eventmine.process_instances_row IS 'A row of process_instances().';

CREATE FUNCTION eventmine.process_instances(
    source text, rule text, event_id text DEFAULT 'id', ts text DEFAULT NULL,
    order_by text[] DEFAULT NULL, null_values text[] DEFAULT '{}'
) RETURNS SETOF eventmine.process_instances_row
    AS 'MODULE_PATHNAME', 'eventmine_process_instances'
    LANGUAGE C STABLE PARALLEL UNSAFE ROWS 10000 SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.process_instances IS
    'Lists the instances of a rule, each with its events in order.';

CREATE TYPE eventmine.rule_stats_row AS (
    instances bigint, correlated_events bigint, non_null_events bigint, pi_ratio float8,
    min_size bigint, median_size float8, max_size bigint
);
COMMENT ON TYPE eventmine.rule_stats_row IS 'The row of rule_stats().';

CREATE FUNCTION eventmine.rule_stats(source text, rule text, null_values text[] DEFAULT '{}')
    RETURNS SETOF eventmine.rule_stats_row
    AS 'MODULE_PATHNAME', 'eventmine_rule_stats'
    LANGUAGE C STABLE PARALLEL UNSAFE ROWS 1 SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.rule_stats IS 'Counts the instances of a rule, and their sizes.';

CREATE TYPE eventmine.correlate_row AS (event_id text, case_id bigint);
COMMENT ON TYPE eventmine.correlate_row IS 'A row of correlate().';

CREATE FUNCTION eventmine.correlate(
    source text, rule text, event_id text DEFAULT 'id', null_values text[] DEFAULT '{}'
) RETURNS SETOF eventmine.correlate_row
    AS 'MODULE_PATHNAME', 'eventmine_correlate'
    LANGUAGE C STABLE PARALLEL UNSAFE ROWS 100000 SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.correlate IS
    'Gives each event the number of its instance under a rule, or NULL if it is in none.';

CREATE TYPE eventmine.rule_accuracy_row AS (
    accuracy float8, pair_precision float8, pair_recall float8
);
COMMENT ON TYPE eventmine.rule_accuracy_row IS 'The row of rule_accuracy().';

CREATE FUNCTION eventmine.rule_accuracy(
    source text, rule text, truth text, null_values text[] DEFAULT '{}'
) RETURNS SETOF eventmine.rule_accuracy_row
    AS 'MODULE_PATHNAME', 'eventmine_rule_accuracy'
    LANGUAGE C STABLE PARALLEL UNSAFE ROWS 1 SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.rule_accuracy IS
    'Compares the pairs of events that a rule puts together with those of the true rule.';

-- The process in any source.

CREATE TYPE eventmine.dfg_row AS (
    from_activity text, to_activity text, frequency bigint, cases bigint, mean_duration interval,
    median_duration interval, p95_duration interval, total_duration interval
);
COMMENT ON TYPE eventmine.dfg_row IS 'A row of dfg().';

CREATE FUNCTION eventmine.dfg(
    source text, case_id text DEFAULT 'case_id', activity text DEFAULT 'activity',
    ts text DEFAULT 'ts', order_by text[] DEFAULT NULL
) RETURNS SETOF eventmine.dfg_row
    AS 'MODULE_PATHNAME', 'eventmine_dfg'
    LANGUAGE C STABLE PARALLEL UNSAFE ROWS 200 SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.dfg IS
    'Counts how often one activity directly follows another in a case, and the waits between them.';

CREATE TYPE eventmine.activities_row AS (
    activity text, events bigint, cases bigint, starts bigint, ends bigint
);
COMMENT ON TYPE eventmine.activities_row IS 'A row of activities().';

CREATE FUNCTION eventmine.activities(
    source text, case_id text DEFAULT 'case_id', activity text DEFAULT 'activity',
    ts text DEFAULT 'ts', order_by text[] DEFAULT NULL
) RETURNS SETOF eventmine.activities_row
    AS 'MODULE_PATHNAME', 'eventmine_activities'
    LANGUAGE C STABLE PARALLEL UNSAFE ROWS 30 SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.activities IS
    'Counts the events and cases of each activity, and the cases that start and end with it.';

CREATE TYPE eventmine.variants_row AS (variant text[], cases bigint, share float8);
COMMENT ON TYPE eventmine.variants_row IS 'A row of variants().';

CREATE FUNCTION eventmine.variants(
    source text, case_id text DEFAULT 'case_id', activity text DEFAULT 'activity',
    ts text DEFAULT 'ts', order_by text[] DEFAULT NULL
) RETURNS SETOF eventmine.variants_row
    AS 'MODULE_PATHNAME', 'eventmine_variants'
    LANGUAGE C STABLE PARALLEL UNSAFE ROWS 1000 SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.variants IS
    'Lists the distinct sequences of activities, the most common first.';

CREATE TYPE eventmine.cases_row AS (
    case_id text, events bigint, started timestamptz, ended timestamptz, duration interval,
    variant text[]
);
COMMENT ON TYPE eventmine.cases_row IS 'A row of cases().';

CREATE FUNCTION eventmine.cases(
    source text, case_id text DEFAULT 'case_id', activity text DEFAULT 'activity',
    ts text DEFAULT 'ts', order_by text[] DEFAULT NULL
) RETURNS SETOF eventmine.cases_row
    AS 'MODULE_PATHNAME', 'eventmine_cases'
    LANGUAGE C STABLE PARALLEL UNSAFE ROWS 10000 SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.cases IS
    'Lists the cases, each with its times and its activities in order.';

CREATE FUNCTION eventmine.process_map(
    source text, case_id text DEFAULT 'case_id', activity text DEFAULT 'activity',
    ts text DEFAULT 'ts', order_by text[] DEFAULT NULL, format text DEFAULT 'dot',
    weight text DEFAULT 'frequency', max_edges int DEFAULT 50
) RETURNS text
    AS 'MODULE_PATHNAME', 'eventmine_process_map'
    LANGUAGE C STABLE PARALLEL UNSAFE SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.process_map IS
    'Draws the most frequent edges of dfg(), from a start to an end, in DOT or Mermaid.';
-- Models, and checking a source against one.

CREATE FUNCTION eventmine.model_from_tree(tree text) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'eventmine_model_from_tree'
    LANGUAGE C IMMUTABLE PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION eventmine.model_from_tree IS 'Makes a model from the text of a process tree.';

CREATE FUNCTION eventmine.model_from_pnml(pnml text) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'eventmine_model_from_pnml_text'
    LANGUAGE C IMMUTABLE PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION eventmine.model_from_pnml(text) IS 'Makes a model from a Petri net in PNML.';

CREATE FUNCTION eventmine.model_from_pnml(pnml bytea) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'eventmine_model_from_pnml_bytes'
    LANGUAGE C IMMUTABLE PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION eventmine.model_from_pnml(bytea) IS
    'Makes a model from the bytes of a PNML file, in the encoding that it declares.';

CREATE FUNCTION eventmine.model_from_dsl(dsl text, phases text[] DEFAULT NULL) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'eventmine_model_from_dsl'
    LANGUAGE C IMMUTABLE PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION eventmine.model_from_dsl IS
    'Makes a model from a pipeline in DC-DSL, with an activity for each step or each of its phases.';

CREATE FUNCTION eventmine.model_map(model jsonb) RETURNS text
    AS 'MODULE_PATHNAME', 'eventmine_model_map'
    LANGUAGE C IMMUTABLE PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION eventmine.model_map IS 'Draws a model''s Petri net in DOT.';

CREATE FUNCTION eventmine.discover_tree(
    source text, case_id text DEFAULT 'case_id', activity text DEFAULT 'activity',
    ts text DEFAULT 'ts', order_by text[] DEFAULT NULL, noise float8 DEFAULT 0.2
) RETURNS text
    AS 'MODULE_PATHNAME', 'eventmine_discover_tree'
    LANGUAGE C STABLE PARALLEL UNSAFE SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.discover_tree IS
    'Finds a process tree for a source, with the inductive miner or, if noise is null, by a search.';

CREATE TYPE eventmine.align_row AS (case_id text, cost float8, fitness float8, moves jsonb);
COMMENT ON TYPE eventmine.align_row IS 'A row of align().';

CREATE FUNCTION eventmine.align(
    source text, model jsonb, case_id text DEFAULT 'case_id', activity text DEFAULT 'activity',
    ts text DEFAULT 'ts', order_by text[] DEFAULT NULL, costs jsonb DEFAULT NULL
) RETURNS SETOF eventmine.align_row
    AS 'MODULE_PATHNAME', 'eventmine_align'
    LANGUAGE C STABLE PARALLEL UNSAFE ROWS 10000 SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.align IS
    'Gives each case its optimal alignment with a model, with the cost and the fitness.';

CREATE TYPE eventmine.deviations_row AS (
    kind text, activity text, cases bigint, events bigint, total_cost float8
);
COMMENT ON TYPE eventmine.deviations_row IS 'A row of deviations().';

CREATE FUNCTION eventmine.deviations(
    source text, model jsonb, case_id text DEFAULT 'case_id', activity text DEFAULT 'activity',
    ts text DEFAULT 'ts', order_by text[] DEFAULT NULL, costs jsonb DEFAULT NULL
) RETURNS SETOF eventmine.deviations_row
    AS 'MODULE_PATHNAME', 'eventmine_deviations'
    LANGUAGE C STABLE PARALLEL UNSAFE ROWS 50 SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.deviations IS
    'Lists the activities that were unexpected or missing under a model, the costliest first.';

-- How good a model is.

CREATE TYPE eventmine.model_quality_row AS (
    cases bigint, fitting_cases bigint, fitness float8, "precision" float8, f_score float8
);
COMMENT ON TYPE eventmine.model_quality_row IS 'The row of model_quality().';

CREATE FUNCTION eventmine.model_quality(
    source text, model jsonb, case_id text DEFAULT 'case_id', activity text DEFAULT 'activity',
    ts text DEFAULT 'ts', order_by text[] DEFAULT NULL
) RETURNS SETOF eventmine.model_quality_row
    AS 'MODULE_PATHNAME', 'eventmine_model_quality'
    LANGUAGE C STABLE PARALLEL UNSAFE ROWS 1 SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.model_quality IS
    'Measures how much of a source a model allows, and how little else: its fitness and precision.';
-- Reading CSV files.

CREATE FUNCTION eventmine.import_csv(
    name text, data bytea, delimiter text DEFAULT NULL, encoding text DEFAULT NULL,
    null_values text[] DEFAULT '{}', date_order text DEFAULT NULL, time_zone text DEFAULT 'UTC',
    header_line integer DEFAULT NULL
) RETURNS bigint
    AS 'MODULE_PATHNAME', 'eventmine_import_csv'
    LANGUAGE C VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION eventmine.import_csv IS
    'Creates a table from a CSV file, with a type for each column, and returns its number of rows.';

-- Reading files of JSON.

CREATE FUNCTION eventmine.import_jsonl(name text, data bytea) RETURNS bigint
    AS 'MODULE_PATHNAME', 'eventmine_import_jsonl'
    LANGUAGE C VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION eventmine.import_jsonl IS
    'Creates a table from a file of JSON lines, or of one array, and returns its number of rows.';
-- Where logs are stored. docs/storage.md describes the format, which every later release must read.
--
-- No foreign key joins these tables, because a parallel restore loads them in any order. Each row
-- holds its log's name rather than a number, so that a filter on it needs no join.

CREATE SEQUENCE eventmine._case_id_seq;
COMMENT ON SEQUENCE eventmine._case_id_seq IS 'Internal: numbers the traces of all logs.';

CREATE SEQUENCE eventmine._event_id_seq;
COMMENT ON SEQUENCE eventmine._event_id_seq IS 'Internal: numbers the events of all logs.';

CREATE TABLE eventmine._log (
    log text COLLATE "C" PRIMARY KEY CHECK (octet_length(log) BETWEEN 1 AND 255),
    traces bigint NOT NULL DEFAULT 0 CHECK (traces >= 0),
    events bigint NOT NULL DEFAULT 0 CHECK (events >= 0),
    first_ts timestamptz,
    last_ts timestamptz,
    attributes jsonb NOT NULL DEFAULT '{}',
    has_run_details boolean NOT NULL DEFAULT false
);
COMMENT ON TABLE eventmine._log IS 'Internal: a row for each log. Read the view stored_logs.';

CREATE TABLE eventmine._header (
    log text COLLATE "C" NOT NULL,
    seq bigint NOT NULL CHECK (seq > 0),
    xml text NOT NULL,
    PRIMARY KEY (log, seq)
);
-- It can be megabytes of statistics, which are slow to compress.
ALTER TABLE eventmine._header ALTER xml SET STORAGE EXTERNAL;
COMMENT ON TABLE eventmine._header IS
    'Internal: the declarations and attributes of each log, as pieces of XML for export_xes.';

CREATE TABLE eventmine._trace (
    case_id bigint NOT NULL CHECK (case_id > 0),
    events integer NOT NULL CHECK (events >= 0),
    log text COLLATE "C" NOT NULL,
    name text,
    attributes jsonb,
    types jsonb,
    verbatim jsonb,
    PRIMARY KEY (log, case_id)
);
COMMENT ON TABLE eventmine._trace IS 'Internal: a row for each trace. Read the view log_traces.';

-- The columns of fixed width come first, where they need no padding and are quickest to reach.
CREATE TABLE eventmine._event (
    id bigint NOT NULL,
    case_id bigint NOT NULL,
    ts timestamptz,
    seq integer NOT NULL,
    log text COLLATE "C" NOT NULL,
    activity text,
    lifecycle text,
    resource text,
    attributes jsonb,
    types jsonb,
    verbatim jsonb,
    PRIMARY KEY (log, case_id, seq),
    CHECK (case_id >= 0 AND seq > 0)
);
COMMENT ON TABLE eventmine._event IS 'Internal: a row for each event. Read the view log_events.';

-- A log that is newer than the statistics would be taken for one row, and users' joins on its views
-- would be nested scans.
ALTER TABLE eventmine._trace ALTER log SET STATISTICS 0;
ALTER TABLE eventmine._event ALTER log SET STATISTICS 0;

-- One statement cannot update the extension's row twice.
SELECT pg_catalog.pg_extension_config_dump('eventmine._case_id_seq', '');
SELECT pg_catalog.pg_extension_config_dump('eventmine._event_id_seq', '');
SELECT pg_catalog.pg_extension_config_dump('eventmine._log', '');
SELECT pg_catalog.pg_extension_config_dump('eventmine._header', '');
SELECT pg_catalog.pg_extension_config_dump('eventmine._trace', '');
SELECT pg_catalog.pg_extension_config_dump('eventmine._event', '');

-- The views look rows up with these, since the planner's choice would depend on the statistics.
CREATE FUNCTION eventmine._row(of_table anyelement, log text, id text) RETURNS anyelement
    AS 'MODULE_PATHNAME', 'eventmine_row'
    LANGUAGE C STABLE PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._row(anyelement, text, text) IS
    'Internal: the row that has this key, in the table whose row type the first argument has.';

CREATE FUNCTION eventmine._row(of_table anyelement, log text, case_id bigint) RETURNS anyelement
    AS 'MODULE_PATHNAME', 'eventmine_row'
    LANGUAGE C STABLE PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._row(anyelement, text, bigint) IS
    'Internal: the row that has this key, in the table whose row type the first argument has.';
-- The pipeline reference model. These tables are API: users INSERT into them, and every later
-- release must read them. docs/pipelines.md has the diagram.
--
-- No foreign key joins them, because a parallel restore loads them in any order; model_violations
-- lists each link to nothing. An id has at most 512 bytes, so that the longest key fits an index.

CREATE TABLE eventmine.pipeline (
    log text COLLATE "C" NOT NULL CHECK (octet_length(log) BETWEEN 1 AND 255),
    id text COLLATE "C" NOT NULL CHECK (octet_length(id) BETWEEN 1 AND 512),
    name text,
    communication_medium text,
    PRIMARY KEY (log, id)
);
COMMENT ON TABLE eventmine.pipeline IS 'A data pipeline, which is made of steps.';
COMMENT ON COLUMN eventmine.pipeline.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.pipeline.id IS 'Unique in the log.';
COMMENT ON COLUMN eventmine.pipeline.name IS 'Views show the id if this is null.';
COMMENT ON COLUMN eventmine.pipeline.communication_medium IS
    'What its data flows on, such as a message queue.';

CREATE TABLE eventmine.step (
    log text COLLATE "C" NOT NULL CHECK (octet_length(log) BETWEEN 1 AND 255),
    id text COLLATE "C" NOT NULL CHECK (octet_length(id) BETWEEN 1 AND 512),
    name text,
    pipeline_id text COLLATE "C" CHECK (octet_length(pipeline_id) BETWEEN 1 AND 512),
    continuum_layer text CHECK (continuum_layer IN ('Edge', 'Fog', 'Cloud')),
    type text,
    PRIMARY KEY (log, id)
);
COMMENT ON TABLE eventmine.step IS 'One transformation of data in a pipeline.';
COMMENT ON COLUMN eventmine.step.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.step.id IS 'Unique in the log.';
COMMENT ON COLUMN eventmine.step.name IS 'Views show the id if this is null.';
COMMENT ON COLUMN eventmine.step.pipeline_id IS 'The pipeline that it belongs to.';
COMMENT ON COLUMN eventmine.step.continuum_layer IS 'Where it runs: Edge, Fog or Cloud.';
COMMENT ON COLUMN eventmine.step.type IS 'Any text, such as Producer, Processing or Consumer.';

CREATE TABLE eventmine.data_source (
    log text COLLATE "C" NOT NULL CHECK (octet_length(log) BETWEEN 1 AND 255),
    id text COLLATE "C" NOT NULL CHECK (octet_length(id) BETWEEN 1 AND 512),
    name text,
    volume numeric CHECK (volume >= 0 AND volume < 'Infinity'),
    velocity text,
    PRIMARY KEY (log, id)
);
COMMENT ON TABLE eventmine.data_source IS 'Data that steps read or write.';
COMMENT ON COLUMN eventmine.data_source.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.data_source.id IS 'Unique in the log.';
COMMENT ON COLUMN eventmine.data_source.name IS 'Views show the id if this is null.';
COMMENT ON COLUMN eventmine.data_source.volume IS
    'Bytes, unless a file gave a number with no unit.';
COMMENT ON COLUMN eventmine.data_source.velocity IS
    'As written, with any unit. A source that has one is a stream.';

CREATE TABLE eventmine.step_data_source (
    log text COLLATE "C" NOT NULL CHECK (octet_length(log) BETWEEN 1 AND 255),
    step_id text COLLATE "C" NOT NULL CHECK (octet_length(step_id) BETWEEN 1 AND 512),
    data_source_id text COLLATE "C" NOT NULL
        CHECK (octet_length(data_source_id) BETWEEN 1 AND 512),
    type text CHECK (type IN ('Input', 'Output', 'Both')),
    PRIMARY KEY (log, step_id, data_source_id)
);
COMMENT ON TABLE eventmine.step_data_source IS 'A step''s use of a data source.';
COMMENT ON COLUMN eventmine.step_data_source.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.step_data_source.step_id IS 'The step.';
COMMENT ON COLUMN eventmine.step_data_source.data_source_id IS 'The data source.';
COMMENT ON COLUMN eventmine.step_data_source.type IS
    'Input if the step reads the source, Output if it writes it, Both, or null if unknown.';

CREATE TABLE eventmine.execution_trace (
    log text COLLATE "C" NOT NULL CHECK (octet_length(log) BETWEEN 1 AND 255),
    id text COLLATE "C" NOT NULL CHECK (octet_length(id) BETWEEN 1 AND 512),
    case_id bigint NOT NULL DEFAULT nextval('eventmine._case_id_seq') CHECK (case_id > 0),
    PRIMARY KEY (log, id),
    UNIQUE (case_id, log)
);
COMMENT ON TABLE eventmine.execution_trace IS 'One run of a pipeline.';
COMMENT ON COLUMN eventmine.execution_trace.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.execution_trace.id IS 'Unique in the log.';
COMMENT ON COLUMN eventmine.execution_trace.case_id IS
    'The trace''s number in log_traces. Leave it to its default.';

CREATE TABLE eventmine.step_phase (
    log text COLLATE "C" NOT NULL CHECK (octet_length(log) BETWEEN 1 AND 255),
    execution_trace_id text COLLATE "C" NOT NULL CHECK (octet_length(execution_trace_id) <= 512),
    id text COLLATE "C" NOT NULL CHECK (octet_length(id) BETWEEN 1 AND 512),
    name text,
    step_id text COLLATE "C" NOT NULL CHECK (octet_length(step_id) BETWEEN 1 AND 512),
    outcome boolean,
    ts timestamptz CHECK (ts >= '0001-01-01 00:00+00' AND ts < '10000-01-01 00:00+00'),
    event_id bigint NOT NULL DEFAULT nextval('eventmine._event_id_seq'),
    seq integer CHECK (seq > 0),
    run_id text COLLATE "C" CHECK (octet_length(run_id) BETWEEN 1 AND 512),
    continuum_layer text CHECK (continuum_layer IN ('Edge', 'Fog', 'Cloud')),
    PRIMARY KEY (log, execution_trace_id, id),
    CONSTRAINT step_phase_entered_in_trace_check CHECK (execution_trace_id <> '' OR seq IS NOT NULL)
);
CREATE INDEX step_phase_entered_idx ON eventmine.step_phase (log, execution_trace_id)
WHERE seq IS NULL;
CREATE INDEX step_phase_event_id_idx ON eventmine.step_phase (event_id) WHERE seq IS NULL;
COMMENT ON TABLE eventmine.step_phase IS 'An event: a step enters a phase of its life in one run.';
COMMENT ON COLUMN eventmine.step_phase.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.step_phase.execution_trace_id IS
    'The run. Empty for an imported event that was outside any trace.';
COMMENT ON COLUMN eventmine.step_phase.id IS 'Unique in the execution trace.';
COMMENT ON COLUMN eventmine.step_phase.name IS
    'Such as Assigned, Deployed, Started or Completed. Views show the id if this is null.';
COMMENT ON COLUMN eventmine.step_phase.step_id IS 'The step.';
COMMENT ON COLUMN eventmine.step_phase.outcome IS 'True for success, false for failure.';
COMMENT ON COLUMN eventmine.step_phase.ts IS 'When the phase began.';
COMMENT ON COLUMN eventmine.step_phase.event_id IS
    'The event''s id in log_events, which breaks ties in time. Leave it to its default.';
COMMENT ON COLUMN eventmine.step_phase.seq IS
    'An imported event''s place in its trace. Leave it null: that marks a phase as entered.';
COMMENT ON COLUMN eventmine.step_phase.run_id IS
    'Tells a run of a step from all others in the trace. If null, the names of the phases do.';
COMMENT ON COLUMN eventmine.step_phase.continuum_layer IS
    'Where this run of the step took place, or null for the step''s own layer.';

CREATE TABLE eventmine.step_phase_data_source (
    log text COLLATE "C" NOT NULL CHECK (octet_length(log) BETWEEN 1 AND 255),
    execution_trace_id text COLLATE "C" NOT NULL CHECK (octet_length(execution_trace_id) <= 512),
    step_phase_id text COLLATE "C" NOT NULL CHECK (octet_length(step_phase_id) BETWEEN 1 AND 512),
    data_source_id text COLLATE "C" NOT NULL
        CHECK (octet_length(data_source_id) BETWEEN 1 AND 512),
    type text CHECK (type IN ('Input', 'Output', 'Both')),
    volume numeric CHECK (volume >= 0 AND volume < 'Infinity'),
    PRIMARY KEY (log, execution_trace_id, step_phase_id, data_source_id)
);
COMMENT ON TABLE eventmine.step_phase_data_source IS
    'A data source that one run of a step used, as one of its phases named it.';
COMMENT ON COLUMN eventmine.step_phase_data_source.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.step_phase_data_source.execution_trace_id IS
    'The phase''s execution trace.';
COMMENT ON COLUMN eventmine.step_phase_data_source.step_phase_id IS 'The phase.';
COMMENT ON COLUMN eventmine.step_phase_data_source.data_source_id IS 'The data source.';
COMMENT ON COLUMN eventmine.step_phase_data_source.type IS
    'Input, Output, Both, or null for the type in step_data_source.';
COMMENT ON COLUMN eventmine.step_phase_data_source.volume IS
    'What this run read or wrote. Bytes, unless a file gave a number with no unit.';

CREATE TABLE eventmine.environment_variable (
    log text COLLATE "C" NOT NULL CHECK (octet_length(log) BETWEEN 1 AND 255),
    id text COLLATE "C" NOT NULL CHECK (octet_length(id) BETWEEN 1 AND 512),
    key text NOT NULL,
    value text,
    PRIMARY KEY (log, id)
);
COMMENT ON TABLE eventmine.environment_variable IS 'A key and a value that describe phases.';
COMMENT ON COLUMN eventmine.environment_variable.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.environment_variable.id IS 'Unique in the log.';
COMMENT ON COLUMN eventmine.environment_variable.key IS 'The variable''s name.';
COMMENT ON COLUMN eventmine.environment_variable.value IS 'Its value, of any length.';

CREATE TABLE eventmine.step_phase_environment_variable (
    log text COLLATE "C" NOT NULL CHECK (octet_length(log) BETWEEN 1 AND 255),
    execution_trace_id text COLLATE "C" NOT NULL CHECK (octet_length(execution_trace_id) <= 512),
    step_phase_id text COLLATE "C" NOT NULL CHECK (octet_length(step_phase_id) BETWEEN 1 AND 512),
    environment_variable_id text COLLATE "C" NOT NULL
        CHECK (octet_length(environment_variable_id) BETWEEN 1 AND 512),
    PRIMARY KEY (log, execution_trace_id, step_phase_id, environment_variable_id)
);
COMMENT ON TABLE eventmine.step_phase_environment_variable IS
    'An environment variable that a phase had.';
COMMENT ON COLUMN eventmine.step_phase_environment_variable.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.step_phase_environment_variable.execution_trace_id IS
    'The phase''s execution trace.';
COMMENT ON COLUMN eventmine.step_phase_environment_variable.step_phase_id IS 'The phase.';
COMMENT ON COLUMN eventmine.step_phase_environment_variable.environment_variable_id IS
    'The variable.';

CREATE TABLE eventmine.technology (
    log text COLLATE "C" NOT NULL CHECK (octet_length(log) BETWEEN 1 AND 255),
    id text COLLATE "C" NOT NULL CHECK (octet_length(id) BETWEEN 1 AND 512),
    name text,
    os text,
    PRIMARY KEY (log, id)
);
COMMENT ON TABLE eventmine.technology IS 'A machine or a service that phases run on.';
COMMENT ON COLUMN eventmine.technology.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.technology.id IS 'Unique in the log.';
COMMENT ON COLUMN eventmine.technology.name IS 'Views show the id if this is null.';
COMMENT ON COLUMN eventmine.technology.os IS 'Its operating system.';

CREATE TABLE eventmine.step_phase_technology (
    log text COLLATE "C" NOT NULL CHECK (octet_length(log) BETWEEN 1 AND 255),
    execution_trace_id text COLLATE "C" NOT NULL CHECK (octet_length(execution_trace_id) <= 512),
    step_phase_id text COLLATE "C" NOT NULL CHECK (octet_length(step_phase_id) BETWEEN 1 AND 512),
    technology_id text COLLATE "C" NOT NULL CHECK (octet_length(technology_id) BETWEEN 1 AND 512),
    PRIMARY KEY (log, execution_trace_id, step_phase_id, technology_id)
);
COMMENT ON TABLE eventmine.step_phase_technology IS 'A technology that a phase used.';
COMMENT ON COLUMN eventmine.step_phase_technology.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.step_phase_technology.execution_trace_id IS
    'The phase''s execution trace.';
COMMENT ON COLUMN eventmine.step_phase_technology.step_phase_id IS 'The phase.';
COMMENT ON COLUMN eventmine.step_phase_technology.technology_id IS 'The technology.';

CREATE TABLE eventmine.cpu (
    log text COLLATE "C" NOT NULL CHECK (octet_length(log) BETWEEN 1 AND 255),
    id text COLLATE "C" NOT NULL CHECK (octet_length(id) BETWEEN 1 AND 512),
    cores integer CHECK (cores >= 0),
    speed text,
    producer text,
    PRIMARY KEY (log, id)
);
COMMENT ON TABLE eventmine.cpu IS 'A processor.';
COMMENT ON COLUMN eventmine.cpu.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.cpu.id IS 'Unique in the log.';
COMMENT ON COLUMN eventmine.cpu.cores IS 'How many cores it has.';
COMMENT ON COLUMN eventmine.cpu.speed IS 'As written, with any unit.';
COMMENT ON COLUMN eventmine.cpu.producer IS 'Who makes it.';

CREATE TABLE eventmine.technology_cpu (
    log text COLLATE "C" NOT NULL CHECK (octet_length(log) BETWEEN 1 AND 255),
    technology_id text COLLATE "C" NOT NULL CHECK (octet_length(technology_id) BETWEEN 1 AND 512),
    cpu_id text COLLATE "C" NOT NULL CHECK (octet_length(cpu_id) BETWEEN 1 AND 512),
    PRIMARY KEY (log, technology_id, cpu_id)
);
COMMENT ON TABLE eventmine.technology_cpu IS 'A technology''s CPU.';
COMMENT ON COLUMN eventmine.technology_cpu.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.technology_cpu.technology_id IS 'The technology.';
COMMENT ON COLUMN eventmine.technology_cpu.cpu_id IS 'The CPU.';

CREATE TABLE eventmine.gpu (
    log text COLLATE "C" NOT NULL CHECK (octet_length(log) BETWEEN 1 AND 255),
    id text COLLATE "C" NOT NULL CHECK (octet_length(id) BETWEEN 1 AND 512),
    cores integer CHECK (cores >= 0),
    speed text,
    producer text,
    memory numeric CHECK (memory >= 0 AND memory < 'Infinity'),
    PRIMARY KEY (log, id)
);
COMMENT ON TABLE eventmine.gpu IS 'A graphics processor.';
COMMENT ON COLUMN eventmine.gpu.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.gpu.id IS 'Unique in the log.';
COMMENT ON COLUMN eventmine.gpu.cores IS 'How many cores it has.';
COMMENT ON COLUMN eventmine.gpu.speed IS 'As written, with any unit.';
COMMENT ON COLUMN eventmine.gpu.producer IS 'Who makes it.';
COMMENT ON COLUMN eventmine.gpu.memory IS 'Bytes, unless a file gave a number with no unit.';

CREATE TABLE eventmine.technology_gpu (
    log text COLLATE "C" NOT NULL CHECK (octet_length(log) BETWEEN 1 AND 255),
    technology_id text COLLATE "C" NOT NULL CHECK (octet_length(technology_id) BETWEEN 1 AND 512),
    gpu_id text COLLATE "C" NOT NULL CHECK (octet_length(gpu_id) BETWEEN 1 AND 512),
    PRIMARY KEY (log, technology_id, gpu_id)
);
COMMENT ON TABLE eventmine.technology_gpu IS 'A technology''s GPU.';
COMMENT ON COLUMN eventmine.technology_gpu.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.technology_gpu.technology_id IS 'The technology.';
COMMENT ON COLUMN eventmine.technology_gpu.gpu_id IS 'The GPU.';

CREATE TABLE eventmine.ram (
    log text COLLATE "C" NOT NULL CHECK (octet_length(log) BETWEEN 1 AND 255),
    id text COLLATE "C" NOT NULL CHECK (octet_length(id) BETWEEN 1 AND 512),
    volume numeric CHECK (volume >= 0 AND volume < 'Infinity'),
    speed text,
    producer text,
    type text,
    PRIMARY KEY (log, id)
);
COMMENT ON TABLE eventmine.ram IS 'Main memory.';
COMMENT ON COLUMN eventmine.ram.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.ram.id IS 'Unique in the log.';
COMMENT ON COLUMN eventmine.ram.volume IS 'Bytes, unless a file gave a number with no unit.';
COMMENT ON COLUMN eventmine.ram.speed IS 'As written, with any unit.';
COMMENT ON COLUMN eventmine.ram.producer IS 'Who makes it.';
COMMENT ON COLUMN eventmine.ram.type IS 'Any text, such as DDR5.';

CREATE TABLE eventmine.technology_ram (
    log text COLLATE "C" NOT NULL CHECK (octet_length(log) BETWEEN 1 AND 255),
    technology_id text COLLATE "C" NOT NULL CHECK (octet_length(technology_id) BETWEEN 1 AND 512),
    ram_id text COLLATE "C" NOT NULL CHECK (octet_length(ram_id) BETWEEN 1 AND 512),
    PRIMARY KEY (log, technology_id, ram_id)
);
COMMENT ON TABLE eventmine.technology_ram IS 'A technology''s RAM.';
COMMENT ON COLUMN eventmine.technology_ram.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.technology_ram.technology_id IS 'The technology.';
COMMENT ON COLUMN eventmine.technology_ram.ram_id IS 'The RAM.';

CREATE TABLE eventmine.storage (
    log text COLLATE "C" NOT NULL CHECK (octet_length(log) BETWEEN 1 AND 255),
    id text COLLATE "C" NOT NULL CHECK (octet_length(id) BETWEEN 1 AND 512),
    volume numeric CHECK (volume >= 0 AND volume < 'Infinity'),
    speed text,
    producer text,
    type text,
    PRIMARY KEY (log, id)
);
COMMENT ON TABLE eventmine.storage IS 'A disk or another store.';
COMMENT ON COLUMN eventmine.storage.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.storage.id IS 'Unique in the log.';
COMMENT ON COLUMN eventmine.storage.volume IS 'Bytes, unless a file gave a number with no unit.';
COMMENT ON COLUMN eventmine.storage.speed IS 'As written, with any unit.';
COMMENT ON COLUMN eventmine.storage.producer IS 'Who makes it.';
COMMENT ON COLUMN eventmine.storage.type IS 'Any text, such as SSD.';

CREATE TABLE eventmine.technology_storage (
    log text COLLATE "C" NOT NULL CHECK (octet_length(log) BETWEEN 1 AND 255),
    technology_id text COLLATE "C" NOT NULL CHECK (octet_length(technology_id) BETWEEN 1 AND 512),
    storage_id text COLLATE "C" NOT NULL CHECK (octet_length(storage_id) BETWEEN 1 AND 512),
    PRIMARY KEY (log, technology_id, storage_id)
);
COMMENT ON TABLE eventmine.technology_storage IS 'A technology''s storage.';
COMMENT ON COLUMN eventmine.technology_storage.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.technology_storage.technology_id IS 'The technology.';
COMMENT ON COLUMN eventmine.technology_storage.storage_id IS 'The storage.';

CREATE TABLE eventmine.network (
    log text COLLATE "C" NOT NULL CHECK (octet_length(log) BETWEEN 1 AND 255),
    id text COLLATE "C" NOT NULL CHECK (octet_length(id) BETWEEN 1 AND 512),
    bandwidth text,
    latency text,
    PRIMARY KEY (log, id)
);
COMMENT ON TABLE eventmine.network IS 'A network connection.';
COMMENT ON COLUMN eventmine.network.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.network.id IS 'Unique in the log.';
COMMENT ON COLUMN eventmine.network.bandwidth IS 'As written, with any unit.';
COMMENT ON COLUMN eventmine.network.latency IS 'As written, with any unit.';

CREATE TABLE eventmine.technology_network (
    log text COLLATE "C" NOT NULL CHECK (octet_length(log) BETWEEN 1 AND 255),
    technology_id text COLLATE "C" NOT NULL CHECK (octet_length(technology_id) BETWEEN 1 AND 512),
    network_id text COLLATE "C" NOT NULL CHECK (octet_length(network_id) BETWEEN 1 AND 512),
    PRIMARY KEY (log, technology_id, network_id)
);
COMMENT ON TABLE eventmine.technology_network IS 'A technology''s network.';
COMMENT ON COLUMN eventmine.technology_network.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.technology_network.technology_id IS 'The technology.';
COMMENT ON COLUMN eventmine.technology_network.network_id IS 'The network.';

SELECT pg_catalog.pg_extension_config_dump('eventmine.pipeline', '');
SELECT pg_catalog.pg_extension_config_dump('eventmine.step', '');
SELECT pg_catalog.pg_extension_config_dump('eventmine.data_source', '');
SELECT pg_catalog.pg_extension_config_dump('eventmine.step_data_source', '');
SELECT pg_catalog.pg_extension_config_dump('eventmine.execution_trace', '');
SELECT pg_catalog.pg_extension_config_dump('eventmine.step_phase', '');
SELECT pg_catalog.pg_extension_config_dump('eventmine.step_phase_data_source', '');
SELECT pg_catalog.pg_extension_config_dump('eventmine.environment_variable', '');
SELECT pg_catalog.pg_extension_config_dump('eventmine.step_phase_environment_variable', '');
SELECT pg_catalog.pg_extension_config_dump('eventmine.technology', '');
SELECT pg_catalog.pg_extension_config_dump('eventmine.step_phase_technology', '');
SELECT pg_catalog.pg_extension_config_dump('eventmine.cpu', '');
SELECT pg_catalog.pg_extension_config_dump('eventmine.technology_cpu', '');
SELECT pg_catalog.pg_extension_config_dump('eventmine.gpu', '');
SELECT pg_catalog.pg_extension_config_dump('eventmine.technology_gpu', '');
SELECT pg_catalog.pg_extension_config_dump('eventmine.ram', '');
SELECT pg_catalog.pg_extension_config_dump('eventmine.technology_ram', '');
SELECT pg_catalog.pg_extension_config_dump('eventmine.storage', '');
SELECT pg_catalog.pg_extension_config_dump('eventmine.technology_storage', '');
SELECT pg_catalog.pg_extension_config_dump('eventmine.network', '');
SELECT pg_catalog.pg_extension_config_dump('eventmine.technology_network', '');
-- The views of the pipeline model.
--
-- Right after an import the planner believes that the log has one row, and would join its tables by
-- scanning one for each row of the other. So no view leaves a join to the planner. Rows meet in a
-- window or a group, or are looked up by primary key with _row().
-- Every window and group starts with log, so that a filter on it reaches the indexes.
--
-- Ids have the collation "C". What a view shows has the default, as the names have.

CREATE VIEW eventmine._phase_pairs WITH (security_invoker) AS
SELECT log, execution_trace_id, id, step_id, coalesce(name, id) AS phase, outcome,
       CASE WHEN execution_trace_id <> '' THEN lead(step_id) OVER trace END AS next_step_id,
       lead(coalesce(name, id)) OVER trace AS next_phase
FROM eventmine.step_phase
WINDOW trace AS (PARTITION BY log, execution_trace_id ORDER BY ts, event_id);
COMMENT ON VIEW eventmine._phase_pairs IS 'Internal: each phase, with the next one in its trace.';

-- A run is the phases of a trace that share a run_id, and belongs to the step of its first. Without
-- a run_id, a step starts again at each phase that is named as its first in the trace.
CREATE VIEW eventmine._run_phases WITH (security_invoker) AS
SELECT log, execution_trace_id, first_step_id AS step_id, run_id,
       count(*) FILTER (WHERE starts_run) OVER runs AS attempt,
       id, phase, outcome, ts, event_id, continuum_layer, starts_run,
       lead(starts_run, 1, true) OVER runs AS ends_run, lead(ts) OVER runs AS next_ts
FROM (SELECT *, first_value(step_id) OVER runs AS first_step_id,
             CASE WHEN execution_trace_id = '' THEN true
                  WHEN run_id IS NULL THEN phase = first_value(phase) OVER runs
                  ELSE row_number() OVER runs = 1 END AS starts_run
      FROM (SELECT log, execution_trace_id, id, coalesce(name, id) AS phase, step_id, outcome, ts,
                   event_id, run_id, continuum_layer,
                   CASE WHEN run_id IS NULL THEN step_id END AS step_without_ids
            FROM eventmine.step_phase) AS named
      WINDOW runs AS (PARTITION BY log, execution_trace_id, step_without_ids, run_id
                      ORDER BY ts, event_id ROWS UNBOUNDED PRECEDING)) AS phases
WINDOW runs AS (PARTITION BY log, execution_trace_id, step_without_ids, run_id
                ORDER BY ts, event_id ROWS UNBOUNDED PRECEDING);
COMMENT ON VIEW eventmine._run_phases IS
    'Internal: each phase with its run, which the first five columns identify. A phase outside '
    'any trace is a run by itself.';

CREATE VIEW eventmine._step_runs WITH (security_invoker) AS
SELECT log, step_id, count(*) AS phases,
       CASE WHEN count(ts) > 1 THEN max(ts) - min(ts) END AS duration,
       min(continuum_layer) AS own_layer
FROM eventmine._run_phases
GROUP BY log, execution_trace_id, step_id, run_id, attempt;
COMMENT ON VIEW eventmine._step_runs IS 'Internal: each run of each step.';

-- A phase with no time comes last, so a run with no time ends at infinity. The greatest last_volume
-- is that of the last run to give one, and has the volume as its fourth element.
CREATE VIEW eventmine._run_uses WITH (security_invoker) AS
WITH phases_and_uses AS (
    SELECT log, execution_trace_id, id, step_id, ts,
           CASE WHEN run_id IS NULL THEN event_id END AS place,
           coalesce(max(ts) OVER run, 'infinity') AS run_ts,
           bool_or(outcome IS FALSE) OVER run AS failed, min(continuum_layer) OVER run AS own_layer,
           NULL AS data_source_id, NULL AS type, NULL::numeric AS volume
    FROM eventmine._run_phases
    WINDOW run AS (PARTITION BY log, execution_trace_id, step_id, run_id, attempt)
    UNION ALL
    SELECT log, execution_trace_id, step_phase_id, NULL, NULL, NULL, NULL, NULL, NULL,
           data_source_id, type, volume
    FROM eventmine.step_phase_data_source
), uses AS (
    SELECT log, data_source_id, type, volume, max(step_id) OVER phase AS step_id,
           max(ts) OVER phase AS ts, max(place) OVER phase AS place,
           max(run_ts) OVER phase AS run_ts, bool_or(failed) OVER phase AS failed,
           max(own_layer) OVER phase AS own_layer
    FROM phases_and_uses
    WINDOW phase AS (PARTITION BY log, execution_trace_id, id)
)
SELECT log, step_id, data_source_id, type, failed,
       coalesce(own_layer, (eventmine._row(NULL::eventmine.step, log, step_id)).continuum_layer)
           AS continuum_layer,
       max(run_ts) AS last_ts,
       max(ARRAY[extract(epoch FROM run_ts), extract(epoch FROM ts), place, volume])
           FILTER (WHERE volume IS NOT NULL AND NOT failed AND type IS DISTINCT FROM 'Input')
           AS last_volume
FROM uses
WHERE step_id IS NOT NULL
GROUP BY log, step_id, data_source_id, type, failed, own_layer;
COMMENT ON VIEW eventmine._run_uses IS
    'Internal: sums up the uses that each step''s runs named. A row with no data source sums up '
    'the runs themselves.';

CREATE VIEW eventmine._dark_writes WITH (security_invoker) AS
SELECT uses.log, data_source_id, continuum_layer, volume,
       coalesce(step.name, step_id) AS step,
       coalesce(source.name, data_source_id COLLATE "default") AS data_source, step_id
FROM (SELECT *, bool_or(type IS DISTINCT FROM 'Output')
                    OVER (PARTITION BY log, data_source_id) AS may_be_read
      FROM eventmine.step_data_source) AS uses,
     eventmine._row(NULL::eventmine.step, uses.log, step_id) AS step,
     eventmine._row(NULL::eventmine.data_source, uses.log, data_source_id) AS source
WHERE uses.type = 'Output' AND NOT may_be_read;
COMMENT ON VIEW eventmine._dark_writes IS
    'Internal: each step that writes a data source that steps only write.';

-- A trace's own row sorts before its phases, and hands them its case_id and its imported events.
CREATE VIEW eventmine.phase_events WITH (security_invoker) AS
WITH phases_and_traces AS (
    SELECT log, execution_trace_id, event_id, seq,
           coalesce((eventmine._row(NULL::eventmine.step, log, step_id)).name, step_id) AS step,
           coalesce(name, id) AS phase, outcome, ts,
           NULL::bigint AS case_id, NULL::integer AS imported
    FROM eventmine.step_phase
    UNION ALL
    SELECT log, id, NULL, 0, NULL, NULL, NULL, '-infinity', case_id,
           (eventmine._row(NULL::eventmine._trace, log, case_id)).events
    FROM eventmine.execution_trace
), phases AS (
    SELECT log, event_id, step, phase, outcome, ts, max(case_id) OVER trace AS case_id,
           CASE WHEN seq IS NULL THEN coalesce(max(imported) OVER trace, 0)
                                      + (count(*) FILTER (WHERE seq IS NULL) OVER trace)::integer
                WHEN execution_trace_id <> '' THEN seq END AS seq
    FROM phases_and_traces
    WINDOW trace AS (PARTITION BY log, execution_trace_id ORDER BY ts, event_id
                     ROWS UNBOUNDED PRECEDING)
)
SELECT log, event_id AS id, case_id, seq, (step || '-' || phase) COLLATE "default" AS activity,
       step COLLATE "default", phase COLLATE "default", outcome, ts
FROM phases
WHERE event_id IS NOT NULL;
COMMENT ON VIEW eventmine.phase_events IS
    'Each phase as an event: a source for dfg and the other process functions.';
COMMENT ON COLUMN eventmine.phase_events.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.phase_events.id IS 'The event''s id in log_events.';
COMMENT ON COLUMN eventmine.phase_events.case_id IS
    'The trace''s number. Null if the phase has no trace.';
COMMENT ON COLUMN eventmine.phase_events.seq IS
    'The place in the trace, from 1. Entered phases follow the imported events, by time.';
COMMENT ON COLUMN eventmine.phase_events.activity IS '<step>-<phase>.';
COMMENT ON COLUMN eventmine.phase_events.step IS 'The step''s name.';
COMMENT ON COLUMN eventmine.phase_events.phase IS 'The phase''s name.';
COMMENT ON COLUMN eventmine.phase_events.outcome IS 'True for success, false for failure.';
COMMENT ON COLUMN eventmine.phase_events.ts IS 'When the phase began.';

-- A log's runs are read only if one of its dark sources has no volume of its own.
CREATE VIEW eventmine.dark_data_sources WITH (security_invoker) AS
SELECT log, max(data_source) AS data_source, coalesce(max(volume), (max(last_volume))[4]) AS volume,
       array_agg(DISTINCT step ORDER BY step) FILTER (WHERE step IS NOT NULL) COLLATE "default"
           AS written_by
FROM (SELECT log, data_source_id, data_source, volume, step, NULL::numeric[] AS last_volume
      FROM eventmine._dark_writes
      UNION ALL
      SELECT log, data_source_id, NULL, NULL, NULL, last_volume
      FROM (SELECT DISTINCT log FROM eventmine._dark_writes WHERE volume IS NULL) AS logs,
           LATERAL (SELECT data_source_id, last_volume FROM eventmine._run_uses
                    WHERE log = logs.log OFFSET 0) AS runs) AS writes
GROUP BY log, data_source_id
HAVING count(step) > 0;
COMMENT ON VIEW eventmine.dark_data_sources IS
    'The data sources that some step writes, and no step reads or uses in an unknown way.';
COMMENT ON COLUMN eventmine.dark_data_sources.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.dark_data_sources.data_source IS 'The source''s name.';
COMMENT ON COLUMN eventmine.dark_data_sources.volume IS
    'Bytes, unless a file gave a number with no unit.';
COMMENT ON COLUMN eventmine.dark_data_sources.written_by IS 'The names of the steps that write it.';

-- A write is in the layers of the runs that named it. If its step's runs name no uses, it is in the
-- layers of them all, and failing that in the step's.
CREATE VIEW eventmine.dark_data_by_layer WITH (security_invoker) AS
WITH mentions AS (
    SELECT log, step_id, data_source_id, data_source, volume, continuum_layer,
           true AS is_declared, false AS writes, NULL::numeric[] AS last_volume
    FROM eventmine._dark_writes
    UNION ALL
    SELECT log, step_id, data_source_id, NULL, NULL, continuum_layer, false,
           NOT failed AND type IS DISTINCT FROM 'Input', last_volume
    FROM eventmine._run_uses
), placed AS (
    SELECT log, data_source_id, last_volume, max(data_source) OVER use AS data_source,
           max(volume) OVER use AS volume, writes OR is_declared AND NOT bool_or(writes) OVER use
               AS counts,
           coalesce(CASE WHEN bool_and(is_declared OR data_source_id IS NULL) OVER step
                         THEN array_agg(continuum_layer)
                                  FILTER (WHERE writes AND data_source_id IS NULL) OVER step END,
                    ARRAY[continuum_layer]) AS layers
    FROM mentions
    WINDOW use AS (PARTITION BY log, step_id, data_source_id), step AS (PARTITION BY log, step_id)
)
SELECT log, continuum_layer, data_source, coalesce((max(last_volume))[4], volume) AS volume
FROM placed, unnest(layers) AS continuum_layer
WHERE counts AND data_source IS NOT NULL
GROUP BY log, continuum_layer, data_source_id, data_source, placed.volume;
COMMENT ON VIEW eventmine.dark_data_by_layer IS
    'Each dark data source, once for each layer that writes it.';
COMMENT ON COLUMN eventmine.dark_data_by_layer.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.dark_data_by_layer.continuum_layer IS
    'Edge, Fog, Cloud, or null if unknown.';
COMMENT ON COLUMN eventmine.dark_data_by_layer.data_source IS 'The source''s name.';
COMMENT ON COLUMN eventmine.dark_data_by_layer.volume IS
    'Bytes, unless a file gave a number with no unit.';

CREATE VIEW eventmine.step_phase_dfg WITH (security_invoker) AS
SELECT log, from_step, from_phase, to_step, to_phase, sum(frequency)::bigint AS frequency
FROM (SELECT log, phase COLLATE "default" AS from_phase, next_phase COLLATE "default" AS to_phase,
             coalesce((eventmine._row(NULL::eventmine.step, log, step_id)).name,
                      step_id COLLATE "default") AS from_step,
             coalesce((eventmine._row(NULL::eventmine.step, log, next_step_id)).name,
                      next_step_id COLLATE "default") AS to_step,
             count(*) AS frequency
      FROM eventmine._phase_pairs AS pairs
      WHERE next_step_id IS NOT NULL
      GROUP BY log, step_id, phase, next_step_id, next_phase) AS edges
GROUP BY log, from_step, from_phase, to_step, to_phase;
COMMENT ON VIEW eventmine.step_phase_dfg IS
    'Which phase directly follows which in a trace, by time and then by file order.';
COMMENT ON COLUMN eventmine.step_phase_dfg.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.step_phase_dfg.from_step IS 'The earlier phase''s step.';
COMMENT ON COLUMN eventmine.step_phase_dfg.from_phase IS 'The earlier phase.';
COMMENT ON COLUMN eventmine.step_phase_dfg.to_step IS 'The later phase''s step.';
COMMENT ON COLUMN eventmine.step_phase_dfg.to_phase IS 'The later phase.';
COMMENT ON COLUMN eventmine.step_phase_dfg.frequency IS 'How often the one follows the other.';

CREATE VIEW eventmine.outcomes_before_step WITH (security_invoker) AS
WITH by_id AS (
    SELECT log, step_id, phase, outcome, nullif(next_step_id, step_id) AS next_step_id,
           count(*) AS frequency
    FROM eventmine._phase_pairs
    GROUP BY 1, 2, 3, 4, 5
), by_name AS (
    SELECT by_id.log, coalesce(step.name, step_id COLLATE "default") AS step,
           step.type AS step_type, continuum_layer, phase COLLATE "default", outcome,
           coalesce((eventmine._row(NULL::eventmine.step, by_id.log, next_step_id)).name,
                    next_step_id COLLATE "default") AS next_step,
           sum(frequency)::bigint AS frequency
    FROM by_id, eventmine._row(NULL::eventmine.step, by_id.log, step_id) AS step
    GROUP BY 1, 2, 3, 4, 5, 6, 7
), shares AS (
    SELECT *, frequency / sum(frequency::float8) OVER runs AS share
    FROM by_name
    WINDOW runs AS (PARTITION BY log, step, step_type, continuum_layer, phase, outcome)
)
SELECT * FROM shares WHERE next_step IS NOT NULL;
COMMENT ON VIEW eventmine.outcomes_before_step IS
    'How often a phase with each outcome is directly followed by another step.';
COMMENT ON COLUMN eventmine.outcomes_before_step.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.outcomes_before_step.step IS 'The step''s name.';
COMMENT ON COLUMN eventmine.outcomes_before_step.step_type IS 'The step''s type.';
COMMENT ON COLUMN eventmine.outcomes_before_step.continuum_layer IS
    'Edge, Fog, Cloud, or null if unknown.';
COMMENT ON COLUMN eventmine.outcomes_before_step.phase IS 'The phase''s name.';
COMMENT ON COLUMN eventmine.outcomes_before_step.outcome IS 'True for success, false for failure.';
COMMENT ON COLUMN eventmine.outcomes_before_step.next_step IS
    'The step of the next phase in the trace.';
COMMENT ON COLUMN eventmine.outcomes_before_step.frequency IS 'How often that step came next.';
COMMENT ON COLUMN eventmine.outcomes_before_step.share IS
    'The frequency over all the runs of this phase with this outcome.';

CREATE VIEW eventmine.technologies_before_step WITH (security_invoker) AS
WITH phases_and_uses AS (
    SELECT log, execution_trace_id, id, step_id, nullif(next_step_id, step_id) AS next_step_id,
           NULL AS technology_id
    FROM eventmine._phase_pairs
    UNION ALL
    SELECT log, execution_trace_id, step_phase_id, NULL, NULL, technology_id
    FROM eventmine.step_phase_technology
), uses AS (
    SELECT log, technology_id, max(step_id) OVER phase AS step_id,
           max(next_step_id) OVER phase AS next_step_id
    FROM phases_and_uses
    WINDOW phase AS (PARTITION BY log, execution_trace_id, id)
), by_id AS (
    SELECT log, step_id, technology_id, next_step_id, count(*) AS frequency
    FROM uses
    WHERE step_id IS NOT NULL AND technology_id IS NOT NULL
    GROUP BY 1, 2, 3, 4
), by_name AS (
    SELECT log,
           coalesce((eventmine._row(NULL::eventmine.step, log, step_id)).name,
                    step_id COLLATE "default") AS step,
           technology_id,
           coalesce((eventmine._row(NULL::eventmine.step, log, next_step_id)).name,
                    next_step_id COLLATE "default") AS next_step,
           sum(frequency)::bigint AS frequency
    FROM by_id
    GROUP BY 1, 2, 3, 4
), shares AS (
    SELECT *, frequency / sum(frequency::float8) OVER used AS share
    FROM by_name
    WINDOW used AS (PARTITION BY log, step, technology_id)
)
SELECT log, step,
       coalesce((eventmine._row(NULL::eventmine.technology, log, technology_id)).name,
                technology_id COLLATE "default") AS technology,
       technology_id COLLATE "default", next_step, frequency, share
FROM shares
WHERE next_step IS NOT NULL;
COMMENT ON VIEW eventmine.technologies_before_step IS
    'How often a step''s phase on each technology is directly followed by another step.';
COMMENT ON COLUMN eventmine.technologies_before_step.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.technologies_before_step.step IS 'The step''s name.';
COMMENT ON COLUMN eventmine.technologies_before_step.technology IS 'The technology''s name.';
COMMENT ON COLUMN eventmine.technologies_before_step.technology_id IS 'The technology''s id.';
COMMENT ON COLUMN eventmine.technologies_before_step.next_step IS
    'The step of the next phase in the trace.';
COMMENT ON COLUMN eventmine.technologies_before_step.frequency IS 'How often that step came next.';
COMMENT ON COLUMN eventmine.technologies_before_step.share IS
    'The frequency over all the phases of this step that used the technology.';

CREATE VIEW eventmine.technology_hardware WITH (security_invoker) AS
WITH parts (log, technology_id, kind, part_id,
            cores, speed, producer, memory, volume, type, bandwidth, latency) AS (
    SELECT link.log, technology_id, 'CPU', id,
           cores, speed, producer, NULL::numeric, NULL::numeric, NULL, NULL, NULL
    FROM eventmine.technology_cpu AS link,
         eventmine._row(NULL::eventmine.cpu, link.log, cpu_id) AS part
    WHERE id IS NOT NULL
    UNION ALL
    SELECT link.log, technology_id, 'GPU', id,
           cores, speed, producer, memory, NULL, NULL, NULL, NULL
    FROM eventmine.technology_gpu AS link,
         eventmine._row(NULL::eventmine.gpu, link.log, gpu_id) AS part
    WHERE id IS NOT NULL
    UNION ALL
    SELECT link.log, technology_id, 'RAM', id,
           NULL, speed, producer, NULL, volume, type, NULL, NULL
    FROM eventmine.technology_ram AS link,
         eventmine._row(NULL::eventmine.ram, link.log, ram_id) AS part
    WHERE id IS NOT NULL
    UNION ALL
    SELECT link.log, technology_id, 'Storage', id,
           NULL, speed, producer, NULL, volume, type, NULL, NULL
    FROM eventmine.technology_storage AS link,
         eventmine._row(NULL::eventmine.storage, link.log, storage_id) AS part
    WHERE id IS NOT NULL
    UNION ALL
    SELECT link.log, technology_id, 'Network', id,
           NULL, NULL, NULL, NULL, NULL, NULL, bandwidth, latency
    FROM eventmine.technology_network AS link,
         eventmine._row(NULL::eventmine.network, link.log, network_id) AS part
    WHERE id IS NOT NULL
)
SELECT log,
       coalesce((eventmine._row(NULL::eventmine.technology, log, technology_id)).name,
                technology_id COLLATE "default") AS technology,
       technology_id COLLATE "default", kind, part_id COLLATE "default",
       cores, speed, producer, memory, volume, type, bandwidth, latency
FROM parts;
COMMENT ON VIEW eventmine.technology_hardware IS
    'The parts of each technology. A field that its kind lacks is null.';
COMMENT ON COLUMN eventmine.technology_hardware.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.technology_hardware.technology IS 'The technology''s name.';
COMMENT ON COLUMN eventmine.technology_hardware.technology_id IS 'The technology''s id.';
COMMENT ON COLUMN eventmine.technology_hardware.kind IS 'CPU, GPU, RAM, Storage or Network.';
COMMENT ON COLUMN eventmine.technology_hardware.part_id IS
    'The part''s id, in the table of its kind.';
COMMENT ON COLUMN eventmine.technology_hardware.cores IS 'Of a CPU or a GPU.';
COMMENT ON COLUMN eventmine.technology_hardware.speed IS 'Of any part but a network, as written.';
COMMENT ON COLUMN eventmine.technology_hardware.producer IS 'Who makes the part.';
COMMENT ON COLUMN eventmine.technology_hardware.memory IS 'Of a GPU, as a volume.';
COMMENT ON COLUMN eventmine.technology_hardware.volume IS
    'Of RAM or storage. Bytes, unless a file gave a number with no unit.';
COMMENT ON COLUMN eventmine.technology_hardware.type IS 'Of RAM or storage.';
COMMENT ON COLUMN eventmine.technology_hardware.bandwidth IS 'Of a network, as written.';
COMMENT ON COLUMN eventmine.technology_hardware.latency IS 'Of a network, as written.';

CREATE VIEW eventmine.step_environment WITH (security_invoker) AS
WITH phases_and_uses AS (
    SELECT log, execution_trace_id, id, step_id, NULL AS variable_id
    FROM eventmine.step_phase
    UNION ALL
    SELECT log, execution_trace_id, step_phase_id, NULL, environment_variable_id
    FROM eventmine.step_phase_environment_variable
), uses AS (
    SELECT log, variable_id, max(step_id) OVER (PARTITION BY log, execution_trace_id, id) AS step_id
    FROM phases_and_uses
), by_id AS (
    SELECT log, step_id, variable_id, count(*) AS phases
    FROM uses
    WHERE step_id IS NOT NULL AND variable_id IS NOT NULL
    GROUP BY 1, 2, 3
)
SELECT by_id.log,
       coalesce((eventmine._row(NULL::eventmine.step, by_id.log, step_id)).name,
                step_id COLLATE "default") AS step,
       key, value, sum(phases)::bigint AS phases
FROM by_id,
     eventmine._row(NULL::eventmine.environment_variable, by_id.log, variable_id) AS variable
WHERE variable.id IS NOT NULL
GROUP BY 1, 2, 3, 4;
COMMENT ON VIEW eventmine.step_environment IS
    'The environment variables that each step''s phases had.';
COMMENT ON COLUMN eventmine.step_environment.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.step_environment.step IS 'The step''s name.';
COMMENT ON COLUMN eventmine.step_environment.key IS 'The variable''s name.';
COMMENT ON COLUMN eventmine.step_environment.value IS 'Its value.';
COMMENT ON COLUMN eventmine.step_environment.phases IS 'How many of the step''s phases had it.';

CREATE VIEW eventmine.phase_durations WITH (security_invoker) AS
SELECT log,
       coalesce((eventmine._row(NULL::eventmine.step, log, step_id)).name,
                step_id COLLATE "default") AS step,
       phase, count(*) AS runs,
       justify_hours(avg(duration)) AS mean_duration,
       justify_hours(percentile_cont(0.5) WITHIN GROUP (ORDER BY duration)) AS median_duration,
       max(duration) AS max_duration
FROM (SELECT log, step_id, phase COLLATE "default",
             CASE WHEN NOT ends_run THEN next_ts - ts END AS duration
      FROM eventmine._run_phases) AS phases
GROUP BY 1, 2, 3;
COMMENT ON VIEW eventmine.phase_durations IS
    'How long each phase lasts: until the next phase of its run. The last has no duration.';
COMMENT ON COLUMN eventmine.phase_durations.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.phase_durations.step IS 'The step''s name.';
COMMENT ON COLUMN eventmine.phase_durations.phase IS 'The phase''s name.';
COMMENT ON COLUMN eventmine.phase_durations.runs IS
    'How often the phase occurs, with a duration or not.';
COMMENT ON COLUMN eventmine.phase_durations.mean_duration IS 'Over the runs that have a duration.';
COMMENT ON COLUMN eventmine.phase_durations.median_duration IS 'As percentile_cont gives it.';
COMMENT ON COLUMN eventmine.phase_durations.max_duration IS 'The longest.';

CREATE VIEW eventmine.step_durations WITH (security_invoker) AS
SELECT log,
       coalesce((eventmine._row(NULL::eventmine.step, log, step_id)).name,
                step_id COLLATE "default") AS step,
       count(*) AS runs,
       justify_hours(avg(duration)) AS mean_duration,
       justify_hours(percentile_cont(0.5) WITHIN GROUP (ORDER BY duration)) AS median_duration,
       max(duration) AS max_duration
FROM eventmine._step_runs
GROUP BY 1, 2;
COMMENT ON VIEW eventmine.step_durations IS
    'How long each step lasts: from the first phase of a run to its last. One phase has no '
    'duration.';
COMMENT ON COLUMN eventmine.step_durations.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.step_durations.step IS 'The step''s name.';
COMMENT ON COLUMN eventmine.step_durations.runs IS
    'How often the step ran, with a duration or not.';
COMMENT ON COLUMN eventmine.step_durations.mean_duration IS 'Over the runs that have a duration.';
COMMENT ON COLUMN eventmine.step_durations.median_duration IS 'As percentile_cont gives it.';
COMMENT ON COLUMN eventmine.step_durations.max_duration IS 'The longest.';

CREATE VIEW eventmine.layer_usage WITH (security_invoker) AS
SELECT log,
       coalesce(own_layer, (eventmine._row(NULL::eventmine.step, log, step_id)).continuum_layer)
           AS continuum_layer,
       count(DISTINCT step_id) AS steps, sum(phases)::bigint AS phases,
       justify_hours(sum(duration)) AS total_duration
FROM (SELECT log, step_id, own_layer, sum(phases) AS phases, sum(duration) AS duration
      FROM eventmine._step_runs
      GROUP BY log, step_id, own_layer) AS steps
GROUP BY 1, 2;
COMMENT ON VIEW eventmine.layer_usage IS
    'How much work runs on each layer of the computing continuum.';
COMMENT ON COLUMN eventmine.layer_usage.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.layer_usage.continuum_layer IS 'Edge, Fog, Cloud, or null if unknown.';
COMMENT ON COLUMN eventmine.layer_usage.steps IS 'How many steps have run there.';
COMMENT ON COLUMN eventmine.layer_usage.phases IS 'How many phases they had.';
COMMENT ON COLUMN eventmine.layer_usage.total_duration IS 'The sum of those phases'' durations.';

-- A span is a stretch of a trace in which a step has a run open. Number the spans as they begin.
-- Each overlaps those that begin before its last phase, which are a range of numbers. So the work
-- follows the overlaps, not the square of the steps or of their runs.
CREATE VIEW eventmine.step_overlaps WITH (security_invoker) AS
WITH phases AS (
    SELECT log, execution_trace_id, step_id, ts, event_id,
           starts_run AND sum(starts_run::integer - ends_run::integer) OVER step
                          + ends_run::integer = 1 AS starts_span
    FROM eventmine._run_phases
    WHERE execution_trace_id <> ''
    WINDOW step AS (PARTITION BY log, execution_trace_id, step_id ORDER BY ts, event_id
                    ROWS UNBOUNDED PRECEDING)
), begun AS (
    SELECT log, execution_trace_id, step_id,
           count(*) FILTER (WHERE starts_span) OVER step AS span,
           count(*) FILTER (WHERE starts_span) OVER trace AS spans
    FROM phases
    WINDOW step AS (PARTITION BY log, execution_trace_id, step_id ORDER BY ts, event_id),
           trace AS (PARTITION BY log, execution_trace_id ORDER BY ts, event_id)
), spans AS (
    SELECT log, execution_trace_id, step_id, min(spans) AS first, max(spans) AS last
    FROM begun
    GROUP BY 1, 2, 3, span
), pairs AS (
    -- With generate_series() the planner would expect a thousand rows for each span.
    SELECT log, execution_trace_id, step_id, place,
           max(step_id) FILTER (WHERE place = 1)
               OVER (PARTITION BY log, execution_trace_id, first + place) AS other_id
    FROM spans,
         unnest(array_fill(0, ARRAY[(last - first + 1)::integer]))
             WITH ORDINALITY AS spanned (zero, place)
)
SELECT log,
       coalesce((eventmine._row(NULL::eventmine.step, log, this)).name,
                this COLLATE "default") AS step,
       coalesce((eventmine._row(NULL::eventmine.step, log, that)).name,
                that COLLATE "default") AS other_step,
       count(DISTINCT execution_trace_id) AS traces
FROM pairs, LATERAL (VALUES (step_id, other_id), (other_id, step_id)) AS ways (this, that)
WHERE place > 1
GROUP BY 1, 2, 3;
COMMENT ON VIEW eventmine.step_overlaps IS
    'The steps that interleave: one has a phase between two of a run of the other. A pair is '
    'listed both ways.';
COMMENT ON COLUMN eventmine.step_overlaps.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.step_overlaps.step IS 'The step''s name.';
COMMENT ON COLUMN eventmine.step_overlaps.other_step IS 'The other step''s name.';
COMMENT ON COLUMN eventmine.step_overlaps.traces IS 'In how many traces they interleave.';
-- What the pipeline model requires and a log lacks. As in pipeline_views.sql, no join is left to
-- the planner: a thing and the links to it meet in a group or a window.

CREATE VIEW eventmine._model_ids WITH (security_invoker) AS
WITH things (log, class, id, name) AS (
    SELECT log, 'pipeline', id, coalesce(name, id) FROM eventmine.pipeline
    UNION ALL
    SELECT log, 'step', id, coalesce(name, id) FROM eventmine.step
    UNION ALL
    SELECT log, 'data_source', id, coalesce(name, id) FROM eventmine.data_source
    UNION ALL
    SELECT log, 'execution_trace', id, id FROM eventmine.execution_trace
    UNION ALL
    SELECT log, 'technology', id, coalesce(name, id) FROM eventmine.technology
    UNION ALL
    SELECT log, 'environment_variable', id, id FROM eventmine.environment_variable
    UNION ALL
    SELECT log, 'cpu', id, id FROM eventmine.cpu
    UNION ALL
    SELECT log, 'gpu', id, id FROM eventmine.gpu
    UNION ALL
    SELECT log, 'ram', id, id FROM eventmine.ram
    UNION ALL
    SELECT log, 'storage', id, id FROM eventmine.storage
    UNION ALL
    SELECT log, 'network', id, id FROM eventmine.network
), links (log, class, id, link) AS (
    SELECT log, 'pipeline', pipeline_id, 'step' FROM eventmine.step WHERE pipeline_id IS NOT NULL
    UNION ALL
    SELECT log, 'step', step_id, 'step_phase' FROM eventmine.step_phase
    UNION ALL
    SELECT log, 'execution_trace', execution_trace_id, 'step_phase' FROM eventmine.step_phase
    UNION ALL
    SELECT log, ends.*, 'step_data_source' FROM eventmine.step_data_source,
        LATERAL (VALUES ('step', step_id), ('data_source', data_source_id)) AS ends
    UNION ALL
    SELECT log, 'data_source', data_source_id, 'step_phase_data_source'
    FROM eventmine.step_phase_data_source
    UNION ALL
    SELECT log, 'technology', technology_id, 'step_phase_technology'
    FROM eventmine.step_phase_technology
    UNION ALL
    SELECT log, 'environment_variable', environment_variable_id, 'step_phase_environment_variable'
    FROM eventmine.step_phase_environment_variable
    UNION ALL
    SELECT log, ends.*, 'technology_cpu' FROM eventmine.technology_cpu,
        LATERAL (VALUES ('technology', technology_id), ('cpu', cpu_id)) AS ends
    UNION ALL
    SELECT log, ends.*, 'technology_gpu' FROM eventmine.technology_gpu,
        LATERAL (VALUES ('technology', technology_id), ('gpu', gpu_id)) AS ends
    UNION ALL
    SELECT log, ends.*, 'technology_ram' FROM eventmine.technology_ram,
        LATERAL (VALUES ('technology', technology_id), ('ram', ram_id)) AS ends
    UNION ALL
    SELECT log, ends.*, 'technology_storage' FROM eventmine.technology_storage,
        LATERAL (VALUES ('technology', technology_id), ('storage', storage_id)) AS ends
    UNION ALL
    SELECT log, ends.*, 'technology_network' FROM eventmine.technology_network,
        LATERAL (VALUES ('technology', technology_id), ('network', network_id)) AS ends
)
SELECT log, class, id, max(name) AS name,
       array_agg(link ORDER BY link) FILTER (WHERE link IS NOT NULL) AS links
FROM (SELECT *, NULL AS link FROM things
      UNION ALL
      SELECT DISTINCT log, class, id, NULL, link FROM links) AS mentions
GROUP BY log, class, id;
COMMENT ON VIEW eventmine._model_ids IS
    'Internal: each id but a phase''s, with the tables that link to it. The name is null if it '
    'has no row.';

CREATE VIEW eventmine._model_phases WITH (security_invoker) AS
SELECT *, bool_or(class = 'step_phase') OVER phase AS has_row,
       bool_or(class = 'step_phase_technology') OVER phase AS has_technology
FROM (SELECT log, execution_trace_id, id, step_id, coalesce(name, id) AS phase,
             'step_phase' AS class
      FROM eventmine.step_phase
      UNION ALL
      SELECT log, execution_trace_id, step_phase_id, NULL, NULL, 'step_phase_data_source'
      FROM eventmine.step_phase_data_source
      UNION ALL
      SELECT log, execution_trace_id, step_phase_id, NULL, NULL, 'step_phase_technology'
      FROM eventmine.step_phase_technology
      UNION ALL
      SELECT log, execution_trace_id, step_phase_id, NULL, NULL, 'step_phase_environment_variable'
      FROM eventmine.step_phase_environment_variable) AS mentions
WINDOW phase AS (PARTITION BY log, execution_trace_id, id);
COMMENT ON VIEW eventmine._model_phases IS 'Internal: each phase, and each link from one.';

CREATE VIEW eventmine.model_violations WITH (security_invoker) AS
SELECT log, broken.class, broken.name COLLATE "default", lacks
FROM eventmine._model_ids AS ids,
     LATERAL (
         SELECT class, name, lacks
         FROM (VALUES ('pipeline', 'step', 'step'),
                      ('step', 'step_data_source', 'data_source'),
                      ('step', 'step_phase', 'step_phase'),
                      ('data_source', 'step_data_source', 'step'),
                      ('execution_trace', 'step_phase', 'step_phase'),
                      ('environment_variable', 'step_phase_environment_variable', 'step_phase'),
                      ('technology', 'step_phase_technology', 'step_phase'),
                      ('technology', 'technology_cpu', 'cpu'),
                      ('technology', 'technology_gpu', 'gpu'),
                      ('technology', 'technology_ram', 'ram'),
                      ('technology', 'technology_storage', 'storage'),
                      ('technology', 'technology_network', 'network'),
                      ('cpu', 'technology_cpu', 'technology'),
                      ('gpu', 'technology_gpu', 'technology'),
                      ('ram', 'technology_ram', 'technology'),
                      ('storage', 'technology_storage', 'technology'),
                      ('network', 'technology_network', 'technology')) AS rules (class, link, lacks)
         WHERE class = ids.class AND name IS NOT NULL AND link <> ALL (coalesce(links, '{}'))
         UNION ALL
         SELECT link || '.' || class || '_id', id, class
         FROM unnest(links) AS link
         WHERE name IS NULL AND id <> ''
         OFFSET 0) AS broken
UNION ALL
SELECT log, 'step', coalesce(name, id) COLLATE "default", 'pipeline'
FROM eventmine.step
WHERE pipeline_id IS NULL
UNION ALL
SELECT DISTINCT log, broken.class, name COLLATE "default", lacks
FROM (SELECT DISTINCT log, class, step_id, phase, has_technology,
             execution_trace_id = '' AS is_outside,
             CASE WHEN NOT has_row THEN execution_trace_id || '/' || id END AS missing
      FROM eventmine._model_phases
      WHERE NOT (has_row AND has_technology) OR execution_trace_id = '') AS phases,
     LATERAL (SELECT coalesce((eventmine._row(NULL::eventmine.step, log, step_id)).name, step_id)
                     || '-' || phase) AS names (activity),
     LATERAL (VALUES (class, activity, 'technology', NOT has_technology),
                     (class, activity, 'execution_trace', is_outside),
                     (class || '.step_phase_id', missing, 'step_phase', true))
         AS broken (class, name, lacks, applies)
WHERE applies AND name IS NOT NULL;
COMMENT ON VIEW eventmine.model_violations IS
    'Each "at least one" rule of the model that is broken, and each link to nothing.';
COMMENT ON COLUMN eventmine.model_violations.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.model_violations.class IS
    'The table of the thing that breaks a rule, or the table.column of a link to nothing.';
COMMENT ON COLUMN eventmine.model_violations.name IS
    'The thing''s name, or the id that the link holds. Phases are listed once for each '
    '<step>-<phase>.';
COMMENT ON COLUMN eventmine.model_violations.lacks IS 'The table in which a row is missing.';
-- Stored logs as users see them: what came from a file or a table, and the phases that were entered
-- in the pipeline model.

CREATE FUNCTION eventmine._shown_attributes(
    stored jsonb, name text, lifecycle text, resource text, ts timestamptz
) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'eventmine_shown_attributes'
    LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._shown_attributes IS
    'Internal: adds to stored attributes the standard ones, which have columns.';

CREATE VIEW eventmine._entered_event WITH (security_invoker) AS
SELECT log, event_id AS id, case_id, execution_trace_id AS case_name,
       coalesce((eventmine._row(NULL::eventmine._trace, log, case_id)).events, 0)
           + row_number() OVER (PARTITION BY log, case_id, execution_trace_id
                                ORDER BY ts, event_id)::integer AS seq,
       step || '-' || coalesce(name, id COLLATE "default") AS activity, ts,
       jsonb_strip_nulls(jsonb_build_object(
           'Step Phase ID', id, 'Step Phase Name', name, 'Outcome', outcome,
           'Step Phase Run ID', run_id, 'Step Phase Layer', continuum_layer,
           'Step', jsonb_build_object('ID', step_id, 'Name', step))) AS attributes
FROM (SELECT p.*,
             (eventmine._row(NULL::eventmine.execution_trace, log, execution_trace_id)).case_id,
             coalesce((eventmine._row(NULL::eventmine.step, log, step_id)).name,
                      step_id COLLATE "default") AS step
      FROM eventmine.step_phase p
      WHERE p.seq IS NULL) AS p;
COMMENT ON VIEW eventmine._entered_event IS
    'Internal: the phases that were entered with INSERT, as events. Read the view log_events.';

CREATE VIEW eventmine._entered_trace WITH (security_invoker) AS
SELECT log, case_id, id AS case_name
FROM eventmine.execution_trace
WHERE (eventmine._row(NULL::eventmine._trace, log, case_id)).case_id IS NULL;
COMMENT ON VIEW eventmine._entered_trace IS
    'Internal: the traces that were entered with INSERT. Read the view log_traces.';

CREATE VIEW eventmine.stored_logs WITH (security_invoker) AS
SELECT l.log,
       l.traces + coalesce(t.traces, 0) AS traces,
       l.events + coalesce(e.events, 0) AS events,
       least(l.first_ts, e.first_ts) AS first_ts,
       greatest(l.last_ts, e.last_ts) AS last_ts,
       l.attributes
FROM eventmine._log l
LEFT JOIN (SELECT log, count(*) AS traces FROM eventmine._entered_trace GROUP BY log) AS t
    ON t.log = l.log
LEFT JOIN (SELECT log, count(*) AS events, min(ts) AS first_ts, max(ts) AS last_ts
           FROM eventmine.step_phase WHERE seq IS NULL GROUP BY log) AS e
    ON e.log = l.log;
COMMENT ON VIEW eventmine.stored_logs IS 'A row for each stored log.';
COMMENT ON COLUMN eventmine.stored_logs.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.stored_logs.traces IS 'How many traces it has, empty ones too.';
COMMENT ON COLUMN eventmine.stored_logs.events IS
    'How many events it has, those outside traces too.';
COMMENT ON COLUMN eventmine.stored_logs.first_ts IS 'The time of its earliest event.';
COMMENT ON COLUMN eventmine.stored_logs.last_ts IS 'The time of its latest event.';
COMMENT ON COLUMN eventmine.stored_logs.attributes IS 'The log''s own attributes, by key.';

-- It runs for each trace, so stale statistics must not make it scan the table.
CREATE FUNCTION eventmine._entered_phases(log text, trace_id text) RETURNS bigint
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET enable_seqscan = off
RETURN (SELECT count(*) FROM eventmine.step_phase p
        WHERE p.log = $1 COLLATE "C" AND execution_trace_id = $2 COLLATE "C" AND seq IS NULL);
COMMENT ON FUNCTION eventmine._entered_phases IS
    'Internal: how many phases were entered in a trace with INSERT.';

CREATE VIEW eventmine.log_traces WITH (security_invoker) AS
SELECT log, case_id, case_name,
       stored_events + coalesce(eventmine._entered_phases(
           log, (eventmine._row(NULL::eventmine.execution_trace, log, case_id)).id), 0) AS events,
       eventmine._shown_attributes(attributes, case_name, NULL, NULL, NULL) AS attributes
FROM (SELECT log, case_id, name, events, attributes FROM eventmine._trace
      UNION ALL
      SELECT log, case_id, case_name COLLATE "default", 0, NULL FROM eventmine._entered_trace
     ) AS t (log, case_id, case_name, stored_events, attributes);
COMMENT ON VIEW eventmine.log_traces IS 'A row for each trace of each stored log.';
COMMENT ON COLUMN eventmine.log_traces.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.log_traces.case_id IS
    'Tells the trace from all others, in every log. It follows the order of the file.';
COMMENT ON COLUMN eventmine.log_traces.case_name IS 'The trace''s concept:name, which may repeat.';
COMMENT ON COLUMN eventmine.log_traces.events IS 'How many events the trace has.';
COMMENT ON COLUMN eventmine.log_traces.attributes IS 'All the trace''s attributes, by key.';

-- A branch for the events outside traces leaves case_id a bare column, which the index can serve.
CREATE VIEW eventmine.log_events WITH (security_invoker) AS
SELECT log, id, case_id, (eventmine._row(NULL::eventmine._trace, log, case_id)).name AS case_name,
       seq, activity, lifecycle, resource, ts,
       eventmine._shown_attributes(attributes, activity, lifecycle, resource, ts) AS attributes
FROM eventmine._event
WHERE case_id > 0
UNION ALL
SELECT log, id, NULL, NULL, NULL, activity, lifecycle, resource, ts,
       eventmine._shown_attributes(attributes, activity, lifecycle, resource, ts)
FROM eventmine._event
WHERE case_id = 0
UNION ALL
SELECT log, id, case_id, case_name COLLATE "default", seq, activity, NULL, NULL, ts,
       eventmine._shown_attributes(attributes, activity, NULL, NULL, ts)
FROM eventmine._entered_event;
COMMENT ON VIEW eventmine.log_events IS
    'A row for each event of each stored log. Its rows come in no order: sort them by id or seq.';
COMMENT ON COLUMN eventmine.log_events.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.log_events.id IS
    'Tells the event from all others, in every log. It follows the order of the file.';
COMMENT ON COLUMN eventmine.log_events.case_id IS
    'The event''s trace in log_traces, or NULL for an event outside the traces.';
COMMENT ON COLUMN eventmine.log_events.case_name IS 'The trace''s concept:name, which may repeat.';
COMMENT ON COLUMN eventmine.log_events.seq IS 'The event''s place in its trace, from 1.';
COMMENT ON COLUMN eventmine.log_events.activity IS 'The event''s concept:name.';
COMMENT ON COLUMN eventmine.log_events.lifecycle IS 'The event''s lifecycle:transition.';
COMMENT ON COLUMN eventmine.log_events.resource IS 'The event''s org:resource.';
COMMENT ON COLUMN eventmine.log_events.ts IS 'The event''s time:timestamp.';
COMMENT ON COLUMN eventmine.log_events.attributes IS 'All the event''s attributes, by key.';

-- Storing, exporting and dropping logs.

CREATE TYPE eventmine.log_counts_row AS (traces bigint, events bigint);
COMMENT ON TYPE eventmine.log_counts_row IS 'The row of import_xes() and store_log().';

-- A set, so that (import_xes(...)).* is one call rather than one for each column.
CREATE FUNCTION eventmine.import_xes(
    log text, data bytea, time_zone text DEFAULT 'UTC', replace boolean DEFAULT false
) RETURNS SETOF eventmine.log_counts_row
    AS 'MODULE_PATHNAME', 'eventmine_import_xes'
    LANGUAGE C VOLATILE PARALLEL UNSAFE ROWS 1;
COMMENT ON FUNCTION eventmine.import_xes IS
    'Stores an XES file, plain or gzipped, as a log, and fills the pipeline model from it.';

CREATE FUNCTION eventmine.store_log(
    log text, source text, case_id text DEFAULT 'case_id', activity text DEFAULT 'activity',
    ts text DEFAULT 'ts', order_by text[] DEFAULT NULL, replace boolean DEFAULT false
) RETURNS SETOF eventmine.log_counts_row
    AS 'MODULE_PATHNAME', 'eventmine_store_log'
    LANGUAGE C VOLATILE PARALLEL UNSAFE ROWS 1;
COMMENT ON FUNCTION eventmine.store_log IS
    'Stores a source as a log, with its columns as attributes, so that it can be exported.';

CREATE FUNCTION eventmine.export_xes(log text) RETURNS SETOF text
    AS 'MODULE_PATHNAME', 'eventmine_export_xes'
    LANGUAGE C STABLE PARALLEL UNSAFE ROWS 100000;
COMMENT ON FUNCTION eventmine.export_xes IS 'Returns the lines of a stored log''s XES document.';

CREATE FUNCTION eventmine.create_log(log text) RETURNS void
    AS 'MODULE_PATHNAME', 'eventmine_create_log'
    LANGUAGE C VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION eventmine.create_log IS
    'Makes an empty log, to be filled with INSERTs into the tables of the pipeline model.';

CREATE FUNCTION eventmine.create_log_view(log text, view_name text) RETURNS void
    AS 'MODULE_PATHNAME', 'eventmine_create_log_view'
    LANGUAGE C VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION eventmine.create_log_view IS
    'Makes a view of a log''s events, with a typed column for each event and trace attribute.';

CREATE FUNCTION eventmine.drop_log(log text) RETURNS void
    AS 'MODULE_PATHNAME', 'eventmine_drop_log'
    LANGUAGE C VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION eventmine.drop_log IS 'Deletes a stored log, with its pipeline model.';
-- Patterns over ordered events.

CREATE TYPE eventmine.match_events_row AS (
    match_id bigint, variable text, seq integer, event_id text, complete boolean,
    decided_at timestamptz
);
COMMENT ON TYPE eventmine.match_events_row IS 'A row of match_events().';

CREATE FUNCTION eventmine.match_events(
    source text, pattern text, activity text DEFAULT 'activity', ts text DEFAULT 'ts',
    order_by text[] DEFAULT NULL, since timestamptz DEFAULT NULL, as_of timestamptz DEFAULT NULL,
    event_id text DEFAULT 'id', timeouts boolean DEFAULT false
) RETURNS SETOF eventmine.match_events_row
    AS 'MODULE_PATHNAME', 'eventmine_match_events'
    LANGUAGE C STABLE PARALLEL UNSAFE ROWS 10000 SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.match_events IS
    'Finds the matches of a pattern, and returns a row for each event of each.';

CREATE FUNCTION eventmine.match(
    source text, pattern text, activity text DEFAULT 'activity', ts text DEFAULT 'ts',
    order_by text[] DEFAULT NULL, since timestamptz DEFAULT NULL, as_of timestamptz DEFAULT NULL
) RETURNS SETOF record
    AS 'MODULE_PATHNAME', 'eventmine_match'
    LANGUAGE C STABLE PARALLEL UNSAFE ROWS 1000 SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.match IS
    'Returns a row for each match of a pattern, with the values of its RETURN.';

CREATE FUNCTION eventmine.count_matches(
    source text, pattern text, activity text DEFAULT 'activity', ts text DEFAULT 'ts',
    order_by text[] DEFAULT NULL, since timestamptz DEFAULT NULL, as_of timestamptz DEFAULT NULL
) RETURNS numeric
    AS 'MODULE_PATHNAME', 'eventmine_count_matches'
    LANGUAGE C STABLE PARALLEL UNSAFE SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.count_matches IS
    'Counts the matches of a pattern without listing them.';

CREATE FUNCTION eventmine.explain_pattern(source text, pattern text, format text DEFAULT 'text')
    RETURNS text
    AS 'MODULE_PATHNAME', 'eventmine_explain_pattern'
    LANGUAGE C STABLE PARALLEL UNSAFE;
COMMENT ON FUNCTION eventmine.explain_pattern IS
    'Shows a pattern''s automaton and the tests on its edges, as text or in DOT.';


-- Frequent episodes over happen-before. A role that is NULL is the column of its own name, if any.

CREATE TYPE eventmine.episodes_row AS (
    episode text, stages jsonb, kind text, size int, support bigint, confidence float8
);
COMMENT ON TYPE eventmine.episodes_row IS 'A row of episodes() and stream_episodes().';

CREATE FUNCTION eventmine.episodes(
    source text, min_support bigint, max_span int DEFAULT NULL, within text DEFAULT NULL,
    max_size int DEFAULT 3, max_width int DEFAULT 2, max_skew text DEFAULT NULL,
    last_events bigint DEFAULT NULL, drift_block int DEFAULT NULL,
    drift_threshold float8 DEFAULT 0.5,
    activity text DEFAULT 'activity', origin text DEFAULT NULL, seq text DEFAULT NULL,
    ts text DEFAULT NULL, sent text DEFAULT NULL, received text DEFAULT NULL,
    clock text DEFAULT NULL, case_id text DEFAULT NULL
) RETURNS SETOF eventmine.episodes_row
    AS 'MODULE_PATHNAME', 'eventmine_episodes'
    LANGUAGE C STABLE PARALLEL UNSAFE ROWS 500 SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.episodes IS
    'Finds the groups of events that keep happening in the same order, across origins.';

CREATE TYPE eventmine.episode_occurrences_row AS (
    occurrence bigint, stage int, activity text, case_id text, origin text, seq bigint,
    ts timestamptz
);
COMMENT ON TYPE eventmine.episode_occurrences_row IS 'A row of episode_occurrences().';

CREATE FUNCTION eventmine.episode_occurrences(
    source text, stages jsonb, max_span int DEFAULT NULL, within text DEFAULT NULL,
    max_skew text DEFAULT NULL, last_only boolean DEFAULT false,
    activity text DEFAULT 'activity', origin text DEFAULT NULL, seq text DEFAULT NULL,
    ts text DEFAULT NULL, sent text DEFAULT NULL, received text DEFAULT NULL,
    clock text DEFAULT NULL, case_id text DEFAULT NULL
) RETURNS SETOF eventmine.episode_occurrences_row
    AS 'MODULE_PATHNAME', 'eventmine_episode_occurrences'
    LANGUAGE C STABLE PARALLEL UNSAFE ROWS 1000 SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.episode_occurrences IS
    'Lists the events of each minimal occurrence of one episode.';

CREATE TYPE eventmine.happen_before_row AS (origin text, seq bigint, clock jsonb, case_id text);
COMMENT ON TYPE eventmine.happen_before_row IS 'A row of happen_before().';

CREATE FUNCTION eventmine.happen_before(
    source text, max_skew text DEFAULT NULL,
    activity text DEFAULT 'activity', origin text DEFAULT NULL, seq text DEFAULT NULL,
    ts text DEFAULT NULL, sent text DEFAULT NULL, received text DEFAULT NULL,
    clock text DEFAULT NULL, case_id text DEFAULT NULL
) RETURNS SETOF eventmine.happen_before_row
    AS 'MODULE_PATHNAME', 'eventmine_happen_before'
    LANGUAGE C STABLE PARALLEL UNSAFE ROWS 10000 SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.happen_before IS
    'Gives each event its vector clock: the last seq of each origin that it knows of.';

CREATE TYPE eventmine.concurrent_events_row AS (
    origin text, seq bigint, other_origin text, from_seq bigint, to_seq bigint, case_id text
);
COMMENT ON TYPE eventmine.concurrent_events_row IS 'A row of concurrent_events().';

CREATE FUNCTION eventmine.concurrent_events(
    source text, max_skew text DEFAULT NULL,
    activity text DEFAULT 'activity', origin text DEFAULT NULL, seq text DEFAULT NULL,
    ts text DEFAULT NULL, sent text DEFAULT NULL, received text DEFAULT NULL,
    clock text DEFAULT NULL, case_id text DEFAULT NULL
) RETURNS SETOF eventmine.concurrent_events_row
    AS 'MODULE_PATHNAME', 'eventmine_concurrent_events'
    LANGUAGE C STABLE PARALLEL UNSAFE ROWS 10000 SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.concurrent_events IS
    'Gives each event, for each other origin, the events that are neither before nor after it.';

-- Episode streams. docs/storage.md describes the tables, which every later release must read.

CREATE TABLE eventmine._episode_stream (
    stream text COLLATE "C" PRIMARY KEY CHECK (octet_length(stream) BETWEEN 1 AND 255),
    min_support bigint NOT NULL CHECK (min_support > 0),
    max_span integer CHECK (max_span > 0),
    within text,
    max_size integer CHECK (max_size > 0),
    max_width integer CHECK (max_width > 0),
    max_skew text,
    last_events bigint NOT NULL CHECK (last_events > 0),
    drift_block integer CHECK (drift_block > 0),
    drift_threshold float8 NOT NULL CHECK (drift_threshold BETWEEN 0 AND 1),
    max_wait bigint NOT NULL CHECK (max_wait >= 0),
    shape integer NOT NULL DEFAULT 0,
    first_place bigint NOT NULL DEFAULT 0,
    next_place bigint NOT NULL DEFAULT 0,
    accepted bigint NOT NULL DEFAULT 0,
    window_events bigint NOT NULL DEFAULT 0,
    waiting bigint NOT NULL DEFAULT 0,
    unmatched bigint NOT NULL DEFAULT 0,
    late bigint NOT NULL DEFAULT 0,
    latest_drift float8,
    CHECK (max_span IS NOT NULL OR within IS NOT NULL)
);
COMMENT ON TABLE eventmine._episode_stream IS
    'Internal: a row for each stream. Read the view episode_streams.';

CREATE TABLE eventmine._episode_event (
    place bigint NOT NULL,
    arrival bigint NOT NULL,
    seq bigint NOT NULL,
    ts bigint,
    ts_fraction bigint NOT NULL CHECK (ts_fraction BETWEEN 0 AND 999999999999999999),
    tick bigint NOT NULL,
    tick_fraction bigint NOT NULL CHECK (tick_fraction BETWEEN 0 AND 999999999999999999),
    state "char" NOT NULL CHECK (state IN ('w', 'b', 'k', 'r', 'd')),
    stream text COLLATE "C" NOT NULL,
    case_id text,
    origin text,
    activity text,
    sent text,
    received text,
    clock jsonb,
    PRIMARY KEY (stream, place)
);
COMMENT ON TABLE eventmine._episode_event IS 'Internal: the rows that streams still need.';

SELECT pg_catalog.pg_extension_config_dump('eventmine._episode_stream', '');
SELECT pg_catalog.pg_extension_config_dump('eventmine._episode_event', '');

CREATE VIEW eventmine.episode_streams WITH (security_invoker) AS
SELECT stream, window_events, waiting, late, latest_drift, accepted, unmatched, min_support,
       max_span, within, max_size, max_width, max_skew, last_events, drift_block, drift_threshold,
       max_wait
FROM eventmine._episode_stream;
COMMENT ON VIEW eventmine.episode_streams IS 'A row for each episode stream.';
COMMENT ON COLUMN eventmine.episode_streams.stream IS 'The stream''s name.';
COMMENT ON COLUMN eventmine.episode_streams.window_events IS
    'How many events stream_episodes() mines.';
COMMENT ON COLUMN eventmine.episode_streams.waiting IS 'How many rows wait for a cause.';
COMMENT ON COLUMN eventmine.episode_streams.late IS
    'How many rows so far belonged before what had been discarded.';
COMMENT ON COLUMN eventmine.episode_streams.latest_drift IS
    'How far the latest complete block was from the first of its window, from 0 to 1.';
COMMENT ON COLUMN eventmine.episode_streams.accepted IS 'How many rows it has taken so far.';
COMMENT ON COLUMN eventmine.episode_streams.unmatched IS
    'How many rows so far went on without their cause.';
COMMENT ON COLUMN eventmine.episode_streams.min_support IS 'As the stream was created.';
COMMENT ON COLUMN eventmine.episode_streams.max_span IS 'As the stream was created.';
COMMENT ON COLUMN eventmine.episode_streams.within IS 'As the stream was created.';
COMMENT ON COLUMN eventmine.episode_streams.max_size IS 'As the stream was created.';
COMMENT ON COLUMN eventmine.episode_streams.max_width IS 'As the stream was created.';
COMMENT ON COLUMN eventmine.episode_streams.max_skew IS 'As the stream was created.';
COMMENT ON COLUMN eventmine.episode_streams.last_events IS 'As the stream was created.';
COMMENT ON COLUMN eventmine.episode_streams.drift_block IS 'As the stream was created.';
COMMENT ON COLUMN eventmine.episode_streams.drift_threshold IS 'As the stream was created.';
COMMENT ON COLUMN eventmine.episode_streams.max_wait IS 'As the stream was created.';

CREATE FUNCTION eventmine.create_episode_stream(
    stream text, min_support bigint, max_span int DEFAULT NULL, within text DEFAULT NULL,
    max_size int DEFAULT 3, max_width int DEFAULT 2, max_skew text DEFAULT NULL,
    last_events bigint DEFAULT NULL, drift_block int DEFAULT NULL,
    drift_threshold float8 DEFAULT 0.5, max_wait bigint DEFAULT NULL
) RETURNS void
    AS 'MODULE_PATHNAME', 'eventmine_create_episode_stream'
    LANGUAGE C VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION eventmine.create_episode_stream IS
    'Makes an empty stream, which keeps the last events that are appended to it.';

CREATE TYPE eventmine.append_events_row AS (
    accepted bigint, waiting bigint, unmatched bigint, late bigint
);
COMMENT ON TYPE eventmine.append_events_row IS 'The row of append_events().';

CREATE FUNCTION eventmine.append_events(
    stream text, source text,
    activity text DEFAULT 'activity', origin text DEFAULT NULL, seq text DEFAULT NULL,
    ts text DEFAULT NULL, sent text DEFAULT NULL, received text DEFAULT NULL,
    clock text DEFAULT NULL, case_id text DEFAULT NULL
) RETURNS SETOF eventmine.append_events_row
    AS 'MODULE_PATHNAME', 'eventmine_append_events'
    LANGUAGE C VOLATILE PARALLEL UNSAFE ROWS 1;
COMMENT ON FUNCTION eventmine.append_events IS
    'Adds a source''s rows to a stream, and passes over those that it has had.';

CREATE FUNCTION eventmine.stream_episodes(stream text) RETURNS SETOF eventmine.episodes_row
    AS 'MODULE_PATHNAME', 'eventmine_stream_episodes'
    LANGUAGE C STABLE PARALLEL UNSAFE ROWS 500;
COMMENT ON FUNCTION eventmine.stream_episodes IS
    'Finds the frequent episodes in a stream''s window.';

CREATE FUNCTION eventmine.drop_episode_stream(stream text) RETURNS void
    AS 'MODULE_PATHNAME', 'eventmine_drop_episode_stream'
    LANGUAGE C VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION eventmine.drop_episode_stream IS 'Removes a stream and its rows.';

-- The spans of distributed traces, and their starts and ends as a source for episodes.

CREATE TYPE eventmine.spans_row AS (
    trace_id text, span_id text, parent_id text, service text, host text, name text, kind text,
    started timestamptz, ended timestamptz, failed boolean, attributes jsonb
);
COMMENT ON TYPE eventmine.spans_row IS 'A row of spans().';

CREATE FUNCTION eventmine.spans(document jsonb) RETURNS SETOF eventmine.spans_row
    AS 'MODULE_PATHNAME', 'eventmine_spans'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1000 ROWS 20;
COMMENT ON FUNCTION eventmine.spans IS
    'Reads the spans of a JSON document from OpenTelemetry, Jaeger or Zipkin.';

CREATE TYPE eventmine.span_events_row AS (
    case_id text, origin text, seq bigint, activity text, ts timestamptz, clock jsonb
);
COMMENT ON TYPE eventmine.span_events_row IS 'A row of span_events().';

CREATE FUNCTION eventmine.span_events(source text) RETURNS SETOF eventmine.span_events_row
    AS 'MODULE_PATHNAME', 'eventmine_span_events'
    LANGUAGE C STABLE PARALLEL UNSAFE ROWS 10000 SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.span_events IS
    'Gives each span a start and an end, with their order, as a source for episodes.';

-- Who may use which logs and streams. docs/bi-tools.md describes it for users.
--
-- pg_dump leaves out the policies on an extension's tables, so these never change. They look in the
-- table _access, which is dumped. A role needs both a row there and a privilege on the table.

-- Like regrole, it follows a renamed role and is dumped by name. But one missing role does not fail
-- a restore, and a dropped one is not dumped as a number that another server's role may have.
CREATE TYPE eventmine._role;
CREATE FUNCTION eventmine._role_in(cstring) RETURNS eventmine._role
    AS 'MODULE_PATHNAME', 'eventmine_role_in' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._role_in IS 'Internal: reads a role''s name.';
CREATE FUNCTION eventmine._role_out(eventmine._role) RETURNS cstring
    AS 'MODULE_PATHNAME', 'eventmine_role_out' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._role_out IS 'Internal: writes a role''s name.';
CREATE TYPE eventmine._role (
    INPUT = eventmine._role_in, OUTPUT = eventmine._role_out, LIKE = bigint
);
COMMENT ON TYPE eventmine._role IS 'Internal: a role, PUBLIC, or a role that does not exist.';
CREATE CAST (eventmine._role AS bigint) WITHOUT FUNCTION AS IMPLICIT;
COMMENT ON CAST (eventmine._role AS bigint) IS 'Internal: the role''s OID.';
CREATE CAST (bigint AS eventmine._role) WITHOUT FUNCTION AS ASSIGNMENT;
COMMENT ON CAST (bigint AS eventmine._role) IS 'Internal: the role that has the OID.';

-- src/base/table/access.c reads the columns by their places. Null logs or streams mean all of them.
--
-- Only an update from 0.1.0 fills the last two, where the user had enabled row-level security. The
-- row then opens only open_tables. In the others, the user's own policies decide. policy_tables are
-- those that had any, so that their loss can be reported.
CREATE TABLE eventmine._access (
    role eventmine._role PRIMARY KEY,
    can_read boolean NOT NULL,
    can_write boolean NOT NULL,
    logs text[],
    streams text[],
    open_tables text[],
    policy_tables text[]
);
COMMENT ON TABLE eventmine._access IS
    'Internal: a row for each role that was given access. Use grant_access and revoke_access.';

CREATE FUNCTION eventmine._plan_policy(internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'eventmine_plan_policy' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._plan_policy IS 'Internal: planner support for the policies.';

-- A privilege is its letter in an ACL.
CREATE FUNCTION eventmine._allows(of_table regclass, privilege "char", name text) RETURNS boolean
    AS 'MODULE_PATHNAME', 'eventmine_allows'
    LANGUAGE C STABLE STRICT PARALLEL SAFE SUPPORT eventmine._plan_policy;
COMMENT ON FUNCTION eventmine._allows IS
    'Internal: whether the caller was given this log or stream.';

CREATE FUNCTION eventmine._is_open(of_table regclass) RETURNS boolean
    AS 'MODULE_PATHNAME', 'eventmine_is_open'
    LANGUAGE C STABLE STRICT PARALLEL SAFE SUPPORT eventmine._plan_policy;
COMMENT ON FUNCTION eventmine._is_open IS
    'Internal: false if a permissive policy of the user''s own applies to the caller.';

CREATE FUNCTION eventmine._is_unlimited(of_table regclass, privilege "char", role oid)
    RETURNS boolean
    AS 'MODULE_PATHNAME', 'eventmine_is_unlimited' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._is_unlimited IS
    'Internal: whether a role has every log or stream of a table, by any grant or right.';

CREATE FUNCTION eventmine._limited_tables() RETURNS SETOF regclass
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT polrelid::regclass FROM pg_policy WHERE polname = '_eventmine_open' ORDER BY polrelid
$$;
COMMENT ON FUNCTION eventmine._limited_tables IS
    'Internal: the tables that hold logs or streams.';

-- The role 0 is PUBLIC. A permissive policy of just `true` outweighs the other permissive ones.
CREATE FUNCTION eventmine._is_narrowed(of_table regclass, role oid) RETURNS boolean
    LANGUAGE sql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT coalesce(bool_or(NOT polpermissive) OR NOT bool_or(opens_all), false)
    FROM (SELECT polpermissive,
                 (target = 0 OR pg_has_role(role, target, 'USAGE'))
                 AND pg_get_expr(polqual, polrelid) IS NOT DISTINCT FROM 'true'
                 AND coalesce(pg_get_expr(polwithcheck, polrelid), 'true') = 'true'
                 AND (polcmd = '*' OR polcmd = 'r'
                      AND NOT has_any_column_privilege(role, of_table, 'INSERT, UPDATE')
                      AND NOT has_table_privilege(role, of_table, 'DELETE')) AS opens_all
          FROM pg_policy, unnest(polroles) AS target
          WHERE polrelid = of_table AND NOT starts_with(polname, '_eventmine_')
            AND (target = 0 OR EXISTS (
                SELECT FROM pg_roles AS member
                WHERE NOT rolsuper AND pg_has_role(member.oid, target, 'USAGE')
                  AND (role = 0 OR pg_has_role(member.oid, role, 'USAGE'))))) AS own
$$;
COMMENT ON FUNCTION eventmine._is_narrowed IS
    'Internal: whether policies of the user''s own may hide rows from a role or its members.';

CREATE FUNCTION eventmine._reads_all(or_fail boolean) RETURNS boolean
    LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    caller oid := (SELECT oid FROM pg_roles WHERE rolname = current_user);
    hidden regclass := (
        SELECT limited FROM eventmine._limited_tables() AS limited
        WHERE row_security_active(limited)
          AND (NOT eventmine._is_unlimited(limited, 'r', caller)
               OR eventmine._is_narrowed(limited, caller))
        LIMIT 1);
BEGIN
    IF hidden IS NOT NULL AND or_fail THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('role %I may not read all of %s, so its dump would lack rows',
                             current_user, hidden),
            HINT = 'Dump as a superuser, or give the role all logs and streams with '
                   'eventmine.grant_access, and drop any policies of your own on them.';
    END IF;
    RETURN hidden IS NULL;
END
$$;
COMMENT ON FUNCTION eventmine._reads_all IS
    'Internal: whether the caller may read every row of every log and stream.';

-- Policies do not apply to TRUNCATE, which a GRANT ALL would allow.
CREATE FUNCTION eventmine._check_truncate() RETURNS trigger
    LANGUAGE plpgsql STABLE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    caller oid := (SELECT oid FROM pg_roles WHERE rolname = current_user);
BEGIN
    IF row_security_active(TG_RELID)
       AND (TG_TABLE_NAME = '_access' OR NOT eventmine._is_unlimited(TG_RELID, 'd', caller)) THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('permission denied to truncate %s', TG_RELID::regclass),
            HINT = 'Only a role that may write all its rows can. Use drop_log or DELETE.';
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION eventmine._check_truncate IS 'Internal: refuses TRUNCATE to a limited role.';

-- The policies and a dump call these as any role, whatever the default privileges are.
GRANT EXECUTE ON FUNCTION eventmine._allows, eventmine._is_open, eventmine._is_unlimited,
    eventmine._limited_tables, eventmine._is_narrowed, eventmine._reads_all TO PUBLIC;

-- No policy allows a write, so no privilege on this table lets a role widen its own limit.
ALTER TABLE eventmine._access ENABLE ROW LEVEL SECURITY;
CREATE POLICY _eventmine_dump ON eventmine._access FOR SELECT
    USING ((SELECT eventmine._reads_all(or_fail => false)));
CREATE TRIGGER _eventmine_truncate BEFORE TRUNCATE ON eventmine._access
    EXECUTE FUNCTION eventmine._check_truncate();
GRANT SELECT ON eventmine._access TO pg_database_owner;

-- A dump loses the user's own policies, so it leaves out a grant that only they limit. It keeps the
-- rows of the predefined roles, which without one have everything.
SELECT pg_catalog.pg_extension_config_dump('eventmine._access', $$
WHERE eventmine._reads_all(or_fail => true)
  AND CASE WHEN logs IS NOT NULL OR starts_with(role::text, 'pg_') THEN true ELSE NOT EXISTS (
      SELECT FROM eventmine._limited_tables() AS limited
      WHERE eventmine._is_narrowed(limited, role::bigint::oid)
        AND (SELECT coalesce(relname = ANY (open_tables), true)
             FROM pg_catalog.pg_class WHERE oid = limited)) END$$);

-- Permissive policies add up, so the limit is in restrictive ones. The one permissive policy yields
-- to any of the user's own, which can therefore narrow a grant but never widen it.
CREATE FUNCTION eventmine._limit_access(of_table regclass) RETURNS void
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    name_column name := (SELECT min(attname) FROM pg_attribute
                         WHERE attrelid = of_table AND attname IN ('log', 'stream', 'alert'));
    rule record;
BEGIN
    EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', of_table);
    EXECUTE format('CREATE POLICY _eventmine_open ON %s USING (eventmine._is_open(%1$L))',
                   of_table);
    FOR rule IN
        SELECT * FROM (VALUES ('select', 'USING', 'r'), ('insert', 'WITH CHECK', 'a'),
                              ('update', 'USING', 'w'), ('delete', 'USING', 'd'))
            AS rules (command, clause, privilege)
    LOOP
        EXECUTE format('CREATE POLICY _eventmine_%s ON %s AS RESTRICTIVE FOR %1$s'
                       ' %3$s (eventmine._allows(%2$L, %4$L, %5$I))',
                       rule.command, of_table, rule.clause, rule.privilege, name_column);
    END LOOP;
    EXECUTE format('CREATE TRIGGER _eventmine_truncate BEFORE TRUNCATE ON %s'
                   ' EXECUTE FUNCTION eventmine._check_truncate()', of_table);
    EXECUTE format('GRANT SELECT ON %s TO pg_database_owner', of_table);
END
$$;
COMMENT ON FUNCTION eventmine._limit_access IS
    'Internal: puts a table that has the column log, stream or alert under grant_access.';

CREATE FUNCTION eventmine._set_access(
    grantee regrole, may_read boolean, may_write boolean, log_names text[], stream_names text[]
) RETURNS void
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    owner regrole := (SELECT relowner FROM pg_class WHERE oid = 'eventmine._access'::regclass);
    member record;
BEGIN
    IF grantee IS NULL OR may_write IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE = format(
            '%s must not be null', CASE WHEN grantee IS NULL THEN 'role' ELSE 'can_write' END);
    END IF;
    IF NOT EXISTS (SELECT FROM pg_roles WHERE oid = grantee) THEN
        RAISE undefined_object USING MESSAGE = format('role %s does not exist', grantee);
    END IF;
    -- GRANT and REVOKE would only warn.
    IF NOT pg_has_role(owner, 'USAGE') THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('permission denied to %s access to stored logs',
                             CASE WHEN may_read THEN 'grant' ELSE 'revoke' END),
            HINT = format('Only %s, which owns them, or a superuser can.', owner);
    END IF;

    -- Of two transactions that change one ACL at once, the second would fail.
    LOCK eventmine._access IN SHARE ROW EXCLUSIVE MODE;
    DELETE FROM eventmine._access
    WHERE role::bigint = grantee::bigint
       OR role::bigint NOT IN (SELECT oid::bigint FROM pg_roles UNION ALL SELECT 0);
    -- These three have everything unless a row says otherwise.
    IF may_read OR grantee::text IN ('pg_database_owner', 'pg_read_all_data', 'pg_write_all_data')
    THEN
        INSERT INTO eventmine._access
        VALUES (grantee::bigint, may_read, may_write, log_names, stream_names);
    END IF;

    FOR member IN
        SELECT c.oid::regclass AS name, CASE
            WHEN may_write AND c.relname = 'raised_alerts' THEN 'SELECT, DELETE'
            WHEN NOT may_write OR c.relkind = 'v' OR c.relname = '_access' THEN 'SELECT'
            WHEN c.relkind = 'S' THEN 'SELECT, USAGE'
            ELSE 'SELECT, INSERT, UPDATE, DELETE' END AS privileges
        FROM pg_extension x
        JOIN pg_depend d ON (d.refclassid, d.refobjid) = (x.tableoid, x.oid) AND d.deptype = 'e'
        JOIN pg_class c ON (c.tableoid, c.oid) = (d.classid, d.objid)
        WHERE x.extname = 'eventmine' AND c.relkind IN ('r', 'v', 'S') AND c.relowner <> grantee
        ORDER BY c.oid
    LOOP
        EXECUTE format('REVOKE ALL ON %s FROM %s CASCADE', member.name, grantee);
        IF may_read THEN
            EXECUTE format('GRANT %s ON %s TO %s', member.privileges, member.name, grantee);
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION eventmine._set_access IS
    'Internal: replaces a role''s privileges and its row in _access.';

CREATE FUNCTION eventmine.grant_access(
    role regrole, can_write boolean DEFAULT false, logs text[] DEFAULT NULL,
    streams text[] DEFAULT NULL
) RETURNS void
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF logs IS NULL AND streams IS NULL THEN
        PERFORM eventmine._set_access(role, true, can_write, NULL, NULL);
        RETURN;
    END IF;
    IF EXISTS (SELECT FROM (SELECT unnest(logs) UNION ALL SELECT unnest(streams)) AS given (name)
               WHERE name IS NULL) THEN
        RAISE null_value_not_allowed USING MESSAGE = 'logs and streams must not hold a null';
    END IF;
    PERFORM eventmine._set_access(role, true, can_write, coalesce(logs, '{}'),
                                  coalesce(streams, '{}'));
    IF EXISTS (SELECT FROM eventmine._limited_tables() AS limited
               WHERE eventmine._is_unlimited(
                   limited, CASE WHEN can_write THEN 'd' ELSE 'r' END::"char", role)) THEN
        RAISE invalid_grant_operation USING
            MESSAGE = format('role %s cannot be limited, as it may %s all logs or streams anyway',
                             role, CASE WHEN can_write THEN 'write' ELSE 'read' END),
            DETAIL = 'It is a superuser, has BYPASSRLS, owns the tables or the database, or '
                     'inherits that access from another role or from PUBLIC; or row-level security '
                     'has been disabled on one of the tables.',
            HINT = 'Undo that first, or limit another role.';
    END IF;
END
$$;
COMMENT ON FUNCTION eventmine.grant_access IS
    'Lets a role read stored logs and streams, all or those named, or store and drop them too.';

CREATE FUNCTION eventmine.revoke_access(role regrole) RETURNS void
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    PERFORM eventmine._set_access(role, false, false, NULL, NULL);
END
$$;
COMMENT ON FUNCTION eventmine.revoke_access IS
    'Takes back all that a role was given on stored logs and streams.';

-- The tables of 0.1.0. Each later table has such a line in its own file.
SELECT eventmine._limit_access('eventmine._log');
SELECT eventmine._limit_access('eventmine._header');
SELECT eventmine._limit_access('eventmine._trace');
SELECT eventmine._limit_access('eventmine._event');
SELECT eventmine._limit_access('eventmine.pipeline');
SELECT eventmine._limit_access('eventmine.step');
SELECT eventmine._limit_access('eventmine.data_source');
SELECT eventmine._limit_access('eventmine.step_data_source');
SELECT eventmine._limit_access('eventmine.execution_trace');
SELECT eventmine._limit_access('eventmine.step_phase');
SELECT eventmine._limit_access('eventmine.step_phase_data_source');
SELECT eventmine._limit_access('eventmine.environment_variable');
SELECT eventmine._limit_access('eventmine.step_phase_environment_variable');
SELECT eventmine._limit_access('eventmine.technology');
SELECT eventmine._limit_access('eventmine.step_phase_technology');
SELECT eventmine._limit_access('eventmine.cpu');
SELECT eventmine._limit_access('eventmine.technology_cpu');
SELECT eventmine._limit_access('eventmine.gpu');
SELECT eventmine._limit_access('eventmine.technology_gpu');
SELECT eventmine._limit_access('eventmine.ram');
SELECT eventmine._limit_access('eventmine.technology_ram');
SELECT eventmine._limit_access('eventmine.storage');
SELECT eventmine._limit_access('eventmine.technology_storage');
SELECT eventmine._limit_access('eventmine.network');
SELECT eventmine._limit_access('eventmine.technology_network');
SELECT eventmine._limit_access('eventmine._episode_stream');
SELECT eventmine._limit_access('eventmine._episode_event');

-- The database's owner may read the tables, and needs this too in order to dump them.
GRANT SELECT ON eventmine._case_id_seq, eventmine._event_id_seq TO pg_database_owner;
-- The type trace: a case as a value. Its array type is named around the table _trace.

CREATE TYPE eventmine.trace;

CREATE FUNCTION eventmine._trace_in(cstring) RETURNS eventmine.trace
    AS 'MODULE_PATHNAME', 'eventmine_trace_in' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._trace_in IS 'Internal: may change in any release.';

CREATE FUNCTION eventmine._trace_out(eventmine.trace) RETURNS cstring
    AS 'MODULE_PATHNAME', 'eventmine_trace_out' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._trace_out IS 'Internal: may change in any release.';

CREATE FUNCTION eventmine._trace_recv(internal) RETURNS eventmine.trace
    AS 'MODULE_PATHNAME', 'eventmine_trace_recv' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._trace_recv IS 'Internal: may change in any release.';

CREATE FUNCTION eventmine._trace_send(eventmine.trace) RETURNS bytea
    AS 'MODULE_PATHNAME', 'eventmine_trace_send' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._trace_send IS 'Internal: may change in any release.';

-- It ignores its collation. Without one, postgres_fdw would ship no call that has a text constant.
CREATE TYPE eventmine.trace (
    INPUT = eventmine._trace_in, OUTPUT = eventmine._trace_out, RECEIVE = eventmine._trace_recv,
    SEND = eventmine._trace_send, STORAGE = extended, COLLATABLE = true
);
COMMENT ON TYPE eventmine.trace IS
    'The events of one case, in order, each with an activity, a ts and a started.';

CREATE FUNCTION eventmine._trace_from_jsonb(jsonb) RETURNS eventmine.trace
    AS 'MODULE_PATHNAME', 'eventmine_trace_from_jsonb'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION eventmine._trace_from_jsonb IS 'Internal: may change in any release.';

CREATE CAST (jsonb AS eventmine.trace) WITH FUNCTION eventmine._trace_from_jsonb;
COMMENT ON CAST (jsonb AS eventmine.trace) IS 'Reads an array of events.';

CREATE FUNCTION eventmine._trace_to_jsonb(eventmine.trace) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'eventmine_trace_to_jsonb'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION eventmine._trace_to_jsonb IS 'Internal: may change in any release.';

CREATE CAST (eventmine.trace AS jsonb) WITH FUNCTION eventmine._trace_to_jsonb;
COMMENT ON CAST (eventmine.trace AS jsonb) IS 'Gives the array of its events.';

-- With this, to_jsonb() and row_to_json() nest a trace, where they would make a string of it.
CREATE FUNCTION eventmine._trace_to_json(eventmine.trace) RETURNS json
    AS 'MODULE_PATHNAME', 'eventmine_trace_to_json'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION eventmine._trace_to_json IS 'Internal: may change in any release.';

CREATE CAST (eventmine.trace AS json) WITH FUNCTION eventmine._trace_to_json;
COMMENT ON CAST (eventmine.trace AS json) IS 'Gives the array of its events.';

CREATE FUNCTION eventmine._trace_eq(eventmine.trace, eventmine.trace) RETURNS boolean
    AS 'MODULE_PATHNAME', 'eventmine_trace_eq' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._trace_eq IS 'Internal: may change in any release.';

CREATE OPERATOR eventmine.= (
    FUNCTION = eventmine._trace_eq, LEFTARG = eventmine.trace, RIGHTARG = eventmine.trace,
    COMMUTATOR = OPERATOR(eventmine.=), NEGATOR = OPERATOR(eventmine.<>),
    RESTRICT = eqsel, JOIN = eqjoinsel, HASHES, MERGES
);
COMMENT ON OPERATOR eventmine.= (eventmine.trace, eventmine.trace) IS
    'Whether two traces have the same events.';

CREATE FUNCTION eventmine._trace_ne(eventmine.trace, eventmine.trace) RETURNS boolean
    AS 'MODULE_PATHNAME', 'eventmine_trace_ne' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._trace_ne IS 'Internal: may change in any release.';

CREATE OPERATOR eventmine.<> (
    FUNCTION = eventmine._trace_ne, LEFTARG = eventmine.trace, RIGHTARG = eventmine.trace,
    COMMUTATOR = OPERATOR(eventmine.<>), NEGATOR = OPERATOR(eventmine.=),
    RESTRICT = neqsel, JOIN = neqjoinsel
);
COMMENT ON OPERATOR eventmine.<> (eventmine.trace, eventmine.trace) IS 'Whether two traces differ.';

CREATE FUNCTION eventmine._trace_lt(eventmine.trace, eventmine.trace) RETURNS boolean
    AS 'MODULE_PATHNAME', 'eventmine_trace_lt' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._trace_lt IS 'Internal: may change in any release.';

CREATE OPERATOR eventmine.< (
    FUNCTION = eventmine._trace_lt, LEFTARG = eventmine.trace, RIGHTARG = eventmine.trace,
    COMMUTATOR = OPERATOR(eventmine.>), NEGATOR = OPERATOR(eventmine.>=),
    RESTRICT = scalarltsel, JOIN = scalarltjoinsel
);
COMMENT ON OPERATOR eventmine.< (eventmine.trace, eventmine.trace) IS
    'Orders traces by their variants, and then by their times.';

CREATE FUNCTION eventmine._trace_le(eventmine.trace, eventmine.trace) RETURNS boolean
    AS 'MODULE_PATHNAME', 'eventmine_trace_le' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._trace_le IS 'Internal: may change in any release.';

CREATE OPERATOR eventmine.<= (
    FUNCTION = eventmine._trace_le, LEFTARG = eventmine.trace, RIGHTARG = eventmine.trace,
    COMMUTATOR = OPERATOR(eventmine.>=), NEGATOR = OPERATOR(eventmine.>),
    RESTRICT = scalarlesel, JOIN = scalarlejoinsel
);
COMMENT ON OPERATOR eventmine.<= (eventmine.trace, eventmine.trace) IS
    'Orders traces by their variants, and then by their times.';

CREATE FUNCTION eventmine._trace_ge(eventmine.trace, eventmine.trace) RETURNS boolean
    AS 'MODULE_PATHNAME', 'eventmine_trace_ge' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._trace_ge IS 'Internal: may change in any release.';

CREATE OPERATOR eventmine.>= (
    FUNCTION = eventmine._trace_ge, LEFTARG = eventmine.trace, RIGHTARG = eventmine.trace,
    COMMUTATOR = OPERATOR(eventmine.<=), NEGATOR = OPERATOR(eventmine.<),
    RESTRICT = scalargesel, JOIN = scalargejoinsel
);
COMMENT ON OPERATOR eventmine.>= (eventmine.trace, eventmine.trace) IS
    'Orders traces by their variants, and then by their times.';

CREATE FUNCTION eventmine._trace_gt(eventmine.trace, eventmine.trace) RETURNS boolean
    AS 'MODULE_PATHNAME', 'eventmine_trace_gt' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._trace_gt IS 'Internal: may change in any release.';

CREATE OPERATOR eventmine.> (
    FUNCTION = eventmine._trace_gt, LEFTARG = eventmine.trace, RIGHTARG = eventmine.trace,
    COMMUTATOR = OPERATOR(eventmine.<), NEGATOR = OPERATOR(eventmine.<=),
    RESTRICT = scalargtsel, JOIN = scalargtjoinsel
);
COMMENT ON OPERATOR eventmine.> (eventmine.trace, eventmine.trace) IS
    'Orders traces by their variants, and then by their times.';

CREATE FUNCTION eventmine._trace_cmp(eventmine.trace, eventmine.trace) RETURNS integer
    AS 'MODULE_PATHNAME', 'eventmine_trace_cmp' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._trace_cmp IS 'Internal: may change in any release.';

CREATE OPERATOR CLASS eventmine.trace_ops DEFAULT FOR TYPE eventmine.trace USING btree AS
    OPERATOR 1 eventmine.<, OPERATOR 2 eventmine.<=, OPERATOR 3 eventmine.=,
    OPERATOR 4 eventmine.>=, OPERATOR 5 eventmine.>, FUNCTION 1 eventmine._trace_cmp;
COMMENT ON OPERATOR CLASS eventmine.trace_ops USING btree IS 'Sorts traces.';
COMMENT ON OPERATOR FAMILY eventmine.trace_ops USING btree IS 'Sorts traces.';

-- Equal traces have equal bytes, so PostgreSQL's own hash of those will do.
CREATE FUNCTION eventmine._trace_hash(eventmine.trace) RETURNS integer
    AS 'hashvarlena' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._trace_hash IS 'Internal: may change in any release.';

CREATE FUNCTION eventmine._trace_hash_extended(eventmine.trace, bigint) RETURNS bigint
    AS 'hashvarlenaextended' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._trace_hash_extended IS 'Internal: may change in any release.';

CREATE OPERATOR CLASS eventmine.trace_ops DEFAULT FOR TYPE eventmine.trace USING hash AS
    OPERATOR 1 eventmine.=, FUNCTION 1 eventmine._trace_hash,
    FUNCTION 2 eventmine._trace_hash_extended;
COMMENT ON OPERATOR CLASS eventmine.trace_ops USING hash IS 'Hashes traces.';
COMMENT ON OPERATOR FAMILY eventmine.trace_ops USING hash IS 'Hashes traces.';

CREATE FUNCTION eventmine._trace_merge(eventmine.trace, eventmine.trace) RETURNS eventmine.trace
    AS 'MODULE_PATHNAME', 'eventmine_trace_merge' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 50;
COMMENT ON FUNCTION eventmine._trace_merge IS 'Internal: may change in any release.';

CREATE OPERATOR eventmine.|| (
    FUNCTION = eventmine._trace_merge, LEFTARG = eventmine.trace, RIGHTARG = eventmine.trace
);
COMMENT ON OPERATOR eventmine.|| (eventmine.trace, eventmine.trace) IS
    'Merges two traces by the times at which their events begin.';

-- Reading a trace.

CREATE FUNCTION eventmine.variant(trace eventmine.trace) RETURNS text[]
    AS 'MODULE_PATHNAME', 'eventmine_variant' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 30;
COMMENT ON FUNCTION eventmine.variant IS 'A trace''s activities, in order.';

CREATE FUNCTION eventmine.event_count(trace eventmine.trace) RETURNS integer
    AS 'MODULE_PATHNAME', 'eventmine_event_count' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION eventmine.event_count(eventmine.trace) IS 'How many events a trace has.';

CREATE FUNCTION eventmine.event_count(trace eventmine.trace, activity text) RETURNS integer
    AS 'MODULE_PATHNAME', 'eventmine_event_count' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 3;
COMMENT ON FUNCTION eventmine.event_count(eventmine.trace, text) IS
    'How many events of this activity a trace has.';

CREATE FUNCTION eventmine.first_activity(trace eventmine.trace) RETURNS text
    AS 'MODULE_PATHNAME', 'eventmine_first_activity'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 2;
COMMENT ON FUNCTION eventmine.first_activity IS 'The activity of a trace''s first event.';

CREATE FUNCTION eventmine.last_activity(trace eventmine.trace) RETURNS text
    AS 'MODULE_PATHNAME', 'eventmine_last_activity'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 3;
COMMENT ON FUNCTION eventmine.last_activity IS 'The activity of a trace''s last event.';

CREATE FUNCTION eventmine.started(trace eventmine.trace) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'eventmine_started' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 8;
COMMENT ON FUNCTION eventmine.started IS 'The earliest time at which an event of a trace begins.';

CREATE FUNCTION eventmine.ended(trace eventmine.trace) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'eventmine_ended' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 8;
COMMENT ON FUNCTION eventmine.ended IS 'The latest time at which an event of a trace ends.';

CREATE FUNCTION eventmine.duration(trace eventmine.trace) RETURNS interval
    AS 'MODULE_PATHNAME', 'eventmine_duration' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 8;
COMMENT ON FUNCTION eventmine.duration IS 'The time from started() to ended().';

CREATE FUNCTION eventmine.first_time(trace eventmine.trace, activity text) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'eventmine_first_time' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION eventmine.first_time IS 'When the first event of this activity ends.';

CREATE FUNCTION eventmine.last_time(trace eventmine.trace, activity text) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'eventmine_last_time' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION eventmine.last_time IS 'When the last event of this activity ends.';

CREATE FUNCTION eventmine.follows(trace eventmine.trace, a text, b text) RETURNS boolean
    AS 'MODULE_PATHNAME', 'eventmine_follows' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 3;
COMMENT ON FUNCTION eventmine.follows IS 'Whether some a has a b later in the trace.';

CREATE FUNCTION eventmine.directly_follows(trace eventmine.trace, a text, b text) RETURNS boolean
    AS 'MODULE_PATHNAME', 'eventmine_directly_follows'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 3;
COMMENT ON FUNCTION eventmine.directly_follows IS 'Whether some a has a b as the next event.';

CREATE FUNCTION eventmine.time_between(trace eventmine.trace, a text, b text) RETURNS interval
    AS 'MODULE_PATHNAME', 'eventmine_time_between' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 8;
COMMENT ON FUNCTION eventmine.time_between IS
    'From the end of the first a to the end of the first b after it.';

CREATE TYPE eventmine.trace_events_row AS (
    seq integer, activity text, started timestamptz, ts timestamptz
);
COMMENT ON TYPE eventmine.trace_events_row IS 'A row of trace_events().';

CREATE FUNCTION eventmine.trace_events(trace eventmine.trace)
    RETURNS SETOF eventmine.trace_events_row
    AS 'MODULE_PATHNAME', 'eventmine_trace_events'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10 ROWS 15;
COMMENT ON FUNCTION eventmine.trace_events IS 'Lists a trace''s events.';

CREATE TYPE eventmine.steps_row AS (
    seq integer, from_activity text, to_activity text, from_ts timestamptz, to_ts timestamptz,
    wait interval
);
COMMENT ON TYPE eventmine.steps_row IS 'A row of steps().';

CREATE FUNCTION eventmine.steps(trace eventmine.trace) RETURNS SETOF eventmine.steps_row
    AS 'MODULE_PATHNAME', 'eventmine_steps'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10 ROWS 15;
COMMENT ON FUNCTION eventmine.steps IS
    'Lists the steps from each event of a trace to the next, with their waits.';

-- Cutting a trace.

CREATE FUNCTION eventmine.keep_activities(trace eventmine.trace, activities text[])
    RETURNS eventmine.trace
    AS 'MODULE_PATHNAME', 'eventmine_keep_activities'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 50;
COMMENT ON FUNCTION eventmine.keep_activities IS 'Keeps only the events of these activities.';

CREATE FUNCTION eventmine.drop_activities(trace eventmine.trace, activities text[])
    RETURNS eventmine.trace
    AS 'MODULE_PATHNAME', 'eventmine_drop_activities'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 50;
COMMENT ON FUNCTION eventmine.drop_activities IS 'Leaves out the events of these activities.';

CREATE FUNCTION eventmine.crop(trace eventmine.trace, a text, b text) RETURNS eventmine.trace
    AS 'MODULE_PATHNAME', 'eventmine_crop' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 50;
COMMENT ON FUNCTION eventmine.crop IS
    'Keeps the events from the first a to the last b after it, or gives null.';

CREATE FUNCTION eventmine.as_of(trace eventmine.trace, instant timestamptz) RETURNS eventmine.trace
    AS 'MODULE_PATHNAME', 'eventmine_as_of' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 50;
COMMENT ON FUNCTION eventmine.as_of IS 'Keeps what was known at this instant.';

CREATE FUNCTION eventmine.prefix(trace eventmine.trace, n integer) RETURNS eventmine.trace
    AS 'MODULE_PATHNAME', 'eventmine_prefix' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 50;
COMMENT ON FUNCTION eventmine.prefix IS 'Keeps the first n events.';

-- The traces of a source.

CREATE TYPE eventmine.traces_row AS (case_id text, trace eventmine.trace);
COMMENT ON TYPE eventmine.traces_row IS 'A row of traces().';

CREATE FUNCTION eventmine.traces(
    source text, case_id text DEFAULT 'case_id', activity text DEFAULT 'activity',
    ts text DEFAULT 'ts', order_by text[] DEFAULT NULL
) RETURNS SETOF eventmine.traces_row
    AS 'MODULE_PATHNAME', 'eventmine_traces'
    LANGUAGE C STABLE PARALLEL UNSAFE ROWS 10000 SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.traces IS
    'Makes a trace of each case, in the order of cases(). Any rule can be the case_id.';
-- The aggregates that make a trace from the rows of a case.

CREATE FUNCTION eventmine._keep_serialized(bytea, internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'eventmine_keep_serialized' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._keep_serialized IS 'Internal: may change in any release.';

CREATE FUNCTION eventmine._trace_add(internal, text, timestamptz) RETURNS internal
    AS 'MODULE_PATHNAME', 'eventmine_trace_add' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 2;
COMMENT ON FUNCTION eventmine._trace_add(internal, text, timestamptz) IS
    'Internal: may change in any release.';

CREATE FUNCTION eventmine._trace_add(internal, text, timestamptz, bigint) RETURNS internal
    AS 'MODULE_PATHNAME', 'eventmine_trace_add' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 2;
COMMENT ON FUNCTION eventmine._trace_add(internal, text, timestamptz, bigint) IS
    'Internal: may change in any release.';

CREATE FUNCTION eventmine._trace_add(internal, text, timestamptz, bigint, timestamptz)
    RETURNS internal
    AS 'MODULE_PATHNAME', 'eventmine_trace_add' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 2;
COMMENT ON FUNCTION eventmine._trace_add(internal, text, timestamptz, bigint, timestamptz) IS
    'Internal: may change in any release.';

CREATE FUNCTION eventmine._lifecycle_add(internal, text, timestamptz, bigint, text) RETURNS internal
    AS 'MODULE_PATHNAME', 'eventmine_lifecycle_add' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 3;
COMMENT ON FUNCTION eventmine._lifecycle_add IS 'Internal: may change in any release.';

-- Unlike a sum's, this state has every row, which the leader must take in again. The costs say so.
CREATE FUNCTION eventmine._trace_serialize(internal) RETURNS bytea
    AS 'MODULE_PATHNAME', 'eventmine_trace_serialize'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 60;
COMMENT ON FUNCTION eventmine._trace_serialize IS 'Internal: may change in any release.';

CREATE FUNCTION eventmine._trace_combine(internal, internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'eventmine_trace_combine' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 120;
COMMENT ON FUNCTION eventmine._trace_combine IS 'Internal: may change in any release.';

CREATE FUNCTION eventmine._trace_final(internal) RETURNS eventmine.trace
    AS 'MODULE_PATHNAME', 'eventmine_trace_final' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 50;
COMMENT ON FUNCTION eventmine._trace_final IS 'Internal: may change in any release.';

CREATE FUNCTION eventmine._trace_final_without_seq(internal) RETURNS eventmine.trace
    AS 'MODULE_PATHNAME', 'eventmine_trace_final_without_seq'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 50;
COMMENT ON FUNCTION eventmine._trace_final_without_seq IS 'Internal: may change in any release.';

CREATE FUNCTION eventmine._lifecycle_final(internal) RETURNS eventmine.trace
    AS 'MODULE_PATHNAME', 'eventmine_lifecycle_final'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 50;
COMMENT ON FUNCTION eventmine._lifecycle_final IS 'Internal: may change in any release.';

CREATE AGGREGATE eventmine.trace_agg(activity text, ts timestamptz) (
    SFUNC = eventmine._trace_add, STYPE = internal, SSPACE = 320,
    COMBINEFUNC = eventmine._trace_combine, FINALFUNC = eventmine._trace_final_without_seq,
    SERIALFUNC = eventmine._trace_serialize, DESERIALFUNC = eventmine._keep_serialized,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE eventmine.trace_agg(text, timestamptz) IS
    'Makes a trace of rows in the order of their times, which must not tie.';

CREATE AGGREGATE eventmine.trace_agg(activity text, ts timestamptz, seq bigint) (
    SFUNC = eventmine._trace_add, STYPE = internal, SSPACE = 320,
    COMBINEFUNC = eventmine._trace_combine, FINALFUNC = eventmine._trace_final,
    SERIALFUNC = eventmine._trace_serialize, DESERIALFUNC = eventmine._keep_serialized,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE eventmine.trace_agg(text, timestamptz, bigint) IS
    'Makes a trace of rows in the order of their times, and then of seq.';

CREATE AGGREGATE eventmine.trace_agg(
    activity text, ts timestamptz, seq bigint, started timestamptz
) (
    SFUNC = eventmine._trace_add, STYPE = internal, SSPACE = 320,
    COMBINEFUNC = eventmine._trace_combine, FINALFUNC = eventmine._trace_final,
    SERIALFUNC = eventmine._trace_serialize, DESERIALFUNC = eventmine._keep_serialized,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE eventmine.trace_agg(text, timestamptz, bigint, timestamptz) IS
    'Makes a trace of rows that say when the work began, and when it was done.';

CREATE AGGREGATE eventmine.lifecycle_agg(
    activity text, ts timestamptz, seq bigint, lifecycle text
) (
    SFUNC = eventmine._lifecycle_add, STYPE = internal, SSPACE = 320,
    COMBINEFUNC = eventmine._trace_combine, FINALFUNC = eventmine._lifecycle_final,
    SERIALFUNC = eventmine._trace_serialize, DESERIALFUNC = eventmine._keep_serialized,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE eventmine.lifecycle_agg(text, timestamptz, bigint, text) IS
    'Makes a trace by pairing start rows with complete rows.';
-- Working time.

CREATE FUNCTION eventmine.calendar(
    time_zone text, opens time DEFAULT '09:00', closes time DEFAULT '17:00',
    days integer[] DEFAULT '{1,2,3,4,5}', holidays date[] DEFAULT '{}'
) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'eventmine_calendar' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION eventmine.calendar IS
    'Describes working hours in local time. Days go from 1 for Monday to 7 for Sunday.';

CREATE FUNCTION eventmine.working_time(since timestamptz, until timestamptz, calendar jsonb)
    RETURNS interval
    AS 'MODULE_PATHNAME', 'eventmine_working_time' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION eventmine.working_time IS 'The working hours between two instants.';

CREATE FUNCTION eventmine.in_working_time(trace eventmine.trace, calendar jsonb)
    RETURNS eventmine.trace
    AS 'MODULE_PATHNAME', 'eventmine_in_working_time'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION eventmine.in_working_time IS
    'Stops a trace''s clock outside working hours, so that its durations are in working time.';
-- The type graph: the directly-follows graph of some cases, as a value.

CREATE TYPE eventmine.graph;

CREATE FUNCTION eventmine._graph_in(cstring) RETURNS eventmine.graph
    AS 'MODULE_PATHNAME', 'eventmine_graph_in' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._graph_in IS 'Internal: may change in any release.';

CREATE FUNCTION eventmine._graph_out(eventmine.graph) RETURNS cstring
    AS 'MODULE_PATHNAME', 'eventmine_graph_out' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._graph_out IS 'Internal: may change in any release.';

CREATE FUNCTION eventmine._graph_recv(internal) RETURNS eventmine.graph
    AS 'MODULE_PATHNAME', 'eventmine_graph_recv' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._graph_recv IS 'Internal: may change in any release.';

CREATE FUNCTION eventmine._graph_send(eventmine.graph) RETURNS bytea
    AS 'MODULE_PATHNAME', 'eventmine_graph_send' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._graph_send IS 'Internal: may change in any release.';

CREATE TYPE eventmine.graph (
    INPUT = eventmine._graph_in, OUTPUT = eventmine._graph_out, RECEIVE = eventmine._graph_recv,
    SEND = eventmine._graph_send, STORAGE = extended
);
COMMENT ON TYPE eventmine.graph IS 'The directly-follows graph of some cases. Two add up exactly.';

CREATE FUNCTION eventmine._graph_add_trace(internal, eventmine.trace) RETURNS internal
    AS 'MODULE_PATHNAME', 'eventmine_graph_add_trace' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION eventmine._graph_add_trace IS 'Internal: may change in any release.';

CREATE FUNCTION eventmine._graph_add_graph(internal, eventmine.graph) RETURNS internal
    AS 'MODULE_PATHNAME', 'eventmine_graph_add_graph' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION eventmine._graph_add_graph IS 'Internal: may change in any release.';

CREATE FUNCTION eventmine._graph_combine(internal, internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'eventmine_graph_add_graph' LANGUAGE C IMMUTABLE PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION eventmine._graph_combine IS 'Internal: may change in any release.';

CREATE FUNCTION eventmine._graph_serialize(internal) RETURNS bytea
    AS 'MODULE_PATHNAME', 'eventmine_graph_write'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION eventmine._graph_serialize IS 'Internal: may change in any release.';

CREATE FUNCTION eventmine._graph_final(internal) RETURNS eventmine.graph
    AS 'MODULE_PATHNAME', 'eventmine_graph_write'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION eventmine._graph_final IS 'Internal: may change in any release.';

CREATE AGGREGATE eventmine.graph_agg(trace eventmine.trace) (
    SFUNC = eventmine._graph_add_trace, STYPE = internal, SSPACE = 32768,
    COMBINEFUNC = eventmine._graph_combine, FINALFUNC = eventmine._graph_final,
    SERIALFUNC = eventmine._graph_serialize, DESERIALFUNC = eventmine._keep_serialized,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE eventmine.graph_agg(eventmine.trace) IS 'The graph of these traces.';

CREATE AGGREGATE eventmine.graph_agg(graph eventmine.graph) (
    SFUNC = eventmine._graph_add_graph, STYPE = internal, SSPACE = 32768,
    COMBINEFUNC = eventmine._graph_combine, FINALFUNC = eventmine._graph_final,
    SERIALFUNC = eventmine._graph_serialize, DESERIALFUNC = eventmine._keep_serialized,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE eventmine.graph_agg(eventmine.graph) IS
    'Adds up graphs, which gives the graph of all their traces.';

CREATE FUNCTION eventmine.graph_cases(graph eventmine.graph) RETURNS bigint
    AS 'MODULE_PATHNAME', 'eventmine_graph_cases' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION eventmine.graph_cases IS 'How many traces a graph was made of.';

CREATE TYPE eventmine.graph_activities_row AS (
    activity text, events bigint, cases bigint, starts bigint, ends bigint, mean_service interval,
    approx_median_service interval, total_service interval
);
COMMENT ON TYPE eventmine.graph_activities_row IS 'A row of graph_activities().';

CREATE FUNCTION eventmine.graph_activities(graph eventmine.graph)
    RETURNS SETOF eventmine.graph_activities_row
    AS 'MODULE_PATHNAME', 'eventmine_graph_activities'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1000 ROWS 30;
COMMENT ON FUNCTION eventmine.graph_activities IS
    'Lists a graph''s activities, with their counts and service times.';

CREATE TYPE eventmine.graph_edges_row AS (
    from_activity text, to_activity text, frequency bigint, cases bigint, min_duration interval,
    max_duration interval, mean_duration interval, approx_median_duration interval,
    approx_p95_duration interval, total_duration interval
);
COMMENT ON TYPE eventmine.graph_edges_row IS 'A row of graph_edges().';

CREATE FUNCTION eventmine.graph_edges(graph eventmine.graph) RETURNS SETOF eventmine.graph_edges_row
    AS 'MODULE_PATHNAME', 'eventmine_graph_edges'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1000 ROWS 200;
COMMENT ON FUNCTION eventmine.graph_edges IS 'Lists a graph''s edges, with their counts and waits.';
-- The maps of graphs.

CREATE FUNCTION eventmine.graph_map(
    graph eventmine.graph, format text DEFAULT 'dot', weight text DEFAULT 'frequency',
    max_edges int DEFAULT 50
) RETURNS text
    AS 'MODULE_PATHNAME', 'eventmine_graph_map'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION eventmine.graph_map IS
    'Draws the most frequent edges of a graph, from a start to an end, in DOT or Mermaid.';

CREATE FUNCTION eventmine.compare_map(
    a eventmine.graph, b eventmine.graph, format text DEFAULT 'dot',
    weight text DEFAULT 'frequency', max_edges int DEFAULT 50
) RETURNS text
    AS 'MODULE_PATHNAME', 'eventmine_compare_map'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION eventmine.compare_map IS
    'Draws two graphs as one map, with each edge''s share of the cases, or its wait, in both.';

CREATE TYPE eventmine.graph_map_edges_row AS (
    source text, target text, source_kind text, target_kind text, frequency bigint, cases bigint,
    mean_seconds float8, approx_median_seconds float8
);
COMMENT ON TYPE eventmine.graph_map_edges_row IS 'A row of graph_map_edges().';

CREATE FUNCTION eventmine.graph_map_edges(graph eventmine.graph, max_edges int DEFAULT 50)
    RETURNS SETOF eventmine.graph_map_edges_row
    AS 'MODULE_PATHNAME', 'eventmine_graph_map_edges'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 1000 ROWS 50;
COMMENT ON FUNCTION eventmine.graph_map_edges IS
    'Lists the edges that graph_map() draws, for a node graph or a Sankey chart.';
-- Checking one trace against a model.

CREATE FUNCTION eventmine.alignment_cost(
    trace eventmine.trace, model jsonb, costs jsonb DEFAULT '{}', open boolean DEFAULT false
) RETURNS float8
    AS 'MODULE_PATHNAME', 'eventmine_alignment_cost'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 50;
COMMENT ON FUNCTION eventmine.alignment_cost IS
    'The cost of a trace''s optimal alignment with a model.';

CREATE FUNCTION eventmine.fitness(
    trace eventmine.trace, model jsonb, costs jsonb DEFAULT '{}', open boolean DEFAULT false
) RETURNS float8
    AS 'MODULE_PATHNAME', 'eventmine_fitness'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 50;
COMMENT ON FUNCTION eventmine.fitness IS 'How well a trace fits a model, from 0 to 1.';

CREATE TYPE eventmine.moves_row AS (
    n integer, kind text, activity text, seq integer, ts timestamptz
);
COMMENT ON TYPE eventmine.moves_row IS 'A row of moves().';

CREATE FUNCTION eventmine.moves(
    trace eventmine.trace, model jsonb, costs jsonb DEFAULT '{}', open boolean DEFAULT false
) RETURNS SETOF eventmine.moves_row
    AS 'MODULE_PATHNAME', 'eventmine_moves'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 60 ROWS 15;
COMMENT ON FUNCTION eventmine.moves IS
    'Lists the moves of a trace''s optimal alignment with a model.';
-- Funnels.

CREATE TYPE eventmine.funnel_row AS (
    step int, activity text, cases bigint, share float8, median_wait interval
);
COMMENT ON TYPE eventmine.funnel_row IS 'A row of funnel().';

CREATE FUNCTION eventmine.funnel(
    source text, steps text[], case_id text DEFAULT 'case_id', activity text DEFAULT 'activity',
    ts text DEFAULT 'ts', order_by text[] DEFAULT NULL, within interval DEFAULT NULL
) RETURNS SETOF eventmine.funnel_row
    AS 'MODULE_PATHNAME', 'eventmine_funnel'
    LANGUAGE C STABLE PARALLEL UNSAFE ROWS 5 SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.funnel IS
    'Counts how many cases get how far through some activities in order, and the waits on the way.';
-- Lineage: OpenLineage events and dbt's files in the pipeline model, and the data that is dark.

-- A run's trace is named after its highest known ancestor, and ancestor_id leads there.
CREATE TABLE eventmine._run (
    log text COLLATE "C" NOT NULL,
    id text COLLATE "C" NOT NULL,
    parent_id text COLLATE "C",
    ancestor_id text COLLATE "C",
    PRIMARY KEY (log, id),
    CHECK ((parent_id IS NULL) = (ancestor_id IS NULL))
);
COMMENT ON TABLE eventmine._run IS
    'Internal: each run that import_openlineage or import_dbt has stored, and its parent.';
SELECT pg_catalog.pg_extension_config_dump('eventmine._run', '');

-- A time is null if the use never happened, and infinity if it counts whatever `since` is.
CREATE VIEW eventmine._step_uses WITH (security_invoker) AS
WITH mentions AS (
    SELECT log, step_id, data_source_id, type, false AS is_declared, last_ts,
           CASE WHEN NOT failed THEN last_ts END AS last_success, last_volume
    FROM eventmine._run_uses
    UNION ALL
    SELECT log, step_id, data_source_id, type, true, NULL, NULL, NULL
    FROM eventmine.step_data_source
), placed AS (
    SELECT log, step_id, data_source_id, last_ts, last_success, last_volume,
           (eventmine._row(NULL::eventmine.step, log, step_id)).type AS step_type,
           coalesce(type, max(type) FILTER (WHERE is_declared) OVER use) AS type,
           bool_and(is_declared) OVER (PARTITION BY log) AS log_has_no_runs,
           bool_and(is_declared OR data_source_id IS NULL) OVER step AS runs_name_no_uses,
           max(last_ts) OVER step AS step_ts, max(last_success) OVER step AS step_success
    FROM mentions
    WINDOW use AS (PARTITION BY log, step_id, data_source_id), step AS (PARTITION BY log, step_id)
), timed AS (
    SELECT log, step_id, data_source_id, type, last_volume,
           type IN ('Input', 'Both') AS is_input, type IN ('Output', 'Both') AS is_output,
           CASE WHEN log_has_no_runs OR step_type = 'EXPOSURE' THEN 'infinity'
                WHEN runs_name_no_uses THEN step_ts ELSE last_ts END AS used,
           CASE WHEN log_has_no_runs THEN 'infinity'
                WHEN runs_name_no_uses THEN step_success ELSE last_success END AS succeeded
    FROM placed
    WHERE data_source_id IS NOT NULL AND step_type IS DISTINCT FROM 'TEST'
)
SELECT log, step_id, data_source_id, bool_or(is_input) AS is_input, bool_or(is_output) AS is_output,
       bool_or(type IS NULL) AS is_unknown,
       max(used) FILTER (WHERE is_input) AS last_input,
       max(used) FILTER (WHERE is_output) AS last_output,
       max(succeeded) FILTER (WHERE is_output) AS last_written,
       max(last_volume) FILTER (WHERE is_output) AS last_volume
FROM timed
GROUP BY log, step_id, data_source_id;
COMMENT ON VIEW eventmine._step_uses IS
    'Internal: how each step but a test uses each data source, and when its runs last did.';

-- As in the other views of the pipeline model, no join is left to the planner.
CREATE VIEW eventmine.lineage WITH (security_invoker) AS
WITH sources AS (
    SELECT uses.log, data_source_id,
           array_agg(DISTINCT coalesce(name, step_id COLLATE "default"))
               FILTER (WHERE uses.type IN ('Output', 'Both')) AS writers,
           array_agg(DISTINCT coalesce(name, step_id COLLATE "default"))
               FILTER (WHERE uses.type IN ('Input', 'Both')) AS readers
    FROM eventmine.step_data_source AS uses,
         eventmine._row(NULL::eventmine.step, uses.log, step_id) AS step
    WHERE step.type IS DISTINCT FROM 'TEST'
    GROUP BY 1, 2
)
SELECT log, from_step,
       coalesce((eventmine._row(NULL::eventmine.data_source, log, data_source_id)).name,
                data_source_id COLLATE "default") AS data_source,
       to_step
FROM sources, unnest(writers) AS from_step, unnest(readers) AS to_step
WHERE from_step <> to_step;
COMMENT ON VIEW eventmine.lineage IS
    'Each data source that is an output of one step and an input of another.';
COMMENT ON COLUMN eventmine.lineage.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.lineage.from_step IS 'The step that has the source as an output.';
COMMENT ON COLUMN eventmine.lineage.data_source IS 'The source''s name.';
COMMENT ON COLUMN eventmine.lineage.to_step IS 'The step that has it as an input.';

CREATE TYPE eventmine.import_openlineage_row AS (events bigint, runs bigint);
COMMENT ON TYPE eventmine.import_openlineage_row IS 'The row of import_openlineage().';

CREATE FUNCTION eventmine.import_openlineage(log text, source text, event text DEFAULT 'line')
    RETURNS SETOF eventmine.import_openlineage_row
    AS 'MODULE_PATHNAME', 'eventmine_import_openlineage'
    LANGUAGE C VOLATILE PARALLEL UNSAFE ROWS 1;
COMMENT ON FUNCTION eventmine.import_openlineage IS
    'Adds OpenLineage events to a log''s pipeline model, and counts the new events and runs.';

CREATE TYPE eventmine.import_dbt_row AS (steps bigint, runs bigint);
COMMENT ON TYPE eventmine.import_dbt_row IS 'The row of import_dbt().';

CREATE FUNCTION eventmine.import_dbt(log text, manifest jsonb, run_results jsonb DEFAULT NULL)
    RETURNS SETOF eventmine.import_dbt_row
    AS 'MODULE_PATHNAME', 'eventmine_import_dbt'
    LANGUAGE C VOLATILE PARALLEL UNSAFE ROWS 1;
COMMENT ON FUNCTION eventmine.import_dbt IS
    'Adds a dbt project and its results to a log''s pipeline model, and counts the new steps and '
    'runs.';

CREATE TYPE eventmine.dark_data_row AS (
    data_source text, reason text, volume numeric, written_by text[], last_written timestamptz,
    last_read timestamptz
);
COMMENT ON TYPE eventmine.dark_data_row IS 'A row of dark_data().';

CREATE FUNCTION eventmine.dark_data(log text, since timestamptz DEFAULT NULL)
    RETURNS SETOF eventmine.dark_data_row
    AS 'MODULE_PATHNAME', 'eventmine_dark_data'
    LANGUAGE C STABLE PARALLEL UNSAFE COST 10000 ROWS 100;
COMMENT ON FUNCTION eventmine.dark_data IS
    'Lists the data sources that runs wrote and that reach no consumer, each with the reason.';

CREATE FUNCTION eventmine.lineage_map(
    log text, since timestamptz DEFAULT NULL, format text DEFAULT 'dot'
) RETURNS text
    AS 'MODULE_PATHNAME', 'eventmine_lineage_map'
    LANGUAGE C STABLE PARALLEL UNSAFE COST 10000;
COMMENT ON FUNCTION eventmine.lineage_map IS
    'Draws a log''s steps and data sources in DOT or Mermaid, so that dark data stands out.';

SELECT eventmine._limit_access('eventmine._run');
-- Standing alerts. docs/storage.md describes the tables, which every later release must read.

CREATE TABLE eventmine._alert (
    alert text COLLATE "C" PRIMARY KEY CHECK (octet_length(alert) BETWEEN 1 AND 255),
    owner eventmine._role NOT NULL,
    source text NOT NULL,
    pattern text NOT NULL,
    lateness interval NOT NULL,
    quiet interval,
    arrival text,
    activity text,
    ts text NOT NULL,
    search_path text NOT NULL,
    time_zone text NOT NULL,
    date_style text NOT NULL,
    interval_style text NOT NULL,
    watermark timestamptz CHECK (isfinite(watermark)),
    last_arrival bigint,
    arrival_gaps bigint[] NOT NULL DEFAULT '{}'
        CHECK (cardinality(arrival_gaps) <= 3000 AND array_position(arrival_gaps, NULL) IS NULL),
    raised bigint NOT NULL DEFAULT 0,
    suppressed bigint NOT NULL DEFAULT 0,
    late bigint NOT NULL DEFAULT 0
);
COMMENT ON TABLE eventmine._alert IS 'Internal: a row for each alert. Read the view alerts.';

-- src/pattern/alert/kept_rows.c reads the columns by their places.
CREATE TABLE eventmine._alert_row (
    place bigint NOT NULL,
    ts timestamptz NOT NULL CHECK (isfinite(ts)),
    ts_fraction bigint NOT NULL CHECK (ts_fraction BETWEEN 0 AND 999999999999999999),
    due timestamptz,
    purpose "char" NOT NULL CHECK (purpose IN ('s', 'm', 'p')),
    alert text COLLATE "C" NOT NULL,
    key bytea NOT NULL,
    activity text,
    fields jsonb NOT NULL CHECK (jsonb_typeof(fields) = 'object'),
    PRIMARY KEY (alert, key, place)
);
CREATE INDEX _alert_row_due ON eventmine._alert_row (alert, due) WHERE due IS NOT NULL;
COMMENT ON TABLE eventmine._alert_row IS 'Internal: the rows that alerts still need.';

CREATE TABLE eventmine._raised_alert (
    id bigint NOT NULL,
    decided_at timestamptz NOT NULL,
    alert text COLLATE "C" NOT NULL,
    key bytea,
    partition jsonb NOT NULL,
    result jsonb NOT NULL,
    PRIMARY KEY (alert, id)
);
CREATE INDEX _raised_alert_key ON eventmine._raised_alert (alert, key, decided_at)
    WHERE key IS NOT NULL;
COMMENT ON TABLE eventmine._raised_alert IS
    'Internal: a row for each raised match. Read the view raised_alerts.';

SELECT pg_catalog.pg_extension_config_dump('eventmine._alert', '');
SELECT pg_catalog.pg_extension_config_dump('eventmine._alert_row', '');
SELECT pg_catalog.pg_extension_config_dump('eventmine._raised_alert', '');
SELECT eventmine._limit_access('eventmine._alert');
SELECT eventmine._limit_access('eventmine._alert_row');
SELECT eventmine._limit_access('eventmine._raised_alert');

-- An alert holds SQL that its owner will run. A policy would not stop a role with BYPASSRLS from
-- putting its own there.
CREATE FUNCTION eventmine._check_alert_owner() RETURNS trigger
    LANGUAGE plpgsql STABLE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    caller bigint := (SELECT oid FROM pg_roles WHERE rolname = current_user AND NOT rolsuper);
BEGIN
    IF caller <> OLD.owner::bigint OR caller <> NEW.owner::bigint THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('must be the owner of alert "%s"', coalesce(OLD.alert, NEW.alert));
    END IF;
    RETURN coalesce(NEW, OLD);
END
$$;
COMMENT ON FUNCTION eventmine._check_alert_owner IS
    'Internal: lets no ordinary role write an alert of another.';
CREATE TRIGGER _eventmine_owner BEFORE INSERT OR UPDATE OR DELETE ON eventmine._alert
    FOR EACH ROW EXECUTE FUNCTION eventmine._check_alert_owner();

CREATE VIEW eventmine.alerts WITH (security_invoker) AS
SELECT alert AS name, source, pattern, lateness, quiet, watermark, raised, suppressed, late,
       owner::text AS owner
FROM eventmine._alert;
COMMENT ON VIEW eventmine.alerts IS 'A row for each standing alert.';
COMMENT ON COLUMN eventmine.alerts.name IS 'The alert''s name.';
COMMENT ON COLUMN eventmine.alerts.source IS 'As the alert was created.';
COMMENT ON COLUMN eventmine.alerts.pattern IS 'As the alert was created.';
COMMENT ON COLUMN eventmine.alerts.lateness IS 'As the alert was created.';
COMMENT ON COLUMN eventmine.alerts.quiet IS 'As the alert was created.';
COMMENT ON COLUMN eventmine.alerts.watermark IS
    'Every match that was decided up to this time has been seen. NULL before the first poll.';
COMMENT ON COLUMN eventmine.alerts.raised IS 'How many matches it has raised so far.';
COMMENT ON COLUMN eventmine.alerts.suppressed IS
    'How many matches so far came within the quiet time of their partition.';
COMMENT ON COLUMN eventmine.alerts.late IS
    'How many rows so far arrived with a time at or before the watermark.';
COMMENT ON COLUMN eventmine.alerts.owner IS 'The role that created it, which alone may poll it.';

CREATE VIEW eventmine.raised_alerts WITH (security_invoker) AS
SELECT alert AS name, id, partition, decided_at, result FROM eventmine._raised_alert;
COMMENT ON VIEW eventmine.raised_alerts IS 'A row for each match that an alert has raised.';
COMMENT ON COLUMN eventmine.raised_alerts.name IS 'The alert''s name.';
COMMENT ON COLUMN eventmine.raised_alerts.id IS
    'Numbers the matches of one alert from 1, in the order in which they were decided.';
COMMENT ON COLUMN eventmine.raised_alerts.partition IS 'The pattern''s keys, by name.';
COMMENT ON COLUMN eventmine.raised_alerts.decided_at IS 'When the match was decided.';
COMMENT ON COLUMN eventmine.raised_alerts.result IS 'The values of RETURN, as an array.';

CREATE FUNCTION eventmine.create_alert(
    name text, source text, pattern text, lateness interval DEFAULT '0',
    quiet interval DEFAULT NULL, arrival text DEFAULT 'id', activity text DEFAULT 'activity',
    ts text DEFAULT 'ts'
) RETURNS void
    AS 'MODULE_PATHNAME', 'eventmine_create_alert'
    LANGUAGE C VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION eventmine.create_alert IS
    'Stores a pattern over a growing source, for poll_alert() to raise its matches.';

CREATE TYPE eventmine.poll_alert_row AS (
    id bigint, partition jsonb, decided_at timestamptz, result jsonb
);
COMMENT ON TYPE eventmine.poll_alert_row IS 'A row of poll_alert().';

CREATE FUNCTION eventmine.poll_alert(name text, as_of timestamptz DEFAULT now())
    RETURNS SETOF eventmine.poll_alert_row
    AS 'MODULE_PATHNAME', 'eventmine_poll_alert'
    LANGUAGE C VOLATILE PARALLEL UNSAFE ROWS 10;
COMMENT ON FUNCTION eventmine.poll_alert IS
    'Stores and returns the matches of an alert that were decided since its last poll.';

CREATE FUNCTION eventmine.drop_alert(name text) RETURNS void
    AS 'MODULE_PATHNAME', 'eventmine_drop_alert'
    LANGUAGE C VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION eventmine.drop_alert IS 'Removes an alert and all that it has raised.';

-- The map of deviations.

CREATE FUNCTION eventmine.deviation_map(
    source text, model jsonb, case_id text DEFAULT 'case_id', activity text DEFAULT 'activity',
    ts text DEFAULT 'ts', order_by text[] DEFAULT NULL
) RETURNS text
    AS 'MODULE_PATHNAME', 'eventmine_deviation_map'
    LANGUAGE C STABLE PARALLEL UNSAFE SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.deviation_map IS
    'Draws a model in DOT, with its matched and missing steps and the unexpected activities.';
-- Models from BPMN.

CREATE FUNCTION eventmine.model_from_bpmn(bpmn text, process text DEFAULT NULL) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'eventmine_model_from_bpmn_text'
    LANGUAGE C IMMUTABLE PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION eventmine.model_from_bpmn(text, text) IS
    'Makes a model from a process in BPMN 2.0.';

CREATE FUNCTION eventmine.model_from_bpmn(bpmn bytea, process text DEFAULT NULL) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'eventmine_model_from_bpmn_bytes'
    LANGUAGE C IMMUTABLE PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION eventmine.model_from_bpmn(bytea, text) IS
    'Makes a model from the bytes of a BPMN 2.0 file, in the encoding that it declares.';
-- Models as files for other tools.

CREATE FUNCTION eventmine.bpmn_from_tree(tree text) RETURNS text
    AS 'MODULE_PATHNAME', 'eventmine_bpmn_from_tree'
    LANGUAGE C IMMUTABLE PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION eventmine.bpmn_from_tree IS 'Writes a process tree as BPMN 2.0, with its diagram.';

CREATE FUNCTION eventmine.pnml_from_model(model jsonb) RETURNS text
    AS 'MODULE_PATHNAME', 'eventmine_pnml_from_model'
    LANGUAGE C IMMUTABLE PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION eventmine.pnml_from_model IS 'Writes a model''s Petri net as PNML, for ProM and pm4py.';

-- Object-centric logs. docs/storage.md describes the tables, which every later release must read.
--
-- As with other logs, no foreign key joins them, and each row holds its log's name. The columns of
-- fixed width come first, where they need no padding.

CREATE TABLE eventmine._ocel_log (
    log text COLLATE "C" PRIMARY KEY CHECK (octet_length(log) BETWEEN 1 AND 255),
    events bigint NOT NULL DEFAULT 0 CHECK (events >= 0),
    objects bigint NOT NULL DEFAULT 0 CHECK (objects >= 0),
    links bigint NOT NULL DEFAULT 0 CHECK (links >= 0),
    first_ts timestamptz,
    last_ts timestamptz
);
COMMENT ON TABLE eventmine._ocel_log IS
    'Internal: a row for each object-centric log. Read the view ocel_logs.';

CREATE TABLE eventmine._ocel_type (
    ordinal integer NOT NULL,
    of_events boolean NOT NULL,
    log text COLLATE "C" NOT NULL,
    type text COLLATE "C" NOT NULL,
    attribute text COLLATE "C",
    value_type text CHECK (value_type IN ('string', 'time', 'integer', 'float', 'boolean')),
    PRIMARY KEY (log, ordinal),
    CHECK ((attribute IS NULL) = (value_type IS NULL))
);
COMMENT ON TABLE eventmine._ocel_type IS
    'Internal: the types of events and of objects, and their attributes, for export_ocel.';

CREATE TABLE eventmine._ocel_event (
    seq bigint NOT NULL,
    ts timestamptz NOT NULL,
    log text COLLATE "C" NOT NULL,
    id text COLLATE "C" NOT NULL,
    activity text NOT NULL,
    attributes jsonb NOT NULL,
    PRIMARY KEY (log, seq),
    UNIQUE (log, id)
);
COMMENT ON TABLE eventmine._ocel_event IS
    'Internal: a row for each event. Read the view ocel_events.';

CREATE TABLE eventmine._ocel_object (
    log text COLLATE "C" NOT NULL,
    id text COLLATE "C" NOT NULL,
    type text,
    PRIMARY KEY (log, id)
);
COMMENT ON TABLE eventmine._ocel_object IS
    'Internal: a row for each object. Read the view ocel_objects.';

-- A link repeats what it needs of its event and its object, so that workers can share its scan.
CREATE TABLE eventmine._ocel_link (
    seq bigint NOT NULL,
    ts timestamptz NOT NULL,
    ordinal integer NOT NULL,
    log text COLLATE "C" NOT NULL,
    event_id text COLLATE "C" NOT NULL,
    activity text NOT NULL,
    object_id text COLLATE "C" NOT NULL,
    object_type text,
    qualifier text,
    PRIMARY KEY (log, seq, ordinal)
);
COMMENT ON TABLE eventmine._ocel_link IS
    'Internal: a row for each link of an event to an object. Read the view ocel_links.';

CREATE TABLE eventmine._ocel_object_link (
    ordinal integer NOT NULL,
    log text COLLATE "C" NOT NULL,
    source_id text COLLATE "C" NOT NULL,
    target_id text COLLATE "C" NOT NULL,
    qualifier text,
    PRIMARY KEY (log, source_id, ordinal)
);
COMMENT ON TABLE eventmine._ocel_object_link IS
    'Internal: a row for each link between objects. Read the view ocel_object_links.';

CREATE TABLE eventmine._ocel_value (
    ts timestamptz NOT NULL,
    ordinal integer NOT NULL,
    log text COLLATE "C" NOT NULL,
    object_id text COLLATE "C" NOT NULL,
    name text NOT NULL,
    value jsonb NOT NULL,
    PRIMARY KEY (log, object_id, ordinal)
);
COMMENT ON TABLE eventmine._ocel_value IS
    'Internal: a row for each value of an object''s attribute. Read the view ocel_object_values.';

-- The planner takes a log that is newer than the statistics for one row. So an import gathers them,
-- from a sample that is small enough to be quick: it sets the default target, which only `log` has.
-- If it finds a table locked, autovacuum does so soon after, however large the older logs are.
DO $$
DECLARE
    stored regclass;
    name name;
BEGIN
    FOREACH stored IN ARRAY '{eventmine._ocel_log, eventmine._ocel_type, eventmine._ocel_event,
                              eventmine._ocel_object, eventmine._ocel_link,
                              eventmine._ocel_object_link, eventmine._ocel_value}'::regclass[]
    LOOP
        PERFORM pg_catalog.pg_extension_config_dump(stored, '');
        PERFORM eventmine._limit_access(stored);
        EXECUTE format('ALTER TABLE %s SET (autovacuum_analyze_scale_factor = 0,'
                       ' autovacuum_analyze_threshold = 1000)', stored);
        FOR name IN SELECT attname FROM pg_attribute WHERE attrelid = stored AND attnum > 0 LOOP
            EXECUTE format('ALTER TABLE %s ALTER %I SET STATISTICS %s', stored, name,
                           CASE WHEN name IN ('ordinal', 'attributes', 'value') THEN 0
                                WHEN name = 'log' THEN -1 ELSE 10 END);
        END LOOP;
    END LOOP;
END
$$;

CREATE VIEW eventmine.ocel_logs WITH (security_invoker) AS
SELECT log, events, objects, links, first_ts, last_ts FROM eventmine._ocel_log;
COMMENT ON VIEW eventmine.ocel_logs IS 'A row for each stored object-centric log.';
COMMENT ON COLUMN eventmine.ocel_logs.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.ocel_logs.events IS 'How many rows it has in ocel_events.';
COMMENT ON COLUMN eventmine.ocel_logs.objects IS 'How many rows it has in ocel_objects.';
COMMENT ON COLUMN eventmine.ocel_logs.links IS 'How many rows it has in ocel_links.';
COMMENT ON COLUMN eventmine.ocel_logs.first_ts IS 'The time of its earliest event.';
COMMENT ON COLUMN eventmine.ocel_logs.last_ts IS 'The time of its latest event.';

CREATE VIEW eventmine.ocel_events WITH (security_invoker) AS
SELECT log, id AS event_id, seq, activity, ts, attributes FROM eventmine._ocel_event;
COMMENT ON VIEW eventmine.ocel_events IS 'A row for each event of each object-centric log.';
COMMENT ON COLUMN eventmine.ocel_events.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.ocel_events.event_id IS 'Tells the event from the others of its log.';
COMMENT ON COLUMN eventmine.ocel_events.seq IS 'The event''s place in the file, from 1.';
COMMENT ON COLUMN eventmine.ocel_events.activity IS 'The event''s type.';
COMMENT ON COLUMN eventmine.ocel_events.ts IS 'The event''s time.';
COMMENT ON COLUMN eventmine.ocel_events.attributes IS 'The event''s attributes, by name.';

CREATE VIEW eventmine.ocel_objects WITH (security_invoker) AS
SELECT log, id AS object_id, type AS object_type FROM eventmine._ocel_object WHERE type IS NOT NULL;
COMMENT ON VIEW eventmine.ocel_objects IS 'A row for each object of each object-centric log.';
COMMENT ON COLUMN eventmine.ocel_objects.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.ocel_objects.object_id IS
    'Tells the object from the others of its log, whatever their types.';
COMMENT ON COLUMN eventmine.ocel_objects.object_type IS 'The object''s type.';

CREATE VIEW eventmine.ocel_links WITH (security_invoker) AS
SELECT log, event_id, seq, activity, ts, object_type, object_id, qualifier
FROM eventmine._ocel_link;
COMMENT ON VIEW eventmine.ocel_links IS
    'A row for each event, object and qualifier. One log''s rows are a source of links.';
COMMENT ON COLUMN eventmine.ocel_links.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.ocel_links.event_id IS 'The event in ocel_events.';
COMMENT ON COLUMN eventmine.ocel_links.seq IS
    'The event''s place in the file, from 1. It orders events that have the same time.';
COMMENT ON COLUMN eventmine.ocel_links.activity IS 'The event''s type.';
COMMENT ON COLUMN eventmine.ocel_links.ts IS 'The event''s time.';
COMMENT ON COLUMN eventmine.ocel_links.object_type IS
    'The object''s type, or NULL if the log does not have the object.';
COMMENT ON COLUMN eventmine.ocel_links.object_id IS 'The object in ocel_objects.';
COMMENT ON COLUMN eventmine.ocel_links.qualifier IS 'The object''s part in the event, or NULL.';

CREATE VIEW eventmine.ocel_object_links WITH (security_invoker) AS
SELECT log, source_id, target_id, qualifier FROM eventmine._ocel_object_link;
COMMENT ON VIEW eventmine.ocel_object_links IS 'A row for each link from one object to another.';
COMMENT ON COLUMN eventmine.ocel_object_links.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.ocel_object_links.source_id IS 'The object that has the link.';
COMMENT ON COLUMN eventmine.ocel_object_links.target_id IS 'The object that it leads to.';
COMMENT ON COLUMN eventmine.ocel_object_links.qualifier IS 'What the link means, or NULL.';

CREATE VIEW eventmine.ocel_object_values WITH (security_invoker) AS
SELECT log, object_id, name, ts, value FROM eventmine._ocel_value;
COMMENT ON VIEW eventmine.ocel_object_values IS
    'A row for each value that an attribute of an object takes over time.';
COMMENT ON COLUMN eventmine.ocel_object_values.log IS 'The log''s name.';
COMMENT ON COLUMN eventmine.ocel_object_values.object_id IS 'The object in ocel_objects.';
COMMENT ON COLUMN eventmine.ocel_object_values.name IS 'The attribute''s name.';
COMMENT ON COLUMN eventmine.ocel_object_values.ts IS
    'When it took the value. A first value that has no time has the start of 1970 in UTC.';
COMMENT ON COLUMN eventmine.ocel_object_values.value IS 'The value.';

CREATE TYPE eventmine.ocel_counts_row AS (events bigint, objects bigint, links bigint);
COMMENT ON TYPE eventmine.ocel_counts_row IS 'The row of import_ocel() and store_ocel().';

-- A set, so that (import_ocel(...)).* is one call rather than one for each column.
CREATE FUNCTION eventmine.import_ocel(
    log text, data bytea, time_zone text DEFAULT 'UTC', replace boolean DEFAULT false
) RETURNS SETOF eventmine.ocel_counts_row
    AS 'MODULE_PATHNAME', 'eventmine_import_ocel'
    LANGUAGE C VOLATILE PARALLEL UNSAFE ROWS 1;
COMMENT ON FUNCTION eventmine.import_ocel IS
    'Stores an OCEL file in JSON, XML or SQLite, plain or gzipped, as an object-centric log.';

CREATE FUNCTION eventmine.store_ocel(
    log text, source text, event_id text DEFAULT 'event_id', object_id text DEFAULT 'object_id',
    object_type text DEFAULT 'object_type', activity text DEFAULT 'activity', ts text DEFAULT 'ts',
    order_by text[] DEFAULT NULL, replace boolean DEFAULT false
) RETURNS SETOF eventmine.ocel_counts_row
    AS 'MODULE_PATHNAME', 'eventmine_store_ocel'
    LANGUAGE C VOLATILE PARALLEL UNSAFE ROWS 1;
COMMENT ON FUNCTION eventmine.store_ocel IS
    'Stores a source of links as an object-centric log, so that it can be exported.';

CREATE FUNCTION eventmine.export_ocel(log text, format text DEFAULT 'json') RETURNS SETOF text
    AS 'MODULE_PATHNAME', 'eventmine_export_ocel'
    LANGUAGE C STABLE PARALLEL UNSAFE ROWS 100000;
COMMENT ON FUNCTION eventmine.export_ocel IS
    'Returns the lines of an object-centric log as OCEL 2.0, in JSON or XML.';

CREATE FUNCTION eventmine.drop_ocel(log text) RETURNS void
    AS 'MODULE_PATHNAME', 'eventmine_drop_ocel'
    LANGUAGE C VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION eventmine.drop_ocel IS 'Deletes an object-centric log.';
-- Events of several objects: the functions on a source of links.

CREATE TYPE eventmine.object_activities_row AS (
    activity text, object_type text, events bigint, objects bigint, links bigint,
    min_per_event bigint, max_per_event bigint
);
COMMENT ON TYPE eventmine.object_activities_row IS 'A row of object_activities().';

CREATE FUNCTION eventmine.object_activities(
    source text, event_id text DEFAULT 'event_id', object_id text DEFAULT 'object_id',
    object_type text DEFAULT 'object_type', activity text DEFAULT 'activity',
    ts text DEFAULT 'ts', order_by text[] DEFAULT NULL
) RETURNS SETOF eventmine.object_activities_row
    AS 'MODULE_PATHNAME', 'eventmine_object_activities'
    LANGUAGE C STABLE PARALLEL UNSAFE ROWS 50 SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.object_activities IS
    'Counts the events, objects and links of each activity and type of object.';

CREATE TYPE eventmine.object_dfg_row AS (
    object_type text, from_activity text, to_activity text, event_pairs bigint, objects bigint,
    frequency bigint, mean_duration interval, median_duration interval
);
COMMENT ON TYPE eventmine.object_dfg_row IS 'A row of object_dfg().';

CREATE FUNCTION eventmine.object_dfg(
    source text, event_id text DEFAULT 'event_id', object_id text DEFAULT 'object_id',
    object_type text DEFAULT 'object_type', activity text DEFAULT 'activity',
    ts text DEFAULT 'ts', order_by text[] DEFAULT NULL
) RETURNS SETOF eventmine.object_dfg_row
    AS 'MODULE_PATHNAME', 'eventmine_object_dfg'
    LANGUAGE C STABLE PARALLEL UNSAFE ROWS 200 SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.object_dfg IS
    'Counts how often one activity directly follows another for the objects of each type.';

CREATE FUNCTION eventmine.object_map(
    source text, event_id text DEFAULT 'event_id', object_id text DEFAULT 'object_id',
    object_type text DEFAULT 'object_type', activity text DEFAULT 'activity',
    ts text DEFAULT 'ts', order_by text[] DEFAULT NULL, format text DEFAULT 'dot',
    max_edges int DEFAULT 50
) RETURNS text
    AS 'MODULE_PATHNAME', 'eventmine_object_map'
    LANGUAGE C STABLE PARALLEL UNSAFE SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.object_map IS
    'Draws the main edges of object_dfg(), with a colour for each type, in DOT or Mermaid.';

CREATE TYPE eventmine.object_traces_row AS (
    object_type text, object_id text, trace eventmine.trace
);
COMMENT ON TYPE eventmine.object_traces_row IS 'A row of object_traces().';

CREATE FUNCTION eventmine.object_traces(
    source text, event_id text DEFAULT 'event_id', object_id text DEFAULT 'object_id',
    object_type text DEFAULT 'object_type', activity text DEFAULT 'activity',
    ts text DEFAULT 'ts', order_by text[] DEFAULT NULL
) RETURNS SETOF eventmine.object_traces_row
    AS 'MODULE_PATHNAME', 'eventmine_object_traces'
    LANGUAGE C STABLE PARALLEL UNSAFE ROWS 10000 SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.object_traces IS
    'Makes a trace of each object, in the order of their first events.';

CREATE TYPE eventmine.object_relations_row AS (
    type_a text, type_b text, max_b_per_a bigint, max_a_per_b bigint, cardinality text
);
COMMENT ON TYPE eventmine.object_relations_row IS 'A row of object_relations().';

CREATE FUNCTION eventmine.object_relations(
    source text, event_id text DEFAULT 'event_id', object_id text DEFAULT 'object_id',
    object_type text DEFAULT 'object_type'
) RETURNS SETOF eventmine.object_relations_row
    AS 'MODULE_PATHNAME', 'eventmine_object_relations'
    LANGUAGE C STABLE PARALLEL UNSAFE ROWS 10 SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.object_relations IS
    'Says for each two types with how many objects of one an object of the other shares events.';

-- Objects in ordinary tables.

CREATE TYPE eventmine.suggest_objects_row AS (
    object_type text, attributes text[], objects bigint, coverage float8
);
COMMENT ON TYPE eventmine.suggest_objects_row IS 'A row of suggest_objects().';

CREATE FUNCTION eventmine.suggest_objects(
    source text, attributes text[] DEFAULT NULL, null_values text[] DEFAULT '{}'
) RETURNS SETOF eventmine.suggest_objects_row
    AS 'MODULE_PATHNAME', 'eventmine_suggest_objects'
    LANGUAGE C STABLE PARALLEL UNSAFE ROWS 10 SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.suggest_objects IS
    'Finds the attributes that hold ids, and groups them into types of objects.';

CREATE TYPE eventmine.object_links_row AS (
    event_id text, activity text, ts timestamptz, object_type text, object_id text, seq bigint
);
COMMENT ON TYPE eventmine.object_links_row IS 'A row of object_links().';

CREATE FUNCTION eventmine.object_links(
    source text, types jsonb, event_id text DEFAULT 'id', activity text DEFAULT 'activity',
    ts text DEFAULT 'ts'
) RETURNS SETOF eventmine.object_links_row
    AS 'MODULE_PATHNAME', 'eventmine_object_links'
    LANGUAGE C STABLE PARALLEL UNSAFE ROWS 10000 SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.object_links IS
    'Turns a table with ids in its attributes into a row for each event and object.';
-- Explaining an outcome.

CREATE TYPE eventmine.explain_outcome_row AS (
    rank integer, condition text, cases bigint, value float8, baseline float8, p_value float8
);
COMMENT ON TYPE eventmine.explain_outcome_row IS 'A row of explain_outcome().';

CREATE FUNCTION eventmine.explain_outcome(
    source text, outcome text, attributes text[] DEFAULT NULL, max_conditions integer DEFAULT 2,
    max_rules integer DEFAULT 10
) RETURNS SETOF eventmine.explain_outcome_row
    AS 'MODULE_PATHNAME', 'eventmine_explain_outcome'
    LANGUAGE C STABLE PARALLEL UNSAFE ROWS 10 SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.explain_outcome IS
    'Finds the groups of cases whose mean outcome differs most from the rest, by more than chance.';
-- Forecasts for open cases.

CREATE FUNCTION eventmine.train_forecast(
    source text, case_id text DEFAULT 'case_id', activity text DEFAULT 'activity',
    ts text DEFAULT 'ts', order_by text[] DEFAULT NULL
) RETURNS jsonb
    AS 'MODULE_PATHNAME', 'eventmine_train_forecast'
    LANGUAGE C STABLE PARALLEL UNSAFE SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.train_forecast IS
    'Learns from finished cases how a case goes on, and how long it takes.';

CREATE TYPE eventmine.next_activities_row AS (activity text, ends boolean, probability float8);
COMMENT ON TYPE eventmine.next_activities_row IS 'A row of next_activities().';

CREATE FUNCTION eventmine.next_activities(trace eventmine.trace, forecast jsonb)
    RETURNS SETOF eventmine.next_activities_row
    AS 'MODULE_PATHNAME', 'eventmine_next_activities'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 60 ROWS 15;
COMMENT ON FUNCTION eventmine.next_activities IS
    'Lists what may follow a trace''s last event, the likeliest first.';

CREATE FUNCTION eventmine.remaining_time(
    trace eventmine.trace, forecast jsonb, quantile float8 DEFAULT 0.5
) RETURNS interval
    AS 'MODULE_PATHNAME', 'eventmine_remaining_time'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 30;
COMMENT ON FUNCTION eventmine.remaining_time IS
    'A quantile of the time from a trace''s last event to the end of its case.';

CREATE FUNCTION eventmine.chance_of(trace eventmine.trace, forecast jsonb, activity text)
    RETURNS float8
    AS 'MODULE_PATHNAME', 'eventmine_chance_of_activity'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 50;
COMMENT ON FUNCTION eventmine.chance_of(eventmine.trace, jsonb, text) IS
    'The probability that an activity comes after a trace''s last event.';

CREATE FUNCTION eventmine.chance_of(trace eventmine.trace, forecast jsonb, activities text[])
    RETURNS float8
    AS 'MODULE_PATHNAME', 'eventmine_chance_of_activities'
    LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 50;
COMMENT ON FUNCTION eventmine.chance_of(eventmine.trace, jsonb, text[]) IS
    'The probability that some activities come after a trace''s last event, in their order.';

CREATE TYPE eventmine.forecast_quality_row AS (
    prefixes bigint, next_accuracy float8, baseline_accuracy float8,
    remaining_error interval, baseline_error interval, coverage float8
);
COMMENT ON TYPE eventmine.forecast_quality_row IS 'The row of forecast_quality().';

CREATE FUNCTION eventmine.forecast_quality(
    source text, forecast jsonb, case_id text DEFAULT 'case_id', activity text DEFAULT 'activity',
    ts text DEFAULT 'ts', order_by text[] DEFAULT NULL
) RETURNS SETOF eventmine.forecast_quality_row
    AS 'MODULE_PATHNAME', 'eventmine_forecast_quality'
    LANGUAGE C STABLE PARALLEL UNSAFE ROWS 1 SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.forecast_quality IS
    'Measures how well a forecast foretells finished cases, beside a baseline.';

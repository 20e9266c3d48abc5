\echo Use "ALTER EXTENSION eventmine UPDATE" to load this file. \quit

-- An update does not take the comment from the control file.
COMMENT ON EXTENSION eventmine IS
    'process mining: cases, maps, conformance, patterns, episodes and forecasts';

-- These two get more arguments. They are dropped below, once their privileges have been copied.
ALTER FUNCTION eventmine.import_csv(text, bytea, text, text, text[], text, text)
    RENAME TO _old_import_csv;
ALTER FUNCTION eventmine.grant_access(regrole, boolean) RENAME TO _old_grant_access;

CREATE FUNCTION eventmine.import_csv(
    name text, data bytea, delimiter text DEFAULT NULL, encoding text DEFAULT NULL,
    null_values text[] DEFAULT '{}', date_order text DEFAULT NULL, time_zone text DEFAULT 'UTC',
    header_line integer DEFAULT NULL
) RETURNS bigint
    AS 'MODULE_PATHNAME', 'eventmine_import_csv'
    LANGUAGE C VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION eventmine.import_csv IS
    'Creates a table from a CSV file, with a type for each column, and returns its number of rows.';

CREATE FUNCTION eventmine._plan_call(internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'eventmine_plan_call' LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._plan_call IS
    'Internal: planner support for the functions that read a source.';

ALTER FUNCTION eventmine.attribute_profile SUPPORT eventmine._plan_call;
ALTER FUNCTION eventmine.correlation_rules SUPPORT eventmine._plan_call;
ALTER FUNCTION eventmine.correlation_plan SUPPORT eventmine._plan_call;
ALTER FUNCTION eventmine.c2mb SUPPORT eventmine._plan_call;
ALTER FUNCTION eventmine.suggest_cases SUPPORT eventmine._plan_call;
ALTER FUNCTION eventmine.process_instances SUPPORT eventmine._plan_call;
ALTER FUNCTION eventmine.rule_stats SUPPORT eventmine._plan_call;
ALTER FUNCTION eventmine.correlate SUPPORT eventmine._plan_call;
ALTER FUNCTION eventmine.rule_accuracy SUPPORT eventmine._plan_call;
ALTER FUNCTION eventmine.dfg SUPPORT eventmine._plan_call;
ALTER FUNCTION eventmine.activities SUPPORT eventmine._plan_call;
ALTER FUNCTION eventmine.variants SUPPORT eventmine._plan_call;
ALTER FUNCTION eventmine.cases SUPPORT eventmine._plan_call;
ALTER FUNCTION eventmine.process_map SUPPORT eventmine._plan_call;
ALTER FUNCTION eventmine.discover_tree SUPPORT eventmine._plan_call;
ALTER FUNCTION eventmine.align SUPPORT eventmine._plan_call;
ALTER FUNCTION eventmine.deviations SUPPORT eventmine._plan_call;
ALTER FUNCTION eventmine.match_events SUPPORT eventmine._plan_call;
ALTER FUNCTION eventmine.match SUPPORT eventmine._plan_call;
ALTER FUNCTION eventmine.count_matches SUPPORT eventmine._plan_call;
ALTER FUNCTION eventmine.episodes SUPPORT eventmine._plan_call;
ALTER FUNCTION eventmine.episode_occurrences SUPPORT eventmine._plan_call;
ALTER FUNCTION eventmine.happen_before SUPPORT eventmine._plan_call;
ALTER FUNCTION eventmine.concurrent_events SUPPORT eventmine._plan_call;

-- A use now belongs to a run, and a data source that a step uses in an unknown way is not dark.

ALTER TABLE eventmine._log ADD has_run_details boolean NOT NULL DEFAULT false;
ALTER TABLE eventmine.step_phase
    ADD run_id text COLLATE "C" CHECK (octet_length(run_id) BETWEEN 1 AND 512),
    ADD continuum_layer text CHECK (continuum_layer IN ('Edge', 'Fog', 'Cloud'));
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
SELECT pg_catalog.pg_extension_config_dump('eventmine.step_phase_data_source', '');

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

CREATE OR REPLACE VIEW eventmine._step_runs WITH (security_invoker) AS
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

CREATE OR REPLACE VIEW eventmine._dark_writes WITH (security_invoker) AS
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

-- A log's runs are read only if one of its dark sources has no volume of its own.
CREATE OR REPLACE VIEW eventmine.dark_data_sources WITH (security_invoker) AS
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

-- A write is in the layers of the runs that named it. If its step's runs name no uses, it is in the
-- layers of them all, and failing that in the step's.
CREATE OR REPLACE VIEW eventmine.dark_data_by_layer WITH (security_invoker) AS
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

CREATE OR REPLACE VIEW eventmine.phase_durations WITH (security_invoker) AS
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
COMMENT ON VIEW eventmine.step_durations IS
    'How long each step lasts: from the first phase of a run to its last. One phase has no '
    'duration.';
COMMENT ON COLUMN eventmine.step_durations.runs IS
    'How often the step ran, with a duration or not.';

CREATE OR REPLACE VIEW eventmine.layer_usage WITH (security_invoker) AS
SELECT log,
       coalesce(own_layer, (eventmine._row(NULL::eventmine.step, log, step_id)).continuum_layer)
           AS continuum_layer,
       count(DISTINCT step_id) AS steps, sum(phases)::bigint AS phases,
       justify_hours(sum(duration)) AS total_duration
FROM (SELECT log, step_id, own_layer, sum(phases) AS phases, sum(duration) AS duration
      FROM eventmine._step_runs
      GROUP BY log, step_id, own_layer) AS steps
GROUP BY 1, 2;

-- A span is a stretch of a trace in which a step has a run open. Number the spans as they begin.
-- Each overlaps those that begin before its last phase, which are a range of numbers. So the work
-- follows the overlaps, not the square of the steps or of their runs.
CREATE OR REPLACE VIEW eventmine.step_overlaps WITH (security_invoker) AS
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

CREATE OR REPLACE VIEW eventmine._model_ids WITH (security_invoker) AS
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

CREATE OR REPLACE VIEW eventmine._model_phases WITH (security_invoker) AS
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

CREATE OR REPLACE VIEW eventmine._entered_event WITH (security_invoker) AS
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

-- Gives a new table or view the owner of some old ones, and the privileges that a role has on all of
-- them, in place of any default privileges. With no kinds, it copies every kind.
CREATE FUNCTION eventmine._copy_privileges(new regclass, old regclass[], kinds text[]) RETURNS void
    LANGUAGE plpgsql
AS $$
DECLARE
    owner regrole := (SELECT relowner FROM pg_class WHERE oid = old[1]);
    item record;
BEGIN
    EXECUTE format('ALTER TABLE %s OWNER TO %s', new, owner);
    FOR item IN
        SELECT grantee, 'REVOKE ALL ON %s FROM %s' AS command, 1 AS step
        FROM pg_class, aclexplode(relacl) WHERE oid = new AND grantee <> owner
        UNION ALL
        SELECT grantee, 'GRANT ' || privilege_type || ' ON %s TO %s'
                        || CASE WHEN bool_and(is_grantable) THEN ' WITH GRANT OPTION' ELSE '' END, 2
        FROM pg_class, aclexplode(relacl)
        WHERE oid = ANY (old) AND grantee <> owner AND (privilege_type = ANY (kinds)) IS NOT FALSE
        GROUP BY grantee, privilege_type HAVING count(DISTINCT oid) = cardinality(old)
        ORDER BY step
    LOOP
        EXECUTE format(item.command, new,
                       coalesce(nullif(item.grantee, 0)::regrole::text, 'PUBLIC'));
    END LOOP;
END
$$;

-- The old views, imports and drop_log now use the new tables and views. So each of those gets the
-- owner, the privileges and the user's own policies of an old one. A policy that names a column which
-- the new table lacks lets no row through.
DO $$
DECLARE
    pair record;
    item record;
    policy text;
BEGIN
    FOR pair IN
        SELECT new.oid::regclass AS new, new.relname AS new_name, new.relkind AS new_kind,
               old.oid::regclass AS old, old.relname AS old_name, old.relrowsecurity
        FROM (VALUES ('step_phase_data_source', 'step_data_source'), ('_run', 'step_data_source'),
                     ('_run_phases', 'step_phase'), ('_run_uses', 'step_data_source'),
                     ('_step_uses', 'step_data_source'), ('lineage', 'dark_data_sources'))
                 AS names (new_name, old_name)
        JOIN pg_class AS new ON new.oid = ('eventmine.' || new_name)::regclass
        JOIN pg_class AS old ON old.oid = ('eventmine.' || old_name)::regclass
    LOOP
        PERFORM eventmine._copy_privileges(pair.new, ARRAY[pair.old],
                                           CASE pair.new_kind WHEN 'v' THEN '{SELECT}'::text[] END);
        CONTINUE WHEN pair.new_kind <> 'r' OR NOT pair.relrowsecurity;
        EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', pair.new);
        FOR item IN
            SELECT * FROM pg_policies WHERE (schemaname, tablename) = ('eventmine', pair.old_name)
        LOOP
            policy := format('CREATE POLICY %I ON %s AS %s FOR %s TO %s', item.policyname, pair.new,
                             item.permissive, item.cmd,
                             (SELECT string_agg(quote_ident(role), ', ')
                              FROM unnest(item.roles) AS role));
            BEGIN
                -- In a subquery, the table's columns are printed with its name.
                EXECUTE policy || regexp_replace(
                    concat(' USING (' || item.qual || ')',
                           ' WITH CHECK (' || item.with_check || ')'),
                    '\m' || pair.old_name || '\.', pair.new_name || '.', 'g');
            EXCEPTION WHEN undefined_column OR undefined_table THEN
                EXECUTE policy || CASE item.cmd WHEN 'INSERT' THEN ' WITH CHECK (false)'
                                                ELSE ' USING (false)' END;
                RAISE WARNING USING
                    MESSAGE = format('policy "%s" on %s does not fit the new table %s, and lets no '
                                     'row of it through', item.policyname, pair.old_name, pair.new),
                    HINT = 'Give it another condition there with ALTER POLICY.';
            END;
        END LOOP;
    END LOOP;
END
$$;

-- A new log finds the highest id of an entered phase through this.
CREATE INDEX step_phase_event_id_idx ON eventmine.step_phase (event_id) WHERE seq IS NULL;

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

-- Each role that has a privilege gets a row that gives what it has now. This must see the tables as
-- the user left them, so it comes before they are limited.
DO $$
DECLARE
    tables oid[] := ARRAY(SELECT c.oid FROM pg_extension JOIN pg_class c ON c.oid = ANY (extconfig)
                          WHERE extname = 'eventmine' AND relkind = 'r' AND relname <> '_access');
    owner regrole := (SELECT relowner FROM pg_class WHERE oid = 'eventmine._log'::regclass);
    item record;
    narrowed text;
BEGIN
    EXECUTE format('ALTER TABLE eventmine._access OWNER TO %s', owner);

    FOR item IN
        SELECT polname, polrelid::regclass FROM pg_policy JOIN pg_class c ON c.oid = polrelid
        WHERE polrelid = ANY (tables) AND NOT relrowsecurity
    LOOP
        EXECUTE format('ALTER POLICY %I ON %s TO %s', item.polname, item.polrelid, owner);
        RAISE WARNING USING
            MESSAGE = format('policy "%s" on %s now applies only to the table''s owner',
                             item.polname, item.polrelid),
            DETAIL = 'It had no effect, since row-level security was off. That is now on.',
            HINT = 'Drop the policy.';
    END LOOP;

    INSERT INTO eventmine._access (role, can_read, can_write, open_tables, policy_tables)
    SELECT grantee::bigint, true, bool_or(is_written),
           CASE WHEN NOT bool_and(is_open) THEN
               coalesce(array_agg(relname ORDER BY relname) FILTER (WHERE is_open), '{}') END,
           array_agg(relname ORDER BY relname) FILTER (WHERE has_policy AND NOT is_open)
    FROM (SELECT (aclexplode(relacl)).grantee FROM pg_class WHERE oid = ANY (tables)
          UNION
          SELECT (aclexplode(attacl)).grantee FROM pg_attribute WHERE attrelid = ANY (tables)
          UNION
          SELECT oid FROM pg_roles
          WHERE rolname IN ('pg_read_all_data', 'pg_write_all_data')
            AND EXISTS (SELECT FROM pg_class WHERE oid = ANY (tables) AND relrowsecurity)
         ) AS grantees,
         LATERAL (
             SELECT relname::text, EXISTS (SELECT FROM pg_policy WHERE polrelid = c.oid),
                    has_any_column_privilege(grantee, c.oid, 'INSERT, UPDATE')
                    OR has_table_privilege(grantee, c.oid, 'DELETE'),
                    NOT relrowsecurity
                    OR EXISTS (SELECT FROM pg_policy, unnest(polroles) AS target
                               WHERE polrelid = c.oid
                                 AND (target = 0 OR pg_has_role(grantee, target, 'USAGE')))
                       AND NOT eventmine._is_narrowed(c.oid, grantee)
             FROM pg_class c WHERE c.oid = ANY (tables)
         ) AS states (relname, has_policy, is_written, is_open)
    WHERE grantee <> owner
    GROUP BY grantee;

    -- Whoever could dump the tables must be able to dump the new one.
    FOR item IN
        SELECT DISTINCT grantee::regrole FROM pg_class, aclexplode(relacl)
        WHERE oid = 'eventmine._log'::regclass AND privilege_type = 'SELECT' AND grantee <> 0
    LOOP
        EXECUTE format('GRANT SELECT ON eventmine._access TO %s', item.grantee);
    END LOOP;

    -- A fresh install lets the database's owner read everything. An update gives nobody more.
    INSERT INTO eventmine._access (role, can_read, can_write)
    SELECT 'pg_database_owner', false, false FROM pg_database JOIN pg_roles r ON r.oid = datdba
    WHERE datname = current_database() AND NOT rolsuper
    ON CONFLICT DO NOTHING;

    SELECT string_agg(role::text, ', ' ORDER BY role::text) INTO narrowed FROM eventmine._access
    WHERE policy_tables IS NOT NULL AND NOT starts_with(role::text, 'pg_');
    IF narrowed IS NOT NULL THEN
        RAISE WARNING USING
            MESSAGE = format('policies of your own decide the access of these roles: %s', narrowed),
            DETAIL = 'They still hold. A dump loses them, and the roles are then refused.',
            HINT = 'Name each role''s logs and streams in eventmine.grant_access, and then drop '
                   'the policies.';
    END IF;
END
$$;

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
SELECT eventmine._limit_access('eventmine._run');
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

DO $$
DECLARE
    pair record;
    item record;
BEGIN
    FOR pair IN
        SELECT new.oid::regprocedure AS new, old.oid::regprocedure AS old,
               old.proowner::regrole AS owner, old.proacl AS old_acl, new.proacl AS new_acl
        FROM pg_proc AS old JOIN pg_proc AS new USING (pronamespace)
        WHERE pronamespace = 'eventmine'::regnamespace AND old.proname = '_old_' || new.proname
    LOOP
        EXECUTE format('ALTER FUNCTION %s OWNER TO %s', pair.new, pair.owner);
        IF pair.old_acl IS NOT NULL OR pair.new_acl IS NOT NULL THEN
            FOR item IN
                SELECT grantee, 'REVOKE ALL ON FUNCTION %s FROM %s' AS command, 1 AS step
                FROM pg_proc, aclexplode(coalesce(proacl, acldefault('f', proowner)))
                WHERE oid = pair.new
                UNION ALL
                SELECT grantee, 'GRANT ALL ON FUNCTION %s TO %s'
                                || CASE WHEN is_grantable THEN ' WITH GRANT OPTION' ELSE '' END, 2
                FROM aclexplode(coalesce(pair.old_acl, acldefault('f', pair.owner)))
                ORDER BY step
            LOOP
                EXECUTE format(item.command, pair.new,
                               coalesce(nullif(item.grantee, 0)::regrole::text, 'PUBLIC'));
            END LOOP;
        END IF;
        EXECUTE format('DROP FUNCTION %s', pair.old);
    END LOOP;
END
$$;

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

-- A role that had both logs and streams gets alerts too, so that it can still make a dump. If
-- policies of the user's own limit it, its row in _access does not open these tables, and it has
-- only its own alerts.
SELECT eventmine._copy_privileges(new, '{eventmine._event, eventmine._episode_event}',
                                  '{SELECT, INSERT, UPDATE, DELETE}')
FROM unnest('{eventmine._alert, eventmine._alert_row, eventmine._raised_alert}'::regclass[]) AS new;
SELECT eventmine._copy_privileges('eventmine.alerts', '{eventmine._alert}', '{SELECT}');
SELECT eventmine._copy_privileges('eventmine.raised_alerts', '{eventmine._alert}', '{SELECT, DELETE}');
REVOKE ALL ON eventmine.alerts, eventmine.raised_alerts FROM pg_database_owner;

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

-- A role that had the other logs gets these too, so that it can still make a dump.
SELECT eventmine._copy_privileges(oid, '{eventmine._log, eventmine._event}',
                                  CASE relkind WHEN 'r' THEN '{SELECT, INSERT, UPDATE, DELETE}'
                                               ELSE '{SELECT}'::text[] END)
FROM pg_class
WHERE relnamespace = 'eventmine'::regnamespace AND relkind IN ('r', 'v') AND relname ~ '^_?ocel_'
  AND oid IN (SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND deptype = 'e');
REVOKE ALL ON eventmine.ocel_logs, eventmine.ocel_events, eventmine.ocel_objects,
    eventmine.ocel_links, eventmine.ocel_object_links, eventmine.ocel_object_values
FROM pg_database_owner;
DROP FUNCTION eventmine._copy_privileges;

-- A GRANT in this script records the object's whole ACL as the extension's own, users' grants
-- included, and pg_dump would leave those out. No command undoes that, so the records are set here
-- to those of a fresh install. From PostgreSQL 17 on, pg_shdepend lists the roles in them too.
WITH of_relations AS (
    UPDATE pg_init_privs
    SET initprivs = acldefault(CASE relkind WHEN 'S' THEN 's' ELSE 'r' END::"char", relowner)
                    || makeaclitem('pg_database_owner'::regrole, relowner, 'SELECT', false)
    FROM pg_extension x JOIN pg_class c ON c.oid = ANY (extconfig)
    WHERE extname = 'eventmine' AND (classoid, objoid, objsubid) = (c.tableoid, c.oid, 0)
    RETURNING classoid, objoid, relowner AS owner
), of_functions_and_views AS (
    DELETE FROM pg_init_privs
    WHERE classoid = 'pg_proc'::regclass
          AND objoid IN ('eventmine.import_csv'::regproc, 'eventmine.grant_access'::regproc)
       OR classoid = 'pg_class'::regclass
          AND objoid IN ('eventmine._run_phases'::regclass, 'eventmine._run_uses'::regclass,
                         'eventmine._step_uses'::regclass, 'eventmine.lineage'::regclass,
                         'eventmine.alerts'::regclass, 'eventmine.raised_alerts'::regclass,
                         'eventmine.ocel_logs'::regclass, 'eventmine.ocel_events'::regclass,
                         'eventmine.ocel_objects'::regclass, 'eventmine.ocel_links'::regclass,
                         'eventmine.ocel_object_links'::regclass,
                         'eventmine.ocel_object_values'::regclass)
    RETURNING classoid, objoid, 0::oid AS owner
)
DELETE FROM pg_shdepend
USING (TABLE of_relations UNION ALL TABLE of_functions_and_views) AS reset, pg_database d
WHERE datname = current_database() AND deptype = 'i' AND refobjid <> owner
  AND (dbid, classid, objid) = (d.oid, classoid, objoid);

-- A shard can now fold its own cases.

COMMENT ON AGGREGATE eventmine._summary(bytea, VARIADIC "any") IS
    'Internal: a summary of some columns, or of the cases in them, for a coordinator to merge.';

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

-- Reading files of JSON.

CREATE FUNCTION eventmine.import_jsonl(name text, data bytea) RETURNS bigint
    AS 'MODULE_PATHNAME', 'eventmine_import_jsonl'
    LANGUAGE C VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION eventmine.import_jsonl IS
    'Creates a table from a file of JSON lines, or of one array, and returns its number of rows.';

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
COMMENT ON FUNCTION eventmine.discover_tree IS
    'Finds a process tree for a source, with the inductive miner or, if noise is null, by a search.';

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

-- The map of deviations.

CREATE FUNCTION eventmine.deviation_map(
    source text, model jsonb, case_id text DEFAULT 'case_id', activity text DEFAULT 'activity',
    ts text DEFAULT 'ts', order_by text[] DEFAULT NULL
) RETURNS text
    AS 'MODULE_PATHNAME', 'eventmine_deviation_map'
    LANGUAGE C STABLE PARALLEL UNSAFE SUPPORT eventmine._plan_call;
COMMENT ON FUNCTION eventmine.deviation_map IS
    'Draws a model in DOT, with its matched and missing steps and the unexpected activities.';

-- Models as files for other tools.

CREATE FUNCTION eventmine.bpmn_from_tree(tree text) RETURNS text
    AS 'MODULE_PATHNAME', 'eventmine_bpmn_from_tree'
    LANGUAGE C IMMUTABLE PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION eventmine.bpmn_from_tree IS 'Writes a process tree as BPMN 2.0, with its diagram.';

CREATE FUNCTION eventmine.pnml_from_model(model jsonb) RETURNS text
    AS 'MODULE_PATHNAME', 'eventmine_pnml_from_model'
    LANGUAGE C IMMUTABLE PARALLEL SAFE COST 1000;
COMMENT ON FUNCTION eventmine.pnml_from_model IS 'Writes a model''s Petri net as PNML, for ProM and pm4py.';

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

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

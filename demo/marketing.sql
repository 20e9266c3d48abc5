-- Makes the log marketing: runs of a pipeline that reports on advertising campaigns or models new
-- ones, entered as a logging system would. It is the same on every run and version. The extension
-- must be installed.
--
--   psql -v log=marketing -v requests=500 -v seed=1 -f demo/marketing.sql

\if :{?log}
\else
    \set log marketing
\endif
\if :{?requests}
\else
    \set requests 500
\endif
\if :{?seed}
\else
    \set seed 1
\endif

BEGIN;
SELECT eventmine.create_log(:'log') \gset

INSERT INTO eventmine.pipeline VALUES (:'log', 'campaigns', 'Marketing campaigns', 'message queue');

INSERT INTO eventmine.step (log, pipeline_id, id, name, continuum_layer, type)
SELECT :'log', 'campaigns', *
FROM (VALUES ('request', 'Request', 'Edge', 'Producer'),
             ('query', 'Query', 'Cloud', 'Producer'),
             ('transform', 'Transform', 'Fog', 'Processing'),
             ('install', 'InstallSupplementaryResources', 'Fog', 'Consumer'),
             ('merge', 'Merge', 'Cloud', 'Processing'),
             ('report', 'GenerateReport', 'Edge', 'Consumer'),
             ('compute', 'ComputeModel', 'Cloud', 'Processing'),
             ('store', 'Store', 'Cloud', 'Processing'),
             ('model', 'GenerateModel', 'Edge', 'Consumer')) AS steps;

WITH sources (id, volume, velocity, writers, readers) AS (
    VALUES ('requests', '40 MB', '2 an hour', '{request}'::text[], '{query}'::text[]),
           ('ad_clicks', '900 GB', '12,000 a second', '{}', '{query}'),
           ('query_results', '60 GB', NULL, '{query}', '{transform}'),
           ('clean_clicks', '45 GB', NULL, '{transform}', '{merge,compute}'),
           ('packages', '3 GB', NULL, '{}', '{install}'),
           ('campaign_totals', '2 GB', NULL, '{merge}', '{report}'),
           ('weights', '800 MB', NULL, '{compute}', '{store}'),
           ('model_store', '120 GB', NULL, '{store}', '{store,model}'),
           -- Nothing reads these.
           ('rejected_clicks', '15 GB', NULL, '{transform,merge}', '{}'),
           ('training_checkpoints', '310 GB', NULL, '{compute}', '{}'),
           ('visitor_locations', '700 MB', NULL, '{request}', '{}')
), stored AS (
    INSERT INTO eventmine.data_source (log, id, name, volume, velocity)
    SELECT :'log', id, id, pg_size_bytes(volume), velocity FROM sources
)
INSERT INTO eventmine.step_data_source (log, step_id, data_source_id, type)
SELECT DISTINCT :'log', step, id,
       CASE WHEN step <> ALL (writers) THEN 'Input' WHEN step <> ALL (readers) THEN 'Output'
            ELSE 'Both' END
FROM sources, unnest(writers || readers) AS step;

WITH machines (id, cores, ram, disk, bandwidth) AS (
    VALUES ('gateway', 2, '4 GB', '64 GB', '100 Mbit/s'),
           ('worker-a', 8, '8 GB', '500 GB', '1 Gbit/s'),
           ('worker-b', 4, '16 GB', '500 GB', '1 Gbit/s'),
           ('worker-c', 4, '32 GB', '500 GB', '1 Gbit/s'),
           ('worker-d', 8, '64 GB', '500 GB', '1 Gbit/s'),
           ('cluster', 64, '512 GB', '20 TB', '25 Gbit/s')
), technology AS (
    INSERT INTO eventmine.technology SELECT :'log', id, id, 'Linux' FROM machines
), cpu AS (
    INSERT INTO eventmine.cpu (log, id, cores) SELECT :'log', id, cores FROM machines
), ram AS (
    INSERT INTO eventmine.ram (log, id, volume) SELECT :'log', id, pg_size_bytes(ram) FROM machines
), storage AS (
    INSERT INTO eventmine.storage (log, id, volume, type)
    SELECT :'log', id, pg_size_bytes(disk), 'SSD' FROM machines
), network AS (
    INSERT INTO eventmine.network (log, id, bandwidth) SELECT :'log', id, bandwidth FROM machines
), cpu_link AS (
    INSERT INTO eventmine.technology_cpu SELECT :'log', id, id FROM machines
), ram_link AS (
    INSERT INTO eventmine.technology_ram SELECT :'log', id, id FROM machines
), storage_link AS (
    INSERT INTO eventmine.technology_storage SELECT :'log', id, id FROM machines
)
INSERT INTO eventmine.technology_network SELECT :'log', id, id FROM machines;

INSERT INTO eventmine.gpu (log, id, cores, memory)
VALUES (:'log', 'trainer', 6912, pg_size_bytes('40 GB'));
INSERT INTO eventmine.technology_gpu VALUES (:'log', 'cluster', 'trainer');

-- A number from 0 to below - 1 that depends on nothing but the arguments and the seed.
CREATE FUNCTION pg_temp.chance(request int, purpose text, below int) RETURNS int
RETURN ('x' || left(md5(concat_ws(' ', :'seed'::text, request, purpose)), 7))::bit(28)::int % below;

CREATE TEMP TABLE phases ON COMMIT DROP AS
WITH requests AS MATERIALIZED (
    -- Transform fails when its batch needs more memory than its worker has, and rarely otherwise.
    SELECT request, worker, batch, needs > ram AS is_short,
           needs > ram OR pg_temp.chance(request, 'fault', 100) < 2 AS fails,
           CASE WHEN pg_temp.chance(request, 'kind', 5) < 3 THEN 'report' ELSE 'model' END AS kind
    FROM generate_series(1, :requests) AS request
    JOIN (VALUES (0, 'worker-a', 8), (1, 'worker-b', 16), (2, 'worker-c', 32), (3, 'worker-d', 64))
        AS workers (number, worker, ram) ON number = pg_temp.chance(request, 'worker', 4)
    JOIN (VALUES (0, 'day', 4), (1, 'week', 12), (2, 'month', 24))
        AS batches (size, batch, needs) ON size = pg_temp.chance(request, 'batch', 3)
), runs AS (
    SELECT requests.*, position, step, coalesce(machine, worker) AS machine,
           5 + pg_temp.chance(request, step || ' queue', 20) AS queued,
           10 + pg_temp.chance(request, step || ' deploy', 30) AS deploys,
           seconds + pg_temp.chance(request, step || ' work', seconds) AS works,
           -- Now and then a step is assigned while the one before it still runs.
           CASE WHEN step IN ('transform', 'store') AND pg_temp.chance(request, step, 100) < 8
                THEN -4 ELSE 2 END AS gap
    FROM requests
    JOIN (VALUES (1, 'request', 'any', 'gateway', 5), (2, 'query', 'any', 'cluster', 120),
                 (3, 'transform', 'any', NULL, 300), (4, 'install', 'short', NULL, 600),
                 (5, 'merge', 'report', 'cluster', 90), (6, 'report', 'report', 'gateway', 20),
                 (5, 'compute', 'model', 'cluster', 1500), (6, 'store', 'model', 'cluster', 45),
                 (7, 'model', 'model', 'gateway', 20))
        AS steps (position, step, branch, machine, seconds)
        ON branch IN ('any', kind) OR branch = 'short' AND is_short
), timed AS (
    SELECT *,
           sum(gap + queued + deploys + works) OVER (PARTITION BY request ORDER BY position) AS ends
    FROM runs
)
SELECT 'run-' || lpad(request::text, 6, '0') AS trace, step || '-' || lower(phase) AS id,
       phase, step, machine, kind, batch,
       NOT (fails AND step = 'transform' AND phase = 'Completed') AS outcome,
       timestamptz '2024-03-01 00:00+00' + (1800 * request::bigint + second) * interval '1s' AS ts
FROM timed,
     LATERAL (VALUES ('Assigned', ends - works - deploys - queued),
                     ('Deployed', ends - works - deploys),
                     ('Started', ends - works),
                     ('Completed', ends)) AS life (phase, second);

INSERT INTO eventmine.execution_trace (log, id)
SELECT DISTINCT :'log', trace FROM phases ORDER BY 2;

INSERT INTO eventmine.step_phase (log, execution_trace_id, id, name, step_id, outcome, ts)
SELECT :'log', trace, id, phase, step, outcome, ts FROM phases ORDER BY trace, ts, id;

INSERT INTO eventmine.step_phase_technology SELECT :'log', trace, id, machine FROM phases;

WITH variables AS (
    SELECT trace, id AS phase_id, key, value, key || '=' || value AS id
    FROM phases, LATERAL (VALUES ('request', 'wants', kind), ('transform', 'batch', batch))
        AS variables (step, key, value)
    WHERE variables.step = phases.step AND phase = 'Started'
), stored AS (
    INSERT INTO eventmine.environment_variable SELECT DISTINCT :'log', id, key, value FROM variables
)
INSERT INTO eventmine.step_phase_environment_variable
SELECT :'log', trace, phase_id, id FROM variables;

DROP FUNCTION pg_temp.chance;
COMMIT;

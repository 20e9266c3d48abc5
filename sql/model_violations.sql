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

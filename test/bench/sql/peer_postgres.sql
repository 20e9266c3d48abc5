-- Criterion 1 alone (every distinct_ratio and shared_ratio) in plain PostgreSQL, over :table.
-- It does not compute process instances, so it is a lower bound on what plain SQL needs.

SET work_mem = '2GB';

SELECT format($$
    WITH cell AS MATERIALIZED (
        SELECT attribute, value COLLATE "C" AS value, count(*) AS events
        FROM %I, LATERAL (VALUES %s) AS v (attribute, value)
        WHERE value IS NOT NULL
        GROUP BY 1, 2
    ), profile AS (
        SELECT attribute, count(*) AS distinct_values, sum(events) AS non_null
        FROM cell GROUP BY 1
    ), shared AS (
        SELECT x.attribute AS a, y.attribute AS b, count(*) AS shared_values
        FROM cell x JOIN cell y ON x.value = y.value AND x.attribute < y.attribute
        GROUP BY 1, 2
    ), rule AS (
        SELECT distinct_values::float8 / non_null AS ratio FROM profile
        UNION ALL
        SELECT shared_values::float8 / greatest(x.distinct_values, y.distinct_values)
        FROM shared JOIN profile x ON x.attribute = a JOIN profile y ON y.attribute = b
    )
    SELECT count(*) AS candidate_rules, sum(ratio) FROM rule WHERE ratio >= 0.01 AND ratio < 1
    $$, :'table', string_agg(format('(%s, %I)', attnum, attname), ', ')) AS query
FROM pg_attribute
WHERE attrelid = :'table'::regclass AND attnum > 0
\gset

\timing on
:query;

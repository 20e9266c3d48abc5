-- Makes :table from base_log: :copies times the events, and the columns repeated until there are
-- :attributes of them. The RF-GraP paper's default workload is 250 copies and 38 attributes.
--
-- The paper does not say how it scaled its log. Here each copy gets identifiers of its own. Every
-- second set of columns names the next copy's identifiers, so that there are reference rules as
-- well as key rules. A separator keeps each such pair of sets apart from the others, so that the
-- rules grow in step with the attributes.

WITH attribute AS (
    SELECT attname, attnum, set_no, attname || '_' || set_no + 1 AS new_name,
           substr('-+/_=@#~', set_no / 2 + 1, 1) AS separator,
           attname NOT IN ('operation', 'requestsize', 'responsesize', 'service_name', 'details',
                           'catalogref', 'catalog', 'activity', 'product', 'quantity',
                           'warehouse') AS is_identifier
    FROM pg_attribute, generate_series(0, :attributes) set_no
    WHERE attrelid = 'base_log'::regclass AND attnum > 0 AND attname <> 'id'
    ORDER BY set_no, attnum
    LIMIT :attributes
)
SELECT format(
    'CREATE TABLE %I AS SELECT %s FROM generate_series(1, %s) copy, base_log ORDER BY copy, id',
    :'table',
    string_agg(
        CASE
            WHEN is_identifier THEN format('%I::text || %L || (copy + %s) AS %I',
                                           attname, separator, set_no % 2, new_name)
            WHEN set_no < 2 THEN format('%I::text AS %I', attname, new_name)
            ELSE format('%I::text || %L AS %I', attname, separator, new_name)
        END, ', ' ORDER BY set_no, attnum),
    :copies)
FROM attribute
\gexec

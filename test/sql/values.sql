-- A value is its canonical text, whatever its type and the settings.
SET TimeZone = 'Asia/Tokyo';
SET DateStyle = 'German';
SET IntervalStyle = 'sql_standard';
SET bytea_output = 'escape';
SET extra_float_digits = -10;

CREATE DOMAIN amount AS numeric(10, 2);
CREATE TYPE mood AS ENUM ('calm');

CREATE FUNCTION canonical(expression text) RETURNS text LANGUAGE sql AS $$
    SELECT value FROM eventmine.c2mb('SELECT ' || expression || ' AS v', '{v}', event_id => NULL)
$$;

SELECT expression, canonical(expression)
FROM unnest(ARRAY[
    '42::smallint', '-9223372036854775808', '42.000', '4200::amount', '0.00', $$'NaN'::numeric$$,
    '0.1::float4', '0.1::float8', '1.5e20::float8', '-1.25e-7::float8', '1234567.5::float4',
    $$'-0'::float8$$, $$'-Infinity'::float8$$, $$'042'$$, $$'ab'::char(5)$$, $$'ab  '::varchar$$,
    'true', $$date '2024-03-02'$$, $$timestamp '2024-03-02 10:00:00.5'$$,
    $$timestamptz '2024-03-02 10:00+02'$$, $$timestamp '0044-03-15 12:00 BC'$$,
    $$date '5874897-12-31'$$, $$date '-infinity'$$, $$interval '1 day 2 hours'$$,
    $$'\x41ff'::bytea$$, $$'A0EEBC999C0B4EF8BB6D6BB9BD380A11'::uuid$$, $$'calm'::mood$$,
    $$ARRAY[timestamptz '2024-03-02 10:00+02']$$, $$point(0.123456789, 1)$$, $$'mood'::regtype$$,
    $$ROW('mood'::regtype, 1)$$, $$'1.50'::jsonb$$, $$'"é"'::json$$,
    $$timestamptz '2024-03-02 10:00+02'::text$$
]) AS expression;

-- The settings are as they were.
SELECT timestamptz '2024-03-02 10:00+02' AS time, '\x41'::bytea AS bytes;
RESET ALL;

SELECT eventmine.shared_ratio(a, b) AS one_of_three
FROM (VALUES (42, '42'), (7, '007'), (8, NULL)) AS v (a, b);

SELECT eventmine.distinct_ratio(a) AS two_of_three
FROM (VALUES ('1'::jsonb), ('"1"'), ('null'), ('[1]')) AS v (a);

-- null_values are compared as canonical text too.
SELECT * FROM eventmine.attribute_profile(
    $$VALUES ('Nu', 0.0), ('', 1), ('x', 1), ('x', NULL)$$, null_values => '{Nu,"",0,NULL}');

DROP FUNCTION canonical;
DROP DOMAIN amount;
DROP TYPE mood;

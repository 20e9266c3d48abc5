-- Conventions that hold for everything in the extension. Each query lists what breaks one.
CREATE TEMP VIEW members AS
SELECT classid, objid, pg_describe_object(classid, objid, 0) AS name
FROM pg_depend
WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'eventmine');

SELECT count(*) > 0 AS has_members FROM members;

SELECT name AS has_no_comment
FROM members
WHERE obj_description(objid, classid::regclass::text) IS NULL AND name NOT LIKE '%[]'
  AND objid NOT IN (SELECT reltype FROM pg_class WHERE relkind IN ('r', 'v'));

SELECT proname AS breaks_a_convention
FROM pg_proc
WHERE pronamespace = 'eventmine'::regnamespace
  AND (prosecdef
       OR (proname LIKE '\_%') <> (obj_description(oid, 'pg_proc') LIKE 'Internal%')
       OR proargnames[1] = 'source' AND (provolatile, proparallel) <> ('s', 'u')
       OR proretset AND prorettype = 'record'::regtype AND proname <> 'match');

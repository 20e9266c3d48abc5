-- The definition of everything in the extension, internal or not, a line for each fact. It names no
-- OID and no dropped column, so an upgraded database must print what a fresh one does.
CREATE FUNCTION pg_temp.sorted(acl aclitem[]) RETURNS text[]
RETURN (SELECT array_agg(item::text ORDER BY item::text) FROM unnest(acl) AS item);

WITH member AS (
    SELECT classid, objid, pg_describe_object(classid, objid, 0) AS name
    FROM pg_depend
    WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'eventmine')
), relation AS (
    SELECT *, oid::regclass::text AS name FROM pg_class WHERE relnamespace = 'eventmine'::regnamespace
), fact (name, definition) AS (
    SELECT name, 'member, ' || quote_nullable(obj_description(objid, classid::regclass::text))
    FROM member
    UNION ALL
    SELECT 'extension', obj_description(oid, 'pg_extension') FROM pg_extension WHERE extname = 'eventmine'
    UNION ALL
    SELECT 'schema', row(nspacl, obj_description(oid, 'pg_namespace'))::text
    FROM pg_namespace WHERE nspname = 'eventmine'
    UNION ALL
    SELECT oid::regprocedure::text,
           row(pg_temp.sorted(proacl), proparallel,
               CASE WHEN prokind <> 'a' THEN pg_get_functiondef(oid) END)::text
    FROM pg_proc WHERE pronamespace = 'eventmine'::regnamespace
    UNION ALL
    SELECT aggfnoid::oid::regprocedure::text, to_jsonb(pg_aggregate)::text
    FROM pg_aggregate JOIN member ON (classid, objid) = ('pg_proc'::regclass, aggfnoid)
    UNION ALL
    SELECT name, row(relkind, relpersistence, reloptions, relrowsecurity, relforcerowsecurity,
                     pg_temp.sorted(relacl), pg_get_viewdef(oid), pg_get_indexdef(oid))::text
    FROM relation
    UNION ALL
    SELECT name || '.' || attname,
           row(row_number() OVER (PARTITION BY attrelid ORDER BY attnum),
               format_type(atttypid, atttypmod), attcollation::regcollation, attnotnull,
               pg_get_expr(adbin, adrelid), attidentity, attgenerated, attstorage, attcompression,
               attstattarget, attacl, col_description(attrelid, attnum))::text
    FROM relation
    JOIN pg_attribute ON attrelid = relation.oid AND attnum > 0 AND NOT attisdropped
    LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    UNION ALL
    SELECT conname, conrelid::regclass || ' ' || pg_get_constraintdef(oid)
    FROM pg_constraint WHERE connamespace = 'eventmine'::regnamespace
    UNION ALL
    SELECT tgname, pg_get_triggerdef(pg_trigger.oid)
    FROM pg_trigger JOIN relation ON relation.oid = tgrelid WHERE NOT tgisinternal
    UNION ALL
    SELECT tablename || ' ' || policyname, row(permissive, roles, cmd, qual, with_check)::text
    FROM pg_policies WHERE schemaname = 'eventmine'
    UNION ALL
    SELECT name, 'not dumped: ' || pg_temp.sorted(initprivs)::text
    FROM member JOIN pg_init_privs ON (classoid, objoid) = (classid, objid)
    UNION ALL
    SELECT oid::regtype::text,
           row(typinput, typoutput, typreceive, typsend, typlen, typbyval, typalign)::text
    FROM pg_type WHERE typnamespace = 'eventmine'::regnamespace
    UNION ALL
    SELECT name, row(castfunc::regprocedure, castcontext, castmethod)::text
    FROM member JOIN pg_cast ON (tableoid, oid) = (classid, objid)
    UNION ALL
    SELECT sequencename,
           row(data_type, start_value, min_value, max_value, increment_by, cycle, cache_size)::text
    FROM pg_sequences WHERE schemaname = 'eventmine'
    UNION ALL
    SELECT dumped::regclass::text, 'dumped ' || condition
    FROM pg_extension, unnest(extconfig, extcondition) AS config (dumped, condition)
    WHERE extname = 'eventmine'
)
SELECT name || ': ' || replace(definition, E'\n', ' ') FROM fact ORDER BY 1;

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

CREATE FUNCTION eventmine.grant_access(role regrole, can_write boolean DEFAULT false) RETURNS void
    LANGUAGE plpgsql VOLATILE PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    member record;
    privilege text;
BEGIN
    IF role IS NULL OR can_write IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE =
            format('%s must not be null', CASE WHEN role IS NULL THEN 'role' ELSE 'can_write' END);
    END IF;
    IF NOT EXISTS (SELECT FROM pg_roles WHERE oid = role) THEN
        RAISE undefined_object USING MESSAGE = format('role %s does not exist', role);
    END IF;
    FOR member IN
        SELECT c.oid::regclass AS name, c.relkind, c.relowner::regrole AS owner
        FROM pg_extension x
        JOIN pg_depend d ON (d.refclassid, d.refobjid) = (x.tableoid, x.oid) AND d.deptype = 'e'
        JOIN pg_class c ON (c.tableoid, c.oid) = (d.classid, d.objid)
        WHERE x.extname = 'eventmine' AND c.relkind IN ('r', 'v', 'S')
        ORDER BY c.oid
    LOOP
        -- GRANT would only warn.
        IF NOT pg_has_role(member.owner, 'USAGE') THEN
            RAISE insufficient_privilege USING
                MESSAGE = 'permission denied to grant access to stored logs',
                HINT = format('Only %s, which owns them, or a superuser can.', member.owner);
        END IF;
        privilege := CASE
            WHEN can_write AND member.relkind = 'r' THEN 'SELECT, INSERT, UPDATE, DELETE'
            WHEN can_write AND member.relkind = 'S' THEN 'SELECT, USAGE'
            ELSE 'SELECT' END;
        EXECUTE format('GRANT %s ON %s TO %s', privilege, member.name, role);
    END LOOP;
END
$$;
COMMENT ON FUNCTION eventmine.grant_access IS
    'Lets a role read all stored logs, streams and their views, or store and drop them too.';


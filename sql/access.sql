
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

-- The tables of 0.1.0. Each later table has such a line in its own file.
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

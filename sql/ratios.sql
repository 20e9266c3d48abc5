-- The paper's three ratios, as aggregates.

CREATE FUNCTION eventmine._distinct_ratio_add(internal, "any") RETURNS internal
    AS 'MODULE_PATHNAME', 'eventmine_distinct_ratio_add' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._distinct_ratio_add IS 'Internal: may change in any release.';

CREATE FUNCTION eventmine._shared_ratio_add(internal, "any", "any") RETURNS internal
    AS 'MODULE_PATHNAME', 'eventmine_shared_ratio_add' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._shared_ratio_add IS 'Internal: may change in any release.';

CREATE FUNCTION eventmine._pi_ratio_add(internal, "any", "any") RETURNS internal
    AS 'MODULE_PATHNAME', 'eventmine_pi_ratio_add' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._pi_ratio_add IS 'Internal: may change in any release.';

CREATE FUNCTION eventmine._ratio_combine(internal, internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'eventmine_ratio_combine' LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._ratio_combine IS 'Internal: may change in any release.';

CREATE FUNCTION eventmine._ratio_serialize(internal) RETURNS bytea
    AS 'MODULE_PATHNAME', 'eventmine_ratio_serialize' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._ratio_serialize IS 'Internal: may change in any release.';

CREATE FUNCTION eventmine._ratio_deserialize(bytea, internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'eventmine_ratio_deserialize' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._ratio_deserialize IS 'Internal: may change in any release.';

CREATE FUNCTION eventmine._ratio_final(internal) RETURNS float8
    AS 'MODULE_PATHNAME', 'eventmine_ratio_final' LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION eventmine._ratio_final IS 'Internal: may change in any release.';

CREATE AGGREGATE eventmine.distinct_ratio("any") (
    SFUNC = eventmine._distinct_ratio_add, STYPE = internal, SSPACE = 512,
    COMBINEFUNC = eventmine._ratio_combine, FINALFUNC = eventmine._ratio_final,
    SERIALFUNC = eventmine._ratio_serialize, DESERIALFUNC = eventmine._ratio_deserialize,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE eventmine.distinct_ratio("any") IS
    'Distinct values over non-null values.';

CREATE AGGREGATE eventmine.shared_ratio("any", "any") (
    SFUNC = eventmine._shared_ratio_add, STYPE = internal, SSPACE = 768,
    COMBINEFUNC = eventmine._ratio_combine, FINALFUNC = eventmine._ratio_final,
    SERIALFUNC = eventmine._ratio_serialize, DESERIALFUNC = eventmine._ratio_deserialize,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE eventmine.shared_ratio("any", "any") IS
    'Values found in both arguments, over the larger number of distinct values.';

CREATE AGGREGATE eventmine.pi_ratio("any", "any") (
    SFUNC = eventmine._pi_ratio_add, STYPE = internal, SSPACE = 1024,
    COMBINEFUNC = eventmine._ratio_combine, FINALFUNC = eventmine._ratio_final,
    SERIALFUNC = eventmine._ratio_serialize, DESERIALFUNC = eventmine._ratio_deserialize,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE eventmine.pi_ratio("any", "any") IS
    'Instances of the rule a = b, over the events in which a or b is not null.';


\echo Use "CREATE EXTENSION eventmine" to load this file. \quit

COMMENT ON SCHEMA eventmine IS 'Process mining. Names that start with an underscore are internal.';
GRANT USAGE ON SCHEMA eventmine TO PUBLIC;

